package browser

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mxschmitt/playwright-go"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/egress"
	"github.com/bridle/bridle/internal/secrets"
)

// WindowOptions set up one session's part of the browser.
type WindowOptions struct {
	Width, Height int
	// DeviceScale is how many of the screen's pixels make a CSS pixel.
	DeviceScale float64
	Disguise
	IgnoreHTTPSErrors bool
	SignIns           SignIns
	// BaseURL, if set, is where relative addresses start.
	BaseURL string
	// Rent, if set, gets the window a browser of its own in place of the engine's.
	Rent func(context.Context) (Rental, error)
	// OutputDir is absolute.
	OutputDir string
	// OwnFilesOnly keeps files from being read anywhere else.
	OwnFilesOnly bool
	// HideSiblings keeps files from being read in the folders beside OutputDir.
	HideSiblings bool
	// Budget is how many characters of a page a reply may hold.
	Budget int
	// Ask puts a navigation, connection or file question to the policies, and returns their
	// refusal. It is called from several goroutines.
	Ask func(context.Context, actionabi.Question) error
	Clearance
	// Secrets may be nil. Reveal fills in those of a text, if they may go to an origin.
	Secrets *secrets.Set
	Reveal  func(text string, origin actionabi.URL) (string, error)
	// AskUser puts a question to a person.
	AskUser func(ctx context.Context, question string, choices []string) (string, error)
	// Upstream is [egress.Options.Upstream].
	Upstream func(scheme, host string, port int) *url.URL
}

// Window is one session's browser context: its tabs, cookies and proxy. The context opens
// on first use. Only Close may be called while another method runs.
type Window struct {
	engine  *Engine
	options WindowOptions
	// life ends at Close, and bounds what goes on between calls.
	life context.Context
	end  context.CancelFunc
	// close does the work of Close once, and keeps a second caller waiting until then.
	close func() error
	// reached holds the hosts and ports that an attached browser has been allowed to reach.
	reached sync.Map
	// lastPage saves parsing one address for every question about it.
	lastPage atomic.Pointer[parsedAddress]

	features
	refs   refTable
	action action
	view   view
	// heldKeys are those that keydown has pressed.
	heldKeys []string
	effect   Effect
	early    *earlyAim
	// scrolledTo is set by OnScrolledTo.
	scrolledTo func(context.Context, *actionabi.Element)
	// givenSecrets are the names of those that each origin has been given.
	givenSecrets map[string][]string

	// mu guards what follows, and the fields of tabs that events change.
	mu        sync.Mutex
	changed   chan struct{}
	process   *process
	context   playwright.BrowserContext
	contextID string
	proxy     *egress.Proxy
	tabs      []*tab
	current   *tab
	// tabStarts are the times at which the latest tabs opened.
	tabStarts []time.Time
	dialogs   []*dialog
	chooser   *fileChooser
	// began is when the latest action started.
	began  time.Time
	news   news
	saving downloads
	// troubles are the latest connections that failed or were refused.
	troubles []trouble
	// approved is an address that goto has already asked about, and refused the latest refusal of a tab's navigation.
	approved  string
	refused   error
	refusedAt time.Time
	// holds counts the questions that are with a person. No time limit runs meanwhile.
	holds int
}

// news is what has happened since the last reply.
type news struct {
	tabs, chooser                bool
	downloads, blocked, warnings []string
}

// NewWindow starts nothing.
func (e *Engine) NewWindow(options WindowOptions) *Window {
	life, end := context.WithCancel(context.Background())
	w := &Window{engine: e, options: options, life: life, end: end, changed: make(chan struct{}), refs: refTable{next: 1}, givenSecrets: map[string][]string{}}
	w.close = sync.OnceValue(w.shut)
	e.mu.Lock()
	defer e.mu.Unlock()
	e.windows[w] = true
	return w
}

// Hold stops the time limits of what is under way, until the function that it returns is called.
func (w *Window) Hold() (release func()) {
	w.update(func() { w.holds++ })
	return func() { w.update(func() { w.holds-- }) }
}

func (w *Window) isHeld() bool { return locked(w, func() bool { return w.holds > 0 }) }

// AskUser puts a question to a person.
func (w *Window) AskUser(ctx context.Context, question string, choices []string) (string, error) {
	return w.options.AskUser(ctx, question, choices)
}

type windowKey struct{}

// WithWindow is how the dispatcher hands a primitive action its browser.
func WithWindow(ctx context.Context, w *Window) context.Context {
	return context.WithValue(ctx, windowKey{}, w)
}

// From returns the window that the dispatcher put in ctx.
func From(ctx context.Context) *Window { return ctx.Value(windowKey{}).(*Window) }

// Budget is how many characters of a page a reply may hold.
func (w *Window) Budget() int { return w.options.Budget }

// update changes what events and calls share, and wakes whoever waits on it.
func (w *Window) update(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
	close(w.changed)
	w.changed = make(chan struct{})
}

