// Package vendors sets up the Anthropic, OpenAI and Gemini providers from environment variables.
// Importing it links all three SDKs.
package vendors

import (
	"cmp"
	"strings"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/providers/anthropic"
	"github.com/bridle/bridle/builtin/providers/gemini"
	"github.com/bridle/bridle/builtin/providers/openai"
)

// FromEnvironment returns all three providers: first those whose key is set, and otherwise in
// the order Anthropic, OpenAI, Gemini. One without a key says from Generate which variable to
// set. getenv is usually [os.Getenv].
func FromEnvironment(getenv func(string) string) []actionabi.Provider {
	var withKey, without []actionabi.Provider
	for _, name := range []string{anthropic.Name, openai.Name, gemini.Name} {
		if provider, _ := New(name, "", "", getenv); HasKey(getenv, name) {
			withKey = append(withKey, provider)
		} else {
			without = append(without, provider)
		}
	}
	return append(withKey, without...)
}

// HasKey reports whether the environment holds a key for the named provider.
func HasKey(getenv func(string) string, name string) bool {
	env := environment(getenv)
	return env.key(name) != "" || name == anthropic.Name && env.first(anthropicToken) != ""
}

// New returns the named provider, or false if it is none of the three. "google" is another
// name for "gemini". An empty apiKey or baseURL is taken from the environment.
func New(name, apiKey, baseURL string, getenv func(string) string) (actionabi.Provider, bool) {
	env := environment(getenv)
	apiKey = cmp.Or(strings.TrimSpace(apiKey), env.key(name))
	address := func(variable string) string { return cmp.Or(baseURL, env.first(variable)) }
	switch name {
	case anthropic.Name:
		return anthropic.New(anthropic.Config{APIKey: apiKey, AuthToken: env.first(anthropicToken), BaseURL: address("ANTHROPIC_BASE_URL")}), true
	case openai.Name:
		return openai.New(openai.Config{APIKey: apiKey, BaseURL: address("OPENAI_BASE_URL")}), true
	case gemini.Name, google:
		version := env.first("GOOGLE_GENAI_API_VERSION")
		if version == "beta" { // as Google's SDK reads it
			version = "v1beta"
		}
		return gemini.New(gemini.Config{APIKey: apiKey, BaseURL: address("GOOGLE_GEMINI_BASE_URL"), APIVersion: version}), true
	}
	return nil, false
}

const (
	google         = "google"
	anthropicToken = "ANTHROPIC_AUTH_TOKEN"
)

type environment func(string) string

func (env environment) key(name string) string {
	switch name {
	case anthropic.Name:
		return env.first("ANTHROPIC_API_KEY")
	case openai.Name:
		return env.first("OPENAI_API_KEY")
	case gemini.Name, google:
		return env.first("GOOGLE_API_KEY", "GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY")
	}
	return ""
}

// first is the value of the first variable that is not blank.
func (env environment) first(variables ...string) string {
	for _, variable := range variables {
		if value := strings.TrimSpace(env(variable)); value != "" {
			return value
		}
	}
	return ""
}
