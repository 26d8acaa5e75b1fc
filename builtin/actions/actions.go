// Package actions holds the built-in actions. They enter the dispatcher as any other does;
// all that sets them apart is that it hands them the browser.
package actions

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/browser"
)

// All returns the built-in actions, in the order in which a model sees them.
func All() []actionabi.Action {
	return slices.Concat(navigation(), pointer(), fields(), keys(), reading(), tabs(), conditions(), logs(), stores(), captures(), []actionabi.Action{runCode(), askUser(), done()})
}

type (
	spec    = actionabi.ActionSpec
	outcome = actionabi.Outcome
	none    struct{}
)

// use is one call of a built-in action.
type use struct {
	actionabi.Dispatcher
	window *browser.Window
	call   actionabi.Call
	// target is what the argument of that name resolved to, or nil.
	target *actionabi.Element
}

func define[Args any](s spec, run func(context.Context, Args, use) (outcome, error)) actionabi.Action {
	return actionabi.Define(s, func(ctx context.Context, args Args, call actionabi.Call, dispatcher actionabi.Dispatcher) (outcome, error) {
		return run(ctx, args, use{dispatcher, browser.From(ctx), call, call.Element("target")})
	})
}

// onTarget is the arguments of an action that needs only an element.
type onTarget struct {
	Target string `json:"target" arg:"positional,target"`
}

// report says what was done, unless it failed.
func report(err error, format string, args ...any) (outcome, error) {
	if err != nil {
		return outcome{}, err
	}
	return outcome{Text: fmt.Sprintf(format, args...)}, nil
}

// withData adds a result's form for programs.
func withData(text string, data any) (outcome, error) {
	encoded, err := json.Marshal(data)
	return outcome{Text: text, Data: encoded}, err
}

// click has the dispatcher click an element, so that the policies see it.
func (u use) click(ctx context.Context, element *actionabi.Element) error {
	_, err := u.Do(ctx, "click", onTarget{Target: element.Ref})
	return err
}

// short keeps a value that a reply repeats from filling it.
func short(text string) string {
	if characters := []rune(text); len(characters) > 200 {
		return string(characters[:200]) + "…"
	}
	return text
}
