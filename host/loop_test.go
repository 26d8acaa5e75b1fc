package host_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/host"
)

// model is a provider that plays a script, and holds the loop to the contract.
type model struct {
	t        testing.TB
	script   func(turn int, last actionabi.Message) (actionabi.ModelReply, error)
	requests []actionabi.ModelRequest
}

func (*model) Spec() actionabi.ProviderSpec { return actionabi.ProviderSpec{Name: "test"} }

func (m *model) Generate(ctx context.Context, request actionabi.ModelRequest) (actionabi.ModelReply, error) {
	messages := request.Messages
	if count := len(m.requests); count > 0 && len(messages) > 1 {
		before := m.requests[count-1]
		if len(messages) < len(before.Messages) || !reflect.DeepEqual(messages[:len(before.Messages)], before.Messages) || request.System != before.System {
			m.t.Errorf("request %d does not begin with the one before it", count+1)
		}
	}
	for index := 1; index < len(messages); index += 2 {
		if turn := messages[index]; turn.Role != actionabi.Assistant || turn.Opaque != "signed <é>" || len(messages[index+1].Results) != len(turn.Calls) {
			m.t.Errorf("message %d or its answer is wrong: %+v", index, turn)
		}
	}
	m.requests = append(m.requests, request)
	reply, err := m.script(len(m.requests), messages[len(messages)-1])
	reply.Message.Opaque, reply.Usage = "signed <é>", actionabi.Usage{InputTokens: 100 * len(messages), OutputTokens: 10}
	if ctx.Err() != nil {
		return reply, ctx.Err()
	}
	return reply, err
}

// calls makes a turn of lines such as `click {"target": "Go"}`.
func calls(lines ...string) actionabi.ModelReply {
	reply := actionabi.ModelReply{Ending: actionabi.Finished}
	for index, line := range lines {
		name, arguments, _ := strings.Cut(line, " ")
		reply.Message.Calls = append(reply.Message.Calls, actionabi.ToolCall{ID: fmt.Sprint(index), Name: name, Arguments: arguments})
	}
	return reply
}

const (
	clickGo = `click {"target": "Go"}`
	succeed = `done {"success": true, "message": "All done"}`
	counter = `<button onclick="o.textContent++">Go</button><p id=o>0</p>`
)

func inTurn(turns ...actionabi.ModelReply) func(int, actionabi.Message) (actionabi.ModelReply, error) {
	return func(turn int, _ actionabi.Message) (actionabi.ModelReply, error) {
		return turns[min(turn, len(turns))-1], nil
	}
}

type trial struct {
	*visitor
	*model
	result host.Result
}

func newTrial(t *testing.T, script func(int, actionabi.Message) (actionabi.ModelReply, error), listeners ...host.Listener) *trial {
	m := &model{t: t, script: script}
	return &trial{visitor: visit(t, newHost(t, host.WithProviders(m)), listeners...), model: m}
}

func (r *trial) run(ctx context.Context, page string, task host.Task, want host.StopReason) *trial {
	r.Helper()
	task.Task = "Do it"
	if page != "" {
		task.StartURL = r.site.Page("/start", page)
	}
	var err error
	r.result, err = r.session.Run(ctx, task)
	if r.result.StopReason != want || (err != nil) != (r.result.Error != nil) || (want != host.StopDone && (err == nil || r.result.AgentResult.Success || r.result.Error.Fix == "")) {
		r.Fatalf("want %s, got %v and %+v", want, err, r.result)
	}
	return r
}

// answers is what the model was told after a turn: each result's error type, or "ok".
func (r *trial) answers(turn int) (kinds []actionabi.ErrorType) {
	messages := r.requests[turn].Messages
	for _, result := range messages[len(messages)-1].Results {
		if kinds = append(kinds, "ok"); result.Error != nil {
			kinds[len(kinds)-1] = result.Error.Type
		}
	}
	return kinds
}

