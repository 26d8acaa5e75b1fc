package browser

import (
	"context"
	"strings"

	"github.com/bridle/bridle/actionabi"
)

// Effect is told, before an input is sent, of each element that it would work, and how: as
// a click, a fill or a select. Its error stops the input.
type Effect func(ctx context.Context, action string, element *actionabi.Element) error

// WatchEffects sets who is told of effects, until the function that it returns is called.
// With nil, nobody is, and the page is not asked.
func (w *Window) WatchEffects(effect Effect) (restore func()) {
	before := w.effect
	w.effect = effect
	return func() { w.effect = before }
}

type effects struct {
	// Frame is set when the input goes on into a frame, at Inner for a press.
	Frame string
	Inner actionabi.Point
	List  []struct {
		Action  string
		Element described
	}
	// EditsSecret is set when a key would change or select a secret that has been typed.
	EditsSecret bool
}

func (w *Window) clearEffects(ctx context.Context, found effects) error {
	if found.EditsSecret {
		// A secret that has been altered would no longer be recognised, and so not be redacted.
		return actionabi.Errorf(actionabi.Denied, "The field holds a secret, so it takes only Enter, Tab and Escape.").WithFix("Use fill to replace what it holds.")
	}
	for _, effect := range found.List {
		if w.effect == nil {
			break
		}
		if err := w.effect(ctx, effect.Action, effect.Element.element()); err != nil {
			return err
		}
	}
	return nil
}

// effectsIn follows an input down through frames to the document that gets it.
func (w *Window) effectsIn(ctx context.Context, name string, request func(actionabi.Point) any, point actionabi.Point) error {
	d, _, err := w.scopeOf(ctx, nil)
	for err == nil {
		var found effects
		if err = d.call(ctx, name, request(point), &found); err == nil && found.Frame == "" {
			return w.clearEffects(ctx, found)
		} else if err == nil {
			point = found.Inner
			d, err = d.child(ctx, found.Frame)
		}
	}
	return err
}

// beforePress clears a press of the mouse at a point of the current tab.
func (w *Window) beforePress(ctx context.Context, at aimed, button string) error {
	if button == "middle" && w.options.Secrets != nil {
		return actionabi.Errorf(actionabi.Denied, "The middle button can paste a selection, so a session with secrets does not use it.").WithFix("Use tab-new, or click with the modifier Control.")
	}
	if w.effect == nil {
		return nil
	}
	if at.Effects != nil && at.Effects.Frame == "" {
		return w.clearEffects(ctx, *at.Effects)
	}
	return w.effectsIn(ctx, "pressEffects", func(point actionabi.Point) any { return point }, at.Point)
}

// clearDrop clears the release of the mouse on an element that may not be in view yet.
func (w *Window) clearDrop(ctx context.Context, element *actionabi.Element) error {
	if w.effect == nil {
		return nil
	}
	return w.effect(ctx, "click", element)
}

// beforeKey clears a key or a chord.
func (w *Window) beforeKey(ctx context.Context, chord string) error {
	if w.effect == nil && w.options.Secrets == nil {
		return nil
	}
	key := chord[strings.LastIndex(chord[:len(chord)-1], "+")+1:]
	alt := strings.Contains(chord+strings.Join(w.heldKeys, "+"), "Alt")
	return w.effectsIn(ctx, "keyEffects", func(actionabi.Point) any { return params{"key": key, "alt": alt} }, actionabi.Point{})
}
