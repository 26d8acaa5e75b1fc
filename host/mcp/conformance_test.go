package mcp

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/bridle/bridle/internal/chatmock"
)

// notApplicable gives the reason for each server scenario that may fail.
var notApplicable = map[string]string{
	"there are no resources":                          "resources-read-text resources-read-binary resources-templates-read resources-subscribe resources-unsubscribe",
	"there are no prompts":                            "prompts-get-simple prompts-get-with-args prompts-get-embedded-resource prompts-get-with-image",
	"only prompts and resources are completed":        "completion-complete",
	"no tool returns audio or a resource":             "tools-call-audio tools-call-embedded-resource tools-call-mixed-content",
	"logs go to standard error":                       "tools-call-with-logging",
	"the client's model is never asked":               "tools-call-sampling",
	"it needs a tool with its own schema or form":     "json-schema-2020-12 elicitation-sep1034-defaults elicitation-sep1330-enums",
	"streams are never closed for the client to poll": "server-sse-polling",
}

// standIns are our tools for those that the suite's own server has.
var standIns = map[string][2]string{
	"test_simple_text":        {"browser_snapshot", `{}`},
	"test_image_content":      {"browser_take_screenshot", `{}`},
	"test_error_handling":     {"browser_click", `{"target": "e999"}`},
	"test_tool_with_progress": {"browser_agent", `{"task": "Look"}`},
	"test_elicitation":        {"browser_agent", `{"task": "Ask"}`},
}

// withStandIns changes only the name and arguments of a call.
func withStandIns(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var message map[string]any
		_ = json.Unmarshal(body, &message)
		params, _ := message["params"].(map[string]any)
		name, _ := params["name"].(string)
		if ours, found := standIns[name]; found {
			params["name"], params["arguments"] = ours[0], json.RawMessage(ours[1])
			body, _ = json.Marshal(message)
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		next.ServeHTTP(w, r)
	})
}

func TestConformanceSuite(t *testing.T) {
	server := withModel(t, Options{}, func(request chatmock.Request) chatmock.Reply {
		switch {
		case request.Turn() > 0:
			return chatmock.Done("Finished.")
		case strings.Contains(request.UserText(), "Ask"):
			return chatmock.Call("ask-user", `{"question": "Who are you?"}`)
		}
		return chatmock.Call("snapshot", nil)
	})
	address := listen(t, withStandIns(server.Handler(token)))
	results := t.TempDir()
	// It exits with 1 for the scenarios that do not apply.
	output, _ := exec.Command("node", peerFile(t, "@modelcontextprotocol/conformance/dist/index.js"),
		"server", "--suite", "all", "--output-dir", results, "--url", address+"/mcp?token="+token).CombinedOutput()

	reasons := map[string]string{}
	for reason, scenarios := range notApplicable {
		for scenario := range strings.FieldsSeq(scenarios) {
			reasons[scenario] = reason
		}
	}
	files, _ := filepath.Glob(filepath.Join(results, "*", "checks.json"))
	if len(files) != 32 {
		t.Fatalf("%d scenarios ran:\n%s", len(files), output)
	}
	for _, file := range files {
		scenario := regexp.MustCompile(`^server-(.+)-\d{4}-\d\d-\d\dT`).FindStringSubmatch(filepath.Base(filepath.Dir(file)))[1]
		t.Run(scenario, func(t *testing.T) {
			if reason := reasons[scenario]; reason != "" {
				t.Skip(reason)
			}
			var checks []struct{ Status string }
			text, _ := os.ReadFile(file)
			_ = json.Unmarshal(text, &checks)
			has := func(status string) bool { return slices.Contains(checks, struct{ Status string }{status}) }
			if !has("SUCCESS") || has("FAILURE") || has("WARNING") {
				t.Errorf("%s", text)
			}
		})
	}
}

func listen(t *testing.T, handler http.Handler) (address string) {
	listener := httptest.NewServer(handler)
	t.Cleanup(func() {
		listener.CloseClientConnections()
		listener.Close()
	})
	return listener.URL
}
