package browser

import (
	"strings"
	"time"
)

// traffic is what the browser reports of a tab's loads and requests. It covers what the
// tracker in the page cannot see. The window's lock guards it.
type traffic struct {
	// loads are navigations that have not committed, by frame.
	loads    map[string]load
	requests map[string]request
	// habits are addresses, less their queries, that the page has asked for, and when first.
	habits map[string]time.Time
	// arrived is when a request last ended whose effects may need a moment to show.
	arrived time.Time
	// committed is when the main frame last got a new document, and status that document's.
	committed time.Time
	status    int
	// unreachable is the address that an error page stands for, and reason Chromium's word on it.
	unreachable, reason string
	// abandoned is when a load last ended with no page, as one does that becomes a download.
	abandoned time.Time
	// popups are the times at which the page asked for new tabs.
	popups []time.Time
	// trackedLate is set when the page ran before the tracker, and may hold an unwrapped fetch.
	trackedLate bool
}

type load struct {
	url   string
	since time.Time
	// loader is empty until the browser has taken the load on.
	loader string
	empty  bool
}

type request struct {
	url, kind string
	since     time.Time
}

type frameInfo struct{ ID, LoaderID, URL, URLFragment, UnreachableURL string }

const mostHabits = 2000

func newTraffic() traffic {
	return traffic{loads: map[string]load{}, requests: map[string]request{}, habits: map[string]time.Time{}}
}

func (t *traffic) isLoading(frame string) bool { return t.loads[frame].loader != "" }

// event is a DevTools event as playwright-go hands it over.
type event map[string]any

func (e event) text(key string) string {
	value, _ := e[key].(string)
	return value
}

func (e event) part(key string) event {
	value, _ := e[key].(map[string]any)
	return value
}

func (e event) number(key string) int {
	value, _ := e[key].(float64)
	return int(value)
}

// listen keeps the tab's state in step with the link's events.
func (l *link) listen() {
	t, w := l.tab, l.tab.window
	for name, handle := range map[string]func(event){
		"Page.frameRequestedNavigation": t.onNavigationRequested,
		"Page.frameStartedNavigating":   t.onNavigationStarted,
		"Page.frameNavigated":           t.onNavigated,
		"Page.navigatedWithinDocument":  t.onMovedWithinDocument,
		"Page.frameStoppedLoading":      func(e event) { delete(t.loads, e.text("frameId")) },
		"Page.frameAttached":            func(e event) { t.frameIDs[e.text("frameId")] = true },
		"Page.frameDetached":            t.onFrameDetached,
		"Page.documentOpened":           func(e event) { t.forgetDocument(e.part("frame").text("id")) },
		"Page.frameResized":             func(event) { t.measured = false },
		"Page.loadEventFired":           func(event) { t.arrived = time.Time{} },
		"Page.windowOpen":               func(e event) { t.expectPopup(e.text("url")) },
		"Page.javascriptDialogClosed":   func(event) { w.dropDialog(t.page) },
		"Page.fileChooserOpened":        func(e event) { w.noteFileChooser(l, e) },
		"Network.requestWillBeSent":     t.onRequest,
		"Network.responseReceived":      t.onResponse,
		"Network.loadingFinished":       t.onRequestEnded,
		"Network.loadingFailed":         t.onRequestFailed,
	} {
		l.session.On(name, func(e map[string]any) {
			w.update(func() {
				handle(e)
				l.logEvent(name, e)
			})
		})
	}
}

func isWeb(url string) bool {
	return strings.HasPrefix(url, "http") || strings.HasPrefix(url, "about:") || strings.HasPrefix(url, "blob:")
}

func (t *tab) expectPopup(url string) {
	if isWeb(url) {
		t.popups = noteTime(t.popups)
	}
}

func (t *tab) onFrameDetached(e event) {
	frame := e.text("frameId")
	delete(t.loads, frame)
	delete(t.frameIDs, frame)
	t.forgetDocument(frame)
}

func (t *tab) onNavigationRequested(e event) {
	frame, url := e.text("frameId"), e.text("url")
	switch e.text("disposition") {
	case "currentTab":
		if isWeb(url) && !t.isLoading(frame) {
			t.loads[frame] = load{url: url, since: time.Now()}
		}
	case "newTab", "newWindow":
		t.expectPopup(url)
	}
}

