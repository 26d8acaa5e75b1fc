package browser

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/bridle/bridle/actionabi"
)

// view is what the reader has been shown, and what it has asked to see.
type view struct {
	tab       *tab
	committed time.Time
	// whole asks for a snapshot in place of changes, and scrolled for all that is near the viewport.
	whole, scrolled bool
	// used is how much of the budget the rest of the reply takes.
	used int
}

// sight is a document's answer to a look, with those of its frames merged in.
type sight struct {
	Probe, Navigated  bool
	Rows              []string
	Changes           map[string][]string
	Frames            []sightedFrame
	Passing, Warnings []string
	Title             string
}

type sightedFrame struct {
	Ref string
	// Budget was set aside for the frame. Its rows go After that many rows, at Depth.
	Budget, After, Depth int
}

// smallestBudget is what a page gets however much of the reply the action has used.
const smallestBudget = 500

var changeHeadings = [][2]string{{"added", "New:"}, {"changed", "Changed:"}, {"moved", "Moved:"}, {"removed", "Removed:"}, {"revealed", "Now in view:"}}

// RequestSnapshot makes the next observation a whole snapshot.
func (w *Window) RequestSnapshot(ctx context.Context) error {
	_, err := w.tab(ctx)
	w.view.whole = err == nil
	return err
}

// Glance is the page's state for an action that called another. It leaves the news for the
// outer reply, and has a snapshot only if one was requested.
func (w *Window) Glance(ctx context.Context) (*actionabi.PageState, error) {
	t := w.currentTab()
	if t == nil {
		return nil, nil
	}
	state := &actionabi.PageState{URL: t.address(), Dialog: w.openDialog(), Pending: w.action.pending}
	var err error
	if w.view.whole && state.Dialog == nil {
		state.Snapshot, err = w.SnapshotOf(ctx, nil)
	}
	w.view.whole = false
	return state, err
}

func (w *Window) openDialog() *actionabi.Dialog {
	return locked(w, func() *actionabi.Dialog {
		if len(w.dialogs) == 0 {
			return nil
		}
		return new(w.dialogs[0].Dialog)
	})
}

// Observe returns what has happened since it was last called, in the characters that are
// left of the budget once some are used. It returns nil while no tab has been opened.
func (w *Window) Observe(ctx context.Context, used int) (*actionabi.PageState, error) {
	t := w.currentTab()
	if t == nil {
		return nil, nil
	}
	state := w.takeNews(ctx, t)
	budget := max(smallestBudget, w.options.Budget-used-utf8.RuneCountInString(state.String())-100)

	w.view.used = w.options.Budget - budget

	var seen sight
	var err error
	// A page can move on by itself between two calls.
	for range 5 {
		if seen, err = w.look(ctx, t, budget); !errors.Is(err, errGone) || w.currentTab() != t {
			break
		}
		w.begin()
		_ = w.Settle(ctx)
	}
	state.URL, state.Dialog = w.clip(t.address(), 500), w.openDialog()
	switch {
	case actionabi.IsType(err, actionabi.DialogOpen):
		return state, nil
	case isPassing(err):
		if len(state.Pending) == 0 {
			state.Pending = []string{"loading the page"}
		}
		return state, nil
	case err != nil:
		return state, err
	}

	state.Title, state.Navigated = w.clip(seen.Title, 150), seen.Navigated || w.view.tab != t
	state.Passing = limited(seen.Passing, 5, 200)
	state.Warnings = append(state.Warnings, limited(seen.Warnings, 2, 300)...)
	room := max(smallestBudget, w.options.Budget-used-utf8.RuneCountInString(state.String()))
	switch {
	case seen.Changes != nil:
		state.Changes = fit(seen.changeRows(), room)
	case len(seen.Rows) == 0:
		state.Snapshot = "(The page is empty.)"
	default:
		state.Snapshot = fit(seen.Rows, room)
	}
	w.view.tab, w.view.whole, w.view.scrolled = t, false, false
	return state, nil
}

func (w *Window) takeNews(ctx context.Context, t *tab) *actionabi.PageState {
	var latest news
	state := &actionabi.PageState{Pending: limited(w.action.pending, 4, 150)}
	w.action.pending = nil
	w.update(func() {
		latest, w.news, w.saving.failure = w.news, news{}, nil
		if t.committed != w.view.committed && t.status >= 400 && t.unreachable == "" {
			latest.warnings = append(latest.warnings, fmt.Sprintf("The server answered with HTTP status %d.", t.status))
		}
		if t.scriptsOff {
			latest.warnings = append(latest.warnings, "Scripts are off in this tab until reload or goto.")
		}
		w.view.committed, state.URL = t.committed, w.clip(t.url, 500)
	})
	state.FileChooser = latest.chooser
	state.Downloads, state.Blocked, state.Warnings = limited(latest.downloads, 8, 300), limited(latest.blocked, 3, 300), limited(latest.warnings, 3, 300)
	if latest.tabs {
		tabs, _ := w.Tabs(ctx)
		// With many tabs the current and the newest matter; tab-list has the rest.
		state.Tabs = slices.DeleteFunc(tabs, func(tab actionabi.Tab) bool { return !tab.Current && tab.Index < len(tabs)-8 })
	}
	return state
}

// limited keeps a list, and each of its items, short.
func limited(items []string, count, length int) []string {
	var kept []string
	for _, item := range items[:min(len(items), count)] {
		kept = append(kept, clip(item, length))
	}
	if len(items) > count {
		kept = append(kept, fmt.Sprintf("and %d more", len(items)-count))
	}
	return kept
}

