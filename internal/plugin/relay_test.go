package plugin_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/host"
	"github.com/bridle/bridle/internal/pluginbuild"
)

func builder(dir string) func() ([]byte, error) {
	return sync.OnceValues(func() ([]byte, error) { return pluginbuild.Build(context.Background(), dir, io.Discard) })
}

// relays have the same provider, which leaves each turn to a test's server.
var relays = map[string]func() ([]byte, error){"go": builder("testdata/relay"), "rust": builder("../../sdk/rust/testdata/guest")}

func inEachLanguage(t *testing.T, test func(t *testing.T, module []byte)) {
	for language, build := range relays {
		t.Run(language, func(t *testing.T) {
			module, err := build()
			if err != nil {
				t.Fatal(err)
			}
			test(t, module)
		})
	}
}

// model answers a relay. It may set headers.
type model func(actionabi.ModelRequest, http.Header) actionabi.Response

// inTurn gives each of its models one request.
func inTurn(models ...model) model {
	return func(request actionabi.ModelRequest, header http.Header) actionabi.Response {
		if len(models) == 0 {
			return actionabi.Response{Error: actionabi.Errorf(actionabi.ModelFailed, "The test expects no more requests.")}
		}
		next := models[0]
		models = models[1:]
		return next(request, header)
	}
}

func always(response actionabi.Response) model {
	return func(actionabi.ModelRequest, http.Header) actionabi.Response { return response }
}

// calling is a turn with one call, which costs 10 tokens.
func calling(name, arguments string) actionabi.Response {
	message := actionabi.Message{Role: actionabi.Assistant, Calls: []actionabi.ToolCall{{ID: name, Name: name, Arguments: arguments}}}
	return actionabi.Response{Turn: &actionabi.ModelReply{Message: message, Ending: actionabi.Finished, Usage: actionabi.Usage{InputTokens: 8, OutputTokens: 2}}}
}

func done() actionabi.Response { return calling("done", `{"success": true, "message": "Done."}`) }

func relayTo(t *testing.T, module []byte, blind bool, answer model) host.Plugin {
	var one sync.Mutex
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		one.Lock()
		defer one.Unlock()
		var request actionabi.ModelRequest
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
			t.Error(err)
		}
		_ = json.NewEncoder(w).Encode(answer(request, w.Header()))
	}))
	t.Cleanup(server.Close)
	return host.Plugin{Module: module, Grant: actionabi.Grant{HTTP: []string{"127.0.0.1"}}, Settings: fmt.Appendf(nil, `{"url": %q, "blind": %v}`, server.URL, blind)}
}

func newSession(t *testing.T, options ...host.Option) *host.Session {
	t.Helper()
	h, err := host.New(append(options, host.WithAllowedHosts("127.0.0.1"), host.WithOutputDir(t.TempDir()))...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = h.Close() })
	return h.NewSession()
}
