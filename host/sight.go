package host

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/browser"
	"github.com/bridle/bridle/internal/picture"
)

// sees reports whether a model is shown pictures in the running task's mode.
func (s *Session) sees(m *model) bool {
	return !m.spec.TextOnly && (s.running == nil || (s.running.task.Mode != DOM && !s.running.excluded["screenshot"]))
}

// forModel returns pictures as a model may have them, if it may.
func (s *Session) forModel(m *model, images []actionabi.Image) (fitted []actionabi.Image) {
	if !s.sees(m) {
		return nil
	}
	for _, image := range images {
		fitted = append(fitted, picture.ForModel(image))
	}
	return fitted
}

// view is the viewport as the run's model sees it.
func (r *run) view() picture.View {
	return picture.Of(r.session.window.Viewport(), 1, r.driver.spec.Coordinates)
}

// showScreen gives a message a picture of the viewport: always in the mode cua, and in hybrid
// where the snapshot cannot convey the page and the picture is new.
func (r *run) showScreen(ctx context.Context, message *actionabi.Message) error {
	s, computer := r.session, r.task.Mode == CUA
	if r.scripted {
		return nil
	}
	message.URL = r.shownURL
	pictured := slices.ContainsFunc(message.Results, func(result actionabi.ToolResult) bool { return len(result.Images) > 0 })
	pointed := r.pointed
	if r.pointed = false; !computer && (pictured || !s.sees(r.driver) || !(pointed || s.window.IsPictorial(ctx))) {
		return nil
	}
	reply, err := r.inner().Do(ctx, "screenshot", nil)
	if declared := r.request.Computer; declared != nil && message == &r.request.Messages[0] {
		// On a phone, only the picture tells how far the page is zoomed out.
		r.request.Computer = &actionabi.Computer{Width: r.view().Width, Height: r.view().Height, Excluded: declared.Excluded}
	}
	switch images := s.forModel(r.driver, reply.Images); {
	case len(images) > 0 && (computer || !bytes.Equal(images[0].Data, r.screen.Data)):
		r.screen, message.Images = images[0], images[:1]
	case !computer:
	case err == nil || actionabi.IsType(err, actionabi.Denied):
		return actionabi.Errorf(actionabi.Denied, "The mode cua needs screenshots, which a policy withholds.").WithFix("Use the mode dom or hybrid.")
	case r.screen.Data == nil:
		return err
	default:
		// Vendors demand a picture, even of a page that a dialog has stopped.
		message.Images = []actionabi.Image{r.screen}
	}
	return nil
}

// convertPoints turns the places in a model's arguments into CSS pixels of the viewport.
func (r *run) convertPoints(spec actionabi.ActionSpec, args map[string]any) error {
	view := r.view()
	convert := func(x, y float64) (actionabi.Point, error) {
		if !r.session.sees(r.driver) {
			return actionabi.Point{}, actionabi.Errorf(actionabi.InvalidArguments, "This run has no pictures, so a point would be a guess.").WithFix("Use a ref.")
		}
		r.pointed = true
		return view.Point(x, y)
	}
	for _, name := range spec.Targets {
		target, _ := args[name].(string)
		if given := browser.ParsePoint(target); given != nil {
			point, err := convert(given.X, given.Y)
			if err != nil {
				return err
			}
			args[name] = fmt.Sprintf("%g,%g", point.X, point.Y)
		}
	}
	if spec.Name != "mousemove" && spec.Name != "screenshot" {
		return nil
	}
	var given struct {
		actionabi.Point
		Region []float64
	}
	encoded, _ := json.Marshal(args)
	_ = json.Unmarshal(encoded, &given) // they fit the action's schema
	switch {
	case spec.Name == "mousemove":
		point, err := convert(given.X, given.Y)
		args["x"], args["y"] = point.X, point.Y
		return err
	case len(given.Region) > 0:
		view.YFirst = false // a region is two points
		box, err := view.Box(given.Region)
		args["region"] = []any{box.X, box.Y, min(box.X+box.Width, view.Area.Width), min(box.Y+box.Height, view.Area.Height)}
		return err
	}
	return nil
}
