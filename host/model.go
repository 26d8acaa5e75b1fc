package host

import (
	"cmp"
	"context"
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

// providerList is in the order in which they were handed in, which settles the default model.
type providerList []actionabi.Provider

func (list providerList) named(name string) *model {
	for _, provider := range list {
		if spec := provider.Spec(); strings.EqualFold(spec.Name, name) || (spec.Name == "gemini" && strings.EqualFold(name, "google")) {
			return &model{Provider: provider, spec: spec}
		}
	}
	return nil
}

// owner finds whose a bare id is. With mayGuess, no id means the first provider that has a
// default, and a lone provider gets any.
func (list providerList) owner(id string, mayGuess bool) *model {
	for _, provider := range list {
		spec := provider.Spec()
		claims := slices.ContainsFunc(spec.ModelPrefixes, func(prefix string) bool { return strings.HasPrefix(id, prefix) })
		if claims || (mayGuess && ((id == "" && spec.DefaultModel != "") || len(list) == 1)) {
			return &model{Provider: provider, spec: spec}
		}
	}
	return nil
}

// chooseModel returns what a provider and an id name, among some providers and then the host's.
func (h *Host) chooseModel(own providerList, provider, id string) (*model, error) {
	list, written := slices.Concat(own, h.providers), cmp.Or(provider, id)
	prefix, rest, _ := strings.Cut(id, "/")
	chosen, inModel := list.named(provider), list.named(prefix)
	switch {
	case inModel != nil && (provider == "" || chosen != nil && chosen.spec.Name == inModel.spec.Name):
		chosen, id = inModel, rest
	case provider == "" && !strings.Contains(id, "/"):
		chosen = list.owner(id, !h.settings.onlyNamedModel)
	}
	if chosen == nil && written == "" {
		return nil, invalidSettings("No model is named, and there is no default.").WithFix("Name one as PROVIDER/ID.")
	} else if chosen == nil {
		var names []string
		for _, each := range list {
			names = append(names, each.Spec().Name)
		}
		return nil, invalidSettings("No provider fits the model %q; there are %q.", written, slices.Compact(slices.Sorted(slices.Values(names)))).
			WithFix("Name the model as PROVIDER/ID, with a provider that is built in, handed to the host or loaded as a plugin.")
	}
	chosen.id = cmp.Or(id, chosen.spec.DefaultModel)
	listedIn := h.listedIn[chosen.spec.Name]
	if own.named(chosen.spec.Name) != nil {
		listedIn = nil
	}
	return chosen, h.files.checkModel(chosen.Provider, listedIn)
}

// chooseModel returns what a task names or, where it names nothing, the session's model or the host's.
func (s *Session) chooseModel(task Task) (*model, error) {
	provider, id := strings.TrimSpace(task.Provider), strings.TrimSpace(task.Model)
	if provider == "" && id == "" {
		id = cmp.Or(s.options.Model, s.host.settings.model)
	}
	return s.host.chooseModel(slices.Concat(task.Providers, s.options.Providers), provider, id)
}

// model is the one that steps and actions ask: the running task's, or else the host's.
func (s *Session) model(ctx context.Context, asker string) (*model, error) {
	if err := plugin.MayAskModel(ctx); err != nil {
		return nil, err
	}
	if s.running != nil && s.running.model != nil {
		return s.running.model, nil
	}
	chosen, err := s.chooseModel(Task{})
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
		event.Turn = new(turn)
		event.Turn.Message.Text = s.host.secrets.Redact(turn.Message.Text)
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
