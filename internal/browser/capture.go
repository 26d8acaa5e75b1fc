package browser

import (
	"context"
	"math"

	"github.com/mxschmitt/playwright-go"

	"github.com/bridle/bridle/internal/picture"
)

// capture pictures an area of the viewport, or the whole page, or for neither what is in view. It
// returns the area in CSS pixels from the viewport's corner, and the picture's pixels to each.
func (t *tab) capture(ctx context.Context, request Screenshot, area *picture.Box) (data []byte, shown picture.Box, scale float64, err error) {
	w := t.window
	if viewport := w.Viewport(); t.emulated.device == nil && w.options.Mobile {
		// Playwright's clips are wrong on a page that a phone shows zoomed out.
		err = t.becomeDevice(ctx, w.startingDevice(), playwright.Size{Width: int(viewport.Width), Height: int(viewport.Height)})
	}
	var layout struct {
		CSSVisualViewport struct{ PageX, PageY, ClientWidth, ClientHeight float64 }
		CSSContentSize    picture.Box
	}
	if err == nil && (request.FullPage || t.emulated.device != nil) {
		err = t.link.send(ctx, "Page.getLayoutMetrics", nil, &layout)
	}
	if err != nil {
		return nil, shown, 0, err
	}
	density, visible := w.startingDevice().DeviceScaleFactor, layout.CSSVisualViewport
	if t.emulated.device != nil {
		density = t.emulated.device.DeviceScaleFactor
	}
	if scale = 1; request.DevicePixels {
		scale = density
	}
	switch {
	case request.FullPage:
		shown = picture.Box{X: -visible.PageX, Y: -visible.PageY, Width: min(layout.CSSContentSize.Width, math.MaxInt16/scale), Height: min(layout.CSSContentSize.Height, TallestScreenshot/scale)}
	case area != nil:
		shown = picture.Box{X: max(0, area.X), Y: max(0, area.Y), Width: area.Width + min(0, area.X), Height: area.Height + min(0, area.Y)}
	default:
		shown = picture.Box{Width: math.Round(visible.ClientWidth), Height: math.Round(visible.ClientHeight)}
	}

	// A picture must come through the DevTools session that has set the tab's size, or Chromium undoes that.
	if t.emulated.device == nil {
		data, err = t.captureThroughPlaywright(ctx, request, area, TallestScreenshot/scale)
		return data, shown, scale, err
	}
	if t.emulated.device.IsMobile {
		// Points are in CSS pixels, of which a page that is zoomed out shows more.
		w.update(func() {
			t.width, t.height = int(math.Round(visible.ClientWidth)), int(math.Round(visible.ClientHeight))
		})
	}
	var shot struct{ Data []byte }
	err = t.link.send(ctx, "Page.captureScreenshot", params{"format": request.Type, "captureBeyondViewport": request.FullPage, "clip": params{
		"x": visible.PageX + shown.X, "y": visible.PageY + shown.Y, "width": shown.Width, "height": shown.Height, "scale": scale / density,
	}}, &shot)
	return shot.Data, shown, scale, err
}

func (t *tab) captureThroughPlaywright(ctx context.Context, request Screenshot, area *picture.Box, tallest float64) ([]byte, error) {
	options := playwright.PageScreenshotOptions{Scale: playwright.ScreenshotScaleCss, Caret: playwright.ScreenshotCaretInitial, Type: new(playwright.ScreenshotType(request.Type))}
	if request.DevicePixels {
		options.Scale = playwright.ScreenshotScaleDevice
	}
	if request.FullPage {
		options.FullPage, options.Clip = new(true), &playwright.Rect{Width: math.MaxInt16, Height: tallest}
	} else if area != nil {
		options.Clip = new(playwright.Rect(*area))
	}
	data, err := t.link.watch(ctx, pageLimit, true, func() (any, error) { return t.page.Screenshot(options) })
	if err != nil {
		return nil, err
	}
	return data.([]byte), nil
}
