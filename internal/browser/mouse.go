package browser

import (
	"context"
	"errors"
	"time"

	"github.com/mxschmitt/playwright-go"

	"github.com/bridle/bridle/actionabi"
)

// aimed is a point at which the mouse reaches an element.
type aimed struct {
	// Point is in the tab's viewport, and local in that of the frame that the link belongs to.
	actionabi.Point
	local    actionabi.Point
	Scrolled bool
	// Done is set where the observer has itself done what it was asked to prepare.
	Done bool
	// Effects are those of a press at the point, if they were asked for along with it.
	Effects  *effects
	document *document
}

// aim calls one of the observer's functions that bring an element into view, and carries
// the point that it returns out through the frames around it, each of which may be covered.
func (w *Window) aim(ctx context.Context, element *actionabi.Element, name string, request params) (aimed, error) {
	d, err := w.enter(ctx, element)
	if err != nil {
		return aimed{}, err
	}
	w.begin()
	at := aimed{document: d}
	if element != nil {
		request["ref"] = element.Ref
	}
	if err := d.call(ctx, name, request, &at); err != nil {
		return at, err
	}
	at.local = at.Point
	for inner := d; inner.parent != nil; inner = inner.parent {
		var outer aimed
		if err := inner.parent.call(ctx, "aimThrough", params{"ref": inner.owner, "x": at.X, "y": at.Y}, &outer); err != nil {
			return at, err
		}
		at.Point, at.Scrolled = outer.Point, at.Scrolled || outer.Scrolled
		if inner.parent.link == d.link {
			at.local = at.Point
		}
	}
	// What watches the scroll position hears of it in the next rendering.
	w.action.render = w.action.render || at.Scrolled
	if at.Scrolled && element != nil && w.scrolledTo != nil {
		w.scrolledTo(ctx, element)
	}
	return at, nil
}

// aimMouse aims at an element, or at the very point that named it.
func (w *Window) aimMouse(ctx context.Context, element *actionabi.Element, press bool) (aimed, error) {
	if element.Point == nil {
		return w.aim(ctx, element, "aim", params{"press": press, "effects": press && w.effect != nil})
	}
	d, err := w.enter(ctx, element)
	if err != nil {
		return aimed{}, err
	}
	w.begin()
	err = d.call(ctx, "aimAtPoint", params{"ref": element.Ref, "press": press}, nil)
	for d.parent != nil {
		d = d.parent
	}
	return aimed{Point: *element.Point, document: d}, err
}

// Click is how to press the mouse.
type Click struct {
	// Button is left, right or middle; "" is left.
	Button    string
	Count     int
	Modifiers []string
	// Delay is how long the button stays down.
	Delay time.Duration
}

func mouseButton(name string) *playwright.MouseButton {
	if name == "" {
		return playwright.MouseButtonLeft
	}
	return new(playwright.MouseButton(name))
}

// Click presses an element, and fails unless the press reached it.
func (w *Window) Click(ctx context.Context, element *actionabi.Element, click Click) error {
	for _, modifier := range click.Modifiers {
		if err := w.KeyDown(ctx, modifier); err != nil {
			return err
		}
		defer w.letGo(ctx, modifier)
	}
	// A press that the guard swallowed has done nothing, so it is safe to aim once more, as
	// the element may have been moving or been covered by a hover effect.
	for attempt := 1; ; attempt++ {
		at, aimedEarly := w.takeEarlyAim(element, click)
		var err error
		if !aimedEarly {
			if at, err = w.aimMouse(ctx, element, true); err != nil {
				return err
			}
		}
		if err := w.beforePress(ctx, at, click.Button); err != nil {
			_ = at.document.call(ctx, "checkPress", nil, nil) // This ends the guard.
			return err
		}
		if err := w.press(ctx, at, click); err != nil {
			return err
		}
		err = unlessMovedOn(at.document.call(ctx, "checkPress", nil, nil))
		missed := actionabi.IsType(err, actionabi.TargetCovered) || actionabi.IsType(err, actionabi.TargetHidden)
		if !missed || attempt == 2 {
			return err
		}
		if err := w.Settle(ctx); err != nil {
			return err
		}
	}
}

func (w *Window) press(ctx context.Context, at aimed, click Click) error {
	l := at.document.link
	t := l.tab
	button := mouseButton(click.Button)
	if l == t.link {
		t.pointAt(at.Point)
		if send := t.directClick(at.Point, click); send != nil {
			return t.input(ctx, send)
		}
		// Playwright sends the move and the press in order without waiting between them,
		// which saves the frame that a move takes to be acknowledged.
		return t.input(ctx, func() error {
			return t.page.Mouse().Click(at.X, at.Y, playwright.MouseClickOptions{Button: button, ClickCount: &click.Count, Delay: new(float64(click.Delay.Milliseconds()))})
		})
	}
	// The tab routes input to a frame in another process by what it last drew, and so loses
	// presses just after a load or a scroll. The frame's own link does not.
	point, err := l.inputPoint(ctx, at.local)
	if err != nil {
		return err
	}
	events := w.clickEvents(point, click)
	return l.input(ctx, pageLimit, func() error {
		for _, event := range events {
			if event["type"] == "mouseReleased" {
				time.Sleep(click.Delay)
			}
			if _, err := l.session.Send("Input.dispatchMouseEvent", event); err != nil {
				return err
			}
		}
		return nil
	})
}

