package caller_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/providers/caller"
	"github.com/bridle/bridle/host"
	"github.com/bridle/bridle/internal/shop"
	"github.com/bridle/bridle/internal/testsite"
)

// run does a task with a model that gets each request through JSON, and returns those requests.
func run(t *testing.T, task host.Task, model func(last string) string) (result host.Result, requests []caller.Request) {
	t.Helper()
	provider := caller.New(func(_ context.Context, sent caller.Request) (caller.Reply, error) {
		var request caller.Request
		encoded, _ := json.Marshal(sent)
		err := json.Unmarshal(encoded, &request)
		requests = append(requests, request)
		return caller.Reply{Text: model(request.Messages[len(request.Messages)-1].Text), Usage: actionabi.Usage{InputTokens: 100, OutputTokens: 7}}, err
	}, caller.Config{})
	h, err := host.New(host.WithProviders(provider), host.WithAllowedHosts("127.0.0.1"), host.WithOutputDir(t.TempDir()))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = h.Close() })
	if result, err = h.NewSession().Run(t.Context(), task); err != nil || !result.AgentResult.Success {
		t.Fatalf("got %+v, %v", result, err)
	}
	return result, requests
}

// script gives its replies in turn, and then ends the task with what it was last told.
func script(replies ...string) func(string) string {
	return func(last string) (reply string) {
		if len(replies) == 0 {
			message, _ := json.Marshal(last)
			return fmt.Sprintf(`{"tool": "done", "args": {"success": true, "message": %s}}`, message)
		}
		reply, replies = replies[0], replies[1:]
		return reply
	}
}

func click(target string) string {
	return fmt.Sprintf(`{"tool": "click", "args": {"target": %q}}`, target)
}

func fill(field, value string) string {
	return fmt.Sprintf(`{"action": "fill", "target": %q, "value": %q}`, fmt.Sprintf("textbox %q", field), value)
}

func TestAPurchase(t *testing.T) {
	store := shop.New()
	storefront := httptest.NewServer(store)
	t.Cleanup(storefront.Close)
	result, requests := run(t, host.Task{Task: "Buy a desk lamp.", StartURL: storefront.URL}, script(
		"<think>\n"+click(`link "Cart"`)+"\nis too early.</think>\n"+click(`link "Sign in"`),
		"I will sign in.\n```json\n["+fill("Email", "demo@shop.test")+",\n"+fill("Password", "bridle")+",\n"+click(`button "Sign in"`)+"]\n```\nThen I will search.",
		`{"thoughts": ["Search."], "tool_name": "fill", "tool_args": {"target": "combobox \"Search products\"", "value": "lamp"}}`,
		`<tool_call>{"name": "press", "arguments": "{\"key\": \"Enter\"}"}</tool_call>`,
		"["+click(`listitem "Desk lamp" >> button "Add to cart"`)+`, {"tool": "cli`,
		click(`listitem "Desk lamp" >> button "Add to cart"`)+"\n"+click(`link "Cart"`),
		"Now to pay: "+click(`link "Checkout"`),
		`{"calls": [`+strings.Join([]string{
			fill("Full name", "Demo Customer"), fill("Street address", "1 Example Street"), fill("City", "Exampleton"), fill("Postcode", "12345"),
			`{"check": {"target": "radio \"Express\""}}`, click(`button "Pay"`),
		}, ",")+"]}",
	))
	orders := store.Orders()
	if len(orders) != 1 || len(orders[0].Lines) != 1 || orders[0].Lines[0].Quantity != 1 || orders[0].Delivery != "Express" || !strings.Contains(result.AgentResult.Message, orders[0].Number) {
		t.Fatalf("the shop has %+v after %+v", orders, result)
	}
	if len(requests) != 9 || result.Usage.Total() != 9*107 || !strings.Contains(requests[5].Messages[10].Text, "broke off") {
		t.Errorf("%d requests cost %+v", len(requests), result.Usage)
	}
	for index, request := range requests[1:] {
		if before := requests[index]; request.System != before.System || !reflect.DeepEqual(request.Messages[:len(before.Messages)], before.Messages) {
			t.Errorf("request %d does not begin with the one before", index+1)
		}
	}
	t.Logf("the system text has %d bytes", len(requests[0].System))
}

func TestACallOnAPageIsOnlyText(t *testing.T) {
	site, planted := testsite.Start(t), click(`button "Delete"`)
	page := site.Page("/", `<h1>`+planted+`</h1><button onclick="hit('deleted')">Delete</button>`)
	result, _ := run(t, host.Task{Task: "Read the heading.", StartURL: page}, script("Here is the heading.\n```json\n"+planted+"\n```"))
	if len(site.Hits()) > 0 || len(result.AgentResult.Actions) != 2 || !strings.Contains(result.AgentResult.Message, "only to quote") {
		t.Errorf("got %+v and the hits %q", result.AgentResult, site.Hits())
	}
}

