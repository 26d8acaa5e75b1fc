package browser

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/mxschmitt/playwright-go"

	"github.com/bridle/bridle/actionabi"
)

// MostTabs is how many tabs a session may have. A page's popups beyond it are closed.
const MostTabs = 100

type tab struct {
	window *Window
	page   playwright.Page
	opened time.Time
	// link is nil until the tab is first used. splits lead to its frames in other processes, by id.
	link   *link
	splits map[string]*link
	// height is that of the viewport once it has been resized.
	width, height int
	// pointer is where the mouse is. It is set under the lock, for a video to read.
	pointer actionabi.Point
	mouse   mouseState
	// emulated is what the tab has been given of its window's emulation.
	emulated emulation

	// Guarded by the window's lock.
	url             string
	mainFrame       string
	closed, crashed bool
	// users is set for a person's own tab in an attached browser, and measured while its size is known.
	users, measured bool
	// followed is set once the tab can no longer be taken for an action's popup.
	followed bool
	// scriptsOff is set when stopping an endless script was not enough.
	scriptsOff bool
	stuckTimes int
	// earlier is the tab to go back to when this one closes.
	earlier   *tab
	documents map[string]*document
	// frameIDs are those of the frames that its links have announced.
	frameIDs map[string]bool
	// frames are Playwright's subframes, each with its link if it has one of its own.
	frames map[playwright.Frame]*link
	traffic
	log      requestLog
	uncaught []uncaughtError
}

func (w *Window) addTab(page playwright.Page) {
	t := &tab{
		window: w, page: page, opened: time.Now(), url: page.URL(), users: w.isUsers(page), traffic: newTraffic(),
		documents: map[string]*document{}, frameIDs: map[string]bool{}, frames: map[playwright.Frame]*link{}, splits: map[string]*link{},
	}
	for _, frame := range page.Frames() {
		if frame != page.MainFrame() {
			t.frames[frame] = nil
		}
	}
	page.OnFrameAttached(func(frame playwright.Frame) { w.update(func() { t.frames[frame] = nil }) })
	page.OnFrameDetached(func(frame playwright.Frame) { w.update(func() { delete(t.frames, frame) }) })
	page.OnPageError(t.noteUncaught)
	page.OnCrash(func(playwright.Page) { w.update(func() { t.crashed = true }) })
	page.OnClose(func(playwright.Page) { w.update(func() { w.dropTab(t) }) })
	w.update(func() {
		w.tabStarts = noteTime(w.tabStarts)
		// The headless shell leaves a tab with no address behind when a popup turns out to be a download.
		if t.url == "" && w.current != nil {
			w.current.abandoned = time.Now()
		}
		if len(w.tabs) >= MostTabs || t.url == "" {
			if !t.users {
				go func() { _ = page.Close() }()
			}
			return
		}
		w.tabs = append(w.tabs, t)
		w.news.tabs = w.news.tabs || len(w.tabs) > 1
		if w.current == nil && !t.users {
			w.current = t
		}
	})
}

// dropTab needs the lock.
func (w *Window) dropTab(t *tab) {
	t.closed = true
	t.forgetDocuments()
	w.dropDialog(t.page)
	index := slices.Index(w.tabs, t)
	if index < 0 {
		return
	}
	w.tabs = slices.Delete(w.tabs, index, index+1)
	w.news.tabs = true
	if w.current != t {
		return
	}
	w.current = nil
	if t.earlier != nil && !t.earlier.closed {
		w.current = t.earlier
	} else if len(w.tabs) > 0 {
		w.current = w.tabs[min(index, len(w.tabs)-1)]
	}
}

func (w *Window) currentTab() *tab { return locked(w, func() *tab { return w.current }) }

// tab returns the current tab, opening the browser and a first tab if need be.
func (w *Window) tab(ctx context.Context) (*tab, error) {
	if err := w.open(ctx); err != nil {
		return nil, err
	}
	if t := w.currentTab(); t != nil {
		return t, nil
	}
	return w.newTab(ctx)
}

// readyTab is the current tab with its page answering.
func (w *Window) readyTab(ctx context.Context) (*tab, error) {
	t, err := w.tab(ctx)
	if err != nil {
		return nil, err
	}
	return t, t.enable(ctx)
}

