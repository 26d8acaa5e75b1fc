package browser

import (
	"errors"
	"slices"

	"github.com/mxschmitt/playwright-go"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/devtap"
)

// mouseState is what the driver's mouse must be told of, or knows and we do not.
type mouseState struct {
	// unsent is where a direct click has left the pointer.
	unsent *actionabi.Point
	// down is set between a mousedown and a mouseup.
	down bool
}

// directClick returns what sends a click past the driver, or nil if the driver must send it:
// to have it in a trace, to hold the button a while, or to heed one that is down.
func (t *tab) directClick(at actionabi.Point, click Click) func() error {
	_, tapped := t.link.session.(*devtap.Session)
	if !tapped || click.Delay > 0 || t.mouse.down || t.window.runningRecordings()[Tracing] != nil {
		t.mouse.unsent = nil
		return nil
	}
	t.mouse.unsent = &at
	events := t.window.clickEvents(at, click)
	return func() (err error) {
		// A move alone is acknowledged only with the next frame, so nothing waits until all have been sent.
		var answers []<-chan answer[any]
		for _, event := range events {
			answers = append(answers, t.link.post("Input.dispatchMouseEvent", event))
		}
		for _, each := range answers {
			err = errors.Join(err, (<-each).err)
		}
		return err
	}
}

// clickEvents are a move to a point, and each press and release there.
func (w *Window) clickEvents(at actionabi.Point, click Click) []params {
	modifiers := 0
	for bit, name := range []string{"Alt", "Control", "Meta", "Shift"} {
		if slices.Contains(w.heldKeys, name) {
			modifiers |= 1 << bit
		}
	}
	button := *mouseButton(click.Button)
	held := 1 << slices.Index([]playwright.MouseButton{"left", "right", "middle"}, button)
	events := []params{{"type": "mouseMoved"}}
	for count := 1; count <= click.Count; count++ {
		events = append(events,
			params{"type": "mousePressed", "button": button, "clickCount": count, "buttons": held, "force": 0.5},
			params{"type": "mouseReleased", "button": button, "clickCount": count, "buttons": 0})
	}
	for _, event := range events {
		event["x"], event["y"], event["modifiers"] = at.X, at.Y, modifiers
	}
	return events
}
