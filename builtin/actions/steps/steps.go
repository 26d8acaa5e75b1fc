// Package steps holds the steps that people write and models are not offered: those in plain
// language, and a flow's checks. They see and act only by calling the ordinary actions, so
// every policy holds for them.
package steps

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/browser"
	"github.com/bridle/bridle/internal/locatecache"
)

// The steps that the host treats specially.
const (
	Act    = "act"
	Answer = "answer"
	Assert = "assert"
	Expect = "expect"
	Query  = "query"
)

// All returns every step.
func All() []actionabi.Action {
	return slices.Concat(acting(), []actionabi.Action{locateStep(), queryStep()}, judging(), literal())
}

// NeedsModel reports whether a step cannot work without a model, whatever is cached.
func NeedsModel(name string) bool {
	return slices.Contains([]string{Act, Query, Assert, "check-that", "wait-for"}, name)
}

// Session is what the steps need of the dispatcher that runs them.
type Session interface {
	actionabi.Dispatcher
	// Model describes the one that Generate asks.
	Model() Model
	// Fence marks what a page has a say in.
	Fence(actionabi.Reply) string
	// Pursue runs the loop on a goal, and returns the model's account of it.
	Pursue(ctx context.Context, goal string) (string, error)
	LocateCache() *locatecache.Cache
	// MayKeep reports whether a text holds no secret, and nothing that an output policy hides.
	MayKeep(ctx context.Context, text string) bool
}

// Model is what a step must know of a model.
type Model struct {
	// Sees is set if it may be shown pictures.
	Sees        bool
	Coordinates actionabi.Coordinates
	// Room is how many characters of a page one request may hold.
	Room int
}

type (
	spec    = actionabi.ActionSpec
	outcome = actionabi.Outcome
	object  = map[string]any
)

// use is one call of a step.
type use struct {
	Session
	window *browser.Window
	target *actionabi.Element
}

func define[Args any](s spec, run func(use, context.Context, Args) (outcome, error)) actionabi.Action {
	return actionabi.Define(s, func(ctx context.Context, args Args, call actionabi.Call, dispatcher actionabi.Dispatcher) (outcome, error) {
		return run(use{dispatcher.(Session), browser.From(ctx), call.Element("target")}, ctx, args)
	})
}

// do calls an action for its outcome.
func (u use) do(ctx context.Context, action string, args object) (outcome, error) {
	reply, err := u.Do(ctx, action, args)
	return reply.Outcome, err
}

// data calls an action for its result's data.
func (u use) data(ctx context.Context, action string, args object, into any) error {
	result, err := u.do(ctx, action, args)
	if err == nil && json.Unmarshal(result.Data, into) != nil {
		return actionabi.Errorf(actionabi.ActionFailed, "The result of %s has no data to read.", action).WithFix("Check that no policy withholds or alters it.")
	}
	return err
}

func withData(text string, data any) (outcome, error) {
	encoded, err := json.Marshal(data)
	return outcome{Text: text, Data: encoded}, err
}
