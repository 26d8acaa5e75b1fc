package plugin_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/policies/urlallowlist"
	"github.com/bridle/bridle/host"
	"github.com/bridle/bridle/internal/plugin"
	"github.com/bridle/bridle/internal/testsite"
	"github.com/bridle/bridle/internal/wasmtest"
)

// load gives a relay's provider without a host, and the context to call it with.
func load(t *testing.T, relay host.Plugin) (context.Context, actionabi.Provider) {
	t.Helper()
	loaded, err := plugin.Load(t.Context(), plugin.Options{
		Module: relay.Module, Grant: relay.Grant, Settings: relay.Settings,
		HostRules: func(rules []string) (actionabi.Policy, error) {
			return urlallowlist.New(urlallowlist.Config{Allow: rules})
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	scope := plugin.NewScope(nil)
	t.Cleanup(loaded.Close)
	t.Cleanup(scope.Close)
	return scope.Attach(t.Context()), loaded.Providers[len(loaded.Providers)-1]
}

func retryAfter(seconds string) model {
	return func(_ actionabi.ModelRequest, header http.Header) actionabi.Response {
		header.Set("Retry-After", seconds)
		return actionabi.Response{Error: actionabi.Errorf(actionabi.ModelFailed, "Wait.")}
	}
}

func TestAProviderWaitsOutARateLimit(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, module []byte) {
		t.Parallel()
		var cancel context.CancelFunc
		interrupted := func(request actionabi.ModelRequest, header http.Header) actionabi.Response {
			time.AfterFunc(500*time.Millisecond, cancel)
			return retryAfter("590")(request, header)
		}
		ctx, provider := load(t, relayTo(t, module, false, inTurn(retryAfter("601"), interrupted, retryAfter("30"), always(done()))))
		brief, cancel := context.WithCancel(ctx)
		defer cancel()
		if _, err := provider.Generate(ctx, actionabi.ModelRequest{}); !actionabi.IsType(err, actionabi.PluginFailed) || !strings.Contains(err.Error(), "limit of 10m") {
			t.Errorf("too long a sleep gave %v", err)
		}
		if _, err := provider.Generate(brief, actionabi.ModelRequest{}); !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled sleep gave %v", err)
		}
		began := time.Now()
		if turn, err := provider.Generate(ctx, actionabi.ModelRequest{}); err != nil || !reflect.DeepEqual(turn, *done().Turn) || time.Since(began) < 30*time.Second {
			t.Errorf("got %+v, %v after %s", turn, err, time.Since(began))
		}
	})
}

func TestAProviderCarriesAHistoryFullOfImages(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, module []byte) {
		var got actionabi.ModelRequest
		ctx, provider := load(t, relayTo(t, module, false, func(request actionabi.ModelRequest, _ http.Header) actionabi.Response {
			got = request
			return done()
		}))
		// One instance serves them all, so its memory is as used as in a run.
		var request actionabi.ModelRequest
		for _, images := range []int{4, 8, 9, 11, 13, 14, 15} {
			for len(request.Messages) < images {
				image := actionabi.Image{MediaType: "image/png", Data: make([]byte, 1e6)}
				_, _ = rand.NewChaCha8([32]byte{byte(images)}).Read(image.Data)
				request.Messages = append(request.Messages, actionabi.Message{Role: actionabi.User, Text: strings.Repeat("- link \"Lamp\"\n", 3000), Images: []actionabi.Image{image}})
			}
			began := time.Now()
			if _, err := provider.Generate(ctx, request); err != nil || !reflect.DeepEqual(got, request) {
				t.Fatalf("%d MB of images did not arrive: %v", images, err)
			}
			t.Logf("%d MB of images took %s", images, time.Since(began))
		}
		request.Messages = append(request.Messages, request.Messages[0])
		if _, err := provider.Generate(ctx, request); !actionabi.IsType(err, actionabi.ContextFull) {
			t.Errorf("too large a history gave %v", err)
		}
	})
}

