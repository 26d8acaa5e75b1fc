package browser

import (
	"bytes"
	"context"
	"image/jpeg"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/picture"
)

const (
	stillQuality     = 60
	longestStillSide = 1600
	// heaviestStill is the size in bytes past which a picture is worth the time that shrinking it takes.
	heaviestStill = 250 << 10
)

// Still is a JPEG of a tab's viewport, for people to look at.
type Still struct {
	Image actionabi.Image
	// Width and Height are those of the viewport in CSS pixels, whatever the picture's own.
	Width, Height float64
}

var errNothingToPicture = actionabi.Errorf(actionabi.ActionFailed, "No tab shows that.").WithFix("Open a page, or select its tab.")

// Still pictures the current tab, with secrets blacked out. Unlike [Window.Screenshot] it
// starts no browser, waits for no font and changes nothing in the page.
func (w *Window) Still(ctx context.Context) (still Still, err error) {
	t := w.currentTab()
	if t == nil {
		return still, errNothingToPicture
	}
	d, err := t.mainDocument(ctx)
	if err != nil {
		return still, err
	}
	before, err := d.secretBoxes(ctx)
	if err != nil {
		return still, err
	}
	// With a clip, Chromium would undo the viewport that Playwright's session has set.
	var shot struct{ Data []byte }
	taken := start(func() (any, error) {
		return nil, t.link.send(ctx, "Page.captureScreenshot", params{"format": "jpeg", "quality": stillQuality, "optimizeForSpeed": true}, &shot)
	})
	var shown picture.Box
	err = d.call(ctx, "visibleArea", params{"phone": t.isPhone()}, &shown)
	if failed := (<-taken).err; failed != nil {
		return still, failed
	}
	if err != nil {
		return still, err
	}
	after, err := d.secretBoxes(ctx)
	if err != nil {
		return still, err
	}
	size, err := jpeg.DecodeConfig(bytes.NewReader(shot.Data))
	if err != nil {
		return still, err
	}
	image, err := blackOut(actionabi.Image{MediaType: "image/jpeg", Data: shot.Data}, append(before, after...), actionabi.Point{}, float64(size.Width)/shown.Width)
	if err == nil && len(image.Data) > heaviestStill {
		width, height := picture.Fit(size.Width, size.Height)
		image, err = picture.ResizeToJPEG(image, width, height, stillQuality)
	}
	return Still{image, shown.Width, shown.Height}, err
}

// Place is where an element of the current tab is in its viewport, or may be beyond it. It scrolls nothing.
func (w *Window) Place(ctx context.Context, element *actionabi.Element) (picture.Box, error) {
	if at := element.Point; at != nil {
		return picture.Box{X: at.X, Y: at.Y}, nil
	}
	d, ref, err := w.scopeOf(ctx, element)
	if err != nil {
		return picture.Box{}, err
	}
	if d.link.tab != w.currentTab() {
		return picture.Box{}, errNothingToPicture
	}
	return d.placeInTab(ctx, ref)
}

// OnScrolledTo has a function called when an action has scrolled to an element, and is yet
// to press or type. It replaces any earlier one, and nil is none.
func (w *Window) OnScrolledTo(notify func(context.Context, *actionabi.Element)) {
	w.scrolledTo = notify
}
