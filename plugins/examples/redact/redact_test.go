package redact_test

import (
	"context"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/host"
	"github.com/bridle/bridle/internal/pluginbuild"
	"github.com/bridle/bridle/internal/testsite"
)

const page = `<title>Card 5555 5555 5555 4444 of lovelace@example.com</title>
<p id=card>Card 5555&nbsp;5555&nbsp;5555&nbsp;4444 12/28<br>lovelace@example.com</p>
<p>Order 402-1234567-1234567</p>
<input aria-label=Number value=5555-5555-5555-4444>
<a href="mailto:lovelace@example.com">Write</a>
<button onclick="prompt(card.innerText, document.title)">Confirm</button>`

// steps are the ways in which a page's words reach a model.
var steps = []actionabi.ToolCall{
	{Name: "snapshot", Arguments: `{}`},
	{Name: "text", Arguments: `{}`},
	{Name: "find", Arguments: `{"text":"Card"}`},
	{Name: "extract", Arguments: `{"selector":"body","fields":{"card":"input@value","link":"a@href"}}`},
	{Name: "eval", Arguments: `{"expression":"({n: +document.querySelector('input').value.replaceAll('-', ''), s: card.innerText})"}`},
	{Name: "eval", Arguments: `{"expression":"throw new Error(card.innerText)"}`},
	{Name: "click", Arguments: `{"target":"Confirm"}`},
	{Name: "dialog-dismiss", Arguments: `{}`},
	{Name: "tab-list", Arguments: `{}`},
	{Name: "screenshot", Arguments: `{}`},
	{Name: "done", Arguments: `{"message":"Read.","success":true}`},
}

// recorder takes the steps in turn, and keeps every request.
type recorder struct{ requests []actionabi.ModelRequest }

func (*recorder) Spec() actionabi.ProviderSpec {
	return actionabi.ProviderSpec{Name: "recorder", Scripted: true}
}

func (r *recorder) Generate(_ context.Context, request actionabi.ModelRequest) (actionabi.ModelReply, error) {
	call := steps[len(r.requests)]
	call.ID = strconv.Itoa(len(r.requests))
	r.requests = append(r.requests, request)
	return actionabi.ModelReply{Message: actionabi.Message{Role: actionabi.Assistant, Calls: []actionabi.ToolCall{call}}, Ending: actionabi.Finished}, nil
}

// run returns all that the model was sent, as JSON, and the result of each step before done.
func run(t *testing.T, plugins ...host.Plugin) (sent string, results []actionabi.ToolResult) {
	t.Helper()
	model := &recorder{}
	h, err := host.New(host.WithAllowedHosts("127.0.0.1"), host.WithOutputDir(t.TempDir()), host.WithProviders(model), host.WithPlugins(plugins...))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = h.Close() })
	address := testsite.Start(t).Page("/pay", page) + "?card=5555+5555+5555+4444&to=lovelace%40example.com"
	if _, err := h.NewSession().Run(t.Context(), host.Task{Task: "Read the page.", StartURL: address}); err != nil {
		t.Fatal(err)
	}
	for _, message := range model.requests[len(model.requests)-1].Messages {
		results = append(results, message.Results...)
	}
	if len(results) != len(steps)-1 {
		t.Fatalf("the model got %d results for %d steps", len(results), len(steps))
	}
	encoded, err := json.Marshal(model.requests)
	if err != nil {
		t.Fatal(err)
	}
	return string(encoded), results
}

func TestTheModelSeesNoSecret(t *testing.T) {
	module, err := pluginbuild.Build(t.Context(), ".", t.Output())
	if err != nil {
		t.Fatal(err)
	}
	_, plain := run(t)
	sent, redacted := run(t, host.Plugin{Module: module})

	// The server's port is the one other number that could look like a part of the card.
	sent = regexp.MustCompile(`127\.0\.0\.1:\d+`).ReplaceAllString(sent, "")
	for _, secret := range []string{"5555", "4444", "lovelace"} {
		if _, after, found := strings.Cut(sent, secret); found {
			t.Errorf("the model was sent %s%.200s", secret, after)
		}
	}
	for index, result := range redacted {
		name := steps[index].Name
		if len(result.Images) > 0 {
			t.Errorf("%s sent an image", name)
		}
		if name == "screenshot" {
			continue // it has no text of the page's
		}
		if !strings.Contains(plain[index].Text, "4444") || !strings.Contains(plain[index].Text, "lovelace") {
			t.Errorf("%s shows no secret even without the policy:\n%s", name, plain[index].Text)
		}
		if !strings.Contains(result.Text, "[card]") || !strings.Contains(result.Text, "[email]") {
			t.Errorf("%s was not redacted in place:\n%s", name, result.Text)
		}
		if (result.Error == nil) != (plain[index].Error == nil) || (result.Data == nil) != (plain[index].Data == nil) {
			t.Errorf("%s lost its data or changed its outcome: %+v", name, result)
		}
	}
	for _, kept := range []string{"402-1234567-1234567", "12/28", "[ref=e"} {
		if !strings.Contains(redacted[0].Text, kept) {
			t.Errorf("the snapshot lacks %s:\n%s", kept, redacted[0].Text)
		}
	}

	_, allowed := run(t, host.Plugin{Module: module, Settings: json.RawMessage(`{"allowImages":true}`)})
	if screenshot := allowed[len(allowed)-1]; len(screenshot.Images) != 1 {
		t.Errorf("allowImages let %d images through", len(screenshot.Images))
	}
}
