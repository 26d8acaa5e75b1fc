package mcp

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/bridle/bridle/builtin/providers/chat"
	"github.com/bridle/bridle/host"
	"github.com/bridle/bridle/internal/chatmock"
)

var allCaps = []string{"vision", "network", "storage", "pdf", "devtools"}

func newServer(t *testing.T, options Options, hostOptions ...host.Option) *Server {
	t.Helper()
	server, err := New(options, append([]host.Option{host.WithAllowedHosts("127.0.0.1"), host.WithOutputDir(t.TempDir())}, hostOptions...)...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := server.Close(); err != nil {
			t.Error(err)
		}
	})
	return server
}

// withModel adds browser_agent, on a model that follows a script.
func withModel(t *testing.T, options Options, script func(chatmock.Request) chatmock.Reply) *Server {
	t.Helper()
	if options.Agent == nil {
		options.Agent = &host.Task{}
	}
	provider := chat.New(chat.Config{Name: "chat", BaseURL: chatmock.Start(t, script).URL})
	return newServer(t, options, host.WithProviders(provider), host.WithModel("chat/small"))
}

// user is the SDK's client.
type user struct {
	*sdk.ClientSession
	t    *testing.T
	used map[string]bool
}

func dial(t *testing.T, transport sdk.Transport, options *sdk.ClientOptions) *user {
	t.Helper()
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, options).Connect(t.Context(), transport, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { session.Close() })
	return &user{session, t, map[string]bool{}}
}

// connect joins a client to the server as over standard input and output.
func connect(t *testing.T, server *Server, options *sdk.ClientOptions) *user {
	t.Helper()
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	served := make(chan error, 1)
	go func() {
		served <- server.Serve(context.Background(), serverIn, serverOut)
		clientOut.Close()
		serverOut.Close()
	}()
	t.Cleanup(func() {
		if err := <-served; err != nil {
			t.Errorf("Serve: %v", err)
		}
	})
	return dial(t, &sdk.IOTransport{Reader: clientIn, Writer: clientOut}, options)
}

func (u *user) tools() []*sdk.Tool {
	u.t.Helper()
	listed, err := u.ListTools(u.t.Context(), nil)
	if err != nil {
		u.t.Fatal(err)
	}
	return listed.Tools
}

// use calls a tool and checks its text, which must be an error just if the first want is one.
// A want that starts with "!" must be absent.
func (u *user) use(tool, args string, wants ...string) string {
	u.t.Helper()
	u.used[toolPrefix+tool] = true
	result, err := u.CallTool(u.t.Context(), &sdk.CallToolParams{Name: toolPrefix + tool, Arguments: json.RawMessage(args)})
	if err != nil {
		u.t.Errorf("%s %s: %v", tool, args, err)
		return ""
	}
	text := textOf(result)
	if result.IsError != (len(wants) > 0 && strings.HasPrefix(wants[0], "Error [")) {
		u.t.Errorf("%s %s: isError is %v:\n%s", tool, args, result.IsError, text)
	}
	for _, want := range wants {
		if part, absent := strings.CutPrefix(want, "!"); strings.Contains(text, part) == absent {
			u.t.Errorf("%s %s: want %q in:\n%s", tool, args, want, text)
		}
	}
	return text
}

func (u *user) open(url string, wants ...string) string {
	u.t.Helper()
	return u.use("navigate", jsonOf("url", url), wants...)
}

func (u *user) evaluate(script string, wants ...string) {
	u.t.Helper()
	u.use("evaluate", jsonOf("function", script), wants...)
}

func jsonOf(name string, value any) string {
	encoded, _ := json.Marshal(map[string]any{name: value})
	return string(encoded)
}

func textOf(result *sdk.CallToolResult) string { return result.Content[0].(*sdk.TextContent).Text }

func await(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("it never happened that %s", what)
		}
	}
}

// peerFile is the path of a file of one of the npm packages that the tests use.
func peerFile(t *testing.T, path string) string {
	t.Helper()
	path, _ = filepath.Abs(filepath.Join("testdata/peers/node_modules", path))
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%s is missing; `make test` installs it", path)
	}
	return path
}
