package plugin

import (
	"context"
	"slices"

	"github.com/bridle/bridle/actionabi"
)

// notGranted explains a refusal. grant is what the operator would give to --grant.
func notGranted(plugin string, asked bool, grant string) *actionabi.Error {
	if !asked {
		return actionabi.Errorf(actionabi.NotGranted, "The plugin %s does not ask for %.200s in its manifest.", plugin, grant).
			WithFix("Its author must add that to its capabilities.")
	}
	return actionabi.Errorf(actionabi.NotGranted, "The plugin %s has not been granted %.200s.", plugin, grant).
		WithFix("If you trust it with that, have the operator add --grant %.200s.", grant)
}

// require checks a capability on every use: the manifest must ask for it, and the operator grant it.
func (p *Plugin) require(asked, granted bool, grant string) error {
	if asked && granted {
		return nil
	}
	return notGranted(p.Manifest.Name, asked, grant)
}

func lists(names []string, name string) bool {
	return slices.Contains(names, name) || slices.Contains(names, "*")
}

type modelRefusalKey struct{}

// MayAskModel returns a [actionabi.NotGranted] error if ctx is that of an action which a plugin
// without the model capability has called, at any depth.
func MayAskModel(ctx context.Context) error {
	refusal, _ := ctx.Value(modelRefusalKey{}).(error)
	return refusal
}

// serve answers a call that the guest makes while it handles a request.
func (p *Plugin) serve(ctx context.Context, asked actionabi.HostRequest, during actionabi.Request, dispatcher actionabi.Dispatcher) (response actionabi.HostResponse) {
	wants, grant := p.Manifest.Capabilities, p.grant
	var err error
	switch method := asked.Method; {
	case (method == actionabi.DoAction || method == actionabi.AskModel) && dispatcher == nil:
		err = actionabi.Errorf(actionabi.NotGranted, "Only a plugin's actions may call actions or the model.").WithFix("Make the call from an action.")

	case method == actionabi.DoAction:
		if err = p.require(lists(wants.Actions, asked.Action), lists(grant.Actions, asked.Action), "actions="+asked.Action); err == nil {
			if refusal := p.require(wants.Model, grant.Model, "model"); refusal != nil {
				ctx = context.WithValue(ctx, modelRefusalKey{}, refusal)
			}
			response.Reply = &actionabi.Reply{}
			*response.Reply, err = dispatcher.Do(ctx, asked.Action, asked.Args)
		}
	case method == actionabi.AskModel:
		if err = p.require(wants.Model, grant.Model, "model"); err == nil {
			response.Turn = &actionabi.ModelReply{}
			*response.Turn, err = dispatcher.Generate(ctx, valueOf(asked.Model))
		}

	case method == actionabi.SendHTTP && during.Question != nil && valueOf(during.Question.Connection).Plugin != "":
		// Two policies could otherwise ask about each other's requests without end.
		err = actionabi.Errorf(actionabi.NotGranted, "A policy cannot make a request while it decides on another plugin's.").WithFix("Decide from settings or the store.")
	case method == actionabi.SendHTTP:
		response.HTTP, err = p.web.send(ctx, valueOf(asked.HTTP), largestResponse(during.Method))

	case method == actionabi.StoreGet || method == actionabi.StoreSet || method == actionabi.StoreKeys:
		if err = p.require(wants.Store, grant.Store, "store"); err == nil {
			response, err = p.store.serve(ctx, asked)
		}
	default:
		err = actionabi.Errorf(actionabi.NotGranted, "This host has no method %.60q.", method).WithFix("Use a newer bridle, or do without it.")
	}
	response.Error = actionabi.AsError(err, actionabi.PluginFailed)
	return response
}
