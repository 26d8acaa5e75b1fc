package steps

import (
	"context"
	"fmt"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/picture"
)

// A model's box is some pixels out, which misses a target whose shorter side is under
// smallTarget. It is then sought again in an enlarged picture of its surroundings.
const (
	smallTarget  = 32
	nearbyMargin = 100
	leastNearby  = 400
)

func (u use) locateInPicture(ctx context.Context, args described) (sighting, error) {
	if !u.Model().Sees {
		return sighting{}, actionabi.Errorf(actionabi.InvalidArguments, "A deep locate needs a model that is shown pictures.").WithFix("Use the mode hybrid, and a model that sees.")
	}
	viewport := u.window.MeasureViewport(ctx)
	seen, err := u.boxIn(ctx, nil, args.Description, "Find: ")
	deep := args.Deep || (err == nil && min(seen.box.Width, seen.box.Height) < smallTarget)
	if actionabi.IsType(err, actionabi.TargetNotFound) {
		deep = true
		seen, err = u.boxIn(ctx, nil, args.Description, "It may be too small to make out. Find the part of the picture that most likely holds: ")
	}
	if err == nil && deep {
		relative := seen.relative
		seen, err = u.boxIn(ctx, new(picture.Around(*seen.box, viewport, nearbyMargin, leastNearby)), args.Description, "This is an enlarged part of the page. Find: ")
		seen.relative = seen.relative || relative
	}
	if err != nil {
		return seen, err
	}
	centre := seen.box.Centre()
	centre.X, centre.Y = min(centre.X, viewport.Width-1), min(centre.Y, viewport.Height-1)
	there, err := u.window.Resolve(ctx, "target", pointTarget(centre))
	seen.element = there.Element
	return seen, err
}

// boxIn asks where something is in a picture of a region or, for nil, of the viewport.
func (u use) boxIn(ctx context.Context, region *picture.Box, description, request string) (seen sighting, err error) {
	view, args := picture.Of(u.window.MeasureViewport(ctx), 1, u.Model().Coordinates), object{}
	if region != nil {
		view = picture.Of(*region, picture.RegionZoom, view.Coordinates)
		args["region"] = []float64{region.X, region.Y, region.X + region.Width, region.Y + region.Height}
	}
	shot, err := u.do(ctx, "screenshot", args)
	if err != nil {
		return seen, err
	}
	if len(shot.Images) == 0 {
		return seen, actionabi.Errorf(actionabi.Denied, "Finding %.200q needs a picture, which a policy withholds.", description).WithFix("Describe it by its text, or have the operator allow screenshots.")
	}
	right, bottom := view.Extent()
	answer := offer("box", "Give the tightest box around it.", func(args struct {
		Box []float64 `json:"box" help:"Four numbers"`
		relativity
	}) (string, error) {
		if len(args.Box) == 0 {
			return "", notFound(description)("It is not in the picture.")
		}
		box, err := view.Box(args.Box)
		if err != nil {
			return "", mistake{err}
		}
		seen = sighting{box: &box, source: "picture", relative: args.Relative}
		return "", nil
	})
	text := fmt.Sprintf("%s%s\n\nGive the box as %s, where x runs from 0 to %g and y from 0 to %g.", request, description, view.BoxOrder(), right, bottom)
	err = u.consult(ctx, "You find the one thing in a screenshot that a description means.", actionabi.Message{Text: text, Images: shot.Images}, answer, givingUp(notFound(description)))
	return seen, err
}
