// Package bridle is the SDK for writing bridle plugins in Go.
//
// A plugin is a main package that calls [Serve] from an init function, and is built with
// `bridle plugin build`. Its actions, providers and policies have the same interfaces as
// the host's built-in ones. Package plugintest runs it in an ordinary test.
package bridle

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/bridle/bridle/actionabi"
)

// Plugin is all that a module provides. Its manifest is made from this.
type Plugin struct {
	Name, Version, Description string
	// Capabilities are what it asks the operator for.
	Capabilities actionabi.Capabilities
	// Settings, if set, points to a struct that gets the operator's settings. Its tags are
	// those of [actionabi.Define], and what it holds beforehand are the defaults.
	Settings any
	// Setup, if set, runs once Settings is filled in. An error stops the host's start-up.
	Setup func() error

	Actions []actionabi.Action
	// Providers may have specs that depend on Settings, but for their names and prefixes.
	Providers []actionabi.Provider
	Policies  []actionabi.Policy
}

// Action makes an action of a function and its argument struct, whose tags are those of
// [actionabi.Define]. Use that function for one that needs more of a spec or its resolved targets.
func Action[Args any](name, description string, run func(context.Context, Args) (actionabi.Outcome, error)) actionabi.Action {
	return actionabi.Define(actionabi.ActionSpec{Name: name, Description: description},
		func(ctx context.Context, args Args, _ actionabi.Call, _ actionabi.Dispatcher) (actionabi.Outcome, error) {
			return run(ctx, args)
		})
}

// Manifest describes the plugin.
func (p *Plugin) Manifest() actionabi.Manifest {
	manifest := actionabi.Manifest{
		Name: p.Name, Version: p.Version, Description: p.Description, ABI: actionabi.Version, Capabilities: p.Capabilities,
		Actions: specsOf(p.Actions), Providers: specsOf(p.Providers), Policies: specsOf(p.Policies),
	}
	if p.Settings != nil {
		manifest.Settings = actionabi.SchemaOf(p.Settings)
	}
	return manifest
}

func specsOf[Spec any, Part interface{ Spec() Spec }](parts []Part) (specs []Spec) {
	for _, part := range parts {
		specs = append(specs, part.Spec())
	}
	return specs
}

var errUnknownRequest = errors.New("unknown request")

// Handle answers one request of the host, with calls back going to host. [Serve] and
// package plugintest call it; a plugin's own code need not.
func (p *Plugin) Handle(ctx context.Context, request actionabi.Request, host Host) (response actionabi.Response) {
	ctx = context.WithValue(ctx, hostKey{}, host)
	name := request.Name
	err := errUnknownRequest
	switch request.Method {
	case actionabi.Describe:
		response.Manifest, err = new(p.Manifest()), nil
	case actionabi.Configure:
		if err = p.configure(request.Settings); err == nil && len(p.Providers) > 0 {
			response.Manifest = &actionabi.Manifest{Name: p.Name, Version: p.Version, ABI: actionabi.Version, Providers: specsOf(p.Providers)}
		}
	case actionabi.RunAction:
		if at := slices.IndexFunc(p.Actions, func(a actionabi.Action) bool { return a.Spec().Name == name }); at >= 0 && request.Call != nil {
			response.Outcome = &actionabi.Outcome{}
			*response.Outcome, err = p.Actions[at].Run(ctx, *request.Call, dispatcher{})
		}
	case actionabi.Generate:
		if at := slices.IndexFunc(p.Providers, func(p actionabi.Provider) bool { return p.Spec().Name == name }); at >= 0 && request.Model != nil {
			response.Turn = &actionabi.ModelReply{}
			*response.Turn, err = p.Providers[at].Generate(ctx, *request.Model)
		}
	case actionabi.Decide:
		if at := slices.IndexFunc(p.Policies, func(p actionabi.Policy) bool { return p.Spec().Name == name }); at >= 0 && request.Question != nil {
			response.Answer = &actionabi.Answer{}
			*response.Answer, err = p.Policies[at].Decide(ctx, *request.Question)
		}
	}
	if errors.Is(err, errUnknownRequest) {
		err = actionabi.Errorf(actionabi.PluginFailed, "The plugin %s cannot answer %s %q.", p.Name, request.Method, name).WithFix("Build it again with bridle plugin build.")
	}
	response.Error = actionabi.AsError(err, actionabi.PluginFailed)
	return response
}

func (p *Plugin) configure(settings json.RawMessage) error {
	if p.Settings != nil && settings != nil {
		if err := json.Unmarshal(settings, p.Settings); err != nil {
			return actionabi.Errorf(actionabi.InvalidSettings, "The settings do not fit: %w.", err).WithFix("See them with bridle plugin inspect.")
		}
	}
	if p.Setup == nil {
		return nil
	}
	return p.Setup()
}
