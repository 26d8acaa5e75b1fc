package steps

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/browser"
	"github.com/bridle/bridle/internal/picture"
)

// Location is where something that was described has been found.
type Location struct {
	// Point is where the mouse would act, and Box the thing's bounds, in CSS pixels of the viewport.
	actionabi.Point
	Box picture.Box `json:"box"`
	// Target names it to actions now: a ref, or a point if it was found by sight.
	Target string `json:"target"`
	// Lasting names it on a later visit too. It is empty if nothing does.
	Lasting string `json:"lasting,omitempty"`
	// Role is that of the element there.
	Role string `json:"role"`
	// Source is "cache", "snapshot" or "picture".
	Source string `json:"source"`
}

type described struct {
	Description string `json:"description" arg:"positional" help:"The element, in plain language"`
	looking
}

type looking struct {
	Deep bool `json:"deep,omitempty" help:"Find it in a picture, and then in an enlarged part of that"`
}

func locateStep() actionabi.Action {
	return define(spec{Name: "locate", ReadOnly: true, Description: "Find what is described, and bring it into view."},
		func(u use, ctx context.Context, args described) (outcome, error) {
			found, err := u.locate(ctx, args)
			if err != nil {
				return outcome{}, err
			}
			return withData(fmt.Sprintf("Found it at %g,%g, from the %s.", found.X, found.Y, found.Source), found)
		})
}

// sighting is a search's result so far.
type sighting struct {
	element *actionabi.Element
	// box is set if it was found in a picture.
	box    *picture.Box
	source string
	// relative is set where the description would mean something else if the page's data changed.
	relative bool
}

func (u use) locate(ctx context.Context, args described) (Location, error) {
	if err := requireText("description", args.Description); err != nil {
		return Location{}, err
	}
	page := u.window.PageOf(nil)
	cached := u.LocateCache().Get(page, args.Description)
	if cached != "" {
		if known, err := u.window.Resolve(ctx, "target", cached); err == nil && known.Element != nil {
			if found, err := u.place(ctx, sighting{element: known.Element, source: "cache"}); err == nil {
				found.Lasting = cached
				return found, nil
			}
		}
	}
	var seen sighting
	var err error
	if !args.Deep {
		seen, err = u.locateInSnapshot(ctx, args.Description)
	}
	if err == nil && seen.element == nil {
		seen, err = u.locateInPicture(ctx, args)
	}
	if err != nil {
		return Location{}, err
	}
	found, err := u.place(ctx, seen)
	if err != nil {
		return found, err
	}
	// An element that has no lasting target can still be acted on now.
	found.Lasting, _ = u.window.Address(ctx, seen.element, browser.Purpose{Hint: args.Description})
	byPosition := seen.relative || strings.Contains(found.Lasting, " >> nth=")
	if u.LocateCache() == nil || found.Lasting == "" || byPosition || !u.MayKeep(ctx, page.Path+"\n"+args.Description+"\n"+found.Lasting) {
		return found, nil
	}
	return found, u.LocateCache().Put(page, args.Description, found.Lasting)
}

// place brings what was seen into view.
func (u use) place(ctx context.Context, seen sighting) (found Location, err error) {
	found = Location{Target: seen.element.Ref, Role: seen.element.Role, Source: seen.source}
	point := seen.element.Point
	if point == nil {
		found.Box, err = u.window.Show(ctx, seen.element)
		found.Point = found.Box.Centre()
		return found, err
	}
	found.Point, found.Box, found.Target = *point, picture.Box{X: point.X, Y: point.Y}, pointTarget(*point)
	if seen.box != nil {
		found.Box = *seen.box
	}
	return found, nil
}

func pointTarget(point actionabi.Point) string { return fmt.Sprintf("%g,%g", point.X, point.Y) }

func notFound(description string) func(string) error {
	return func(reason string) error {
		return actionabi.Errorf(actionabi.TargetNotFound, "The model did not find %.200q: %.300q.", description, reason).
			WithFix("Describe it as the page shows it, or first do what makes it appear.")
	}
}

// relativity is asked with every find, so that "the cheapest" is never cached as one product.
type relativity struct {
	Relative bool `json:"relative,omitempty" help:"True if it was chosen by order, comparison or state, as with first, cheapest or unread"`
}

// named returns the element that a model names from a snapshot.
func (u use) named(ctx context.Context, target string) (*actionabi.Element, error) {
	found, err := u.window.Resolve(ctx, "target", target)
	// The error is not passed on: it may list elements that no output policy has seen.
	if err != nil || found.Element == nil || found.Element.Point != nil {
		return nil, badReply("%.200q does not name exactly one element of the snapshot.", target)
	}
	return found.Element, nil
}

// locateInSnapshot finds no element if the model wants a picture.
func (u use) locateInSnapshot(ctx context.Context, description string) (seen sighting, err error) {
	page, err := u.Do(ctx, "snapshot", nil)
	if err != nil {
		return seen, err
	}
	missing := errors.New("not in the snapshot")
	choices := []choice{
		offer("found", "Name the element.", func(args struct {
			Target string `json:"target" help:"Its ref, such as e7, or its whole text if it has no ref"`
			relativity
		}) (string, error) {
			element, err := u.named(ctx, args.Target)
			seen = sighting{element: element, source: "snapshot", relative: args.Relative}
			return "", err
		}),
		u.searching(ctx),
		givingUp(func(reason string) error {
			if u.Model().Sees && u.window.IsPictorial(ctx) {
				return missing
			}
			return notFound(description)(reason)
		}),
	}
	if u.Model().Sees {
		choices = append(choices, offer("look", "Find it in a picture of the viewport: for what is drawn on a canvas, or is described by its colour, icon or place.",
			func(struct{}) (string, error) { return "", nil }))
	}
	err = u.consult(ctx, "You find the one element of a web page that a description means. The snapshot lists what is in and near the viewport.",
		actionabi.Message{Text: "Find: " + description + "\n\n" + u.Fence(page)}, choices...)
	if errors.Is(err, missing) {
		err = nil
	}
	return seen, err
}
