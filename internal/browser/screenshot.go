package browser

import (
	"cmp"
	"context"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mxschmitt/playwright-go"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/picture"
)

// TallestScreenshot is where a picture of a whole page is cut off, in pixels.
const TallestScreenshot = 8000

// Screenshot is what to take a picture of.
type Screenshot struct {
	Element  *actionabi.Element
	FullPage bool
	// Region is a part of the viewport. With Zoom it is drawn that many times as large, as far as models take it.
	Region *picture.Box
	Zoom   float64
	// Filename, if set, is the name under which to save it in the output folder.
	Filename string
}

// Screenshot returns a picture in CSS pixels, and its path if it was saved.
func (w *Window) Screenshot(ctx context.Context, request Screenshot) (image actionabi.Image, path string, err error) {
	options := playwright.PageScreenshotOptions{Scale: playwright.ScreenshotScaleCss, Caret: playwright.ScreenshotCaretInitial, Type: playwright.ScreenshotTypePng}
	extension := strings.ToLower(filepath.Ext(request.Filename))
	if extension == ".jpg" || extension == ".jpeg" {
		options.Type = playwright.ScreenshotTypeJpeg
	}
	var area picture.Box
	scale := 1.0
	d, err := w.enter(ctx, request.Element)
	switch {
	case err != nil:
	case request.Element != nil:
		area, err = w.Show(ctx, request.Element)
		options.Clip = new(playwright.Rect(area))
	case request.Region != nil:
		area, options.Clip = *request.Region, new(playwright.Rect(*request.Region))
		if request.Zoom > 0 {
			options.Scale, scale = playwright.ScreenshotScaleDevice, cmp.Or(w.options.DeviceScale, 1)
		}
	case request.FullPage:
		options.FullPage, options.Clip = new(true), &playwright.Rect{Width: math.MaxInt16, Height: TallestScreenshot}
	}
	if err != nil {
		return image, "", err
	}

	// What moves meanwhile is covered where it was and where it is.
	before, err := d.secretBoxes(ctx)
	if err != nil {
		return image, "", err
	}
	t := d.link.tab
	data, err := t.link.watch(ctx, pageLimit, true, func() (any, error) { return t.page.Screenshot(options) })
	if err != nil {
		return image, "", err
	}
	after, err := d.secretBoxes(ctx)
	corner := actionabi.Point{X: max(0, area.X), Y: max(0, area.Y)}
	if options.FullPage != nil && err == nil {
		err = d.call(ctx, "scrolledBy", nil, &corner)
		corner = actionabi.Point{X: -corner.X, Y: -corner.Y}
	}
	if err == nil {
		image, err = blackOut(actionabi.Image{MediaType: "image/" + string(*options.Type), Data: data.([]byte)}, append(before, after...), corner, scale)
	}
	if err == nil && request.Zoom > 0 {
		view := picture.Of(area, request.Zoom, actionabi.Coordinates{})
		image, err = picture.Resize(image, view.Width, view.Height)
	}
	if err != nil {
		return image, "", err
	}
	if request.Filename == "" {
		return image, "", nil
	}
	name := safeName(request.Filename)
	if !slices.Contains([]string{".png", ".jpg", ".jpeg"}, extension) {
		name += ".png"
	}
	if path, err = w.writeOutput(name, func(path string) error { return os.WriteFile(path, image.Data, 0o600) }); err == nil {
		w.update(func() { w.saving.files = append(w.saving.files, path) })
	}
	return image, path, err
}

// Show brings an element into view, and returns its place in the tab's viewport.
func (w *Window) Show(ctx context.Context, element *actionabi.Element) (box picture.Box, err error) {
	d, ref, err := w.scopeOf(ctx, element)
	if err == nil {
		err = d.call(ctx, "box", params{"ref": ref}, &box)
	}
	if err != nil {
		return box, err
	}
	return d.inTab(ctx, box)
}

// placeInTab is where an element is now.
func (d *document) placeInTab(ctx context.Context, ref string) (box picture.Box, err error) {
	if err := d.call(ctx, "place", params{"ref": ref}, &box); err != nil {
		return box, err
	}
	return d.inTab(ctx, box)
}

// IsPictorial reports whether the viewport shows something that a snapshot cannot convey, such as a canvas.
func (w *Window) IsPictorial(ctx context.Context) (found bool) {
	if d, _, err := w.scopeOf(ctx, nil); err == nil {
		// A page that cannot be asked cannot be pictured either.
		_ = d.eachDocument(ctx, func(each *document) error {
			if found {
				return nil
			}
			return each.call(ctx, "isPictorial", nil, &found)
		})
	}
	return found
}

// inTab moves a box from a document's viewport to the tab's.
func (d *document) inTab(ctx context.Context, box picture.Box) (picture.Box, error) {
	for ; d.parent != nil; d = d.parent {
		var origin struct{ Left, Top, Scale float64 }
		if err := d.parent.call(ctx, "frameOrigin", params{"ref": d.owner}, &origin); err != nil {
			return box, err
		}
		box = picture.Box{X: origin.Left + box.X*origin.Scale, Y: origin.Top + box.Y*origin.Scale, Width: box.Width * origin.Scale, Height: box.Height * origin.Scale}
	}
	return box, nil
}
