package host_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/host"
	"github.com/bridle/bridle/internal/testsite"
)

func (r *trial) wantAnswers(turn int, want ...actionabi.ErrorType) {
	r.Helper()
	if got := r.answers(turn); !slices.Equal(got, want) {
		r.Errorf("turn %d was answered %v, want %v", turn, got, want)
	}
}

func offers(request actionabi.ModelRequest, name string) bool {
	return slices.ContainsFunc(request.Tools, func(tool actionabi.Tool) bool { return tool.Name == name })
}

func TestDoneWaitsUntilTheModelHasSeenItsActions(t *testing.T) {
	r := newTrial(t, inTurn(calls(clickGo, succeed), calls(succeed, clickGo), calls(succeed))).run(t.Context(), counter, host.Task{}, host.StopDone)
	r.wantAnswers(1, "ok", actionabi.NotExecuted)
	r.wantAnswers(2, actionabi.NotExecuted, "ok")
	newTrial(t, inTurn(calls(clickGo, succeed))).run(t.Context(), counter, host.Task{MaxSteps: 2}, host.StopMaxSteps)
}

func TestOutputMustFitItsSchema(t *testing.T) {
	schema := json.RawMessage(`{"type": "array", "items": {"$ref": "#/$defs/row"}, "$defs": {"row": {"type": "object", "properties": {"value": {"type": "number"}}, "required": ["value"]}}}`)
	with := func(output string) actionabi.ModelReply {
		return calls(`done {"success": true, "message": "Read", "output": ` + output + `}`)
	}
	r := newTrial(t, inTurn(calls(succeed), with(`[{"value": "7"}]`), with(`"[{\"value\":7}]"`))).run(t.Context(), counter, host.Task{OutputSchema: schema}, host.StopDone)
	r.wantAnswers(2, actionabi.InvalidOutput)
	if got := string(r.result.StructuredOutput); got != `[{"value":7}]` || !r.result.AgentResult.Success {
		t.Errorf("got %s in %+v", got, r.result)
	}

	for steps, reason := range map[int]host.StopReason{20: host.StopError, 1: host.StopMaxSteps} {
		r = newTrial(t, inTurn(with(`[{}]`))).run(t.Context(), counter, host.Task{OutputSchema: schema, MaxSteps: steps}, reason)
		if r.result.Error.Type != actionabi.InvalidOutput || string(r.result.StructuredOutput) != "{}" || len(r.requests) != min(steps, 3) {
			t.Errorf("after %d requests got %+v", len(r.requests), r.result)
		}
	}
	for _, bad := range []string{`{"price": "number"}`, `{"type": "text"}`, `[]`, `{"$ref": "https://schemas.test/a"}`, `{"$ref": "#"}`, `{"type": "string", "$schema": "draft-03"}`} {
		result, _ := r.session.Run(t.Context(), host.Task{Task: "Go", OutputSchema: json.RawMessage(bad)})
		if !actionabi.IsType(result.Error, actionabi.InvalidSettings) {
			t.Errorf("%s gave %v", bad, result.Error)
		}
	}
}

// aside answers the questions of steps, and leaves the loop's turns to a script.
type aside struct {
	*model
	spec   actionabi.ProviderSpec
	answer func(actionabi.ModelRequest) string
	asked  []actionabi.ModelRequest
}

func (a *aside) Spec() actionabi.ProviderSpec { return a.spec }

func TestAConditionIsCheckedOnThePage(t *testing.T) {
	m := newAside(t, func(request actionabi.ModelRequest) string {
		return fmt.Sprintf(`verdict {"thought": "I read the count.", "pass": %t}`, strings.Contains(request.Messages[0].Text, "Go\n1"))
	})
	m.script = inTurn(calls(succeed), calls(clickGo), calls(succeed))
	r := &trial{visitor: visit(t, newHost(t, host.WithProviders(m))), model: m.model}
	r.run(t.Context(), counter, host.Task{Condition: "The count is 1", MaxSteps: 3}, host.StopDone).wantAnswers(1, actionabi.AssertionFailed)
	if usage := r.result.Usage; !r.result.AgentResult.Success || usage.ModelCalls != 5 || usage.Steps != 3 {
		t.Errorf("got %+v", r.result)
	}

	m.script, m.requests = inTurn(calls(succeed)), nil
	result, _ := r.session.Run(t.Context(), host.Task{Task: "Go", StartURL: strings.TrimPrefix(r.site.URL, "http://") + "/start", Condition: "The count is 1"})
	if result.AgentResult.Success || !actionabi.IsType(result.Error, actionabi.AssertionFailed) {
		t.Errorf("got %+v", result)
	}
}

