package api_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/providers/chat"
	"github.com/bridle/bridle/host"
	"github.com/bridle/bridle/host/api"
	"github.com/bridle/bridle/internal/chatmock"
)

func policy(t *testing.T, text string) host.Option {
	path := filepath.Join(t.TempDir(), "policy.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return host.WithPolicyFiles(path)
}

func TestEveryOperationIsGuarded(t *testing.T) {
	c := serve(t, api.Config{Hosts: []string{"bridle.test"}})
	document := as[struct {
		Paths map[string]map[string]struct{ Security []any }
	}](t, c.want(200, "GET /v1/openapi.json", nil))
	for path, operations := range document.Paths {
		for method, operation := range operations {
			line := strings.ToUpper(method) + " " + path
			c.want(403, line, nil, "Host", "rebound.test")
			c.want(403, line, nil, "Origin", "http://localhost:1")
			c.want(403, line, nil, "Origin", "null")
			if operation.Security == nil {
				c.want(401, line, nil, "Authorization", "")
				c.want(401, line, nil, "Authorization", "Bearer "+token+"x")
			}
		}
	}
	c.want(200, "GET /v1/sessions", nil, "Host", "bridle.test:443", "Origin", "https://bridle.test:443")
	c.holds(c.want(404, "GET /v1/nothing", nil), "openapi.json")
	if len(document.Paths) < 60 {
		t.Errorf("only %d paths are described", len(document.Paths))
	}
}

func TestAnswersFitTheDocument(t *testing.T) {
	c := serve(t, api.Config{})
	schemas := as[struct {
		Components struct{ Schemas map[string]*jsonschema.Schema }
	}](t, c.want(200, "GET /v1/openapi.json", nil)).Components.Schemas
	path := c.open(nil, c.site.Page("/", "<h1>Tea</h1>"))
	for _, each := range [][2]string{
		{"SessionInfo", c.want(200, "GET "+path, nil)},
		{"Reply", c.want(200, "POST "+path+"/actions/screenshot", nil)},
		{"Failure", c.want(422, "POST "+path+"/actions/click", object{"target": "Nothing"})},
		{"TaskInfo", c.want(200, "POST /v1/tasks?wait", object{"startUrl": c.site.URL, "flow": "{version: 1, steps: [answer: h1]}", "record": true})},
		{"TaskInfo", c.want(202, "POST /v1/tasks", object{"flow": "{version: 1, steps: [wait: 9]}"})},
		{"TaskRequest", `{"task": "Go", "session": "a", "apiKey": "b", "browserbaseApiKey": "c", "outputSchema": {"type": "object"}}`},
		{"Catalogue", c.want(200, "GET /v1/actions", nil)},
	} {
		resolved, err := schemas[each[0]].Resolve(nil)
		if err == nil {
			err = resolved.Validate(as[any](t, each[1]))
		}
		if err != nil {
			t.Errorf("%s: %v", each[0], err)
		}
	}
}

func TestARequestCannotWidenOrReachOut(t *testing.T) {
	model := chatmock.Start(t, chatmock.Sequence(chatmock.Done("Done")))
	model.RequireKey("the-client's")
	c := serve(t, api.Config{ProviderWithKey: func(_, key string) (actionabi.Provider, error) {
		return chat.New(chat.Config{BaseURL: model.URL, APIKey: key}), nil
	}}, policy(t, "deny: [localhost]\nprivate: ['127.0.0.1:*']"))
	page := c.site.Page("/", `<input type=file aria-label=File onchange="this.files[0].text().then(hit)">`)
	for _, field := range []string{"modelUrl", "allowPrivate", "policy", "plugin", "outputDir", "userDataDir", "cdpEndpoint", "Providers", "Flow"} {
		c.want(400, "POST /v1/sessions", object{field: "x"})
		c.want(400, "POST /v1/tasks", object{"task": "Go", "model": "caller", field: "x"})
	}
	c.holds(c.want(200, "POST /v1/tasks?wait", object{"task": "Go", "model": "chat/m", "apiKey": "the-client's"}), `"succeeded"`)
	c.want(400, "POST /v1/tasks", object{"task": "Go", "model": "chat/m"})

	path := c.open(object{"allow": []string{strings.TrimPrefix(c.site.URL, "http://"), "localhost"}}, page)
	c.want(403, "POST "+path+"/actions/goto", object{"url": c.site.OtherURL})
	c.want(403, "POST "+path+"/actions/goto", object{"url": model.URL})
	other := c.open(nil, page)
	c.want(201, "PUT "+other+"/files/theirs.txt", "theirs")
	own, _ := filepath.Abs("api_test.go")
	for _, name := range []string{own, "../api_test.go", "api_test.go", "theirs.txt"} {
		if response := c.send("POST "+path+"/actions/upload", object{"target": "File", "paths": name}); response.Body.Close() != nil || response.StatusCode < 400 {
			t.Errorf("%s was uploaded", name)
		}
	}
	c.want(400, "GET "+path+"/files/..%2Fx", nil)
	c.want(404, "GET "+path+"/files/theirs.txt", nil)
	c.want(201, "PUT "+path+"/files/mine.txt", "mine")
	c.want(409, "PUT "+path+"/files/mine.txt", "again")
	c.want(200, "POST "+path+"/actions/upload", object{"target": "File", "paths": "mine.txt"})
	c.want(200, "POST "+path+"/actions/wait", object{"seconds": 0.2})
	if hits, text := c.site.Hits(), c.want(200, "GET "+path+"/files/mine.txt", nil); fmt.Sprint(hits) != "[mine]" || text != "mine" {
		t.Errorf("the page got %q, and the file holds %q", hits, text)
	}
}

func TestTwentyClientsKeepApart(t *testing.T) {
	c := serve(t, api.Config{MaxSessions: 20})
	c.site.HandleFunc("/as/{name}", func(w http.ResponseWriter, r *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: r.PathValue("name"), Value: "1", Path: "/"})
		fmt.Fprint(w, "<title>", r.PathValue("name"), "</title><p>Cookies: ", r.Header.Get("Cookie"))
	})
	var clients sync.WaitGroup
	seen := make([]string, 20)
	for index := range seen {
		clients.Go(func() {
			path := c.open(object{"id": fmt.Sprint("s", index)}, fmt.Sprintf("%s/as/client-%02d", c.site.URL, index))
			seen[index] = c.want(200, "POST "+path+"/actions/reload", nil) + c.want(200, "POST "+path+"/actions/tab-list", nil)
		})
	}
	clients.Wait()
	c.want(429, "POST /v1/sessions", nil)
	for index := range seen {
		path, own := fmt.Sprint("/v1/sessions/s", index), fmt.Sprintf("client-%02d", index)
		events := c.events(path + "/events")
		c.want(200, "DELETE "+path, nil)
		for each := range events {
			seen[index] += each.line
		}
		if c.holds(seen[index], "Cookies: "+own+"=1", "action_ended"); strings.Contains(strings.ReplaceAll(seen[index], own, ""), "client-") {
			t.Errorf("%s saw another: %s", own, seen[index])
		}
	}
}

