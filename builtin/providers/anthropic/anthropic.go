// Package anthropic is the provider for Claude, through Anthropic's Messages API.
package anthropic

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/tidwall/gjson"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/providers/internal/endpoint"
	"github.com/bridle/bridle/builtin/providers/internal/turn"
)

const (
	// Name is the provider's name.
	Name = "anthropic"
	// DefaultModel is the model of a task that names none.
	DefaultModel = "claude-sonnet-5-6"
)

// Config says how to reach the API. Nothing is taken from the environment or a stored profile.
type Config struct {
	APIKey string
	// AuthToken is sent as a bearer token, if there is no APIKey.
	AuthToken string
	// BaseURL is what comes before /v1/messages, https://api.anthropic.com by default.
	BaseURL string
	// HTTPClient is [http.DefaultClient] by default.
	HTTPClient *http.Client
	// Effort is how hard the model thinks, such as "low" or "high". By default the model chooses.
	Effort string
}

// Provider asks Claude for each turn. It is safe for concurrent use.
type Provider struct {
	server   endpoint.Endpoint
	effort   anthropic.OutputConfigEffort
	messages anthropic.MessageService
}

var _ actionabi.Provider = (*Provider)(nil)

// New returns a provider. Faulty settings are reported by Generate.
func New(config Config) *Provider {
	key, withKey := strings.TrimSpace(config.APIKey), option.WithAPIKey
	if key == "" {
		key, withKey = strings.TrimSpace(config.AuthToken), option.WithAuthToken
	}
	server := endpoint.Endpoint{
		Provider: Name, API: "Messages", DefaultModel: DefaultModel,
		BaseURL: cmp.Or(strings.TrimSuffix(endpoint.CleanURL(config.BaseURL), "/v1"), "https://api.anthropic.com"),
		Key:     key, KeyVariable: "ANTHROPIC_API_KEY", NeedsKey: true,
	}
	// anthropic.NewClient would read ANTHROPIC_* variables and profiles. The bare service does not.
	return &Provider{server, anthropic.OutputConfigEffort(strings.ToLower(config.Effort)), anthropic.NewMessageService(
		option.WithBaseURL(server.BaseURL),
		withKey(key),
		option.WithHTTPClient(server.Client(config.HTTPClient)),
		option.WithRequestTimeout(endpoint.AttemptTimeout),
		option.WithMaxRetries(0),
		option.WithoutOpenTelemetry(),
	)}
}

// Spec describes the provider.
func (p *Provider) Spec() actionabi.ProviderSpec {
	return actionabi.ProviderSpec{Name: Name, DefaultModel: DefaultModel, ModelPrefixes: []string{"claude-"}, ComputerUse: true}
}

// BaseURL is where its requests go, for policies that list model hosts.
func (p *Provider) BaseURL() string { return p.server.BaseURL }

// Generate asks the model for its next turn, and asks it to go on if it pauses.
func (p *Provider) Generate(ctx context.Context, request actionabi.ModelRequest) (actionabi.ModelReply, error) {
	if err := p.server.Check(request.Model); err != nil {
		return actionabi.ModelReply{}, err
	}
	params, err := newParams(request)
	if err != nil {
		return actionabi.ModelReply{}, err
	}
	params.OutputConfig.Effort = p.effort

	var spent actionabi.ModelReply
	var content []gjson.Result
	history := slices.Clip(params.Messages)
	for range turn.MostRequests {
		message, err := p.post(ctx, params)
		if err != nil {
			return spent, p.server.Explain(ctx, err)
		}
		spent.Usage = spent.Usage.Plus(usageOf(message.Get("usage")))
		if !message.Get("content").IsArray() {
			return spent, p.server.BadReply("The model server's reply has no content: %s.", p.server.Quote(message.Raw))
		}
		content = append(content, replayable(message.Get("content").Array())...)
		if message.Get("stop_reason").Str != "pause_turn" {
			return p.readReply(request, message, content, spent.Usage)
		}
		var soFar []json.RawMessage
		for _, block := range content {
			soFar = append(soFar, json.RawMessage(block.Raw))
		}
		if soFar != nil {
			params.Messages = append(history, newMessage(actionabi.Assistant, soFar))
		}
	}
	return spent, p.server.BadReply("The model paused %d times without ending its turn.", turn.MostRequests)
}

func (p *Provider) post(ctx context.Context, params anthropic.MessageNewParams) (gjson.Result, error) {
	// The body is taken raw, so that blocks and fields newer than the SDK go back unchanged.
	var body []byte
	err := endpoint.Retry(ctx, func(ctx context.Context) error {
		_, err := p.messages.New(ctx, params, option.WithResponseBodyInto(&body))
		return err
	})
	return gjson.ParseBytes(body), err
}