func TestARunAndItsResult(t *testing.T) {
	var kinds []string
	r := newTrial(t, inTurn(calls(clickGo, clickGo), calls(succeed)), func(event host.Event) error {
		kinds = append(kinds, fmt.Sprint(event.Kind, event.Step))
		return nil
	}).run(t.Context(), counter, host.Task{Model: "test/small/v2", SystemPrompt: "Be brief."}, host.StopDone)

	first := r.requests[0]
	if first.Model != "small/v2" || !strings.HasSuffix(first.System, "Be brief.") || !strings.Contains(first.Messages[0].Text, `button "Go"`) {
		t.Errorf("the first request was %+v", first.Messages)
	}
	r.result.Usage.ElapsedMs, r.result.Usage.ModelMs = 0, 0
	encoded, _ := json.Marshal(r.result)
	click := `{"type":"click","params":{"target":"Go"},"result":{"success":true,"message":"Clicked button \"Go\" [ref=e1].","url":"/start"}},`
	want := `{"agentResult":{"success":true,"completed":true,"message":"All done","actions":[{"type":"goto","params":{"url":"/start"},"result":{"success":true,"url":"/start"}},` +
		click + click + `{"type":"done","params":{"message":"All done","success":true},"result":{"success":true,"message":"All done"}}]},"structuredOutput":{},"files":[],"stopReason":"done",` +
		`"usage":{"inputTokens":400,"cachedInputTokens":0,"outputTokens":20,"reasoningTokens":0,"steps":2,"modelCalls":2,"modelMs":0,"elapsedMs":0}}`
	if got := strings.ReplaceAll(string(encoded), r.site.URL, ""); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if got, want := strings.Join(kinds, " "), "task_started0 action_starting0 action_ended0 model_asked1 model_replied1 action_starting1 action_ended1 action_starting1 action_ended1 "+
		"model_asked2 model_replied2 action_starting2 action_ended2 task_ended2"; got != want {
		t.Errorf("the events were %s", got)
	}

	// A second task goes on from the same page.
	r.requests, r.script = nil, inTurn(calls(`done {"success": false, "message": "No"}`))
	r.run(t.Context(), "", host.Task{}, host.StopDone)
	if agent := r.result.AgentResult; agent.Success || !agent.Completed || !strings.Contains(r.requests[0].Messages[0].Text, ": 2") {
		t.Errorf("got %+v from %s", agent, r.requests[0].Messages[0].Text)
	}
}

func TestATurnStopsAtAFailureOrASurprise(t *testing.T) {
	r := newTrial(t, inTurn(
		calls(clickGo, `click {"target": "Missing"}`, succeed),
		calls(`click {"target": "Ask"}`, succeed),
		calls("dialog-accept", `click {"target": "Leave"}`, succeed),
		calls("go-back", clickGo, `click {"target":`, succeed),
		calls("fly {}"), calls(`done {"message": "No claim"}`), calls(succeed),
	)).run(t.Context(), counter+`<button onclick="alert(1)">Ask</button><a href=/echo>Leave</a>`, host.Task{}, host.StopDone)
	const skipped = actionabi.NotExecuted
	for turn, want := range [][]actionabi.ErrorType{
		{"ok", actionabi.TargetNotFound, skipped}, {"ok", skipped}, {"ok", "ok", skipped}, {"ok", "ok", actionabi.InvalidArguments, skipped},
		{actionabi.UnknownAction}, {actionabi.InvalidArguments},
	} {
		if got := r.answers(turn + 1); !slices.Equal(got, want) {
			t.Errorf("turn %d gave %q, want %q", turn+1, got, want)
		}
	}
}

func TestBadRepliesAreAnsweredAndNeverASuccess(t *testing.T) {
	empty, talk, cut := calls(), calls(), calls(clickGo)
	talk.Message.Text, cut.Ending = "I have done it.", actionabi.CutShort
	r := newTrial(t, func(turn int, last actionabi.Message) (actionabi.ModelReply, error) {
		if turn == 4 {
			return empty, actionabi.Errorf(actionabi.BadModelReply, "Not JSON.")
		}
		if (turn == 2 || turn == 3) && !strings.Contains(last.Text, "Error [bad_model_reply]") {
			t.Errorf("turn %d was told %q", turn, last.Text)
		}
		return inTurn(empty, cut, calls("text"), empty, talk, calls(succeed))(turn, last)
	}).run(t.Context(), counter, host.Task{}, host.StopDone)
	r.do("text", on("p")).matches(`^0\n`)

	r.requests, r.script = nil, inTurn(talk)
	if r.run(t.Context(), "", host.Task{}, host.StopError); r.result.Error.Type != actionabi.BadModelReply || len(r.requests) != 3 {
		t.Errorf("got %v after %d turns", r.result.Error, len(r.requests))
	}
	r.click("Go")
}

