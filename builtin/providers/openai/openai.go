// Package openai is the provider for OpenAI's models, through its Responses API.
package openai

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"
	"github.com/openai/openai-go/v3/shared"
	"github.com/tidwall/gjson"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/providers/internal/endpoint"
)

const (
	// Name is the provider's name.
	Name = "openai"
	// DefaultModel is the model of a task that names none.
	DefaultModel = "gpt-6.2-sol"
)

// Config says how to reach the API. Nothing is taken from the environment.
type Config struct {
	APIKey string
	// BaseURL is what comes before /responses, https://api.openai.com/v1 by default.
	BaseURL string
	// HTTPClient is [http.DefaultClient] by default.
	HTTPClient *http.Client
	// Effort is how hard the model reasons, such as "low" or "high". By default the model chooses.
	Effort string
}

// Provider asks an OpenAI model for each turn. It is safe for concurrent use.
type Provider struct {
	server    endpoint.Endpoint
	effort    shared.ReasoningEffort
	responses responses.ResponseService
}

var _ actionabi.Provider = (*Provider)(nil)

// New returns a provider. Faulty settings are reported by Generate.
func New(config Config) *Provider {
	server := endpoint.Endpoint{
		Provider: Name, API: "Responses", DefaultModel: DefaultModel,
		BaseURL: cmp.Or(endpoint.CleanURL(config.BaseURL), "https://api.openai.com/v1"),
		Key:     strings.TrimSpace(config.APIKey), KeyVariable: "OPENAI_API_KEY", NeedsKey: true,
	}
	// The SDK's client would read OPENAI_* variables. The bare service does not.
	return &Provider{server, shared.ReasoningEffort(strings.ToLower(config.Effort)), responses.NewResponseService(
		option.WithBaseURL(server.BaseURL),
		option.WithAPIKey(server.Key),
		option.WithHTTPClient(server.Client(config.HTTPClient)),
		option.WithMaxRetries(0),
	)}
}

// Spec describes the provider.
func (p *Provider) Spec() actionabi.ProviderSpec {
	return actionabi.ProviderSpec{
		Name: Name, DefaultModel: DefaultModel, ComputerUse: true,
		ModelPrefixes: []string{"gpt-", "o1", "o3", "o4", "computer-use-"},
	}
}

// BaseURL is where its requests go, for policies that list model hosts.
func (p *Provider) BaseURL() string { return p.server.BaseURL }

// Generate asks the model for its next turn. OpenAI is asked not to store the conversation.
func (p *Provider) Generate(ctx context.Context, request actionabi.ModelRequest) (actionabi.ModelReply, error) {
	if err := p.server.Check(request.Model); err != nil {
		return actionabi.ModelReply{}, err
	}
	params, err := newParams(request)
	if err != nil {
		return actionabi.ModelReply{}, err
	}
	params.Reasoning.Effort = p.effort

	// The body is taken raw, so that items and fields newer than the SDK go back unchanged.
	var body []byte
	if err := endpoint.Retry(ctx, func(ctx context.Context) error {
		_, err := p.responses.New(ctx, params, option.WithResponseBodyInto(&body))
		return err
	}); err != nil {
		return actionabi.ModelReply{}, p.server.Explain(ctx, err)
	}
	return p.readReply(ctx, request, gjson.ParseBytes(body))
}