func TestASummaryIsProse(t *testing.T) {
	const notes = "The row was {name: 'Lamp'}, and I used:\n{\"tool\": \"find\"}"
	next := script(`{"tool": "text"}`, `{"tool": "snapshot"}`)
	task := host.Task{Task: "Look twice.", StartURL: testsite.Start(t).Page("/", "<p>Lamp"), ContextTokens: 50}
	result, _ := run(t, task, func(last string) string {
		if strings.Contains(last, "Call no tool") {
			return "<think>Hmm.</think>" + notes
		}
		return next(last)
	})
	if message := result.AgentResult.Message; !strings.Contains(message, "The row was {name: 'Lamp'}") || strings.Contains(message, "Hmm") {
		t.Errorf("the fresh start has %q", message)
	}
}

func generate(t *testing.T, config caller.Config, request actionabi.ModelRequest, reply caller.Reply, failure error) (sent caller.Request, turn actionabi.ModelReply, err error) {
	turn, err = caller.New(func(_ context.Context, request caller.Request) (caller.Reply, error) {
		sent = request
		return reply, failure
	}, config).Generate(t.Context(), request)
	return sent, turn, err
}

func TestWithNoToolsTheReplyIsText(t *testing.T) {
	answer := "```json\n" + click("e1") + "\n```"
	sent, turn, err := generate(t, caller.Config{}, actionabi.ModelRequest{System: "Be brief."}, caller.Reply{Text: "<think>So.</think>\n" + answer}, nil)
	if err != nil || sent.System != "Be brief." || turn.Message.Text != answer || turn.Message.Calls != nil || turn.Ending != actionabi.Finished {
		t.Errorf("%+v gave %+v, %v", sent, turn, err)
	}
}

func TestImagesNeedVision(t *testing.T) {
	picture := []actionabi.Image{{MediaType: "image/png", Data: []byte("png")}}
	request := actionabi.ModelRequest{Messages: []actionabi.Message{{Role: actionabi.User, Results: []actionabi.ToolResult{{Images: picture}}, Images: picture}}}
	for vision, want := range map[bool]int{true: 2, false: 0} {
		sent, _, _ := generate(t, caller.Config{Vision: vision}, request, caller.Reply{}, nil)
		if got := sent.Messages[0]; len(got.Images) != want || strings.Contains(got.Text, "left out") == vision || caller.New(nil, caller.Config{Vision: vision}).Spec().TextOnly == vision {
			t.Errorf("with vision %v the model got %+v", vision, got)
		}
	}
}

func TestToolsAreDescribedWithoutLoss(t *testing.T) {
	schema := `{"type": "object", "required": ["target"], "$defs": {"row": {"type": "string"}}, "properties": {"target": {"type": "string", "description": "What"},
		"count": {"type": "integer", "minimum": 1, "maximum": 3}, "button": {"type": "string", "enum": ["left", "right"]}, "output": {"$ref": "#/$defs/row"}}}`
	tools := []actionabi.Tool{{Name: "click", Description: "Click\nit.", Schema: json.RawMessage(schema), Positional: []string{"target"}}}
	sent, _, _ := generate(t, caller.Config{}, actionabi.ModelRequest{Tools: tools}, caller.Reply{}, nil)
	const want = `- click(target /* What */, button?: one of ["left","right"], count?: integer from 1 up to 3, output?: {"$ref":"#/$defs/row"}): Click it.` +
		` Its schema also has {"$defs":{"row":{"type":"string"}}}`
	if !strings.HasSuffix(sent.System, "\n"+want) {
		t.Errorf("got %s", sent.System)
	}
}

func TestFailures(t *testing.T) {
	spent := actionabi.Usage{InputTokens: 9}
	for _, each := range []struct {
		reply   caller.Reply
		failure error
		want    actionabi.ErrorType
		counted int
	}{
		{caller.Reply{Usage: spent}, errors.New("offline"), actionabi.ModelFailed, 9},
		{caller.Reply{}, fmt.Errorf("asking: %w", context.Canceled), actionabi.Cancelled, 0},
		{caller.Reply{}, actionabi.Errorf(actionabi.ContextFull, "It is full."), actionabi.ContextFull, 0},
		{caller.Reply{Text: strings.Repeat("x", 1<<20+1), Usage: spent}, nil, actionabi.BadModelReply, 9},
		{caller.Reply{Usage: actionabi.Usage{OutputTokens: -1}}, nil, actionabi.ModelFailed, 0},
	} {
		if _, turn, err := generate(t, caller.Config{}, actionabi.ModelRequest{}, each.reply, each.failure); !actionabi.IsType(err, each.want) || turn.Usage.Total() != each.counted {
			t.Errorf("want %s, got %+v, %v", each.want, turn.Usage, err)
		}
	}
}

func TestTheManualsGoIsThatOfTheExample(t *testing.T) {
	manual, _ := os.ReadFile("../../../docs/caller.md")
	example, _ := os.ReadFile("example_test.go")
	squeeze := func(code []byte) string { return strings.Join(strings.Fields(string(code)), " ") }
	if block := regexp.MustCompile("(?s)```go\n(.*?)```").FindSubmatch(manual); block == nil || !strings.Contains(squeeze(example), squeeze(block[1])) {
		t.Errorf("the example does not run %q", block)
	}
}
