package browser

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/weburl"
)

// described is an element as the observer reports it.
type described struct {
	actionabi.Element
	Href string
}

func (d *described) element() *actionabi.Element {
	if d == nil {
		return nil
	}
	d.Frame, _ = weburl.Parse(d.Href)
	return &d.Element
}

// Resolve finds the one element that a target names. For a ref that names nothing it
// returns a target without an element, which is the ref-validation policy's to explain.
func (w *Window) Resolve(ctx context.Context, argument, value string) (actionabi.Target, error) {
	target := actionabi.Target{Argument: argument, Value: value}
	text := refInLine(strings.TrimSpace(value))
	if text == "" || len(text) > longestTarget {
		return target, actionabi.Errorf(actionabi.InvalidArguments, "The argument %q is empty or longer than %d bytes.", argument, longestTarget).
			WithFix(`Give a ref such as e5, or a role and name such as button "Pay".`)
	}

	chain := splitChain(text)
	if place := placePattern.FindStringSubmatch(chain[len(chain)-1]); place != nil && len(chain) > 1 {
		whole, err := w.Resolve(ctx, argument, strings.Join(chain[:len(chain)-1], " >> "))
		if err != nil || whole.Element == nil {
			return whole, err
		}
		target.Element = whole.Element
		return target, w.placeIn(ctx, target.Element, *ParsePoint(place[1]), place[2])
	}
	var within *actionabi.Element
	if number, isRef := actionabi.ParseRef(chain[0]); isRef {
		var err error
		if within, err = w.describe(ctx, number); err != nil || within == nil {
			target.Value, target.Stale = chain[0], 0 < number && number < w.refs.next
			return target, err
		}
		if chain = chain[1:]; len(chain) == 0 {
			target.Element = within
			return target, nil
		}
	}
	d, ref, err := w.scopeOf(ctx, within)
	if err != nil {
		return target, err
	}
	point := ParsePoint(text)
	if text == "point=mouse" {
		point = new(d.link.tab.pointer)
	}
	if point != nil {
		if target.Element, err = d.elementAt(ctx, *point); err == nil {
			target.Element.Point = point
		}
		return target, err
	}
	steps := make([]step, len(chain))
	for index, part := range chain {
		steps[index] = parseStep(part)
	}
	if within != nil && within.Role == "iframe" {
		if d, err = d.child(ctx, ref); err != nil {
			return target, err
		}
		ref = ""
	}
	target.Element, err = d.locate(ctx, value, ref, steps)
	return target, err
}

// describe returns nil for a ref that names nothing now.
func (w *Window) describe(ctx context.Context, number int) (*actionabi.Element, error) {
	d := w.documentOf(number)
	if d == nil {
		return nil, nil
	}
	var found described
	err := d.call(ctx, "describe", params{"ref": fmt.Sprintf("e%d", number)}, &found)
	if errors.Is(err, errGone) || actionabi.IsType(err, actionabi.StaleRef) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return found.element(), nil
}

func (d *document) elementAt(ctx context.Context, point actionabi.Point) (*actionabi.Element, error) {
	if err := d.openClosedRoots(ctx); err != nil {
		return nil, err
	}
	var found struct {
		Element described
		Inner   *actionabi.Point
	}
	if err := d.call(ctx, "locatePoint", point, &found); err != nil || found.Inner == nil {
		return found.Element.element(), err
	}
	child, err := d.child(ctx, found.Element.Ref)
	if err != nil {
		return nil, err
	}
	return child.elementAt(ctx, *found.Inner)
}

// frameStep is the index of the first step after which a search goes on inside a frame, or -1.
func frameStep(steps []step) int {
	onFrame := false
	for index, s := range steps[:len(steps)-1] {
		next := steps[index+1]
		onFrame = s.Role == "iframe" || (s.By == "any" && s.Value == "iframe") || (onFrame && s.narrows())
		if next.By == documentStep || (onFrame && !next.narrows()) {
			return index
		}
	}
	return -1
}

