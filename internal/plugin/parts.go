package plugin

import (
	"context"
	"slices"

	"github.com/bridle/bridle/actionabi"
)

// adapt gives each part of the manifest the interface of a built-in one. configured are the
// specs of its providers as their settings have made them, if it has said.
func (p *Plugin) adapt(configured []actionabi.ProviderSpec) error {
	for _, spec := range p.Manifest.Actions {
		p.Actions = append(p.Actions, action{p, spec})
	}
	for _, spec := range p.Manifest.Providers {
		if at := slices.IndexFunc(configured, func(each actionabi.ProviderSpec) bool { return each.Name == spec.Name }); at >= 0 {
			// Which ids it answers to stays as the operator could inspect it.
			configured[at].ModelPrefixes = spec.ModelPrefixes
			spec = configured[at]
		}
		if err := checkProvider(spec); err != nil {
			return err
		}
		// A script's freedom from the step limit is not for a stranger to claim.
		spec.Scripted = false
		p.Providers = append(p.Providers, provider{p, spec})
	}
	for _, spec := range p.Manifest.Policies {
		p.Policies = append(p.Policies, policy{p, spec})
	}
	return nil
}

func valueOf[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}

type action struct {
	plugin *Plugin
	spec   actionabi.ActionSpec
}

func (a action) Spec() actionabi.ActionSpec { return a.spec }

func (a action) Run(ctx context.Context, call actionabi.Call, dispatcher actionabi.Dispatcher) (actionabi.Outcome, error) {
	response, err := a.plugin.call(ctx, actionabi.Request{Method: actionabi.RunAction, Name: a.spec.Name, Call: &call}, dispatcher)
	return valueOf(response.Outcome), err
}

type provider struct {
	plugin *Plugin
	spec   actionabi.ProviderSpec
}

func (p provider) Spec() actionabi.ProviderSpec { return p.spec }

func (p provider) Generate(ctx context.Context, request actionabi.ModelRequest) (actionabi.ModelReply, error) {
	response, err := p.plugin.call(ctx, actionabi.Request{Method: actionabi.Generate, Name: p.spec.Name, Model: &request}, nil)
	return valueOf(response.Turn), err
}

type policy struct {
	plugin *Plugin
	spec   actionabi.PolicySpec
}

// Spec says that the policy is a plugin's, so that its refusals cannot pass for a built-in one's.
func (p policy) Spec() actionabi.PolicySpec {
	return actionabi.PolicySpec{Name: p.spec.Name + " of the plugin " + p.plugin.Manifest.Name, Questions: p.spec.Questions}
}

func (p policy) Decide(ctx context.Context, question actionabi.Question) (actionabi.Answer, error) {
	// It may be waiting on this very connection.
	if question.Connection != nil && question.Connection.Plugin == p.plugin.Manifest.Name {
		return actionabi.Answer{Verdict: actionabi.Allow}, nil
	}
	response, err := p.plugin.call(ctx, actionabi.Request{Method: actionabi.Decide, Name: p.spec.Name, Question: &question}, nil)
	return valueOf(response.Answer), err
}