func TestLimits(t *testing.T) {
	forever := inTurn(calls(clickGo))
	t.Run("steps", func(t *testing.T) {
		r := newTrial(t, forever).run(t.Context(), counter, host.Task{}, host.StopMaxSteps)
		if last := r.requests[len(r.requests)-1].Messages; len(r.requests) != 20 || !strings.Contains(last[len(last)-1].Text, "last turn") {
			t.Errorf("there were %d turns", len(r.requests))
		}
	})
	t.Run("tokens", func(t *testing.T) {
		if r := newTrial(t, forever).run(t.Context(), counter, host.Task{MaxTokens: 500}, host.StopMaxTokens); len(r.requests) != 3 {
			t.Errorf("there were %d turns", len(r.requests))
		}
	})
	t.Run("time", func(t *testing.T) {
		newTrial(t, inTurn(calls(`wait {"seconds": 30}`, succeed))).run(t.Context(), counter, host.Task{MaxSeconds: 2}, host.StopTimeout)
	})
	t.Run("cancellation", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		newTrial(t, func(int, actionabi.Message) (actionabi.ModelReply, error) {
			cancel()
			return calls(succeed), nil
		}).run(ctx, counter, host.Task{}, host.StopCancelled).click("Go")
	})
	t.Run("circles", func(t *testing.T) {
		r := newTrial(t, func(turn int, _ actionabi.Message) (actionabi.ModelReply, error) {
			return []actionabi.ModelReply{calls("go-back"), calls(`click {"target": "Leave"}`)}[turn%2], nil
		}).run(t.Context(), `<a href=/echo>Leave</a>`, host.Task{}, host.StopCircles)
		if warned := r.requests[4].Messages; len(r.requests) != 6 || !strings.Contains(warned[len(warned)-1].Text, "repeating") {
			t.Errorf("there were %d turns", len(r.requests))
		}
	})
	t.Run("a denied start", func(t *testing.T) {
		if r := newTrial(t, forever).run(t.Context(), "", host.Task{StartURL: "file:///"}, host.StopDenied); len(r.requests) > 0 {
			t.Error("the model was asked")
		}
	})
	t.Run("bad tasks", func(t *testing.T) {
		r := newTrial(t, forever)
		for _, task := range []host.Task{{}, {Task: "a", MaxSteps: -1}, {Task: "a", Provider: "other"}, {Task: "a", Model: "other/x"}, {Task: "a", StartURL: "no address"}} {
			if _, err := r.session.Run(t.Context(), task); !actionabi.IsType(err, actionabi.InvalidSettings) {
				t.Errorf("%+v gave %v", task, err)
			}
		}
	})
}

func TestALongHistoryStartsAfreshFromASummary(t *testing.T) {
	r := newTrial(t, func(turn int, last actionabi.Message) (actionabi.ModelReply, error) {
		switch {
		case strings.Contains(last.Text, "your notes"):
			return actionabi.ModelReply{Ending: actionabi.Finished, Message: actionabi.Message{Text: "The code is 77."}}, nil
		case turn == 7:
			return calls(), actionabi.Errorf(actionabi.ContextFull, "Too long.")
		case turn == 9:
			return calls(succeed), nil
		}
		return calls(clickGo), nil
	}).run(t.Context(), counter, host.Task{ContextTokens: 500}, host.StopDone)
	for index, count := range map[int]string{4: "text: 3", 7: "text: 5"} {
		fresh := r.requests[index].Messages
		if text := fresh[0].Text; len(fresh) != 1 || !strings.Contains(text, "Task: Do it") || !strings.Contains(text, "The code is 77.") || !strings.Contains(text, count) {
			t.Errorf("request %d has %d messages, from:\n%s", index+1, len(fresh), text)
		}
	}
}

func TestDownloadsFinishBeforeTheTask(t *testing.T) {
	for name, whole := range map[string]bool{"whole": true, "broken off": false} {
		t.Run(name, func(t *testing.T) {
			ended := make(chan struct{})
			r := newTrial(t, inTurn(calls(clickGo), calls(succeed)), func(event host.Event) error {
				if event.Kind == host.ActionEnded && event.Call.Action == "done" {
					close(ended)
				}
				return nil
			})
			r.site.HandleFunc("/file", func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", "application/zip")
				w.Header().Set("Content-Length", "10")
				_, _ = w.Write([]byte("first"))
				_ = http.NewResponseController(w).Flush()
				<-ended
				time.Sleep(100 * time.Millisecond)
				if whole {
					_, _ = w.Write([]byte(" last"))
				}
			})
			r.run(t.Context(), `<a href=/file>Go</a>`, host.Task{}, host.StopDone)
			if r.result.AgentResult.Success != whole || len(r.result.Files) != map[bool]int{true: 1}[whole] {
				t.Fatalf("got %+v", r.result)
			}
			if whole {
				if data, _ := os.ReadFile(r.result.Files[0]); string(data) != "first last" {
					t.Errorf("the file holds %q", data)
				}
			}
		})
	}
}
