package browser

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/bridle/bridle/internal/weburl"
)

// sameCause is how close together two reports of the browser's must be to have one cause.
const sameCause = 2 * time.Second

// travel is what tells a person's use of the browser's own controls from a page's doing.
type travel struct {
	// started is the address of a navigation that has not committed, and startedAs its kind.
	started   stamped
	startedAs string
	// index is the place in the history, and shown the address there.
	index int
	shown string
	// travelled is when the page last moved through the history.
	travelled    time.Time
	closesItself bool
	dialog       stamped
	// leaving is set once the person has agreed to a navigation of their own, which is not yet recorded.
	leaving bool
}

// liveTabs is empty once the browser has died.
func (w *Window) liveTabs() []*tab {
	return locked(w, func() []*tab {
		if w.process == nil || isClosed(w.process.dead) {
			return nil
		}
		return slices.Clone(w.tabs)
	})
}

// followTabs records the tabs that have opened and closed.
func (r *Recording) followTabs(open []*tab) {
	for _, t := range open {
		if slices.ContainsFunc(r.tabs, func(known *watchedTab) bool { return known.tab == t }) {
			continue
		}
		watched, last := r.addTab(t), r.moves.last()
		watched.shown, r.current = t.address(), nil
		if watched.opener != nil || (last.Action == "click" && len(last.Args) > 1 && last.Args["button"] != "right" && isWebPage(watched.shown)) {
			continue
		}
		move := Move{Action: "tab-new", Args: params{}}
		if r.current = watched; isWebPage(watched.shown) {
			move.Args["url"] = watched.shown
		}
		r.moves.add(move)
	}
	for index, t := range slices.Backward(r.tabs) {
		if slices.Contains(open, t.tab) {
			continue
		}
		// An opener of another origin closes its popup without a word, as after a sign-in.
		byOpener := t.opener != nil && weburl.Origin(t.opener.URL()) != weburl.Origin(t.address()) && r.current == t && time.Since(r.moves.last().at) < sameCause
		if r.links[t.link] && !t.closesItself && !byOpener {
			r.moves.add(Move{Action: "tab-close", Args: params{"index": index}})
		}
		if r.tabs = slices.Delete(r.tabs, index, index+1); r.current == t {
			r.current = nil
		}
	}
}

func isWebPage(address string) bool { return weburl.Origin(address) != "" }

type tabHistory struct {
	CurrentIndex int
	Entries      []struct{ URL, UserTypedURL, TransitionType string }
}

// historyAt waits a little for the browser, which hears of a commit after the page has told of it.
func (l *link) historyAt(address string) (history tabHistory, err error) {
	for range 25 {
		err = l.sendToBrowser(l.tab.window.life, revivalLimit, "Page.getNavigationHistory", nil, &history)
		if err == nil && history.CurrentIndex < len(history.Entries) && history.Entries[history.CurrentIndex].URL == address {
			break
		}
		time.Sleep(20 * time.Millisecond)
	}
	return history, err
}

// onCommit reads the history at once, since it may have moved on by the time of this event's turn.
func (r *Recording) onCommit(t *watchedTab, e event) {
	frame := e.part("frame")
	if e.text("frameId")+frame.text("id") != t.link.rootFrame {
		return
	}
	address := cmp.Or(e.text("url"), frame.text("unreachableUrl"), frame.text("url")+frame.text("urlFragment"))
	asked := start(func() (tabHistory, error) { return t.link.historyAt(address) })
	r.post(func(context.Context) {
		was, got := t.travel, <-asked
		history := got.value
		if t.shown = address; got.err == nil {
			t.index = history.CurrentIndex
		}
		// A page that is being left may still change its own address.
		if frame == nil && !strings.HasSuffix(was.startedAs, "ameDocument") {
			return
		}
		requested := r.requested[t.link.rootFrame]
		delete(r.requested, t.link.rootFrame)
		t.started, t.startedAs, t.leaving, t.travelled = stamped{}, "", false, time.Time{}

		withoutFragment := func(address string) string { before, _, _ := strings.Cut(address, "#"); return before }
		switch {
		case was.startedAs == "" || was.started.at.Sub(was.travelled).Abs() < sameCause:
			return
		case strings.HasPrefix(was.startedAs, "history"):
			for steps := t.index - was.index; steps != 0; steps -= max(-1, min(steps, 1)) {
				r.addIn(t, Move{Action: map[bool]string{true: "go-back", false: "go-forward"}[steps < 0]})
			}
		case withoutFragment(requested.text) == withoutFragment(was.started.text) || frame.text("unreachableUrl") != "":
			return
		case strings.HasPrefix(was.startedAs, "reload"):
			r.addIn(t, Move{Action: "reload"})
		case !isWebPage(was.started.text):
			return
		default:
			// A frame in another process may send its tab somewhere before it is watched.
			if t.index < len(history.Entries) {
				if entry := history.Entries[t.index]; entry.UserTypedURL == was.started.text && (entry.TransitionType == "link" || entry.TransitionType == "form_submit") {
					return
				}
			}
			r.addIn(t, Move{Action: "goto", Args: params{"url": was.started.text}, Page: was.shown})
		}
		if was.leaving {
			r.moves.add(Move{Action: "dialog-accept"})
		}
	})
}

func (r *Recording) onDialogClosed(t *watchedTab, e event) {
	accepted, _ := e["result"].(bool)
	switch {
	case t.dialog.text == "beforeunload" && t.dialog.at.Sub(r.requested[t.link.rootFrame].at).Abs() > sameCause:
		t.leaving = accepted
	case !accepted:
		r.moves.add(Move{Action: "dialog-dismiss"})
	case t.dialog.text == "prompt":
		r.moves.add(Move{Action: "dialog-accept", Args: params{"value": e.text("userInput")}})
	default:
		r.moves.add(Move{Action: "dialog-accept"})
	}
}
