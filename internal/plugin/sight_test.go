package plugin_test

import (
	"bytes"
	"context"
	"image"
	_ "image/jpeg"
	_ "image/png"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/host"
	"github.com/bridle/bridle/internal/testsite"
)

// canvas fills the viewport, and reports each click.
const canvas = `<body style="margin:0"><canvas style="display:block;width:100vw;height:100vh" onclick="hit(event.clientX + ',' + event.clientY)"></canvas>`

// answering is a person who answers what has to be confirmed, if the prompt gives the reason.
func answering(yes bool) host.Option {
	return host.WithAsker(func(_ context.Context, prompt host.Prompt) (host.PromptAnswer, error) {
		return host.PromptAnswer{Accepted: yes && strings.Contains(prompt.Text, "This pays.")}, nil
	})
}

func TestAProviderUsesTheComputer(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, module []byte) {
		for yes, want := range map[bool][]string{true: {"600,100"}, false: nil} {
			site := testsite.Start(t)
			page := site.Page("/", canvas)
			clicking := func(request actionabi.ModelRequest, _ http.Header) actionabi.Response {
				screen, first := request.Computer, request.Messages[0]
				if screen == nil || len(first.Images) != 1 {
					t.Errorf("the provider got the screen %+v and %d images", screen, len(first.Images))
					return done()
				}
				size, _, err := image.DecodeConfig(bytes.NewReader(first.Images[0].Data))
				if err != nil || size.Width != screen.Width || size.Height != screen.Height || !slices.Contains(screen.Excluded, "drag") || first.URL != page || request.Model != "relay-large" {
					t.Errorf("%s got the screen %+v at %s, with a picture of %+v (%v)", request.Model, screen, first.URL, size, err)
				}
				response := calling("click", `{"target": "750,250"}`)
				response.Turn.Message.Calls[0].Confirm = "This pays."
				return response
			}
			session := newSession(t, host.WithViewport(800, 400), answering(yes), host.WithPlugins(relayTo(t, module, false, inTurn(clicking, always(done())))))
			result, err := session.Run(t.Context(), host.Task{Task: "Pay.", StartURL: page, Model: "relay-large", Mode: "cua", ExcludeTools: []string{"drag"}})
			if result.AgentResult.Success != yes || !slices.Equal(site.Hits(), want) {
				t.Errorf("answering %v gave the clicks %q and %+v, %v", yes, site.Hits(), result, err)
			}
		}
	})
}

func TestAProviderIsTheModelOfPlainLanguageSteps(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, module []byte) {
		site := testsite.Start(t)
		session := newSession(t, host.WithViewport(800, 400), host.WithModel("relay"), host.WithPlugins(relayTo(t, module, false, inTurn(
			always(calling("look", "{}")),
			func(request actionabi.ModelRequest, _ http.Header) actionabi.Response {
				if request.Model != "relay-small" || len(request.Messages[0].Images) != 1 {
					t.Errorf("%q was sent %d images", request.Model, len(request.Messages[0].Images))
				}
				return calling("box", `{"box": [100, 700, 400, 800]}`)
			}))))
		if _, err := session.Do(t.Context(), "goto", map[string]any{"url": site.Page("/", canvas)}); err != nil {
			t.Fatal(err)
		}
		if _, err := session.Tap(t.Context(), "the red dot", host.StepOptions{}); err != nil || !slices.Equal(site.Hits(), []string{"600,100"}) {
			t.Errorf("got the clicks %q, %v", site.Hits(), err)
		}
	})
}

func TestOnlyTheModelGrantLetsInnerActionsAskTheModel(t *testing.T) {
	module, err := relays["go"]()
	if err != nil {
		t.Fatal(err)
	}
	for _, granted := range []bool{false, true} {
		asked := 0
		relay := relayTo(t, module, false, func(actionabi.ModelRequest, http.Header) actionabi.Response {
			asked++
			return actionabi.Response{Error: actionabi.Errorf(actionabi.ModelFailed, "It was asked.")}
		})
		relay.Grant.Actions, relay.Grant.Model = []string{"*"}, granted
		session := newSession(t, host.WithModel("relay"), host.WithPlugins(relay))
		if _, err := session.Do(t.Context(), "goto", map[string]any{"url": testsite.Start(t).Page("/", "<button>Go</button>")}); err != nil {
			t.Fatal(err)
		}
		type object = map[string]any
		locate := object{"action": "locate", "args": object{"description": "the way on"}}
		calls := []object{locate, {"action": "extract", "args": object{"instruction": "The button's name"}}, {"action": "pass-on", "args": locate}}
		for index, call := range calls {
			_, err := session.Do(t.Context(), "pass-on", call)
			if actionabi.IsType(err, actionabi.NotGranted) == granted || (asked > index) != granted {
				t.Errorf("with the grant %v, %v asked the model %d times and gave %v", granted, call, asked, err)
			}
		}
		if _, err := session.Do(t.Context(), "locate", locate["args"]); !actionabi.IsType(err, actionabi.ModelFailed) {
			t.Errorf("the caller's own step gave %v", err)
		}
	}
}
