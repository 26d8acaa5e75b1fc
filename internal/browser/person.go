package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/mxschmitt/playwright-go"
)

// Recording follows a person who uses a window with their own hands. While it runs, nothing
// else may use the window.
type Recording struct {
	window  *Window
	purpose Purpose
	// life is the context of Run.
	life context.Context
	// inbox is the work that events have brought, in their order. The window's lock guards it.
	inbox []func(context.Context)

	moves moveList
	// tabs are those that a replay would have by now, and current the one that it would be in, if that is certain.
	tabs    []*watchedTab
	current *watchedTab
	links   map[*link]bool
	// requested is the latest address that a page asked for in each frame.
	requested map[string]stamped
}

type watchedTab struct {
	*tab
	// opener is nil for a tab that the person opened.
	opener playwright.Page
	// stale is set while the tab may have documents that the host's observer does not watch.
	stale     bool
	documents map[*document]bool
	// frames are the targets of its frames, by the watcher's world in each.
	frames map[world]string
	travel
}

type world struct {
	link *link
	id   int
}

type stamped struct {
	text string
	at   time.Time
}

// personState is where the watcher in a page keeps what it has seen.
const personState = `globalThis[Symbol.for('bridle.person')]`

// announcer tells the watcher when it is the page, and not the person, that moves through the
// history or closes the tab. The browser reports both alike.
const announcer = `for (const [owner, names, type] of [[History.prototype, ['back', 'forward', 'go'], 'bridle:travels'],
  [window.Navigation?.prototype ?? {}, ['back', 'forward', 'traverseTo'], 'bridle:travels'], [window, ['close'], 'bridle:closes']]) {
  const announce = dispatchEvent.bind(window), Announcement = Event, apply = Reflect.apply;
  for (const name of names) {
    const original = owner[name];
    owner[name] = function (...args) { announce(new Announcement(type)); return apply(original, this, args); };
  }
}`

// Record starts to watch the current tab, and those that open later. What the window's own
// methods do before [Recording.Run] is recorded as the person's.
func (w *Window) Record(ctx context.Context, purpose Purpose) (*Recording, error) {
	t, err := w.tab(ctx)
	if err != nil {
		return nil, err
	}
	r := &Recording{window: w, purpose: purpose, links: map[*link]bool{}, requested: map[string]stamped{}}
	for _, each := range w.liveTabs() {
		if watched := r.addTab(each); each == t {
			r.current = watched
		}
	}
	return r, r.survey(ctx, r.current)
}

// Run returns the person's moves once the last tab has closed, or ctx has ended.
func (r *Recording) Run(ctx context.Context) []Move {
	w := r.window
	r.life = ctx
	// A move that has been made is worked out to its end.
	lasting := context.WithoutCancel(ctx)
	for {
		// The move that opened a tab must be read before the tab is.
		changed, open := w.nextChange(), w.liveTabs()
		r.readInbox(lasting)
		if r.followTabs(open); len(r.tabs) == 0 {
			r.readInbox(lasting)
			return r.moves.withoutClosing()
		}
		pause := time.Second
		for _, t := range r.tabs {
			if t.stale && r.survey(ctx, t) != nil {
				pause = loadingGrace
			}
		}
		if w.pause(ctx, changed, pause) != nil {
			break
		}
	}
	// What the pages have reported comes before their answers.
	for l := range r.links {
		_, _ = l.watch(lasting, revivalLimit, true, l.ping)
	}
	r.readInbox(lasting)
	r.followTabs(w.liveTabs())
	return r.moves.withoutClosing()
}

func (r *Recording) post(work func(context.Context)) {
	r.window.update(func() { r.inbox = append(r.inbox, work) })
}

func (r *Recording) readInbox(ctx context.Context) {
	for _, work := range locked(r.window, func() (all []func(context.Context)) { all, r.inbox = r.inbox, nil; return all }) {
		work(ctx)
	}
}

func (r *Recording) warn(format string, args ...any) {
	r.window.engine.options.Logger.Warn(r.window.clip(fmt.Sprintf(format, args...), 500))
}

func (r *Recording) addTab(t *tab) *watchedTab {
	watched := &watchedTab{tab: t, stale: true, frames: map[world]string{}}
	watched.opener, _ = t.page.Opener()
	t.page.OnFrameNavigated(func(playwright.Frame) { r.post(func(context.Context) { watched.stale = true }) })
	r.tabs = append(r.tabs, watched)
	return watched
}

