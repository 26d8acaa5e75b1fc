package actions

import (
	"context"
	"unicode/utf8"

	"github.com/bridle/bridle/actionabi"
)

// longestTyped is what can be typed key by key in about half a minute.
const longestTyped = 5000

type typeArgs struct {
	Value  string `json:"value" arg:"positional"`
	Target string `json:"target,omitempty" arg:"target" help:"Focused first"`
}

type keyArgs struct {
	Key string `json:"key" arg:"positional"`
}

type pressArgs struct {
	keyArgs
	Target string `json:"target,omitempty" arg:"target" help:"Focused first"`
	Repeat int    `json:"repeat,omitempty" min:"1" max:"100"`
}

func keys() []actionabi.Action {
	return []actionabi.Action{
		define(spec{Name: "type", Description: "Type key by key at the caret, for fields that react to each key, such as codes and masks. Otherwise use fill."}, typeText),
		define(spec{Name: "press", Description: "Press a key or chord, such as Enter, ArrowDown or Control+a."},
			func(ctx context.Context, args pressArgs, u use) (outcome, error) {
				err := u.focusTarget(ctx)
				for presses := 0; err == nil && presses < max(args.Repeat, 1); presses++ {
					err = u.window.Press(ctx, args.Key)
				}
				return report(err, "Pressed %s.", args.Key)
			}),
		define(spec{Name: "keydown", Description: "Hold a key down."},
			func(ctx context.Context, args keyArgs, u use) (outcome, error) {
				return report(u.window.KeyDown(ctx, args.Key), "Holding %s.", args.Key)
			}),
		define(spec{Name: "keyup", Description: "Release a key."},
			func(ctx context.Context, args keyArgs, u use) (outcome, error) {
				return report(u.window.KeyUp(ctx, args.Key), "Released %s.", args.Key)
			}),
	}
}

func (u use) focusTarget(ctx context.Context) error {
	if u.target == nil {
		return nil
	}
	return u.window.Focus(ctx, u.target)
}

func typeText(ctx context.Context, args typeArgs, u use) (outcome, error) {
	if length := utf8.RuneCountInString(args.Value); length > longestTyped {
		return outcome{}, actionabi.Errorf(actionabi.LimitReached, "type takes %d characters at most, not %d.", longestTyped, length).WithFix("Use fill.")
	}
	if err := u.focusTarget(ctx); err != nil {
		return outcome{}, err
	}
	focused, err := u.window.Focused(ctx)
	switch {
	case err != nil:
	case !u.window.HasSecret(args.Value):
		err = u.window.Type(ctx, args.Value)
	case focused == nil:
		err = actionabi.Errorf(actionabi.WrongElement, "No field has the focus.").WithFix("Give a field as the target.")
	default:
		_, err = u.window.EnterSecret(ctx, focused, args.Value, false)
	}
	if focused == nil {
		return report(err, "No field has the focus, so the keys went to the page itself.")
	}
	return report(err, "Sent the keys to %s.", focused)
}