func TestTheClientAsModelAndApprover(t *testing.T) {
	c := serve(t, api.Config{}, policy(t, "private: ['127.0.0.1:*']\nactions: [{action: click, name: Pay, verdict: ask}]"))
	page := c.site.Page("/", `<button onclick="hit('paid')">Pay</button>`)
	c.holds(c.want(403, "POST "+c.open(nil, page)+"/actions/click", object{"target": "Pay"}), "nobody can be asked")

	task := as[api.TaskInfo](t, c.want(202, "POST /v1/tasks", object{"task": "Pay", "startUrl": page, "provider": "caller", "ask": true}))
	session, replies := "/v1/sessions/"+task.Session, []string{`{"tool": "click", "args": {"target": "Pay"}}`, `{"tool": "done", "args": {"success": true, "message": "Paid"}}`}
	var ids []int
	for each := range c.events("/v1/tasks/" + task.ID + "/events") {
		switch ids = append(ids, each.ID); each.Kind {
		case "model_request":
			c.holds(c.want(200, "GET "+session+"/model-requests", nil), each.RequestID, `button \"Pay\"`)
			c.want(200, "POST "+session+"/model-requests/"+each.RequestID, object{"text": replies[0], "usage": object{"inputTokens": 7}})
			replies = replies[1:]
		case "prompt":
			c.holds(c.want(200, "GET "+session+"/prompts", nil), each.Prompt.ID)
			c.want(200, "POST "+session+"/prompts/"+each.Prompt.ID, object{"accepted": true})
		}
	}
	task = as[api.TaskInfo](t, c.want(200, "GET /v1/tasks/"+task.ID, nil))
	if task.Status != "succeeded" || task.Usage.InputTokens != 14 || fmt.Sprint(c.site.Hits()) != "[paid]" {
		t.Errorf("got %+v and %q", task.Result, c.site.Hits())
	}
	var again []int
	for each := range c.events("/v1/tasks/"+task.ID+"/events", "Last-Event-ID", fmt.Sprint(ids[4])) {
		again = append(again, each.ID)
	}
	if !slices.Equal(again, ids[5:]) {
		t.Errorf("resuming gave %v of %v", again, ids)
	}
}

