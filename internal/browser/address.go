package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"strings"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/picture"
)

// Purpose is what an element is being given a lasting target for.
type Purpose struct {
	// Reading is set when its text is wanted, which then plays no part in the target. The
	// target may be that of something around it, or "" for the whole page.
	Reading bool
	// Hint is the task. Words of it that a row holds are the best name for that row.
	Hint string
	// Variables are values that must stay whole in the target, so that names can take their place.
	Variables []string
	// exact rules out something within it that would do as well.
	exact bool
}

// Address returns a target that names an element now, and will on a later visit to the page.
func (w *Window) Address(ctx context.Context, element *actionabi.Element, purpose Purpose) (string, error) {
	d, ref, err := w.scopeOf(ctx, element)
	if err != nil {
		return "", err
	}
	purpose.exact = element.Point != nil
	target, err := d.address(ctx, ref, purpose)
	if err != nil || element.Point == nil || purpose.Reading {
		return target, err
	}
	box, err := d.placeInTab(ctx, ref)
	if err != nil {
		return "", err
	}
	// Anywhere on a control, or on a line of text, does the same.
	if !drawnTags.MatchString(element.Tag) && element.Role != "slider" && (box.Height <= 60 || element.Role != "generic") {
		return target, nil
	}
	offset := actionabi.Point{X: math.Floor(element.Point.X - box.X), Y: math.Floor(element.Point.Y - box.Y)}
	looks, err := w.looksAt(ctx, actionabi.Point{X: box.X + offset.X, Y: box.Y + offset.Y}, box)
	return fmt.Sprintf("%s >> at=%g,%g~%s", target, offset.X, offset.Y, looks), err
}

var drawnTags = regexp.MustCompile(`^(canvas|img|svg|video|embed|object)$`)

func (d *document) address(ctx context.Context, ref string, purpose Purpose) (string, error) {
	w := d.link.tab.window
	var found *struct {
		Steps []step
		Ref   string
	}
	err := d.openClosedRoots(ctx)
	if err == nil {
		err = d.call(ctx, "lastingTarget", params{"ref": ref, "reading": purpose.Reading, "exact": purpose.exact, "hint": purpose.Hint, "variables": purpose.Variables}, &found)
	}
	if err != nil || (found == nil && purpose.Reading) {
		return "", err
	}
	if found != nil {
		parts := make([]string, len(found.Steps))
		for index, each := range found.Steps {
			parts[index] = each.String()
		}
		// The observer has looked only in its own document, and a target is looked for in every frame.
		target, frame := strings.Join(parts, " >> "), documentStep
		for range 2 {
			if again, err := w.Resolve(ctx, "target", target); err == nil && again.Element != nil && again.Element.Ref == found.Ref {
				return target, nil
			}
			if d.parent != nil {
				if frame, err = d.frameAddress(ctx, purpose.Hint); err != nil {
					return "", err
				}
			}
			target = frame + " >> " + target
		}
	}
	return "", actionabi.Errorf(actionabi.AmbiguousTarget, "Nothing that lasts tells the element %s from others.", ref).WithFix("Give it a name or a data-testid.")
}

// frameAddress is what goes before a target that is to be looked for in a frame's document.
func (d *document) frameAddress(ctx context.Context, hint string) (string, error) {
	frame, err := d.parent.address(ctx, d.owner, Purpose{Hint: hint})
	if chain := splitChain(frame); err == nil && !strings.HasPrefix(chain[len(chain)-1], "iframe") {
		frame += " >> " + documentStep
	}
	return frame, err
}

// String is the step as [parseStep] reads it.
func (s step) String() string {
	switch s.By {
	case "role":
		if s.Value == "" {
			return s.Role
		}
		return s.Role + " " + Quote(s.Value)
	case "role-regex":
		return s.Role + " " + s.Value
	case "text", "label", "has-text":
		return s.By + "=" + Quote(s.Value)
	}
	return strings.TrimSuffix(s.By, "-regex") + "=" + s.Value
}

// Quote writes text as a target takes it, whatever it holds.
func Quote(text string) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // any string can be encoded
	return strings.TrimSpace(quoted.String())
}

// Showing returns the fewest elements of the page that show some facts, up to a number. Of
// those that show the same, it prefers one whose row the hint mentions.
func (w *Window) Showing(ctx context.Context, facts []string, most int, hint string) (elements []*actionabi.Element, err error) {
	d, _, err := w.scopeOf(ctx, nil)
	var found []described
	if err == nil {
		err = d.call(ctx, "showing", params{"facts": facts, "most": most, "hint": hint}, &found)
	}
	for index := range found {
		elements = append(elements, found[index].element())
	}
	return elements, err
}

var placePattern = regexp.MustCompile(`^at=(\d+(?:\.\d+)?,\d+(?:\.\d+)?)(?:~([0-9a-f]{8}))?$`)

// placeIn narrows an element to a place within it, which must look as it did if that is known.
func (w *Window) placeIn(ctx context.Context, element *actionabi.Element, offset actionabi.Point, looks string) error {
	d, ref, err := w.scopeOf(ctx, element)
	if err != nil {
		return err
	}
	var local actionabi.Point
	if err := d.call(ctx, "pointIn", params{"ref": ref, "x": offset.X, "y": offset.Y}, &local); err != nil {
		return err
	}
	at, err := d.inTab(ctx, picture.Box{X: local.X, Y: local.Y})
	if element.Point = (&actionabi.Point{X: at.X, Y: at.Y}); err != nil || looks == "" {
		return err
	}
	box, err := d.placeInTab(ctx, ref)
	if err != nil {
		return err
	}
	now, err := w.looksAt(ctx, *element.Point, box)
	if err == nil && now != looks {
		err = actionabi.Errorf(actionabi.TargetNotFound, "%s no longer looks at %g,%g as it did.", element, offset.X, offset.Y).WithFix("Take a screenshot, and find the place again.")
	}
	return err
}

// looksAt is a digest of the pixels of a box that are about a point.
func (w *Window) looksAt(ctx context.Context, point actionabi.Point, box picture.Box) (string, error) {
	const reach = 16
	left, top := math.Ceil(max(point.X-reach, box.X, 0)), math.Ceil(max(point.Y-reach, box.Y, 0))
	area := picture.Box{X: left, Y: top, Width: max(1, math.Floor(min(point.X+reach, box.X+box.Width)-left)), Height: max(1, math.Floor(min(point.Y+reach, box.Y+box.Height)-top))}
	image, _, err := w.Screenshot(ctx, Screenshot{Region: &area})
	if err != nil {
		return "", err
	}
	colours, err := picture.ThumbnailOf(image)
	return colours.Digest(), err
}
