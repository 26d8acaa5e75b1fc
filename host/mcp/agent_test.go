package mcp

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/bridle/bridle/host"
	"github.com/bridle/bridle/internal/chatmock"
	"github.com/bridle/bridle/internal/testsite"
)

// delegate calls browser_agent and asks for progress. A call that ctx or the connection ends has the error as its text.
func (u *user) delegate(ctx context.Context, args string) *sdk.CallToolResult {
	params := &sdk.CallToolParams{Name: agentTool, Arguments: json.RawMessage(args)}
	params.SetProgressToken("task")
	result, err := u.CallTool(ctx, params)
	if err != nil {
		return &sdk.CallToolResult{IsError: true, Content: []sdk.Content{&sdk.TextContent{Text: err.Error()}}}
	}
	return result
}

func taskResultOf(t *testing.T, result *sdk.CallToolResult) (outcome host.Result) {
	t.Helper()
	encoded, _ := json.Marshal(result.StructuredContent)
	if err := json.Unmarshal(encoded, &outcome); err != nil {
		t.Fatal(err)
	}
	return outcome
}

func TestAgentWorksInTheClientsBrowser(t *testing.T) {
	page := testsite.Start(t).Page("/", `<input aria-label="Name" id="who"><input aria-label="Town" id="town"><input aria-label="Note" id="note">`)
	script := chatmock.Sequence(
		chatmock.Call("fill", `{"target": "Name", "value": "%name%"}`),
		chatmock.Call("ask-user", `{"question": "Which town?"}`),
		chatmock.Call("fill", `{"target": "Town", "value": "Leeds"}`),
		chatmock.Call("done", `{"success": true, "message": "Filled.", "output": {"fields": 2}}`),
	)
	server := withModel(t, Options{}, func(request chatmock.Request) chatmock.Reply {
		if request.HasTool("fill-form") || request.Index == 2 && !strings.Contains(request.LastText(), "Leeds") {
			t.Errorf("the model has the server's own actions, or lacks the answer: %s", request.LastText())
		}
		return script(request)
	})
	var mutex sync.Mutex
	var progress []string
	u := connect(t, server, &sdk.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, request *sdk.ProgressNotificationClientRequest) {
			mutex.Lock()
			defer mutex.Unlock()
			if progress = append(progress, request.Params.Message); int(request.Params.Progress) != len(progress) {
				t.Errorf("notice %d has the progress %g", len(progress), request.Params.Progress)
			}
		},
		ElicitationHandler: func(context.Context, *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
			return &sdk.ElicitResult{Action: "accept", Content: map[string]any{"answer": "Leeds"}}, nil
		},
	})
	u.open(page)
	u.use("type", `{"target": "Note", "text": "mine"}`)
	result := u.delegate(t.Context(), `{"task": "Fill the form", "variables": {"name": "Ada"},
		"outputSchema": {"type": "object", "properties": {"fields": {"type": "integer"}}, "required": ["fields"]}}`)
	outcome := taskResultOf(t, result)
	if text := textOf(result); result.IsError || !strings.Contains(text, "Filled.\nOutput: {\"fields\":2}") || string(outcome.StructuredOutput) != `{"fields":2}` {
		t.Errorf("got %s and %+v", text, outcome)
	}
	u.evaluate("[who.value, town.value, note.value].join()", "Ada,Leeds,mine")

	want := []string{
		"Starting", "Step 1: thinking", `Step 1: fill textbox "Name"`, "Step 2: thinking", "Step 2: ask-user",
		"Step 3: thinking", `Step 3: fill textbox "Town"`, "Step 4: thinking", "Step 4: done",
	}
	await(t, "the last notice came", func() bool {
		mutex.Lock()
		defer mutex.Unlock()
		return slices.Contains(progress, "Step 4: done")
	})
	if !slices.Equal(progress, want) {
		t.Errorf("the progress was %q", progress)
	}
}

func TestAgentsFailuresAreErrors(t *testing.T) {
	u := connect(t, withModel(t, Options{Agent: &host.Task{MaxSteps: 2}}, func(request chatmock.Request) chatmock.Reply {
		if strings.Contains(request.UserText(), "Give up") {
			return chatmock.Call("done", `{"success": false, "message": "Sold out."}`)
		}
		return chatmock.Call("tab-list", nil)
	}), nil)
	u.use("agent", `{"task": "Give up"}`, "Error [action_failed]", "Sold out.")
	u.use("agent", `{"task": " "}`, "Error [")
	// Unlike the address of a local run, a client's does not widen policy.
	u.use("agent", `{"task": "Look", "startUrl": "`+testsite.Start(t).OtherURL+`"}`, "Error [denied]")
	for args, steps := range map[string]int{`{"task": "Go on", "maxSteps": 1}`: 1, `{"task": "Go on", "maxSteps": 50}`: 2} {
		result := u.delegate(t.Context(), args)
		if outcome := taskResultOf(t, result); !result.IsError || outcome.StopReason != host.StopMaxSteps || outcome.Usage.Steps != steps {
			t.Errorf("%s: got %+v", args, outcome)
		}
	}
}

func TestAgentStopsWhenItIsNoLongerWanted(t *testing.T) {
	asked, dropped := make(chan bool), make(chan bool)
	server := withModel(t, Options{}, func(request chatmock.Request) chatmock.Reply {
		asked <- true
		<-request.Context.Done()
		dropped <- true
		return chatmock.Reply{}
	})
	address := listen(t, server.Handler(token))
	for name, u := range map[string]*user{"stdio": connect(t, server, nil), "/mcp": dial(t, transportTo(address, "/mcp"), nil), "/sse": dial(t, transportTo(address, "/sse"), nil)} {
		stops := []func(context.CancelFunc){
			func(cancel context.CancelFunc) { cancel() },
			func(context.CancelFunc) { u.use("close", `{}`, "Closed.") },
		}
		if name == "/mcp" {
			stops = append(stops, func(context.CancelFunc) {
				send(t.Context(), t, "DELETE", address+"/mcp?token="+token, "", sessionHeader, u.ID())
			})
		}
		for index, stop := range stops {
			u.use("snapshot", `{}`)
			ctx, cancel := context.WithCancel(t.Context())
			ended := make(chan *sdk.CallToolResult)
			go func() { ended <- u.delegate(ctx, `{"task": "Think for ever"}`) }()
			<-asked
			stop(cancel)
			<-dropped
			if result := <-ended; !result.IsError {
				t.Errorf("%s, way %d: got %s", name, index, textOf(result))
			}
			cancel()
		}
	}
}
