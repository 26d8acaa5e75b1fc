package flow_test

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/providers/flow"
)

func tool[Args any](name string) actionabi.Tool {
	spec := actionabi.Define[Args](actionabi.ActionSpec{Name: name}, nil).Spec()
	return actionabi.Tool{Name: name, Schema: spec.Schema, Positional: spec.Positional}
}

type field struct {
	Target string `json:"target" arg:"positional"`
	Value  string `json:"value" arg:"positional"`
}

func tools() []actionabi.Tool {
	return []actionabi.Tool{
		tool[struct {
			Target string `json:"target" arg:"positional"`
		}]("click"),
		tool[field]("fill"),
		tool[struct{}]("go-back"),
		tool[struct {
			Fields   []field           `json:"fields,omitempty"`
			Headers  map[string]string `json:"headers,omitempty"`
			MaxItems int               `json:"maxItems,omitempty"`
		}]("form"),
		tool[struct {
			Target string `json:"target,omitempty" arg:"positional"`
		}]("answer"),
		tool[struct {
			Text   string `json:"text" arg:"positional"`
			Target string `json:"target,omitempty"`
		}]("expect"),
		tool[struct {
			Schema json.RawMessage `json:"schema,omitempty"`
		}]("query"),
		tool[struct {
			Success bool   `json:"success"`
			Message string `json:"message"`
		}]("done"),
	}
}

// site plays the loop and the dispatcher.
type site struct {
	texts   map[string]string
	failing map[string]*actionabi.Error
}

func (s site) result(call actionabi.ToolCall) actionabi.ToolResult {
	result := actionabi.ToolResult{CallID: call.ID, Error: s.failing[call.Name]}
	var args struct{ Target string }
	switch _ = json.Unmarshal([]byte(call.Arguments), &args); call.Name {
	case "answer":
		result.Data, _ = json.Marshal(s.texts[args.Target])
	case "query":
		result.Data = json.RawMessage(`[7]`)
	}
	return result
}

// play returns each call as its name and arguments.
func (s site) play(provider actionabi.Provider) (calls []string, err error) {
	request := actionabi.ModelRequest{
		Tools:    tools(),
		Messages: []actionabi.Message{{Role: actionabi.User, Text: "Go."}},
	}
	for {
		reply, err := provider.Generate(context.Background(), request)
		if err != nil {
			return calls, err
		}
		call := reply.Message.Calls[0]
		calls = append(calls, call.Name+" "+call.Arguments)
		result := s.result(call)
		if call.Name == "done" && result.Error == nil {
			return calls, nil
		}
		request.Messages = append(request.Messages, reply.Message, actionabi.Message{Role: actionabi.User, Results: []actionabi.ToolResult{result}})
	}
}

func (s site) run(source string) ([]string, error) {
	parsed, err := flow.Parse("buy.yaml", []byte(source))
	if err != nil {
		return nil, err
	}
	return s.play(parsed)
}

// steps makes a flow whose first step is on line 3.
func steps(lines ...string) string {
	return "version: 1\nsteps:\n  - " + strings.Join(lines, "\n  - ") + "\n"
}

func wantCalls(t *testing.T, got []string, err error, want ...string) {
	t.Helper()
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v and\n%s\nwant\n%s", err, strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func wantError(t *testing.T, err error, kind actionabi.ErrorType, words ...string) {
	t.Helper()
	for _, word := range append(words, "buy.yaml", " Fix: ") {
		if !actionabi.IsType(err, kind) || !strings.Contains(err.Error(), word) {
			t.Errorf("got %v, want %s with %q", err, kind, word)
		}
	}
}

func TestStepForms(t *testing.T) {
	for step, want := range map[string]string{
		`click: link "Sign in"`:                     `click {"target":"link \"Sign in\""}`,
		`click: "#pay" #note`:                       `click {"target":"#pay"}`,
		`click: a#pay # a note`:                     `click {"target":"a#pay"}`,
		`fill: [Code, 007]`:                         `fill {"target":"Code","value":"007"}`,
		`fill: [1.10, no]`:                          `fill {"target":"1.10","value":"no"}`,
		`fill: [true, 2027-03-09]`:                  `fill {"target":"true","value":"2027-03-09"}`,
		`fill: ["null", ""]`:                        `fill {"target":"null","value":""}`,
		`fill: [&same 0x1F, *same]`:                 `fill {"target":"0x1F","value":"0x1F"}`,
		`Fill: {TARGET: a, Value: B}`:               `fill {"target":"a","value":"B"}`,
		`go-back`:                                   `go-back {}`,
		`goBack`:                                    `go-back {}`,
		`go-back:`:                                  `go-back {}`,
		`form: {maxitems: 5, fields: null}`:         `form {"maxItems":"5"}`,
		`form: {headers: {X-A: 1, x-a: 2}}`:         `form {"headers":{"X-A":"1","x-a":"2"}}`,
		`form: {fields: [{Target: a, value: 1e3}]}`: `form {"fields":[{"target":"a","value":"1e3"}]}`,
		`form: {fields: {Target: a, value: b}}`:     `form {"fields":{"target":"a","value":"b"}}`,
	} {
		calls, err := site{}.run(steps(step))
		wantCalls(t, calls, err, want, `done {"message":"The flow's one step ran.","success":true}`)
	}
}