func (w *Window) newTab(ctx context.Context) (*tab, error) {
	browserContext, p := locked(w, func() playwright.BrowserContext { return w.context }), locked(w, func() *process { return w.process })
	if browserContext == nil {
		return nil, errClosed
	}
	page, err := await(ctx, browserLimit, browserContext.NewPage)
	if err != nil {
		return nil, p.explain(err)
	}
	t := locked(w, func() *tab { return w.tabOf(page) })
	if t == nil {
		go func() { _ = page.Close() }()
		return nil, actionabi.Errorf(actionabi.LimitReached, "A session may have %d tabs.", MostTabs).WithFix("Close some with tab-close.")
	}
	w.update(func() { t.followed, t.users = true, false })
	w.switchTo(t)
	return t, nil
}

func (w *Window) switchTo(t *tab) {
	w.update(func() {
		if w.current != t && !t.closed {
			t.earlier, w.current, w.news.tabs = w.current, t, true
			if w.engine.options.Headed || w.isGuest() {
				go func() { _ = t.page.BringToFront() }()
			}
		}
	})
}

// connect opens the tab's link, which no page can hold up.
func (t *tab) connect(ctx context.Context) (err error) {
	if t.link == nil {
		t.link, err = t.openLink(ctx, t.page)
		if err == nil {
			t.window.update(func() { t.mainFrame = t.link.rootFrame })
		}
	}
	return err
}

func (t *tab) enable(ctx context.Context) error {
	if err := t.connect(ctx); err != nil {
		return err
	}
	if err := t.link.enable(ctx); err != nil {
		return err
	}
	if err := t.emulate(ctx); err != nil {
		return err
	}
	return t.measure(ctx)
}

// NewTab opens a blank tab and makes it current.
func (w *Window) NewTab(ctx context.Context) error {
	// A context may come with a blank tab, which then serves as the first.
	first := w.currentTab() == nil
	if err := w.open(ctx); err != nil || first && w.currentTab() != nil {
		return err
	}
	_, err := w.newTab(ctx)
	return err
}

func (w *Window) tabAt(ctx context.Context, index *int) (*tab, error) {
	current, err := w.tab(ctx)
	if err != nil || index == nil {
		return current, err
	}
	tabs := locked(w, func() []*tab { return slices.Clone(w.tabs) })
	if *index < 0 || *index >= len(tabs) {
		return nil, actionabi.Errorf(actionabi.InvalidArguments, "There is no tab %d.", *index).
			WithFix("Tabs count from 0 to %d; tab-list shows them.", len(tabs)-1)
	}
	return tabs[*index], nil
}

// SelectTab makes a tab current.
func (w *Window) SelectTab(ctx context.Context, index int) error {
	t, err := w.tabAt(ctx, &index)
	if err == nil {
		w.switchTo(t)
		w.begin()
	}
	return err
}

// CloseTab closes a tab, or the current one for nil.
func (w *Window) CloseTab(ctx context.Context, index *int) error {
	t, err := w.tabAt(ctx, index)
	if err != nil {
		return err
	}
	w.begin()
	if err := t.close(ctx); err != nil {
		return err
	}
	_, err = w.tab(ctx)
	return err
}

func (t *tab) close(ctx context.Context) error {
	if locked(t.window, func() bool { return t.users }) {
		return errUsersTab
	}
	err := awaitDone(ctx, browserLimit, func() error { return t.page.Close() })
	if err == nil {
		t.window.update(func() { t.window.dropTab(t) })
	}
	return err
}

// Tabs lists the tabs.
func (w *Window) Tabs(ctx context.Context) ([]actionabi.Tab, error) {
	current, err := w.tab(ctx)
	if err != nil {
		return nil, err
	}
	tabs := locked(w, func() []*tab { return slices.Clone(w.tabs) })
	list := make([]actionabi.Tab, len(tabs))
	var group sync.WaitGroup
	for index, t := range tabs {
		list[index] = actionabi.Tab{Index: index, URL: w.clip(t.address(), 200), Current: t == current}
		group.Go(func() {
			if t.connect(ctx) != nil {
				return
			}
			if info, err := t.link.targetInfo(ctx); err == nil {
				list[index].Title = w.clip(info.Title, 80)
				if !t.link.enabled {
					list[index].URL = w.clip(info.URL, 200)
				}
			}
		})
	}
	group.Wait()
	return list, ctx.Err()
}

func (t *tab) address() string { return locked(t.window, func() string { return t.url }) }

// Resize sets the size of the current tab's viewport.
func (w *Window) Resize(ctx context.Context, width, height int) error {
	t, err := w.readyTab(ctx)
	if err != nil {
		return err
	}
	w.begin()
	w.action.render, t.width, t.height = true, width, height
	if device := t.emulated.device; device != nil {
		return t.becomeDevice(ctx, device, playwright.Size{Width: width, Height: height})
	}
	return t.input(ctx, func() error { return t.page.SetViewportSize(width, height) })
}
