package browser

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"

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
	// Type is png, jpeg or webp. Without one, the file name decides.
	Type string
	// DevicePixels has the picture in the screen's pixels, and not in CSS pixels.
	DevicePixels bool
	// Filename, if set, is the name under which to save it in the output folder.
	Filename string
}

var pictureExtensions = map[string][]string{"image/png": {".png"}, "image/jpeg": {".jpg", ".jpeg"}, "image/webp": {".webp"}}

// Screenshot returns a picture, and its path if it was saved.
func (w *Window) Screenshot(ctx context.Context, request Screenshot) (image actionabi.Image, path string, err error) {
	byName := map[string]string{".jpg": "jpeg", ".jpeg": "jpeg", ".webp": "webp"}[strings.ToLower(filepath.Ext(request.Filename))]
	request.Type, request.DevicePixels = cmp.Or(request.Type, byName, "png"), request.DevicePixels || request.Zoom > 0
	request.FullPage = request.FullPage && request.Element == nil
	area := request.Region
	d, err := w.enter(ctx, request.Element)
	if err == nil && request.Element != nil {
		area = new(picture.Box)
		*area, err = w.Show(ctx, request.Element)
	}
	if err != nil {
		return image, "", err
	}

	// What moves meanwhile is covered where it was and where it is.
	before, err := d.secretBoxes(ctx)
	if err != nil {
		return image, "", err
	}
	data, shown, scale, err := d.link.tab.capture(ctx, request, area)
	if err != nil {
		return image, "", err
	}
	after, err := d.secretBoxes(ctx)
	if err == nil {
		image, err = blackOut(actionabi.Image{MediaType: "image/" + request.Type, Data: data}, append(before, after...), actionabi.Point{X: shown.X, Y: shown.Y}, scale)
	}
	if err == nil && request.Zoom > 0 {
		view := picture.Of(*area, request.Zoom, actionabi.Coordinates{})
		image, err = picture.Resize(image, view.Width, view.Height)
	}
	if err == nil && request.Filename != "" {
		if err = w.mayKeepWhole(ctx, "screenshot", "", image); err == nil {
			path, err = w.saveBytes(withExtension(request.Filename, pictureExtensions[image.MediaType]...), image.Data)
		}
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