func TestExcludedToolsAreNeitherOfferedNorRun(t *testing.T) {
	r := newTrial(t, inTurn(calls(clickGo), calls(`tap {"description": "Go"}`), calls(`hover {"target": "9,9"}`), calls(succeed)))
	r.run(t.Context(), counter, host.Task{ExcludeTools: []string{"click", " AriaTree", "observe", "done"}, Mode: "DOM"}, host.StopDone)
	for name, want := range map[string]bool{"click": false, "dblclick": false, "snapshot": false, "screenshot": false, "tap": false, "answer": false, "fill": true, "done": true} {
		if offers(r.requests[0], name) != want {
			t.Errorf("%s is offered: %t", name, !want)
		}
	}
	r.wantAnswers(1, actionabi.UnknownAction)
	r.wantAnswers(2, actionabi.UnknownAction)
	r.wantAnswers(3, actionabi.InvalidArguments)
}

func TestHybridShowsAPictureWhereItHelps(t *testing.T) {
	const drawing = counter + `<canvas id=c width=300 height=200 onclick="c.getContext('2d').fillRect(0,0,50,50)"></canvas>`
	for page, want := range map[string][]int{counter: {0, 0, 0}, drawing: {1, 0, 1}} {
		r := newTrial(t, inTurn(calls("text"), calls(`click {"target": "canvas"}`), calls(succeed))).run(t.Context(), page, host.Task{}, host.StopDone)
		var got []int
		for _, request := range r.requests {
			got = append(got, len(request.Messages[len(request.Messages)-1].Images))
		}
		if !slices.Equal(got, want) {
			t.Errorf("the turns had %v pictures, want %v", got, want)
		}
	}
	r := newTrial(t, inTurn(calls(succeed))).run(t.Context(), drawing, host.Task{Mode: host.DOM}, host.StopDone)
	if images := r.requests[0].Messages[0].Images; images != nil {
		t.Error("the mode dom sent a picture")
	}
	newTrial(t, nil).run(t.Context(), drawing, host.Task{Mode: host.CUA}, host.StopError)
}

func TestTasksAsWorkflowToolsSendThem(t *testing.T) {
	want := map[string]string{"city": "Oslo", "count": "2"}
	for _, variables := range []string{
		`{"city": "Oslo", "count": 2}`, `"{\"city\": \"Oslo\", \"count\": 2}"`, `{"city": {"value": "Oslo", "description": "Where"}, "count": "2"}`,
		`[{"cells": {"Key": "city", "Value": "Oslo"}}, {"cells": {"Key": "count", "Value": 2}}, {"cells": {"Key": "", "Value": ""}}]`,
	} {
		var task host.Task
		err := json.Unmarshal([]byte(`{"task": "Go", "excludeTools": "extract, observe", "variables": `+variables+`}`), &task)
		if err != nil || !reflect.DeepEqual(task.Variables, want) || !slices.Equal(task.ExcludeTools, []string{"extract", "observe"}) || task.Task != "Go" {
			t.Errorf("%s gave %+v, %v", variables, task, err)
		}
	}
	for _, bad := range []string{`{"maxStep": 3}`, `{"variables": {"a": [1]}}`, `{"variables": 7}`, `{"excludeTools": 7}`} {
		if json.Unmarshal([]byte(bad), new(host.Task)) == nil {
			t.Errorf("%s was accepted", bad)
		}
	}
}

