package host

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/plugin"
)

// model is a provider, and its own name for one of its models.
type model struct {
	actionabi.Provider
	spec actionabi.ProviderSpec
	id   string
}

// chooseModel returns what a task's fields name or, where they name nothing, the host's own.
func (h *Host) chooseModel(provider, id string) (*model, error) {
	provider, id = strings.TrimSpace(provider), strings.TrimSpace(id)
	if provider == "" && id == "" {
		id = h.settings.model
	}
	written := cmp.Or(provider, id)
	prefix, rest, _ := strings.Cut(id, "/")
	chosen, inModel := h.providerNamed(provider), h.providerNamed(prefix)
	switch {
	case inModel != nil && (provider == "" || chosen != nil && chosen.spec.Name == inModel.spec.Name):
		chosen, id = inModel, rest
	case provider == "" && !strings.Contains(id, "/"):
		chosen = h.providerFor(id)
	}
	if chosen == nil {
		return nil, invalidSettings("No provider fits the model %q; there are %q.", written, slices.Sorted(maps.Keys(h.providers))).
			WithFix("Name the model as PROVIDER/ID, with a provider that is built in, handed to the host or loaded as a plugin.")
	}
	chosen.id = cmp.Or(id, chosen.spec.DefaultModel)
	return chosen, h.files.checkModel(chosen.Provider, h.listedIn[chosen.spec.Name])
}

func (h *Host) providerNamed(name string) *model {
	folded := strings.ToLower(name)
	for _, spelling := range []string{name, folded, map[string]string{"google": "gemini"}[folded]} {
		if provider := h.providers[spelling]; provider != nil {
			return &model{Provider: provider, spec: provider.Spec()}
		}
	}
	return nil
}

// providerFor finds whose a bare id is. For none, that is the first provider with a default.
func (h *Host) providerFor(id string) *model {
	for _, name := range h.providerOrder {
		candidate := h.providerNamed(name)
		claims := slices.ContainsFunc(candidate.spec.ModelPrefixes, func(prefix string) bool { return strings.HasPrefix(id, prefix) })
		if claims || (!h.settings.onlyNamedModel && ((id == "" && candidate.spec.DefaultModel != "") || len(h.providerOrder) == 1)) {
			return candidate
		}
	}
	return nil
}

// model is the one that steps and actions ask: the running task's, or else the host's.
func (s *Session) model(ctx context.Context, asker string) (*model, error) {
	if err := plugin.MayAskModel(ctx); err != nil {
		return nil, err
	}
	if s.running != nil && s.running.model != nil {
		return s.running.model, nil
	}
	chosen, err := s.host.chooseModel("", "")
	if chosen == nil || chosen.spec.Scripted {
		return nil, actionabi.Errorf(actionabi.ModelFailed, "%s needs a model, and this session has none.", asker).WithFix("Set one with --model.")
	}
	return chosen, err
}

// askModel puts a request to a provider, and counts what that cost against the running task.
func (s *Session) askModel(ctx context.Context, depth int, asked *model, request actionabi.ModelRequest) (actionabi.ModelReply, error) {
	began := time.Now()
	_ = s.emit(Event{Kind: ModelAsked, Depth: depth})
	request.Model, request.Messages = asked.id, slices.Clone(request.Messages)
	turn, err := survive("The provider", actionabi.ModelFailed, func() (actionabi.ModelReply, error) { return asked.Generate(ctx, request) })
	turn.Message.Role = actionabi.Assistant

	if s.running != nil && !asked.spec.Scripted {
		usage := &s.running.result.Usage
		usage.add(Usage{Usage: turn.Usage, ModelCalls: 1, ModelMs: time.Since(began).Milliseconds()})
	}
	event := Event{Kind: ModelReplied, Depth: depth, Elapsed: time.Since(began), Error: actionabi.AsError(err, actionabi.ModelFailed)}
	if err == nil {
		event.Turn = &turn
	}
	_ = s.emit(event)
	return turn, err
}

// Generate implements [actionabi.Dispatcher].
func (d dispatcher) Generate(ctx context.Context, request actionabi.ModelRequest) (actionabi.ModelReply, error) {
	s, r := d.session, d.session.running
	asked, err := s.model(ctx, d.parent)
	if err == nil {
		err = d.spend()
	}
	if err != nil {
		return actionabi.ModelReply{}, err
	}
	if r != nil {
		reason, limit := r.limitReached()
		// The steps of a flow are its own, and the check of a claim comes after the last.
		counts := !r.scripted && !d.checking
		if limit != nil && (counts || reason == StopMaxTokens && !d.checking) {
			return actionabi.ModelReply{}, limit
		}
		if counts {
			r.result.Usage.Steps++
		}
	}
	request.Computer, request.Messages = nil, slices.Clone(request.Messages)
	for index := range request.Messages {
		request.Messages[index].Images = s.forModel(asked, request.Messages[index].Images)
	}
	return s.askModel(ctx, d.depth, asked, request)
}
