package browser

import (
	"context"

	"github.com/mxschmitt/playwright-go"

	"github.com/bridle/bridle/actionabi"
)

// Scroll turns the wheel over an element, or over the page for nil, and reports whether
// anything moved. With no distance it only brings the element into view.
func (w *Window) Scroll(ctx context.Context, element *actionabi.Element, dx, dy float64) (moved bool, err error) {
	var at aimed
	if element != nil && element.Point != nil {
		at, err = w.aimMouse(ctx, element, false)
	} else {
		at, err = w.aim(ctx, element, "aimWheel", params{})
	}
	w.view.scrolled = true
	if err != nil || (dx == 0 && dy == 0) {
		return at.Scrolled, err
	}
	before, err := w.scrollOffsets(ctx, at.Point)
	if err != nil {
		return false, err
	}
	// The wheel's distances are in the screen's pixels.
	zoom, err := at.document.link.tab.zoom(ctx)
	if err != nil {
		return false, err
	}
	if err = w.MoveMouse(ctx, at.Point); err == nil {
		err = w.withMouse(ctx, func(mouse playwright.Mouse) error { return mouse.Wheel(dx*zoom, dy*zoom) })
	}
	// The compositor scrolls first, and the page hears of it a rendering or two later.
	for tries := 0; err == nil && !moved && tries < 3; tries++ {
		w.action.unsettled, w.action.render = true, true
		if err = w.Settle(ctx); err == nil {
			after, gone := w.scrollOffsets(ctx, at.Point)
			moved = gone != nil || after != before
		}
	}
	return moved, err
}

// scrollOffsets describes the position of everything that a wheel at a point could move.
func (w *Window) scrollOffsets(ctx context.Context, point actionabi.Point) (string, error) {
	d, _, err := w.scopeOf(ctx, nil)
	offsets := ""
	for err == nil {
		var found struct {
			Offsets, Frame string
			Inner          actionabi.Point
		}
		if err = d.call(ctx, "scrollOffsets", point, &found); err != nil || found.Frame == "" {
			return offsets + found.Offsets, err
		}
		offsets, point = offsets+found.Offsets, found.Inner
		d, err = d.child(ctx, found.Frame)
	}
	return offsets, err
}
