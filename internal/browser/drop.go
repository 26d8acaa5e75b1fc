package browser

import (
	"context"
	"maps"
	"slices"

	"github.com/bridle/bridle/actionabi"
)

// anyDragOperation lets the page copy, link or move.
const anyDragOperation = 1 | 2 | 16

// Drop brings files and data from outside the browser to an element. It fails unless the element takes them.
func (w *Window) Drop(ctx context.Context, element *actionabi.Element, files []UploadFile, data map[string]string) error {
	at, err := w.aimMouse(ctx, element, false)
	if err == nil && len(files) > 0 && at.document.link.process.attached {
		// It may be on another machine, where the paths would name other files.
		err = actionabi.Errorf(actionabi.ActionFailed, "Files cannot be dropped in an attached browser.").WithFix("Use upload.")
	}
	if err != nil {
		return err
	}
	d := at.document
	if element.Point != nil {
		// The observer that watches the drop is that of the element's own frame.
		if d, _, err = w.scopeOf(ctx, element); err != nil {
			return err
		}
		at.local = at.Point
	}
	// A rule against uploads, or against filling a field, holds for this way too.
	for action, applies := range map[string]bool{"upload": len(files) > 0, "fill": len(data) > 0} {
		if applies && w.effect != nil {
			if err := w.effect(ctx, action, element); err != nil {
				return err
			}
		}
	}
	paths, err := w.clearUploads(ctx, files, element.Frame)
	if err != nil {
		return err
	}
	items := []params{}
	for _, kind := range slices.Sorted(maps.Keys(data)) {
		items = append(items, params{"mimeType": kind, "data": data[kind]})
	}
	l := at.document.link
	point, err := l.inputPoint(ctx, at.local)
	if err != nil {
		return err
	}
	drag := func(stage string) error {
		return l.input(ctx, pageLimit, func() error {
			_, err := l.session.Send("Input.dispatchDragEvent", params{
				"type": stage, "x": point.X, "y": point.Y, "data": params{"items": items, "files": paths, "dragOperationsMask": anyDragOperation},
			})
			return err
		})
	}

	var taken bool
	err = d.call(ctx, "watchDrop", params{"ref": element.Ref, "files": len(files) > 0}, nil)
	// Some pages decide in the first dragover what to say in the next.
	for _, stage := range []string{"dragEnter", "dragOver", "dragOver"} {
		if err == nil {
			err = drag(stage)
		}
	}
	if err == nil {
		err = d.call(ctx, "takesDrop", nil, &taken)
	}
	if err == nil && !taken {
		err = actionabi.Errorf(actionabi.WrongElement, "%s does not take that drop.", element).WithFix("Give the drop zone as the target, or use upload or fill.")
	}
	if err != nil {
		_ = drag("dragCancel")
		return err
	}
	return drag("drop")
}
