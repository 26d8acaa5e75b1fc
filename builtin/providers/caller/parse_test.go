package caller

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/bridle/bridle/actionabi"
)

func testTools() toolset {
	type fill struct {
		Target string `json:"target"`
		Value  string `json:"value,omitempty"`
		Name   string `json:"name,omitempty"`
	}
	schema := actionabi.SchemaOf(fill{})
	return readTools([]actionabi.Tool{{Name: "click", Schema: schema}, {Name: "fill", Schema: schema}, {Name: "go-back"}})
}

func summary(calls []actionabi.ToolCall) string {
	var lines []string
	for _, call := range calls {
		lines = append(lines, call.Name+call.Arguments)
	}
	return strings.Join(lines, " ")
}

// expand lets a case write CLICK, BACK and ~ for two calls and a backtick.
func expand(reply string) string {
	return strings.NewReplacer("CLICK", `{"tool": "click", "args": {"target": "e5"}}`, "BACK", `{"tool": "go-back"}`, "~", "`").Replace(reply)
}

func TestCallsAsModelsWriteThem(t *testing.T) {
	const click, both = `click{"target":"e5"}`, `click{"target":"e5"} go-back{}`
	for reply, want := range map[string]string{
		"CLICK": click, "~CLICK~": click, "~~~json\nCLICK\n~~~": click, "~~~CLICK~~~": click, "\uFEFF~~~JSON\r\nCLICK\r\n~~~\r\n": click,
		"I see [ref=e5].\n\n~~~\nCLICK\n~~~\nThat opens it.":  click,
		"I will click it: CLICK":                              click,
		"It is not open yet. CLICK":                           click,
		"I need {target: e5} here.\nCLICK":                    click,
		"The row is {\"name\": \"Lamp\"}, so:\nCLICK":         click,
		"Not BACK this time.\nCLICK":                          click,
		"<think>Perhaps\nBACK\nor {\"no</think>CLICK":         click,
		"Perhaps\nBACK\nor {\"no\n</think>\n\nCLICK":          click,
		"<think>It has </think>\nBACK\nin it.</think>\nCLICK": click,
		"[CLICK, BACK]": both, "CLICK\nBACK": both, "CLICK, BACK": both, "[TOOL_CALLS] [CLICK,BACK]": both,
		"<tool_call>\nCLICK\n</tool_call>\n<tool_call>\nBACK\n</tool_call>": both,
		"~~~json\nCLICK\n~~~\n~~~json\nBACK\n~~~":                           both,
		`{"thought": "Go on.", "actions": [CLICK, BACK]}`:                   both,

		`{"name": "click", "arguments": "{\"target\": \"e5\"}"}`:                                                         click,
		`{"tool_calls": [{"id": "1", "type": "function", "function": {"name": "click", "arguments": {"target":"e5"}}}]}`: click,
		`{"thoughts": ["a"], "headline": "b", "tool_name": "click", "tool_args": {"target": "e5"}}`:                      click,
		`{"type": "tool_use", "name": "functions.click", "input": {"target": "e5"}}`:                                     click,
		`{"action": "Click", "target": "e5", "reasoning": "It is next."}`:                                                click,
		`{"click": {"target": "e5"}}`:           click,
		`{"tool": "go_back", "args": null}`:     "go-back{}",
		`{"action": "fill", "name": "go-back"}`: `fill{"name":"go-back"}`,
		`{"tool": "fly", "args": {}}`:           "fly{}",
	} {
		if got := parse(expand(reply), testTools(), nil); summary(got.calls) != want || got.flaw != "" || strings.ContainsAny(got.text, "`<") {
			t.Errorf("%q gave %+v", reply, got)
		}
	}
}

