package browser

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/picture"
)

// deepLook is the least budget of a look whose deeper rows will be dropped.
const deepLook = 200_000

// The observer keeps a page's own text from looking like this.
var refMark = regexp.MustCompile(`\[ref=(e\d+)\]`)

// Outline is [Window.SnapshotOf] without the rows that are more than depth levels in, unless
// that is 0, and perhaps with each element's place in the tab's viewport.
func (w *Window) Outline(ctx context.Context, element *actionabi.Element, depth int, boxes bool) (string, error) {
	d, ref, err := w.scopeOf(ctx, element)
	if err != nil {
		return "", err
	}
	budget := w.ResultBudget()
	if depth > 0 {
		budget = max(budget, deepLook)
	} else if boxes {
		// A box makes a row about half as long again.
		budget = budget * 3 / 5
	}
	seen, err := d.lookAt(ctx, ref, budget)
	if depth > 0 {
		seen.Rows = slices.DeleteFunc(seen.Rows, func(row string) bool { return strings.HasPrefix(row, strings.Repeat("  ", depth+1)) })
	}
	if err == nil && boxes {
		err = w.addBoxes(ctx, seen.Rows)
	}
	return fit(seen.Rows, w.ResultBudget()), err
}

func (w *Window) addBoxes(ctx context.Context, rows []string) error {
	refsIn, rowOf := map[*document][]string{}, map[string][]int{}
	for index, row := range rows {
		if found := refMark.FindStringSubmatch(row); found != nil {
			number, _ := actionabi.ParseRef(found[1])
			if d := w.documentOf(number); d != nil {
				refsIn[d], rowOf[found[1]] = append(refsIn[d], found[1]), append(rowOf[found[1]], index)
			}
		}
	}
	for d, refs := range refsIn {
		var boxes map[string]picture.Box
		// A square of one pixel tells where the frame is, and how it is scaled.
		frame, err := d.inTab(ctx, picture.Box{Width: 1, Height: 1})
		if err == nil {
			err = d.call(ctx, "places", params{"refs": refs}, &boxes)
		}
		if err != nil && !isPassing(err) {
			return err
		}
		for ref, box := range boxes {
			mark := fmt.Sprintf("$0 [box=%.0f,%.0f,%.0f,%.0f]", frame.X+box.X*frame.Width, frame.Y+box.Y*frame.Height, box.Width*frame.Width, box.Height*frame.Height)
			for _, index := range rowOf[ref] {
				rows[index] = refMark.ReplaceAllString(rows[index], mark)
			}
		}
	}
	return nil
}