// survey has every document of a tab watched by the host's observer.
func (r *Recording) survey(ctx context.Context, t *watchedTab) error {
	if err := t.enable(ctx); err != nil {
		return err
	}
	// No frame has this id, so each that runs in another process gets its link.
	_, _ = t.splitLink(ctx, "")
	err := r.arm(ctx, t, t.link)
	for _, split := range t.splits {
		if failure := r.arm(ctx, t, split); !errors.Is(failure, errGone) {
			err = errors.Join(err, failure)
		}
	}
	main, failure := t.mainDocument(ctx)
	if failure != nil {
		return failure
	}
	present := map[*document]bool{}
	failure = main.eachDocument(ctx, func(d *document) error {
		err := d.openClosedRoots(ctx)
		if err == nil && !t.documents[d] {
			if err = errors.Join(r.arm(ctx, t, d.link), d.call(ctx, "watchPerson", r.request(), nil)); err == nil {
				var address string
				_ = d.call(ctx, "address", nil, &address)
				r.window.engine.options.Logger.Debug("watching", "url", r.window.clip(address, 200))
			}
		}
		present[d] = err == nil
		return err
	})
	if failure != nil {
		maps.Copy(present, t.documents)
	}
	err = errors.Join(err, failure)
	t.documents, t.stale = present, err != nil
	return err
}

func (r *Recording) request() params {
	return params{"hint": r.purpose.Hint, "variables": r.purpose.Variables}
}

// arm has a watcher start with each document of a link, before any script of the page's.
func (r *Recording) arm(ctx context.Context, t *watchedTab, l *link) error {
	armed, known := r.links[l]
	if armed {
		return nil
	}
	if r.links[l] = false; !known {
		r.listen(t, l)
	}
	request, _ := json.Marshal(r.request())
	err := l.enable(ctx)
	for _, call := range []struct {
		method    string
		arguments params
	}{
		{"Page.setInterceptFileChooserDialog", params{"enabled": false}},
		{"Page.enable", params{"enableFileChooserOpenedEvent": true}},
		{"Runtime.enable", nil},
		{"Runtime.addBinding", params{"name": "bridleReport", "executionContextName": "bridle"}},
		{"Page.addScriptToEvaluateOnNewDocument", params{"source": announcer, "runImmediately": true}},
		{"Page.addScriptToEvaluateOnNewDocument", params{
			"source": observerSource() + ".call('watchPerson', " + Quote(string(request)) + ", 1, 0)", "worldName": "bridle", "runImmediately": true,
		}},
	} {
		if err == nil {
			err = l.send(ctx, call.method, call.arguments, nil)
		}
	}
	r.links[l] = err == nil
	return err
}

func (r *Recording) listen(t *watchedTab, l *link) {
	on := func(name string, handle func(context.Context, event, time.Time)) {
		l.session.On(name, func(e map[string]any) {
			at := time.Now()
			r.post(func(ctx context.Context) { handle(ctx, e, at) })
		})
	}
	on("Runtime.bindingCalled", func(ctx context.Context, e event, at time.Time) {
		var told report
		if e.text("name") == "bridleReport" && json.Unmarshal([]byte(e.text("payload")), &told) == nil {
			r.hear(ctx, t, world{l, e.number("executionContextId")}, told, at)
		}
	})
	on("Page.fileChooserOpened", func(ctx context.Context, e event, _ time.Time) { r.onChooser(ctx, t, l, e) })
	on("Page.frameRequestedNavigation", func(_ context.Context, e event, at time.Time) {
		if e.text("disposition") == "currentTab" {
			r.requested[e.text("frameId")] = stamped{e.text("url"), at}
		}
	})
	if l == t.link {
		on("Page.javascriptDialogOpening", func(_ context.Context, e event, at time.Time) { t.dialog = stamped{e.text("type"), at} })
		on("Page.javascriptDialogClosed", func(_ context.Context, e event, _ time.Time) { r.onDialogClosed(t, e) })
		on("Page.frameStartedNavigating", func(_ context.Context, e event, at time.Time) {
			if e.text("frameId") == l.rootFrame {
				t.started, t.startedAs = stamped{e.text("url"), at}, e.text("navigationType")
			}
		})
		for _, name := range []string{"Page.frameNavigated", "Page.navigatedWithinDocument"} {
			l.session.On(name, func(e map[string]any) { r.onCommit(t, e) })
		}
	}
}
