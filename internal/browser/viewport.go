package browser

import (
	"context"
	"math"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/picture"
)

// Viewport is the whole of the current tab's viewport, as it was set or last pictured.
func (w *Window) Viewport() picture.Box {
	if t := w.currentTab(); t != nil && t.height != 0 {
		return picture.Box{Width: float64(t.width), Height: float64(t.height)}
	}
	return picture.Box{Width: float64(w.options.Width), Height: float64(w.options.Height)}
}

// MeasureViewport is [Window.Viewport] as a picture would have it now. A phone shows more or
// fewer CSS pixels than it has, as each page's zoom has it.
func (w *Window) MeasureViewport(ctx context.Context) picture.Box {
	if t := w.currentTab(); t != nil && t.isPhone() {
		// A page that cannot be asked fails whatever is done with it next.
		if shown, err := t.visualViewport(ctx); err == nil {
			return picture.Box{Width: math.Round(shown.ClientWidth), Height: math.Round(shown.ClientHeight)}
		}
	}
	return w.Viewport()
}

func (t *tab) isPhone() bool {
	if device := t.emulated.device; device != nil {
		return device.IsMobile
	}
	return t.window.options.Mobile
}

type visualViewport struct{ ClientWidth, ClientHeight, Scale float64 }

func (t *tab) visualViewport(ctx context.Context) (visualViewport, error) {
	var layout struct{ CSSVisualViewport visualViewport }
	err := t.link.send(ctx, "Page.getLayoutMetrics", nil, &layout)
	return layout.CSSVisualViewport, err
}

// zoom is how many of a phone's pixels the page takes for a CSS pixel. Elsewhere it is 1.
func (t *tab) zoom(ctx context.Context) (float64, error) {
	if !t.isPhone() {
		return 1, nil
	}
	shown, err := t.visualViewport(ctx)
	return shown.Scale, err
}

// inputPoint is what to send over a link for input to arrive at a point of its frame. Chromium
// applies the tab's zoom to it, which a frame in another process does not undo.
func (l *link) inputPoint(ctx context.Context, point actionabi.Point) (actionabi.Point, error) {
	if l == l.tab.link {
		return point, nil
	}
	zoom, err := l.tab.zoom(ctx)
	return actionabi.Point{X: point.X / zoom, Y: point.Y / zoom}, err
}
