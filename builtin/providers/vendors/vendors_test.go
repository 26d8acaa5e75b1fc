package vendors_test

import (
	"strings"
	"testing"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/providers/vendors"
	mock "github.com/bridle/bridle/internal/vendormock"
)

type environment map[string]string

func (e environment) get(name string) string { return e[name] }

func greet(t *testing.T, provider actionabi.Provider) error {
	_, err := provider.Generate(t.Context(), actionabi.ModelRequest{
		Model: provider.Spec().DefaultModel, Messages: []actionabi.Message{{Role: actionabi.User, Text: "Hello."}},
	})
	return err
}

func TestProvidersWithKeysComeFirst(t *testing.T) {
	for want, env := range map[string]environment{
		"anthropic openai gemini": {"OPENAI_API_KEY": " "},
		"openai gemini anthropic": {"GEMINI_API_KEY": "k", "OPENAI_API_KEY": "k"},
		"gemini anthropic openai": {"GOOGLE_GENERATIVE_AI_API_KEY": "k"},
		"anthropic gemini openai": {"GOOGLE_API_KEY": "k", "ANTHROPIC_AUTH_TOKEN": "k"},
	} {
		var names []string
		for _, provider := range vendors.FromEnvironment(env.get) {
			names = append(names, provider.Spec().Name)
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%v: got %s, want %s", env, got, want)
		}
	}
}

func TestAMissingKeyIsNamed(t *testing.T) {
	for _, provider := range vendors.FromEnvironment(environment{}.get) {
		variable := strings.ToUpper(provider.Spec().Name) + "_API_KEY"
		if err := greet(t, provider); !actionabi.IsType(err, actionabi.InvalidSettings) || !strings.Contains(err.Error(), variable) {
			t.Errorf("got %v, want it to name %s", err, variable)
		}
	}
}

func TestKeysAndAddresses(t *testing.T) {
	for _, test := range []struct {
		name         string
		api          mock.Vendor
		key, address string
		// lesser is a variable that key beats.
		lesser string
	}{
		{"anthropic", mock.Anthropic{}, "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "ANTHROPIC_AUTH_TOKEN"},
		{"anthropic", mock.Anthropic{}, "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL", ""},
		{"openai", mock.OpenAI{}, "OPENAI_API_KEY", "OPENAI_BASE_URL", ""},
		{"gemini", mock.Gemini{}, "GOOGLE_API_KEY", "GOOGLE_GEMINI_BASE_URL", "GEMINI_API_KEY"},
		{"google", mock.Gemini{}, "GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL", "GOOGLE_GENERATIVE_AI_API_KEY"},
		{"gemini", mock.Gemini{}, "GOOGLE_GENERATIVE_AI_API_KEY", "GOOGLE_GEMINI_BASE_URL", ""},
	} {
		server := mock.Start(t, test.api, mock.Sequence(mock.Reply{Text: "Hello."}))
		env := environment{test.key: mock.Key + "\r\n", test.address: server.URL, test.lesser: "other", "GOOGLE_GENAI_API_VERSION": "beta"}
		fromEnvironment, _ := vendors.New(test.name, "", "", env.get)
		outright, _ := vendors.New(test.name, mock.Key, server.URL, environment{test.key: "other", test.address: "other"}.get)
		for _, provider := range []actionabi.Provider{fromEnvironment, outright} {
			if err := greet(t, provider); err != nil || provider.(interface{ BaseURL() string }).BaseURL() != server.URL {
				t.Errorf("%s: %v", test.key, err)
			}
		}
		if !vendors.HasKey(env.get, test.name) {
			t.Errorf("%s is not taken for a key", test.key)
		}
	}
	if _, known := vendors.New("chat", "", "", environment{}.get); known {
		t.Error("chat is taken for a vendor")
	}
}