func TestWhatStepsReadIsTheAnswer(t *testing.T) {
	shop := site{texts: map[string]string{"status": " Order 1234567 ", "h1": "Shop"}}
	calls, err := shop.run(steps("answer: status", "query: {schema: {type: array, minItems: 1, uniqueItems: true}}", "Answer: h1"))
	wantCalls(t, calls, err, `answer {"target":"status"}`, `query {"schema":{"minItems":1,"type":"array","uniqueItems":true}}`, `answer {"target":"h1"}`,
		`done {"message":"Order 1234567\n[7]\nShop","output":[7],"success":true}`)
}

func TestFailedStepEndsTheRun(t *testing.T) {
	covered := actionabi.Errorf(actionabi.TargetCovered, "A banner covers it.").WithFix("Close the banner.")
	for action, words := range map[string]string{"click": "Step 1 (click) at buy.yaml, line 3", "answer": "Step 2 (answer)", "done": "done failed"} {
		calls, err := site{failing: map[string]*actionabi.Error{action: covered}}.run(steps("click: Pay", "answer: status"))
		wantError(t, err, actionabi.TargetCovered, words, "A banner covers it. Fix: Close the banner.")
		if first := slices.IndexFunc(calls, func(call string) bool { return strings.HasPrefix(call, action) }); first != len(calls)-1 {
			t.Errorf("calls went on after %s failed: %q", action, calls)
		}
	}
	_, err := site{failing: map[string]*actionabi.Error{"click": {Type: actionabi.ContextFull}}}.run(steps("click: Pay"))
	wantError(t, err, actionabi.ActionFailed)
}

func TestMistakesStopTheRunBeforeItsFirstStep(t *testing.T) {
	for step, words := range map[string]string{
		"clik: Pay":                            `no action "clik"`,
		"click Pay":                            "ACTION: ARGUMENTS",
		"click: [a, b]":                        "this step gives 2",
		"go-back: 2":                           "takes 0",
		"go-back: {times: 2}":                  `"times" is unknown`,
		"click":                                "target is missing",
		"fill: {target: a, value: null}":       "value is missing",
		"fill: {target: a, valu: b}":           `"valu" is unknown`,
		"fill: {target: a, value: Hi, there}":  "comma needs quotes",
		"fill: {target: a, value: b, VALUE: }": "given twice",
		"form: {fields: [{target: a}]}":        "value is missing",
		"form: {fields: [null]}":               "is null",
		`expect: " "`:                          "empty",
		"expect: {text: [a]}":                  "not text",
		"expect: {target: status}":             "text is missing",
		"click: #pay":                          `turns "#pay" into a comment`,
		"answer: #total":                       `turns "#total" into a comment`,
		"click: form #pay":                     `turns "#pay" into a comment`,
		"expect: Order #12":                    `turns "#12" into a comment`,
		"fill: {target: #name, value: b}":      "comment",
		"fill: [#name, b]":                     "comment",
		"fill: [a, b #1\n    ]":                "comment",
		"#pay":                                 "comment",
		"click: !important":                    "tag",
		"click: {{name}}":                      "key is a list or a mapping",
		"click:\n    target: Pay":              "exactly one action",
		"done: {success: true, message: Hi}":   "never run",
	} {
		t.Run(step, func(t *testing.T) {
			calls, err := site{}.run(steps("go-back", step, "go-back"))
			wantError(t, err, actionabi.InvalidSettings, "line 4", words)
			wantCalls(t, calls, nil)
		})
	}
}

func TestOneFlowServesConcurrentRuns(t *testing.T) {
	shared, err := flow.Parse("buy.yaml", []byte(steps("click: Pay", "answer: h1")))
	if err != nil {
		t.Fatal(err)
	}
	if spec := shared.Spec(); spec.Name != "flow" || !spec.Scripted {
		t.Errorf("got %+v", spec)
	}
	var group sync.WaitGroup
	for _, word := range []string{"a", "b", "c", "d"} {
		group.Go(func() {
			calls, err := site{texts: map[string]string{"h1": word}}.play(shared)
			wantCalls(t, calls, err, `click {"target":"Pay"}`, `answer {"target":"h1"}`, `done {"message":"`+word+`","success":true}`)
		})
	}
	group.Wait()
}

func TestForeignConversationIsRefused(t *testing.T) {
	parsed, err := flow.Parse("buy.yaml", []byte(steps("go-back")))
	if err != nil {
		t.Fatal(err)
	}
	for _, id := range []string{"", "call_1", "step--1", "step-2", "step-9"} {
		_, err := parsed.Generate(t.Context(), actionabi.ModelRequest{Tools: tools(), Messages: []actionabi.Message{
			{Role: actionabi.User}, {Role: actionabi.Assistant}, {Role: actionabi.User, Results: []actionabi.ToolResult{{CallID: id}}},
		}})
		wantError(t, err, actionabi.InvalidSettings, "not an unfinished run")
	}
}
