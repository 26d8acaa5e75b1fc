package browser

import (
	"context"
	"time"

	"github.com/bridle/bridle/actionabi"
)

// earlyAimLife is about how old an ordinary aim is by the time of its press.
const earlyAimLife = 3 * time.Millisecond

// earlyAim is a click's aim, taken while the policies were still deciding on the click.
type earlyAim struct {
	aimed
	ref   string
	taken time.Time
}

// AimEarly aims at an element if that needs no scrolling, and so changes nothing in the page.
// [Window.DropEarlyAim] must follow.
func (w *Window) AimEarly(ctx context.Context, element *actionabi.Element) {
	d, ref, err := w.scopeOf(ctx, element)
	if err != nil || ref == "" || element.Point != nil || d.parent != nil || d.link.tab != w.currentTab() {
		return
	}
	at := aimed{document: d}
	if d.call(ctx, "aim", params{"ref": ref, "press": true, "effects": true, "inPlace": true}, &at) == nil {
		at.local = at.Point
		w.early = &earlyAim{at, ref, time.Now()}
	}
}

func (w *Window) takeEarlyAim(element *actionabi.Element, click Click) (at aimed, usable bool) {
	early := w.early
	if early == nil || early.ref != element.Ref || len(click.Modifiers) > 0 || time.Since(early.taken) > earlyAimLife {
		return aimed{}, false
	}
	w.early = nil
	w.begin()
	return early.aimed, true
}

// DropEarlyAim ends the guard of an aim that no press has used.
func (w *Window) DropEarlyAim(ctx context.Context) {
	if early := w.early; early != nil {
		w.early = nil
		_ = early.document.call(ctx, "checkPress", nil, nil)
	}
}