func TestAProvidersErrorsSteerTheLoopAndAreCounted(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, module []byte) {
		failing := func(kind actionabi.ErrorType) model {
			return always(actionabi.Response{Error: actionabi.Errorf(kind, "No."), Turn: done().Turn})
		}
		const signature = "signed \"é\" \x00 世界"
		thinking := calling("text", "{}")
		thinking.Turn.Message.Opaque = signature
		session := newSession(t, host.WithPlugins(relayTo(t, module, false, inTurn(
			failing(actionabi.BadModelReply), always(thinking),
			func(request actionabi.ModelRequest, header http.Header) actionabi.Response {
				if len(request.Messages) != 3 || request.Messages[1].Opaque != signature {
					t.Errorf("the turn came back as %+v", request.Messages)
				}
				return failing(actionabi.ContextFull)(request, header)
			},
			func(request actionabi.ModelRequest, _ http.Header) actionabi.Response {
				if len(request.Messages) != 1 {
					t.Errorf("a full context was followed by %d messages", len(request.Messages))
				}
				return done()
			}))))
		result, err := session.Run(t.Context(), host.Task{Task: "Read.", StartURL: testsite.Start(t).Page("/", "<p>Lamp"), Model: "relay/any"})
		if err != nil || !result.AgentResult.Success || result.Usage.Total() != 40 {
			t.Errorf("got %+v, %v", result, err)
		}
	})
}

func TestSettingsShapeAProvidersSpec(t *testing.T) {
	inEachLanguage(t, func(t *testing.T, module []byte) {
		_, provider := load(t, relayTo(t, module, true, nil))
		want := actionabi.ProviderSpec{Name: "relay", DefaultModel: "relay-small", ModelPrefixes: []string{"relay-"}, TextOnly: true, Coordinates: actionabi.Coordinates{Scale: 1000, YFirst: true}}
		if !reflect.DeepEqual(provider.Spec(), want) {
			t.Errorf("got %+v", provider.Spec())
		}
	})
}

func withProvider(spec string) string {
	return strings.Replace(wasmtest.Manifest, `"actions"`, `"providers":[`+spec+`],"actions"`, 1)
}

func TestUsageBesideAnErrorCannotWindABudgetBack(t *testing.T) {
	guest := wasmtest.Guest{Manifest: withProvider(`{"name":"acme"}`), Response: `{"error":{"type":"bad_model_reply"},"turn":{"usage":{"inputTokens":-5}}}`}
	ctx, provider := load(t, host.Plugin{Module: guest.Bytes()})
	if turn, err := provider.Generate(ctx, actionabi.ModelRequest{}); !actionabi.IsType(err, actionabi.PluginFailed) || turn.Usage.Total() != 0 {
		t.Errorf("got %+v, %v", turn, err)
	}
}

func TestProviderSpecsAreChecked(t *testing.T) {
	prefixed := func(prefix string) string { return `{"name":"acme","modelPrefixes":["acme-","` + prefix + `"]}` }
	specs := map[string]string{
		`{"name":"gpt-5"}`: "named like a model", `{"name":"o3"}`: "named like a model",
		`{"name":"acme","defaultModel":"a\u001b[2J"}`:        "default model",
		`{"name":"acme","coordinates":{"scale":-1}}`:         "scale",
		`{"name":"acme","textOnly":true,"computerUse":true}`: "text-only",
		prefixed(strings.Repeat(`ab","`, 16) + "ab"):         "more than 16",
	}
	for want, prefixes := range map[string][]string{
		"would take models":  {"claude-", "cl", "claude-opus", "gpt", "gpt-9", "gemini-", "o1", "o4-mini", "computer-use-preview", "open", "flow"},
		"lower-case letters": {"", "o", "Claude-", " gpt-", "openai/"},
		"":                   {"command-", "olmo-", "chatglm", "gptq"},
	} {
		for _, prefix := range prefixes {
			specs[prefixed(prefix)] = want
		}
	}
	for spec, want := range specs {
		if _, err := plugin.Inspect(wasmtest.Guest{Manifest: withProvider(spec)}.Bytes()); (err == nil) != (want == "") || (err != nil && !strings.Contains(err.Error(), want)) {
			t.Errorf("%s gave %v", spec, err)
		}
	}
}