// locked reads what events and calls share.
func locked[T any](w *Window, read func() T) T {
	w.mu.Lock()
	defer w.mu.Unlock()
	return read()
}

func (w *Window) nextChange() <-chan struct{} {
	return locked(w, func() chan struct{} { return w.changed })
}

// open makes sure that there is a context, in a browser that is alive.
func (w *Window) open(ctx context.Context) error {
	if w.life.Err() != nil {
		return errClosed
	}
	if p := locked(w, func() *process { return w.process }); p != nil {
		if !isClosed(p.dead) {
			return nil
		}
		w.release()
		w.update(func() {
			w.news.warnings = append(w.news.warnings, "The browser had stopped and was started again. Its tabs and sign-ins are gone.")
		})
	}
	p, err := w.engine.running(ctx, w)
	if err != nil {
		return err
	}
	browserContext, err := w.contextIn(ctx, p)
	if err != nil {
		return err
	}
	return w.attach(ctx, p, browserContext)
}

var errBrowserGone = actionabi.Errorf(actionabi.BrowserUnavailable, "The browser has stopped.").
	WithFix("Use goto: it starts a new browser, without the old tabs and sign-ins.")

// attach takes charge of a context, and of any pages that it has already loaded.
func (w *Window) attach(ctx context.Context, p *process, browserContext playwright.BrowserContext) error {
	w.update(func() { w.process, w.context = p, browserContext })
	if w.life.Err() != nil {
		w.release()
		return errClosed
	}
	return awaitDone(context.WithoutCancel(ctx), browserLimit, func() error {
		for _, page := range browserContext.Pages() {
			if !w.isGuest() || w.mayShow(page.URL()) {
				w.addTab(page)
			}
		}
		browserContext.OnPage(w.addTab)
		browserContext.OnDialog(w.addDialog)
		browserContext.OnDownload(w.addDownload)
		if err := w.restoreFeatures(browserContext); err != nil {
			return err
		}
		return browserContext.AddInitScript(playwright.Script{Content: new(trackerSource())})
	})
}

// release closes the context and the proxy.
func (w *Window) release() {
	var browserContext playwright.BrowserContext
	var proxy *egress.Proxy
	var tabs []*tab
	w.update(func() {
		browserContext, proxy, tabs = w.context, w.proxy, w.tabs
		// A profile's context ends with its browser, or is not ours to end.
		if w.process != nil && w.process.home != nil {
			browserContext = nil
		}
		for _, t := range w.tabs {
			t.closed = true
			t.forgetDocuments()
		}
		w.process, w.context, w.proxy, w.tabs, w.current, w.dialogs, w.chooser = nil, nil, nil, nil, nil, nil, nil
	})
	if w.isGuest() {
		_ = awaitDone(context.Background(), closeLimit, func() error { closeOwnTabs(tabs); return nil })
	}
	closeContext(browserContext, proxy)
}

// Close gives downloads a moment to finish, saves the sign-ins if it is to, and then ends the
// context, and any browser that is this window's alone.
func (w *Window) Close() error { return w.close() }

func (w *Window) shut() error {
	ctx, cancel := context.WithTimeout(w.life, closeLimit)
	defer cancel()
	_ = w.AwaitDownloads(ctx)
	err := errors.Join(w.closeRecordings(ctx), w.options.SignIns.save(locked(w, func() playwright.BrowserContext { return w.context })))
	w.end()
	w.release()
	w.engine.forget(w)
	return err
}

type trouble struct {
	egress.Failure
	at time.Time
}

const mostTroubles = 50

func (w *Window) noteTrouble(failure egress.Failure) {
	w.update(func() {
		w.troubles = append(w.troubles[max(0, len(w.troubles)-mostTroubles):], trouble{failure, time.Now()})
		if failure.Refused {
			w.noteBlocked(failure.Err)
		}
	})
}

// noteBlocked needs the lock.
func (w *Window) noteBlocked(refusal error) {
	if line := refusalLine(refusal); len(w.news.blocked) < mostTroubles && !slices.Contains(w.news.blocked, line) {
		w.news.blocked = append(w.news.blocked, line)
	}
}

// asActionsOwn takes a refusal out of the news, to be the action's error. It needs the lock.
func (w *Window) asActionsOwn(refusal error) error {
	w.news.blocked = slices.DeleteFunc(w.news.blocked, func(line string) bool { return line == refusalLine(refusal) })
	return refusal
}

func refusalLine(err error) string {
	refusal := actionabi.AsError(err, actionabi.Denied)
	return strings.TrimSpace(refusal.Message + " " + refusal.Fix)
}

// pause waits for the next event, for at most a while.
func (w *Window) pause(ctx context.Context, event <-chan struct{}, longest time.Duration) error {
	timer := time.NewTimer(longest)
	defer timer.Stop()
	select {
	case <-event:
	case <-timer.C:
	case <-ctx.Done():
	case <-w.life.Done():
		return errClosed
	}
	return ctx.Err()
}
