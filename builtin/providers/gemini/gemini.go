// Package gemini is the provider for Google's models, through the Gemini API's generateContent.
package gemini

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"runtime"
	"strings"
	"sync"

	"google.golang.org/genai"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/providers/internal/endpoint"
	"github.com/bridle/bridle/builtin/providers/internal/turn"
)

const (
	// Name is the provider's name.
	Name = "gemini"
	// DefaultModel is the model of a task that names none.
	DefaultModel = "gemini-3.8-flash"
)

// scale is the coordinate of a picture's far edge.
const scale = 1000

// Config says how to reach the API. Nothing is taken from the environment.
type Config struct {
	APIKey string
	// BaseURL is what comes before the version, https://generativelanguage.googleapis.com by default.
	BaseURL string
	// APIVersion is "v1" by default. Previews and -latest aliases need "v1beta".
	APIVersion string
	// HTTPClient is [http.DefaultClient] by default.
	HTTPClient *http.Client
	// Effort is the thinking level, such as "low" or "high". By default the model chooses.
	Effort string
}

// Provider asks a Gemini model for each turn. It is safe for concurrent use.
type Provider struct {
	server endpoint.Endpoint
	effort genai.ThinkingLevel
	client func() (*genai.Client, error)
}

var _ actionabi.Provider = (*Provider)(nil)

// New returns a provider. Faulty settings are reported by Generate.
func New(config Config) *Provider {
	server := endpoint.Endpoint{
		Provider: Name, API: "Gemini", DefaultModel: DefaultModel,
		BaseURL: cmp.Or(endpoint.CleanURL(config.BaseURL), "https://generativelanguage.googleapis.com"),
		Key:     strings.TrimSpace(config.APIKey), KeyVariable: "GEMINI_API_KEY or GOOGLE_API_KEY", NeedsKey: true,
	}
	// The SDK fills whatever is left empty here from GOOGLE_* variables, so it is set up only
	// once the key has been checked.
	client := sync.OnceValues(func() (*genai.Client, error) {
		return genai.NewClient(context.Background(), &genai.ClientConfig{
			Backend: genai.BackendGeminiAPI, APIKey: server.Key, HTTPClient: server.Client(config.HTTPClient),
			HTTPOptions: genai.HTTPOptions{BaseURL: server.BaseURL, APIVersion: cmp.Or(config.APIVersion, "v1")},
		})
	})
	return &Provider{server, genai.ThinkingLevel(strings.ToUpper(config.Effort)), client}
}

// Spec describes the provider.
func (p *Provider) Spec() actionabi.ProviderSpec {
	return actionabi.ProviderSpec{
		Name: Name, DefaultModel: DefaultModel, ModelPrefixes: []string{"gemini-"}, ComputerUse: true,
		Coordinates: actionabi.Coordinates{Scale: scale, YFirst: true},
	}
}

// BaseURL is where its requests go, for policies that list model hosts.
func (p *Provider) BaseURL() string { return p.server.BaseURL }

// Generate asks the model for its next turn, and asks it to go on if it stops part-way.
func (p *Provider) Generate(ctx context.Context, request actionabi.ModelRequest) (actionabi.ModelReply, error) {
	if err := p.server.Check(request.Model); err != nil {
		return actionabi.ModelReply{}, err
	}
	config, err := newConfig(request)
	if err != nil {
		return actionabi.ModelReply{}, err
	}
	if p.effort != "" {
		config.ThinkingConfig = &genai.ThinkingConfig{ThinkingLevel: p.effort}
	}

	var spent actionabi.ModelReply
	var parts []*genai.Part
	for range turn.MostRequests {
		response, err := p.post(ctx, request.Model, config)
		if err != nil {
			return spent, p.server.Explain(ctx, err)
		}
		spent.Usage = spent.Usage.Plus(usageOf(response.UsageMetadata))
		if len(response.Candidates) == 0 || response.Candidates[0] == nil {
			return p.readBlocked(response.PromptFeedback, spent.Usage)
		}
		candidate := response.Candidates[0]
		if candidate.Content != nil {
			parts = append(parts, candidate.Content.Parts...)
		}
		if !goesOn(candidate) {
			return p.readReply(request, candidate, parts, spent.Usage)
		}
		config.ContinuationToken = candidate.ContinuationToken
	}
	return spent, p.server.BadReply("The model's reply was still not complete after %d requests.", turn.MostRequests)
}

func (p *Provider) post(ctx context.Context, model string, config *genai.GenerateContentConfig) (response *genai.GenerateContentResponse, err error) {
	client, err := p.client()
	if err != nil {
		return nil, err
	}
	// The SDK reads a reply with type assertions that it does not check.
	misshapen := p.server.BadReply("The model server's reply has the wrong shape.")
	defer func() {
		cause := recover()
		if _, failedAssertion := cause.(*runtime.TypeAssertionError); failedAssertion {
			err = misshapen
		} else if cause != nil {
			panic(cause)
		}
	}()
	err = endpoint.Retry(ctx, func(ctx context.Context) (err error) {
		response, err = client.Models.GenerateContent(ctx, model, nil, config)
		return err
	})
	if _, mismatch := errors.AsType[*json.UnmarshalTypeError](err); mismatch {
		return nil, misshapen
	}
	return response, err
}
