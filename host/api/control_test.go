package api_test

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/providers/chat"
	"github.com/bridle/bridle/host"
	"github.com/bridle/bridle/host/api"
)

// inBackground sends a request, and gives its status once it has been answered.
func (c client) inBackground(statuses chan<- int, line string, body any) {
	go func() {
		response := c.send(line, body)
		_ = response.Body.Close()
		statuses <- response.StatusCode
	}()
}

func TestAControlHasOneTakerAndEndsWithItsTask(t *testing.T) {
	c := serve(t, api.Config{})
	session := c.open(object{"id": "mine"}, c.site.Page("/start", "<h1>Start</h1>"))
	events := c.events(session + "/events?after=-1")
	task := as[api.TaskInfo](t, c.want(202, "POST /v1/tasks", object{"session": "mine", "task": "Wait", "model": "caller"}))
	request := c.await(events, "model_request")
	statuses := make(chan int, 2)
	c.inBackground(statuses, "POST "+session+"/control", nil)
	c.inBackground(statuses, "POST "+session+"/control", nil)
	if status := <-statuses; status != http.StatusConflict {
		t.Fatalf("the second to ask got %d", status)
	}
	c.want(200, "POST "+session+"/model-requests/"+request.RequestID, object{"text": "Let me think."})
	if status := <-statuses; status != http.StatusOK {
		t.Fatalf("the first to ask got %d", status)
	}
	c.holds(c.await(events, "control").line, `"held":true`)
	c.want(200, "POST /v1/tasks/"+task.ID+"/cancel", nil)
	c.holds(c.await(events, "control").line, `"held":false`)
	c.want(200, "POST "+session+"/control", nil)
}

func TestHandingBackCancelsAnActionByHand(t *testing.T) {
	c := serve(t, api.Config{})
	arrived := make(chan struct{})
	note := sync.OnceFunc(func() { close(arrived) })
	c.site.HandleFunc("/never", func(_ http.ResponseWriter, r *http.Request) {
		note()
		<-r.Context().Done()
	})
	session := c.open(nil, c.site.Page("/start", "<h1>Start</h1>"))
	events := c.events(session + "/events?after=-1")
	c.want(200, "POST "+session+"/control", nil)
	c.inBackground(make(chan int, 1), "POST "+session+"/control/goto", object{"url": c.site.URL + "/never"})
	<-arrived
	c.want(200, "DELETE "+session+"/control", nil)
	c.holds(c.await(events, string(host.ActionEnded)).line, string(actionabi.Cancelled))
}

func TestAnActionByHandCanBeApproved(t *testing.T) {
	c := serve(t, api.Config{}, policy(t, "actions: [{action: click, verdict: ask}]"))
	session := c.open(object{"ask": true}, c.site.Page("/start", `<button onclick="hit('paid')">Pay</button>`))
	events := c.events(session + "/events?after=-1")
	c.want(200, "POST "+session+"/control", nil)
	statuses := make(chan int, 1)
	c.inBackground(statuses, "POST "+session+"/control/click", object{"target": "Pay"})
	c.want(200, "POST "+session+"/prompts/"+c.await(events, "prompt").Prompt.ID, object{"accepted": true})
	c.hits("paid")
}

func TestATasksOwnSessionIsFreeOnceItHasEnded(t *testing.T) {
	c := serve(t, api.Config{MaxSessions: 1})
	for range 5 {
		c.want(200, "POST /v1/tasks?wait", object{"flow": "{version: 1, steps: [tab-list]}"})
	}
}

func TestABodyIsOneValueWithinTheLimit(t *testing.T) {
	c := serve(t, api.Config{})
	for _, body := range []string{"{}}", "{} ]", "{}{}"} {
		c.holds(c.want(400, "POST /v1/sessions", body), "goes on after")
	}
	c.want(413, "POST /v1/sessions", strings.Repeat(" ", 4<<20+1))
}

func TestATasksKeyIsForItsSessionsModel(t *testing.T) {
	c := serve(t, api.Config{ProviderWithKey: func(model, key string) (actionabi.Provider, error) {
		if key == "second" {
			return nil, actionabi.Errorf(actionabi.InvalidSettings, "Asked for %s.", model)
		}
		return chat.New(chat.OpenRouter(key)), nil
	}})
	c.want(201, "POST /v1/sessions", object{"id": "mine", "model": "openrouter/some", "apiKey": "first"})
	c.holds(c.want(400, "POST /v1/tasks", object{"session": "mine", "task": "Look", "apiKey": "second"}), "Asked for openrouter/some.")
}