func TestChoosingAModel(t *testing.T) {
	provider := func(name, prefix string) *aside {
		m := newAside(t, nil)
		m.spec, m.script = actionabi.ProviderSpec{Name: name, DefaultModel: prefix + "latest", ModelPrefixes: []string{prefix}}, inTurn(calls(succeed))
		return m
	}
	first, gemini := provider("first", "one-"), provider("gemini", "gemini-")
	v := visit(t, newHost(t, host.WithProviders(first, gemini)))
	for fields, want := range map[[2]string]string{
		{"", ""}: "one-latest", {"", "gemini-9"}: "gemini-9", {"google", ""}: "gemini-latest", {"", "Google/x"}: "x", {"gemini", "google/x"}: "x",
		{"", "gemini"}: "gemini-latest", {"gemini", "tuned/x"}: "tuned/x", {"", "other-1"}: "", {"other", ""}: "",
	} {
		first.requests, gemini.requests = nil, nil
		_, err := v.session.Run(t.Context(), host.Task{Task: "Go", Provider: fields[0], Model: fields[1]})
		if asked := append(first.requests, gemini.requests...); (want == "") != (err != nil) || (err == nil && asked[0].Model != want) {
			t.Errorf("%q gave %v after %d requests", fields, err, len(asked))
		}
	}
}

func TestSearchIsUnderPolicy(t *testing.T) {
	service := testsite.Start(t)
	found := `[{"title": "Allowed", "url": "http://localhost:1/a", "%[1]s": "Tea & more"}, {"title": "Elsewhere", "url": "https://other.test/", "%[1]s": "No"}]`
	service.HandleFunc("GET /search", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("format") != "json" || r.FormValue("q") != "tea & x=y" {
			w.WriteHeader(http.StatusForbidden)
		}
		fmt.Fprintf(w, `{"results": `+found+`}`, "content")
	})
	service.HandleFunc("GET /res/v1/web/search", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Subscription-Token") != "key" || r.FormValue("q") != "tea & x=y" {
			w.WriteHeader(http.StatusUnprocessableEntity)
		}
		fmt.Fprintf(w, `{"web": {"results": `+found+`}}`, "description")
	})
	search := func(task host.Task, options ...host.Option) host.ActionResult {
		m := &model{t: t, script: inTurn(calls(`search {"query": "tea & x=y"}`), calls(succeed))}
		r := &trial{visitor: visit(t, newHost(t, append(options, host.WithProviders(m))...)), model: m}
		return r.run(t.Context(), "", task, host.StopDone).result.AgentResult.Actions[0].Result
	}
	searxng, searching := host.WithSearch(host.SearchService{URL: service.URL}), host.Task{UseSearch: true}
	for _, option := range []host.Option{searxng, host.WithSearch(host.SearchService{URL: service.URL, BraveKey: "key"})} {
		if got := search(searching, option).Message; !strings.Contains(got, "Tea & more") || strings.Contains(got, "other.test") || !strings.Contains(got, "Left out") {
			t.Errorf("got %q", got)
		}
	}
	for want, got := range map[actionabi.ErrorType]host.ActionResult{
		actionabi.UnknownAction: search(host.Task{}, searxng),
		actionabi.HTTPFailed:    search(searching, host.WithSearch(host.SearchService{URL: service.URL, BraveKey: "wrong"})),
		actionabi.Denied:        search(searching, searxng, rules(t, "allow: [shop.test]")),
	} {
		if !actionabi.IsType(got.Error, want) {
			t.Errorf("want %s, got %+v", want, got)
		}
	}
	newTrial(t, nil).run(t.Context(), "", searching, host.StopError)
}

func TestTheTraceHoldsEveryStepAndNoPassword(t *testing.T) {
	var trace bytes.Buffer
	newTrial(t, inTurn(calls(`fill {"target": "Key", "value": "hunter22"}`, `fill {"target": "Key", "value": "%pin%"}`, "screenshot"), calls(succeed)), host.Trace(&trace)).
		run(t.Context(), `<input type=password aria-label=Key>`, host.Task{Variables: map[string]string{"pin": "80417x"}}, host.StopDone)
	var ended []string
	for line := range strings.Lines(trace.String()) {
		var event struct {
			host.Event
			Version int
		}
		if err := json.Unmarshal([]byte(line), &event); err != nil || event.Version != 1 || len(line) > 5000 || strings.Contains(line, "hunter22") || strings.Contains(line, "80417x") {
			t.Errorf("%v in %.2000s", err, line)
		} else if event.Kind == host.ActionEnded {
			ended = append(ended, event.Call.Action)
		}
	}
	if want := []string{"goto", "fill", "fill", "screenshot", "done"}; !slices.Equal(ended, want) {
		t.Errorf("got %v", ended)
	}
}