func (t *tab) pointAt(point actionabi.Point) {
	t.window.mu.Lock()
	defer t.window.mu.Unlock()
	t.pointer = point
}

// Hover moves the mouse over an element.
func (w *Window) Hover(ctx context.Context, element *actionabi.Element) error {
	at, err := w.aimMouse(ctx, element, false)
	if err != nil {
		return err
	}
	if at.document.link != at.document.link.tab.link {
		return w.press(ctx, at, Click{})
	}
	return w.MoveMouse(ctx, at.Point)
}

// withMouse sends input to the current tab.
func (w *Window) withMouse(ctx context.Context, send func(playwright.Mouse) error) error {
	t, err := w.readyTab(ctx)
	if err != nil {
		return err
	}
	w.begin()
	unsent := t.mouse.unsent
	t.mouse.unsent = nil
	return t.input(ctx, func() error {
		if unsent != nil {
			_ = t.page.Mouse().Move(unsent.X, unsent.Y) // what follows meets any fault too
		}
		return send(t.page.Mouse())
	})
}

// MoveMouse moves the mouse to a point of the viewport.
func (w *Window) MoveMouse(ctx context.Context, to actionabi.Point) error {
	return w.moveMouse(ctx, to, 1)
}

func (w *Window) moveMouse(ctx context.Context, to actionabi.Point, steps int) error {
	t, err := w.readyTab(ctx)
	if err != nil {
		return err
	}
	if t.pointAt(to); steps == 1 {
		t.mouse.unsent = nil
	}
	return w.withMouse(ctx, func(mouse playwright.Mouse) error {
		return mouse.Move(to.X, to.Y, playwright.MouseMoveOptions{Steps: &steps})
	})
}

// withButton clears and sends a press or a release where the mouse is. Pages act on either.
func (w *Window) withButton(ctx context.Context, button string, down bool, send func(playwright.Mouse) error) error {
	t, err := w.readyTab(ctx)
	if err == nil {
		err = w.beforePress(ctx, aimed{Point: t.pointer}, button)
	}
	if err != nil {
		return err
	}
	t.mouse.down = down
	return w.withMouse(ctx, send)
}

// MouseDown presses a button where the mouse is.
func (w *Window) MouseDown(ctx context.Context, button string) error {
	return w.withButton(ctx, button, true, func(mouse playwright.Mouse) error {
		return mouse.Down(playwright.MouseDownOptions{Button: mouseButton(button)})
	})
}

// MouseUp releases a button where the mouse is.
func (w *Window) MouseUp(ctx context.Context, button string) error {
	return w.withButton(ctx, button, false, func(mouse playwright.Mouse) error {
		return mouse.Up(playwright.MouseUpOptions{Button: mouseButton(button)})
	})
}

// Drag takes one element to another in several moves, which both native and scripted drags need.
func (w *Window) Drag(ctx context.Context, from, to *actionabi.Element) error {
	// The destination is checked first, so that nothing is picked up that cannot be put down.
	end, err := w.aimMouse(ctx, to, false)
	if err != nil {
		return err
	}
	origin, err := w.aimMouse(ctx, from, false)
	if err != nil {
		return err
	}
	if origin.document.link.tab != end.document.link.tab {
		return actionabi.Errorf(actionabi.InvalidArguments, "%s and %s are in different tabs.", from, to).WithFix("Drag within one tab.")
	}
	// Both ends are cleared first: a drag that is under way must be able to end.
	if err := errors.Join(w.beforePress(ctx, origin, ""), w.clearDrop(ctx, to)); err != nil {
		return err
	}
	letGo := func() error {
		return w.withMouse(context.WithoutCancel(ctx), func(mouse playwright.Mouse) error { return mouse.Up() })
	}
	err = errors.Join(w.MoveMouse(ctx, origin.Point), w.withMouse(ctx, func(mouse playwright.Mouse) error { return mouse.Down() }),
		w.moveMouse(ctx, actionabi.Point{X: origin.X + nudge(end.X-origin.X), Y: origin.Y + nudge(end.Y-origin.Y)}, 2))
	if err != nil {
		return errors.Join(err, letGo())
	}
	// Picking something up can move the rest. What is being dragged may now cover the
	// destination, and then the first aim stands.
	if again, err := w.aimMouse(ctx, to, false); err == nil {
		end = again
	} else if origin.Scrolled {
		return errors.Join(err, w.Press(ctx, "Escape"), letGo())
	}
	// A list that is making room ignores moves, so the last one comes once it is at rest.
	for _, steps := range []int{5, 2} {
		if err := errors.Join(w.moveMouse(ctx, end.Point, steps), w.Settle(ctx)); err != nil {
			return errors.Join(err, letGo())
		}
	}
	return letGo()
}

// nudge is a first move that passes the threshold at which pages start a drag.
func nudge(distance float64) float64 { return max(-12, min(12, distance)) }