// locate searches one element or, without one, a document and all its frames.
func (d *document) locate(ctx context.Context, target, within string, steps []step) (*actionabi.Element, error) {
	if at := frameStep(steps); at >= 0 {
		frame, err := d.locate(ctx, target, within, steps[:at+1])
		if failure := actionabi.AsError(err, actionabi.ActionFailed); failure != nil && failure.Type == actionabi.AmbiguousTarget {
			return nil, actionabi.Errorf(failure.Type, "The frame is in doubt: %s", failure.Message).WithFix("%s", failure.Fix)
		} else if err != nil {
			return nil, err
		}
		if frame.Role != "iframe" {
			return nil, actionabi.Errorf(actionabi.WrongElement, "%s is not a frame.", frame).WithFix("Put %s first, or after an iframe.", documentStep)
		}
		holder, _, err := d.link.tab.window.scopeOf(ctx, frame)
		if err == nil {
			d, err = holder.child(ctx, frame.Ref)
		}
		if err != nil {
			return nil, err
		}
		return d.locate(ctx, target, "", steps[at+1:])
	}

	var count int
	var first *described
	var mentions []string
	search := func(each *document) error {
		var found struct {
			Count    int
			First    *described
			Mentions []string
		}
		err := each.openClosedRoots(ctx)
		if err == nil {
			err = each.call(ctx, "locate", params{"steps": steps, "within": within}, &found)
		}
		if count += found.Count; first == nil {
			first = found.First
		}
		mentions = append(mentions, found.Mentions...)
		return err
	}
	var err error
	if within != "" || steps[0].By == documentStep {
		err = search(d)
	} else {
		err = d.eachDocument(ctx, search)
	}

	switch {
	case err != nil:
		return nil, err
	case count == 1:
		return first.element(), nil
	case count > 1:
		return nil, actionabi.Errorf(actionabi.AmbiguousTarget, "%d elements match %s:\n- %s\n", count, clip(target, 200), strings.Join(limited(mentions, 8, 250), "\n- ")).
			WithFix(`Use the ref of the one you mean, or add context, as in row "Invoice 7" >> button "Open".`)
	}
	missing := actionabi.Errorf(actionabi.TargetNotFound, "No visible element matches %s.", clip(target, 200))
	var similar []string
	if last := steps[len(steps)-1]; last.hasWords() && d.call(ctx, "similar", params{"text": last.Value}, &similar) == nil && len(similar) > 0 {
		return nil, missing.WithFix("Names are matched whole. These are close: %s.", strings.Join(limited(similar, 4, 150), "; "))
	}
	return nil, missing.WithFix("Use a ref from the latest reply, or look for the element with find.")
}

// scopeOf returns an element's document and ref or, for nil, the current page and "".
func (w *Window) scopeOf(ctx context.Context, element *actionabi.Element) (*document, string, error) {
	if element == nil {
		t, err := w.tab(ctx)
		if err != nil {
			return nil, "", err
		}
		d, err := t.mainDocument(ctx)
		return d, "", err
	}
	number, _ := actionabi.ParseRef(element.Ref)
	if d := w.documentOf(number); d != nil {
		return d, element.Ref, nil
	}
	return nil, "", actionabi.Errorf(actionabi.StaleRef, "The page that held %s is gone.", element).WithFix("Take a snapshot, and use a ref from it.")
}

// enter returns the document of an element that is about to be acted on, and makes its tab current.
func (w *Window) enter(ctx context.Context, element *actionabi.Element) (*document, error) {
	d, _, err := w.scopeOf(ctx, element)
	if err == nil {
		w.switchTo(d.link.tab)
	}
	return d, err
}

// PageOf is the address of the tab that holds the first of some targets, or else of the current tab.
func (w *Window) PageOf(targets []actionabi.Target) actionabi.URL {
	t := w.currentTab()
	if len(targets) > 0 && targets[0].Element != nil {
		number, _ := actionabi.ParseRef(targets[0].Element.Ref)
		if d := w.documentOf(number); d != nil {
			t = d.link.tab
		}
	}
	address := "about:blank"
	if t != nil {
		address = t.address()
	}
	if last := w.lastPage.Load(); last != nil && last.address == address {
		return last.url
	}
	url, _ := weburl.Parse(address)
	w.lastPage.Store(&parsedAddress{address, url})
	return url
}

type parsedAddress struct {
	address string
	url     actionabi.URL
}
