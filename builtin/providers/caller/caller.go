// Package caller is the provider that hands each model request to the program that embeds
// bridle. The model need only return text: tools are described to it in words, and its calls
// are read from what it writes.
package caller

import (
	"context"
	"fmt"
	"strings"

	"github.com/bridle/bridle/actionabi"
)

const largestReply = 1 << 20

// Request is a plain chat. Within a run System never changes and Messages only grows, until
// the loop starts afresh from a summary.
type Request struct {
	// Model is what the task names after "caller/", or "default".
	Model    string    `json:"model"`
	System   string    `json:"system"`
	Messages []Message `json:"messages"`
}

// Message is one turn. Its Text is never empty, and only a user's has Images.
type Message struct {
	Role   actionabi.Role    `json:"role"`
	Text   string            `json:"text"`
	Images []actionabi.Image `json:"images,omitempty"`
}

// Reply is what the model wrote. Without Usage, a task's token limit counts nothing.
type Reply struct {
	Text  string          `json:"text"`
	Usage actionabi.Usage `json:"usage,omitzero"`
}

// Config says what the model can do.
type Config struct {
	// Vision is set for a model that takes images.
	Vision bool `json:"vision,omitempty"`
	// Coordinates are those in which it gives places in a picture.
	Coordinates actionabi.Coordinates `json:"coordinates,omitzero"`
}

// Provider asks a function for each turn. It is safe for concurrent use if the function is.
type Provider struct {
	ask    func(context.Context, Request) (Reply, error)
	config Config
}

var _ actionabi.Provider = (*Provider)(nil)

// New returns a provider that calls ask. An error from that ends the run, unless it is an
// [actionabi.Error] of the type ContextFull or BadModelReply.
func New(ask func(context.Context, Request) (Reply, error), config Config) *Provider {
	return &Provider{ask, config}
}

// Spec has a default model, so that a task need name none.
func (p *Provider) Spec() actionabi.ProviderSpec {
	return actionabi.ProviderSpec{Name: "caller", DefaultModel: "default", TextOnly: !p.config.Vision, Coordinates: p.config.Coordinates}
}

// Generate asks for the next turn. A reply whose calls cannot be trusted becomes a turn
// without any, since it may be prose that was asked for, and the next request says what was wrong.
func (p *Provider) Generate(ctx context.Context, request actionabi.ModelRequest) (actionabi.ModelReply, error) {
	tools := readTools(request.Tools)
	reply, err := p.ask(ctx, Request{Model: request.Model, System: tools.addTo(request.System), Messages: p.chatOf(request.Messages)})
	turn := actionabi.ModelReply{Usage: reply.Usage, Ending: actionabi.Finished}
	switch usage := reply.Usage; {
	case min(usage.InputTokens, usage.CachedInputTokens, usage.OutputTokens, usage.ReasoningTokens) < 0:
		return actionabi.ModelReply{}, actionabi.Errorf(actionabi.ModelFailed, "The caller reported a negative count of tokens.").WithFix("Leave out the counts that are not known.")
	case err != nil:
		return turn, explain(err)
	case len(reply.Text) > largestReply:
		return turn, actionabi.Errorf(actionabi.BadModelReply, "The model's reply is larger than %d MiB.", largestReply>>20).WithFix("Limit the model's output.")
	}

	read := parse(strings.ToValidUTF8(reply.Text, "\uFFFD"), tools, request.Messages)
	for index := range read.calls {
		read.calls[index].ID = fmt.Sprintf("call-%d-%d", len(request.Messages), index)
	}
	turn.Message = actionabi.Message{Role: actionabi.Assistant, Text: read.text, Calls: read.calls, Opaque: string(read.flaw)}
	if read.flaw == cutOff {
		turn.Ending = actionabi.CutShort
	}
	return turn, nil
}

func explain(err error) error {
	if typed := actionabi.AsError(err, ""); typed.Type != "" {
		return typed
	}
	return actionabi.Errorf(actionabi.ModelFailed, "The caller's model failed: %w.", err).WithFix("Check the model of the program that embeds bridle.")
}