func (t *tab) onNavigationStarted(e event) {
	started := load{url: e.text("url"), since: time.Now(), loader: e.text("loaderId")}
	if strings.HasSuffix(e.text("navigationType"), "ameDocument") {
		started.loader = ""
	}
	if isWeb(started.url) {
		t.loads[e.text("frameId")] = started
	}
}

func (t *tab) onNavigated(e event) {
	var frame frameInfo
	_ = decode(e["frame"], &frame)
	if loader := t.loads[frame.ID].loader; loader == "" || loader == frame.LoaderID {
		delete(t.loads, frame.ID)
	}
	t.forgetDocument(frame.ID)
	if frame.ID != t.mainFrame {
		return
	}
	t.forgetDocuments()
	clear(t.requests)
	clear(t.habits)
	for id := range t.loads {
		if id != frame.ID {
			delete(t.loads, id)
		}
	}
	t.committed, t.stuckTimes, t.trackedLate = time.Now(), 0, false
	t.noteAddress(frame)
}

func (t *tab) noteAddress(frame frameInfo) {
	if frame.ID != t.mainFrame {
		return
	}
	t.url, t.unreachable = frame.URL+frame.URLFragment, frame.UnreachableURL
	if t.unreachable != "" {
		t.url = t.unreachable
	}
}

func (t *tab) onMovedWithinDocument(e event) {
	frame := e.text("frameId")
	if !t.isLoading(frame) {
		delete(t.loads, frame)
	}
	if frame == t.mainFrame {
		t.url = e.text("url")
	}
}

func (t *tab) onRequest(e event) {
	kind, url := e.text("type"), e.part("request").text("url")
	// A worker's script has no loader, and its end is reported to the worker alone.
	if e.text("loaderId") == "" || !strings.HasPrefix(url, "http") || e["redirectResponse"] != nil {
		return
	}
	switch kind {
	case "Script", "Stylesheet", "Image", "Fetch", "XHR":
	default:
		return
	}
	now := time.Now()
	path, _, _ := strings.Cut(url, "?")
	first, known := t.habits[path]
	if !known && len(t.habits) < mostHabits {
		t.habits[path] = now
	}
	// A script or picture that the page keeps asking for is a poll, unless an action has just begun.
	if known && now.Sub(first) > time.Second && now.Sub(t.window.began) > freshCause {
		return
	}
	t.requests[e.text("requestId")] = request{url: url, kind: kind, since: now}
}

// freshCause is how long after an action's start any request is taken to be its doing.
const freshCause = 100 * time.Millisecond

func (t *tab) onResponse(e event) {
	frame, status := e.text("frameId"), e.part("response").number("status")
	switch e.text("type") {
	case "Document":
		if pending, ok := t.loads[frame]; ok && (status == 204 || status == 205) {
			pending.empty = true
			t.loads[frame] = pending
		} else if frame == t.mainFrame {
			t.status = status
		}
	case "Fetch", "XHR":
		// A body that is never read never finishes.
		t.onRequestEnded(e)
	}
}

func (t *tab) onRequestEnded(e event) {
	id := e.text("requestId")
	if ended, ok := t.requests[id]; ok {
		delete(t.requests, id)
		if t.counts(ended) {
			t.arrived = time.Now()
		}
	}
}

// counts reports whether a request is one that the tracker cannot be relied on to know of.
func (t *tab) counts(r request) bool {
	return (r.kind != "Fetch" && r.kind != "XHR") || t.trackedLate
}

func (t *tab) onRequestFailed(e event) {
	t.onRequestEnded(e)
	for frame, pending := range t.loads {
		if pending.loader != e.text("requestId") {
			continue
		}
		if reason := e.text("errorText"); reason != "net::ERR_ABORTED" {
			// An error page is about to commit.
			if frame == t.mainFrame {
				t.reason = reason
			}
			continue
		}
		delete(t.loads, frame)
		if !pending.empty {
			t.abandoned = time.Now()
		}
	}
}
