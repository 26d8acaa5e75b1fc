// Package chat is the provider for any server that speaks OpenAI's Chat Completions API,
// such as OpenRouter, Ollama, llama.cpp and vLLM.
package chat

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/providers/internal/endpoint"
)

const openRouterName = "openrouter"

// Config says which server to ask. Nothing is taken from the environment.
type Config struct {
	// Name is the provider's name, "chat" by default.
	Name string
	// BaseURL is what comes before /chat/completions, such as http://localhost:8080/v1.
	BaseURL string
	// APIKey is sent as a bearer token. Without one there is no Authorization header.
	APIKey string
	// HTTPClient is [http.DefaultClient] by default.
	HTTPClient *http.Client
}

// OpenRouter returns the settings for openrouter.ai, which needs a key.
func OpenRouter(apiKey string) Config {
	return Config{Name: openRouterName, BaseURL: "https://openrouter.ai/api/v1", APIKey: apiKey}
}

// Ollama returns the settings for an Ollama server on this machine.
func Ollama() Config {
	return Config{Name: "ollama", BaseURL: "http://localhost:11434/v1"}
}

// Provider asks a Chat Completions server for each turn. It is safe for concurrent use.
type Provider struct {
	server      endpoint.Endpoint
	completions openai.ChatCompletionService
}

var _ actionabi.Provider = (*Provider)(nil)

// New returns a provider. Faulty settings are reported by Generate, so a host may hold
// providers that it never uses.
func New(config Config) *Provider {
	server := endpoint.Endpoint{
		Provider: cmp.Or(config.Name, "chat"), API: "Chat Completions", ErrorsIn200: true,
		BaseURL: strings.TrimSuffix(endpoint.CleanURL(config.BaseURL), "/chat/completions"),
		Key:     strings.TrimSpace(config.APIKey), KeyVariable: "BRIDLE_MODEL_KEY",
	}
	if server.Provider == openRouterName {
		server.NeedsKey, server.KeyVariable = true, "OPENROUTER_API_KEY or BRIDLE_MODEL_KEY"
	}
	// openai.NewClient would add the key, organisation and headers in OPENAI_* variables,
	// whichever server this is. The bare service reads none of them.
	return &Provider{server, openai.NewChatCompletionService(
		option.WithBaseURL(server.BaseURL),
		option.WithAPIKey(server.Key),
		option.WithHTTPClient(server.Client(config.HTTPClient)),
		option.WithMaxRetries(0),
	)}
}

// Spec gives the configured name.
func (p *Provider) Spec() actionabi.ProviderSpec {
	return actionabi.ProviderSpec{Name: p.server.Provider}
}

// Generate asks the model for its next turn. If the server refuses the newest images, it
// asks again with a note in their place, and sends no new ones in that conversation.
func (p *Provider) Generate(ctx context.Context, request actionabi.ModelRequest) (actionabi.ModelReply, error) {
	if err := p.server.Check(request.Model); err != nil {
		return actionabi.ModelReply{}, err
	}
	textFrom := firstWithoutImages(request.Messages)
	body, err := p.post(ctx, request, textFrom)

	var refusal *endpoint.Fault
	last := len(request.Messages) - 1
	if errors.As(err, &refusal) && refusal.IsAboutImages() && 0 <= last && last < textFrom && hasImages(request.Messages[last]) {
		textFrom = last
		body, err = p.post(ctx, request, textFrom)
	}
	if err != nil {
		return actionabi.ModelReply{}, p.server.Explain(ctx, err)
	}
	return p.readReply(body, request.Messages, textFrom <= last)
}

func (p *Provider) post(ctx context.Context, request actionabi.ModelRequest, textFrom int) ([]byte, error) {
	params, err := newParams(request, textFrom)
	if err != nil {
		return nil, err
	}
	// The body is taken raw because the SDK's types drop what other vendors add or vary.
	var body []byte
	err = endpoint.Retry(ctx, func(ctx context.Context) error {
		_, err := p.completions.New(ctx, params, option.WithResponseBodyInto(&body))
		return err
	})
	return body, err
}

// BaseURL is where its requests go, for policies that list model hosts.
func (p *Provider) BaseURL() string { return p.server.BaseURL }