func TestAPersonSignsInWhileATaskWaits(t *testing.T) {
	log := filepath.Join(t.TempDir(), "audit.jsonl")
	c := serve(t, api.Config{}, host.WithAuditLog(log))
	path := c.open(object{"ask": true}, c.site.Page("/", `<input id=p type=password autofocus aria-label=Key><button onclick="hit(p.value)">Go</button>`))
	events := c.events(path + "/events")
	c.want(409, "POST "+path+"/control/type", object{"value": "early"})
	task := as[api.TaskInfo](t, c.want(202, "POST /v1/tasks", object{"session": filepath.Base(path), "flow": "{version: 1, steps: [ask-user: Please sign in, click: Go]}"}))
	prompt := c.await(events, "prompt").Prompt
	c.want(200, "POST "+path+"/control", nil)
	c.want(409, "POST "+path+"/control", nil)
	c.want(200, "POST "+path+"/prompts/"+prompt.ID, object{"accepted": true, "text": "Soon"})
	c.want(200, "POST "+path+"/control/type", object{"value": "hunter22"})
	c.want(200, "POST "+path+"/control/press", object{"key": "~"})
	c.want(404, "POST "+path+"/control/eval", object{"expression": "1"})
	c.holds(c.want(200, "GET /v1/tasks/"+task.ID, nil), `"running"`)
	c.want(200, "DELETE "+path+"/control", nil)
	c.holds(c.want(200, "GET /v1/tasks/"+task.ID+"?wait", nil), `"succeeded"`)

	c.want(200, "DELETE "+path, nil)
	audit, _ := os.ReadFile(log)
	written := string(audit)
	for each := range events {
		written += each.line
	}
	if c.holds(written, "a person"); strings.Contains(written, "hunter22") || strings.Contains(written, "~") || fmt.Sprint(c.site.Hits()) != "[hunter22~]" {
		t.Errorf("the page got %q, and the logs hold %s", c.site.Hits(), written)
	}
}

func TestCancellingAndIdling(t *testing.T) {
	c := serve(t, api.Config{Idle: time.Second})
	c.want(201, "POST /v1/sessions", object{"id": "a"})
	slow := object{"session": "a", "flow": "{version: 1, steps: [wait: 30]}"}
	first := as[api.TaskInfo](t, c.want(202, "POST /v1/tasks", slow))
	c.await(c.events("/v1/tasks/"+first.ID+"/events"), "task_started")
	second := as[api.TaskInfo](t, c.want(202, "POST /v1/tasks", slow))
	time.Sleep(1200 * time.Millisecond)
	c.holds(c.want(200, "GET /v1/tasks", nil), `"waiting"`, `"running"`)
	events := c.events("/v1/sessions/a/events")
	for _, task := range []api.TaskInfo{second, first} {
		c.holds(c.want(200, "POST /v1/tasks/"+task.ID+"/cancel", nil), `"status":"cancelled"`, `"stopReason":"cancelled"`)
	}
	for range events {
	}
	c.holds(c.want(404, "GET /v1/sessions/a", nil), "unused")
	c.holds(c.want(400, "POST /v1/tasks", object{"flow": "{version: 1, steps: [fly]}"}), "fly")
	c.holds(c.want(200, "GET /v1/sessions", nil), "[]")
}