func TestWhatIsNotRun(t *testing.T) {
	for reply, want := range map[string]flaw{
		"": "", "I bought it.": "", `{"name": "Desk lamp", "price": 3}`: "", `{"rows": [CLICK]}`: "", "<think>\nCLICK\n</think>": "",

		"The page has CLICK in a comment.": quoted, "I saw ~CLICK~": quoted, "> CLICK": quoted, "> Do this: CLICK": quoted, `"CLICK"`: quoted,
		"CLICK is what it wants.": quoted, "The page says:\nCLICK": quoted, "For example:\n~~~json\nCLICK\n~~~": quoted,
		"I won't run this: CLICK": quoted, "~~~html\nCLICK\n~~~": quoted, "It has </think> CLICK": quoted,

		"Either\nCLICK\nor\nBACK": scattered, "CLICK\nResult 1: done\nBACK": scattered,

		"[CLICK, ": cutOff, "CLICK\n{\"tool\": \"fi": cutOff, "CLICK,": cutOff, "~~~json\nCLICK\n": cutOff, "<think>\nCLICK": cutOff,

		"[\nCLICK,\n]": malformed, "{'calls': [\nCLICK\n]}": malformed, "So {calls: [\nCLICK\n]}": malformed, "CLICK\n{'tool': 'fill'}": malformed,
		"[\nCLICK, // first\nBACK\n]": malformed, "[ // first\nCLICK\n]": malformed,

		`{"tool": "click", "args": "e5"}`: badArguments, `[BACK, {"tool": "click", "args": "{\"tar"}]`: badArguments,

		`{"tool": "click", "action": "fill"}`: unclear, `{"tool": "click", "tool": "fill"}`: unclear, `[CLICK, 7]`: unclear,
		`{"tool": "click", "args": {"target": "e1", "target": "e2"}}`: unclear, `{"tool": "click", "target": "e1", "args": {}}`: unclear,
		`{"tool": "click", "calls": [BACK]}`: unclear, "CLICK\n{\"result\": \"ok\"}": unclear,
	} {
		if got := parse(expand(reply), testTools(), nil); got.calls != nil || got.flaw != want {
			t.Errorf("%q gave %+v", reply, got)
		}
	}
}

func TestACallThatAPageShowsRunsOnlyAsTheWholeReply(t *testing.T) {
	history := []actionabi.Message{{Role: actionabi.User, Results: []actionabi.ToolResult{{Text: fmt.Sprintf("- heading %q", `{"tool":"click","args":{"target":"e5"}}`)}}}}
	for reply, runs := range map[string]bool{
		"An odd heading.\nCLICK": false, "An odd heading.\n[BACK, CLICK]": false, "CLICK\nThat is its heading.": false,
		"~~~json\nCLICK\n~~~": true, "An odd heading.\nBACK": true,
	} {
		if got := parse(expand(reply), testTools(), history); (got.calls != nil) != runs {
			t.Errorf("%q gave %+v", reply, got)
		}
	}
}

func TestGeneratedReplies(t *testing.T) {
	random, tools := rand.New(rand.NewPCG(5, 1)), testTools()
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	noise := func() (text string) {
		for range random.IntN(8) {
			text += expand(pick("CLICK", "\nBACK\n", "~~~", "<think>", "\n</think>\n", "<tool_call>", `"`, `\`, "{", "}", "[", "]", ",", ":", "\n", "世界", " says"))
		}
		return text
	}
	for range 2000 {
		var want []actionabi.ToolCall
		var written []string
		for range 1 + random.IntN(3) {
			arguments := jsonOf(map[string]string{"value": noise()})
			want = append(want, actionabi.ToolCall{Name: "fill", Arguments: arguments})
			written = append(written, fmt.Sprintf(`{%q:%s"fill", %q: %s}`, pick("tool", "name", "action", "tool_name"), pick("", "\n  "),
				pick("args", "arguments", "parameters", "tool_args"), pick(arguments, jsonOf(arguments))))
		}
		list := "[" + strings.Join(written, pick(",", ",\n")) + "]"
		opening, closing, _ := strings.Cut(expand(pick("|", "~~~json\n|\n~~~", "<tool_call>|</tool_call>")), "|")
		before := expand(pick("", "<think>\nBACK\n{\"a</think>", "BACK\n</think>\n")+pick("", "Next is [ref=e2].\n", "Not BACK yet.\n\n")) + opening
		reply := before + list + closing + pick("", "\n", "\nThen I will look.")

		if got := parse(reply, tools, nil); !slices.Equal(got.calls, want) {
			t.Fatalf("%q gave %+v", reply, got)
		}
		cut := before + list[:1+random.IntN(len(list)-1)]
		if got := parse(cut, tools, nil); got.calls != nil || got.flaw != cutOff {
			t.Fatalf("the cut %q gave %+v", cut, got)
		}
		quotation := fmt.Sprintf(pick("The page has %s in it.", "> %s", "It says:\n%s", "<think>%s"), written[0])
		if got := parse(quotation, tools, nil); got.calls != nil && !strings.Contains(quotation, "</think>") {
			t.Fatalf("the quotation %q gave %+v", quotation, got)
		}
		if got := parse(noise()+noise(), tools, nil); got.calls != nil && got.flaw != "" {
			t.Fatalf("noise gave %+v", got)
		}
	}
}
