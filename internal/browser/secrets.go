package browser

import (
	"bytes"
	"context"
	"image"
	"image/draw"
	"image/jpeg"
	"image/png"
	"math"
	"slices"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/picture"
	"github.com/bridle/bridle/internal/weburl"
)

// clip shortens what a page has said. A secret that was cut in two would escape redaction.
func (w *Window) clip(text string, length int) string {
	return clip(w.options.Secrets.Redact(text), length)
}

// HasSecret reports whether a text names a secret.
func (w *Window) HasSecret(text string) bool { return len(w.options.Secrets.Uses(text)) > 0 }

func (d *document) origin(ctx context.Context) (actionabi.URL, error) {
	var text string
	err := d.call(ctx, "origin", nil, &text)
	origin, _ := weburl.Parse(text)
	origin.Href = text
	return origin, err
}

// mask has the observer hide some secrets before it shortens, pages or searches any text.
// Their values go only to a document that has been given them, may be, or shows them.
func (d *document) mask(ctx context.Context, names []string) error {
	w := d.link.tab.window
	forms := map[string][]string{}
	for _, name := range names {
		if !slices.Contains(d.masked, name) {
			forms[name], d.masked = w.options.Secrets.Forms(name), append(d.masked, name)
		}
	}
	if len(forms) == 0 {
		return nil
	}
	return d.call(ctx, "addMasks", forms, nil)
}

// maskKnownSecrets is for a new document.
func (d *document) maskKnownSecrets(ctx context.Context) error {
	w := d.link.tab.window
	if w.options.Secrets == nil {
		return nil
	}
	origin, err := d.origin(ctx)
	if err != nil {
		return err
	}
	return d.mask(ctx, slices.DeleteFunc(w.options.Secrets.Names(), func(name string) bool {
		allowed, _ := w.options.Secrets.Allows(name, origin)
		return !allowed && !slices.Contains(w.givenSecrets[origin.Href], name)
	}))
}

// EnterSecret types a text that names secrets into an element: in place of what it holds, or
// a character at a time after it. It returns the text as it was typed.
//
// The observer types it, in the same task in which it checks the focus. Real keys would go
// to whichever frame had the focus by then, and a page around this one can take that.
func (w *Window) EnterSecret(ctx context.Context, element *actionabi.Element, text string, replace bool) (string, error) {
	d, err := w.enter(ctx, element)
	if err != nil {
		return "", err
	}
	origin, err := d.origin(ctx)
	if err != nil {
		return "", err
	}
	typed, err := w.options.Reveal(text, origin)
	if err != nil {
		return "", err
	}
	names := w.options.Secrets.Uses(text)
	w.givenSecrets[origin.Href] = append(w.givenSecrets[origin.Href], names...)
	if err := d.mask(ctx, names); err != nil {
		return "", err
	}
	if replace {
		_, err := w.aim(ctx, element, "fillSecret", params{"value": typed})
		return typed, err
	}
	w.begin()
	for _, character := range typed {
		if err := d.call(ctx, "typeSecret", params{"character": string(character)}, nil); err != nil {
			return "", err
		}
	}
	return typed, nil
}

// secretBoxes returns the places in the tab's viewport at which a secret is drawn.
func (d *document) secretBoxes(ctx context.Context) (boxes []picture.Box, err error) {
	secrets := d.link.tab.window.options.Secrets
	if secrets == nil {
		return nil, nil
	}
	for d.parent != nil {
		d = d.parent
	}
	return boxes, d.eachDocument(ctx, func(each *document) error {
		var text struct{ Parts []string }
		var own []picture.Box
		err := each.openClosedRoots(ctx)
		if err == nil {
			err = each.call(ctx, "readText", params{}, &text)
		}
		for _, part := range text.Parts {
			if redacted := secrets.Redact(part); redacted != part && err == nil {
				err = each.mask(ctx, secrets.Uses(redacted))
			}
		}
		if err == nil {
			err = each.call(ctx, "secretBoxes", nil, &own)
		}
		for _, box := range own {
			if err == nil {
				box, err = each.inTab(ctx, box)
				boxes = append(boxes, box)
			}
		}
		return err
	})
}

// blackOut paints over some boxes of a picture whose corner is at a point of the viewport, and
// which has scale pixels to a CSS pixel.
func blackOut(shot actionabi.Image, boxes []picture.Box, corner actionabi.Point, scale float64) (actionabi.Image, error) {
	if len(boxes) == 0 {
		return shot, nil
	}
	decoded, format, err := image.Decode(bytes.NewReader(shot.Data))
	if err != nil {
		return actionabi.Image{}, err
	}
	canvas := image.NewRGBA(decoded.Bounds())
	draw.Draw(canvas, canvas.Bounds(), decoded, image.Point{}, draw.Src)
	for _, box := range boxes {
		x, y := int(math.Floor((box.X-corner.X)*scale)), int(math.Floor((box.Y-corner.Y)*scale))
		draw.Draw(canvas, image.Rect(x, y, x+int(box.Width*scale), y+int(box.Height*scale)).Inset(-int(3*scale)), image.Black, image.Point{}, draw.Src)
	}
	var encoded bytes.Buffer
	if format == "jpeg" {
		err = jpeg.Encode(&encoded, canvas, nil)
	} else {
		// Go has no encoder for WebP.
		shot.MediaType, err = "image/png", png.Encode(&encoded, canvas)
	}
	return actionabi.Image{MediaType: shot.MediaType, Data: encoded.Bytes()}, err
}
