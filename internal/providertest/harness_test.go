package providertest

import (
	"encoding/json"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/providers/anthropic"
	"github.com/bridle/bridle/builtin/providers/chat"
	"github.com/bridle/bridle/builtin/providers/gemini"
	"github.com/bridle/bridle/builtin/providers/openai"
	"github.com/bridle/bridle/host"
	"github.com/bridle/bridle/internal/testsite"
	mock "github.com/bridle/bridle/internal/vendormock"
)

// vendor is a provider, and what its models say in their own way.
type vendor struct {
	name, model string
	// api is nil for Chat Completions.
	api     mock.Vendor
	connect func(key, url, effort string) actionabi.Provider
	// click is the computer-use action for a point, where there is one.
	click func(x, y int) mock.Call
	// thousandths is set where points run to 1000 and boxes begin with y.
	thousandths bool
}

var (
	claude = vendor{
		name: "anthropic", model: anthropic.DefaultModel, api: mock.Anthropic{},
		connect: func(key, url, effort string) actionabi.Provider {
			return anthropic.New(anthropic.Config{APIKey: key, BaseURL: url, Effort: effort})
		},
		click: func(x, y int) mock.Call {
			return mock.Native("left_click", mock.Args{"target": mock.Args{"type": "coordinate", "x": x, "y": y}})
		},
	}
	gpt = vendor{
		name: "openai", model: openai.DefaultModel, api: mock.OpenAI{},
		connect: func(key, url, effort string) actionabi.Provider {
			return openai.New(openai.Config{APIKey: key, BaseURL: url, Effort: effort})
		},
		click: func(x, y int) mock.Call { return mock.Native("click", mock.Args{"button": "left", "x": x, "y": y}) },
	}
	google = vendor{
		name: "gemini", model: gemini.DefaultModel, api: mock.Gemini{}, thousandths: true,
		connect: func(key, url, effort string) actionabi.Provider {
			return gemini.New(gemini.Config{APIKey: key, BaseURL: url, Effort: effort})
		},
		click: func(x, y int) mock.Call { return mock.Native("click", mock.Args{"x": x, "y": y}) },
	}
	local = vendor{
		name: "chat", model: "small",
		connect: func(key, url, _ string) actionabi.Provider { return chat.New(chat.Config{APIKey: key, BaseURL: url}) },
	}

	official = []vendor{claude, gpt, google}
	all      = []vendor{claude, gpt, google, local}
)

func each(t *testing.T, vendors []vendor, test func(*testing.T, vendor)) {
	t.Parallel()
	for _, v := range vendors {
		t.Run(v.name, func(t *testing.T) {
			t.Parallel()
			test(t, v)
		})
	}
}

func (v vendor) modes() []host.Mode {
	if v.click == nil {
		return []host.Mode{host.DOM, host.Hybrid}
	}
	return []host.Mode{host.DOM, host.Hybrid, host.CUA}
}

func (v vendor) serve(t *testing.T, script mock.Script) (actionabi.Provider, *mock.Server) {
	var server *mock.Server
	if v.api == nil {
		server = mock.StartChat(t, script)
	} else {
		server = mock.Start(t, v.api, script)
	}
	return v.connect(mock.Key, server.URL, ""), server
}

// bench is a browser, a site and a mock, which a test's runs share.
type bench struct {
	server  *mock.Server
	site    *testsite.Site
	session *host.Session
	script  atomic.Pointer[mock.Script]
}

func newBench(t *testing.T, v vendor, options ...host.Option) *bench {
	b := &bench{site: testsite.Start(t)}
	var provider actionabi.Provider
	provider, b.server = v.serve(t, func(request mock.Request) mock.Reply { return (*b.script.Load())(request) })
	h, err := host.New(append([]host.Option{
		host.WithProviders(provider), host.WithModel(v.name + "/" + v.model), host.WithPrivateHosts("127.0.0.1:*"),
		host.WithOutputDir(t.TempDir()), host.WithViewport(800, 500),
	}, options...)...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = h.Close() })
	b.session = h.NewSession()
	return b
}

// play sets the script, whose requests count from 0, and returns a way to get them.
func (b *bench) play(script mock.Script) (requests func() []mock.Request) {
	earlier := len(b.server.Requests())
	b.script.Store(new(mock.Script(func(request mock.Request) mock.Reply {
		request.Index -= earlier
		return script(request)
	})))
	return func() []mock.Request { return b.server.Requests()[earlier:] }
}

func (b *bench) run(t *testing.T, task host.Task, script mock.Script) (host.Result, []mock.Request) {
	requests := b.play(script)
	task.Task = "Do as the script says."
	result, _ := b.session.Run(t.Context(), task)
	return result, requests()
}

// succeed is run for a task that must end in success.
func (b *bench) succeed(t *testing.T, task host.Task, script mock.Script) (host.Result, []mock.Request) {
	t.Helper()
	result, requests := b.run(t, task, script)
	if !result.AgentResult.Success {
		t.Fatalf("the run stopped for %s: %v", result.StopReason, result.Error)
	}
	return result, requests
}

// eval gives the value of an expression in the page, as JSON.
func (b *bench) eval(t *testing.T, expression string) string {
	t.Helper()
	reply, err := b.session.Do(t.Context(), "eval", map[string]string{"expression": expression})
	if err != nil {
		t.Fatal(err)
	}
	return string(reply.Data)
}

// conversation talks to a provider with no host.
type conversation struct {
	t        *testing.T
	provider actionabi.Provider
	request  actionabi.ModelRequest
}

func converse(t *testing.T, v vendor, provider actionabi.Provider) *conversation {
	note := actionabi.Tool{Name: "note", Description: "Take a note.", Schema: json.RawMessage(`{"type":"object","properties":{"text":{"type":"string"}}}`)}
	return &conversation{t, provider, actionabi.ModelRequest{Model: v.model, System: "Be brief.", Tools: []actionabi.Tool{note}}}
}

// try sends a message and, if all goes well, keeps it and the reply.
func (c *conversation) try(message actionabi.Message) (actionabi.ModelReply, error) {
	message.Role = actionabi.User
	request := c.request
	request.Messages = append(request.Messages, message)
	reply, err := c.provider.Generate(c.t.Context(), request)
	if err == nil {
		c.request.Messages = append(request.Messages, reply.Message)
	}
	return reply, err
}

func (c *conversation) send(message actionabi.Message) actionabi.ModelReply {
	c.t.Helper()
	reply, err := c.try(message)
	if err != nil {
		c.t.Fatal(err)
	}
	return reply
}

func say(text string) actionabi.Message { return actionabi.Message{Text: text} }

func answer(reply actionabi.ModelReply, text string) actionabi.Message {
	var message actionabi.Message
	for _, call := range reply.Message.Calls {
		message.Results = append(message.Results, actionabi.ToolResult{CallID: call.ID, Text: text})
	}
	return message
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func contains(t *testing.T, text, words string) {
	t.Helper()
	if !strings.Contains(text, words) {
		t.Errorf("%q is not in:\n%s", words, text)
	}
}

func wantError(t *testing.T, err error, kind actionabi.ErrorType, words string) {
	t.Helper()
	if !actionabi.IsType(err, kind) || !strings.Contains(err.Error(), words) || !strings.Contains(err.Error(), " Fix: ") {
		t.Fatalf("got %v, want %s with %q and a fix", err, kind, words)
	}
	if text := err.Error(); strings.Contains(text, mock.Key) || strings.ContainsAny(text, "\x1b\n") {
		t.Errorf("the error is unsafe to show: %q", text)
	}
}