// fit joins as many rows as a budget has room for.
func fit(rows []string, budget int) string {
	for index, row := range rows {
		if budget -= utf8.RuneCountInString(row) + 1; budget < 0 {
			return strings.Join(append(rows[:index:index], fmt.Sprintf("- … %d more lines", len(rows)-index)), "\n")
		}
	}
	return strings.Join(rows, "\n")
}

func (s sight) changeRows() []string {
	var rows []string
	for _, heading := range changeHeadings {
		if section := s.Changes[heading[0]]; len(section) > 0 {
			rows = append(append(rows, heading[1]), section...)
		}
	}
	if len(rows) == 0 && len(s.Passing) == 0 {
		rows = []string{"Nothing on the page changed."}
		if s.Changes["restyled"] != nil {
			rows = []string{"Nothing on the page changed but the element's styling."}
		}
	}
	for _, position := range s.Changes["scroll"] {
		rows = append(rows, "Scroll position: "+position+".")
	}
	return rows
}

func (w *Window) look(ctx context.Context, t *tab, budget int) (sight, error) {
	d, err := t.mainDocument(ctx)
	if err != nil {
		return sight{}, err
	}
	return d.look(ctx, budget, w.view.whole || w.view.tab != t)
}

func (d *document) look(ctx context.Context, budget int, whole bool) (sight, error) {
	w := d.link.tab.window
	// A listener can be added without any other sign, so a snapshot that was asked for checks again.
	if w.view.whole && d.pageDocument != "" {
		if err := d.learn(ctx, nil); err != nil {
			return sight{}, err
		}
	}
	seen, err := d.see(ctx, "look", params{"budget": budget, "used": w.view.used, "whole": whole || d.lostLook, "scrolled": w.view.scrolled})
	if err != nil {
		return seen, err
	}
	d.lostLook = false
	err = d.addFrames(ctx, &seen, budget, func(child *document, budget int) (sight, error) { return child.look(ctx, budget, seen.Changes == nil) })
	// What this document has just told would otherwise be lost with the reply.
	d.lostLook = err != nil
	return seen, err
}

// SnapshotOf is a snapshot of one element, or for nil of the page, that leaves the next
// reply's changes as they are.
func (w *Window) SnapshotOf(ctx context.Context, element *actionabi.Element) (string, error) {
	return w.Outline(ctx, element, 0, false)
}

// ResultBudget is how many characters an action's own result may have, which leaves room
// for news of the page.
func (w *Window) ResultBudget() int {
	if w.widened {
		return savedBudget
	}
	return w.options.Budget - 2*smallestBudget
}

func (d *document) lookAt(ctx context.Context, ref string, budget int) (sight, error) {
	seen, err := d.see(ctx, "lookAt", params{"ref": ref, "budget": budget})
	if err == nil {
		err = d.addFrames(ctx, &seen, budget, func(child *document, budget int) (sight, error) { return child.lookAt(ctx, "", budget) })
	}
	return seen, err
}

// see makes a look, probing as the observer asks.
func (d *document) see(ctx context.Context, name string, request params) (seen sight, err error) {
	mayProbe := true
	for round := 1; ; round++ {
		request["mayProbe"], seen = mayProbe, sight{}
		if err = d.call(ctx, name, request, &seen); err != nil || !seen.Probe {
			return seen, err
		}
		foundRoots, err := d.probe(ctx)
		if err != nil {
			return seen, err
		}
		mayProbe = foundRoots && round < deepestClosedRoots
	}
}

// addFrames merges in what each frame shows. A frame gets an even share of the budget that
// the document and the frames before it have left.
func (d *document) addFrames(ctx context.Context, seen *sight, budget int, lookInto func(*document, int) (sight, error)) error {
	left := budget - size(seen.Rows) - size(seen.changeRows())
	inserted := 0
	for index, frame := range seen.Frames {
		// Indenting adds to every row, by about a tenth for each few levels.
		share := max(left/(len(seen.Frames)-index), min(frame.Budget, left))
		inner := sight{Rows: []string{"- (not loaded yet)"}}
		child, err := d.child(ctx, frame.Ref)
		if err == nil {
			inner, err = lookInto(child, max(300, share*25/(25+frame.Depth)))
		}
		if err != nil && !isPassing(err) {
			return err
		}
		seen.Passing, seen.Warnings = append(seen.Passing, inner.Passing...), append(seen.Warnings, inner.Warnings...)

		switch {
		case seen.Changes == nil:
			rows := indented(inner.Rows, frame.Depth)
			seen.Rows = slices.Insert(seen.Rows, frame.After+inserted, rows...)
			inserted += len(rows)
			left -= size(rows)
		case err == nil:
			if inner.Changes == nil {
				inner.Changes = map[string][]string{"added": inner.Rows}
			}
			for _, heading := range changeHeadings {
				if rows := inner.Changes[heading[0]]; len(rows) > 0 {
					place := "- iframe [ref=" + frame.Ref + "]:"
					if heading[0] == "removed" {
						place = "- from an iframe:"
					}
					seen.Changes[heading[0]] = append(append(seen.Changes[heading[0]], place), indented(rows, 1)...)
					left -= size(rows)
				}
			}
		}
	}
	return nil
}

func indented(rows []string, depth int) []string {
	result := make([]string, len(rows))
	for index, row := range rows {
		result[index] = strings.Repeat("  ", depth) + row
	}
	return result
}

func size(rows []string) int {
	total := len(rows)
	for _, row := range rows {
		total += utf8.RuneCountInString(row)
	}
	return total
}
