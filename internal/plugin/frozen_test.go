package plugin_test

import (
	"bytes"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/host"
	"github.com/bridle/bridle/internal/testsite"
)

// frozenDigest never changes: testdata/frozen/README.md says why.
const frozenDigest = "94fa5bd9ae1de12ba50cf5d5ba9ec459cbe7abedf51beee718dff33419bbdaee"

// frozenSession has the frozen plugin with all that it asks for, and as its model.
func frozenSession(t *testing.T, options ...host.Option) (*host.Session, *testsite.Site) {
	module, err := os.ReadFile("testdata/frozen/frozen.wasm")
	if err != nil {
		t.Fatal(err)
	}
	site := testsite.Start(t)
	site.HandleFunc("POST /notes", func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); string(body) != "note" || r.Header.Get("X-Key") != "Key open-sesame" || r.Header.Get("X-From") != "frozen" {
			t.Errorf("the server got %q with %v", body, r.Header)
		}
		w.Header().Set("X-Filed", "yes")
		w.WriteHeader(http.StatusCreated)
		_, _ = io.WriteString(w, "ok")
	})
	t.Setenv("FROZEN_KEY", "open-sesame")
	return newSession(t, append(options, host.WithModel("frozen"), host.WithAllowedHosts("localhost"), host.WithPlugins(host.Plugin{
		Module: module, SHA256: frozenDigest, Settings: fmt.Appendf(nil, `{"url": %q}`, site.URL+"/notes"),
		Grant: actionabi.Grant{
			Actions: []string{"text"}, HTTP: []string{"127.0.0.1"}, Model: true, Store: true,
			Credentials: map[string]actionabi.CredentialGrant{"key": {Variable: "FROZEN_KEY", Origin: site.URL}},
		},
	}))...), site
}

func TestTheFrozenActionUsesEveryCapability(t *testing.T) {
	var log bytes.Buffer
	session, site := frozenSession(t, host.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
	if _, err := session.Do(t.Context(), "goto", map[string]any{"url": site.Page("/", "<h1>Lamp</h1>")}); err != nil {
		t.Fatal(err)
	}
	for _, stored := range []string{"null", `"A Lamp"`} {
		reply, err := session.Do(t.Context(), "file-note", map[string]any{"target": "css=h1"})
		if want := `["heading",201,"yes","b2s=",` + stored + `,["note"],"Lamp"]`; err != nil || reply.Text != "A Lamp" || string(reply.Data) != want {
			t.Errorf("got %q with %s, %v", reply.Text, reply.Data, err)
		}
	}
	if !strings.Contains(log.String(), "plugin=frozen text=filed") {
		t.Errorf("the log has %q", log.String())
	}
}

func TestTheFrozenProviderRunsTasks(t *testing.T) {
	session, site := frozenSession(t, host.WithViewport(800, 400), answering(true))
	result, err := session.Run(t.Context(), host.Task{Task: "File it.", StartURL: site.Page("/", "<h1>Lamp</h1>")})
	threeTurns := actionabi.Usage{InputTokens: 27, CachedInputTokens: 12, OutputTokens: 9, ReasoningTokens: 3}
	if err != nil || result.AgentResult.Message != `"frozen-1" "signed" "first" null null` || result.Usage.Usage != threeTurns {
		t.Errorf("got %+v, %v", result, err)
	}
	result, err = session.Run(t.Context(), host.Task{Task: "Pay.", StartURL: site.Page("/canvas", canvas), Model: "frozen-2", Mode: "cua"})
	if err != nil || result.AgentResult.Message != `"frozen-2" "signed" "first" 800 null` || !slices.Equal(site.Hits(), []string{"600,100"}) {
		t.Errorf("computer use gave the clicks %q and %+v, %v", site.Hits(), result, err)
	}
}

func TestTheFrozenPolicyAnswersEveryQuestion(t *testing.T) {
	session, site := frozenSession(t)
	page := site.Page("/", `<h1>A secret</h1><button onclick="hit('pressed')">Forbidden</button><input type=file><button onclick="fetch('OTHER/hit')">Send</button>`)
	for _, step := range []struct{ action, argument, value, want string }{
		{"goto", "url", page, "A ######"},
		{"click", "target", "Forbidden", "The keeper refuses this action"},
		{"click", "target", "Send", "The keeper refuses this connection"},
		{"upload", "paths", "testdata/frozen/README.md", "The keeper refuses this file"},
		{"goto", "url", site.URL + "/forbidden", "The keeper refuses this navigation"},
	} {
		args := map[string]any{step.argument: step.value}
		if step.action == "upload" {
			args["target"] = "css=input"
		}
		if reply, _ := session.Do(t.Context(), step.action, args); !strings.Contains(reply.String(), step.want) {
			t.Errorf("%s %s gave %s", step.action, step.value, reply)
		}
	}
	if hits := site.Hits(); len(hits) > 0 {
		t.Errorf("the server got %q", hits)
	}
}
