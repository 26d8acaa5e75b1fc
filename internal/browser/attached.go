package browser

import (
	"context"
	"encoding/base64"
	"mime"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/mxschmitt/playwright-go"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/egress"
)

// Rental is a browser elsewhere, for one window.
type Rental struct {
	// Endpoint is its DevTools address.
	Endpoint string
	Release  func()
}

func (p *process) rent(ctx context.Context) error {
	rental, err := p.owner.options.Rent(ctx)
	if err != nil {
		return err
	}
	p.undo = append(p.undo, rental.Release)
	return p.connect(ctx, rental.Endpoint, "Try again, and look at the session in Browserbase's dashboard.")
}

// anyAddress finds what must be kept out of errors: an endpoint is often its own password.
var anyAddress = regexp.MustCompile(`\w+://\S+`)

func (p *process) connect(ctx context.Context, endpoint, fix string) (err error) {
	if err := p.startDriver(ctx); err != nil {
		return err
	}
	atHome := p.owner != nil && !p.owner.options.NeedsContext()
	p.attached = true
	p.browser, err = await(ctx, launchLimit, func() (playwright.Browser, error) {
		return p.driver.Chromium.ConnectOverCDP(endpoint, playwright.BrowserTypeConnectOverCDPOptions{NoDefaults: new(!atHome)})
	})
	if err != nil {
		return actionabi.Errorf(actionabi.BrowserUnavailable, "The browser could not be attached to: %s.", anyAddress.ReplaceAllString(firstLine(err), "its address")).WithFix("%s", fix)
	}
	// For a browser that it did not launch, Playwright closes only the connection.
	p.undo = append(p.undo, func() { _ = awaitDone(context.Background(), closeLimit, func() error { return p.browser.Close() }) })
	home := p.browser.Contexts()[0]
	// Playwright dismisses a dialog that nobody listens for, though it is in the user's own tab.
	home.OnDialog(func(playwright.Dialog) {})
	if atHome {
		p.home = home
	}
	return nil
}

// isGuest reports whether the window works among a person's own tabs.
func (w *Window) isGuest() bool {
	options := w.engine.options
	return options.Endpoint != "" && !options.Isolated && w.options.Rent == nil
}

// tabOf returns nil for a page that is not among the tabs. It needs the lock.
func (w *Window) tabOf(page playwright.Page) *tab {
	if index := slices.IndexFunc(w.tabs, func(t *tab) bool { return t.page == page }); index >= 0 {
		return w.tabs[index]
	}
	return nil
}

// isUsers reports whether a page is a person's own: the window has opened neither it nor its opener.
func (w *Window) isUsers(page playwright.Page) bool {
	if !w.isGuest() || page == nil {
		return false
	}
	opener, _ := page.Opener()
	return locked(w, func() bool {
		t := w.tabOf(page)
		if t == nil {
			t = w.tabOf(opener)
		}
		return t == nil || t.users
	})
}

// isForUser reports whether a dialog is in a person's tab that the window is not working in.
func (w *Window) isForUser(opened playwright.Dialog) bool {
	current := w.currentTab()
	return w.isUsers(opened.Page()) && (current == nil || current.page != opened.Page())
}

var errUsersTab = actionabi.Errorf(actionabi.Denied, "That tab is the user's own, and bridle never closes one.").WithFix("Leave it open, and use tab-new or tab-select.")

// closeOwnTabs leaves a person's browser with the tabs that are theirs.
func closeOwnTabs(tabs []*tab) {
	for _, t := range tabs {
		if !locked(t.window, func() bool { return t.users }) {
			_ = t.page.Close() // it may be gone already
		}
	}
}

// mayConnect checks a request as the proxy would have checked its connection.
func (w *Window) mayConnect(to actionabi.URL) bool {
	// Like a connection that stays open, a host that has passed is not looked up again.
	server := actionabi.URL{Host: to.Host, Port: to.Port}
	if _, passed := w.reached.Load(server); passed {
		return true
	}
	if failure := egress.Check(w.life, w.checkConnection, to.Host, to.Port); failure != nil {
		w.noteTrouble(*failure)
		return false
	}
	w.reached.Store(server, true)
	return true
}

// holdRequests brings a page that loaded before bridle attached under the checks. Chromium routes
// a document's requests anew only when its own session starts or stops intercepting.
func (l *link) holdRequests(ctx context.Context) error {
	if !l.process.attached {
		return nil
	}
	if err := l.send(ctx, "Fetch.enable", params{"patterns": []params{{"urlPattern": nowhere}}}, nil); err != nil {
		return err
	}
	return l.send(ctx, "Fetch.disable", nil, nil)
}

// measure finds the size of a tab that fills a real window, which a person may resize.
func (t *tab) measure(ctx context.Context) error {
	w := t.window
	if p := t.link.process; !p.attached || p.home == nil || locked(w, func() bool { return t.measured }) {
		return nil
	}
	w.update(func() { t.measured = true })
	var reply struct{ Result struct{ Value [2]int } }
	err := t.link.send(ctx, "Runtime.evaluate", params{"expression": "[innerWidth, innerHeight]", "returnByValue": true}, &reply)
	size := reply.Result.Value
	w.update(func() {
		if t.measured = t.measured && err == nil; min(size[0], size[1]) > 0 {
			t.width, t.height = size[0], size[1]
		}
	})
	return err
}

// largestSentFiles bounds an upload that travels over the DevTools connection.
const largestSentFiles = 50 << 20

const fillFileInput = `function (files) {
  const chosen = new DataTransfer();
  for (const { name, type, data } of files) chosen.items.add(new File([Uint8Array.from(atob(data), (c) => c.charCodeAt(0))], name, { type }));
  this.files = chosen.files;
  for (const name of ['input', 'change']) this.dispatchEvent(new Event(name, { bubbles: true, composed: name === 'input' }));
}`

// sendFiles gives a chooser the files' content. An attached browser may be on another machine,
// where their paths would name other files.
func (c *fileChooser) sendFiles(ctx context.Context, files []UploadFile) error {
	var total int64
	contents := []params{}
	for _, file := range files {
		if total += file.size; total > largestSentFiles {
			return actionabi.Errorf(actionabi.LimitReached, "An attached browser takes up to %d MiB in one upload.", largestSentFiles>>20).WithFix("Upload less at a time.")
		}
		data, err := os.ReadFile(file.Path)
		if err != nil {
			return actionabi.Errorf(actionabi.InvalidArguments, "The file cannot be read: %w.", err).WithFix("Give another.")
		}
		contents = append(contents, params{"name": filepath.Base(file.Path), "type": mime.TypeByExtension(filepath.Ext(file.Path)), "data": base64.StdEncoding.EncodeToString(data)})
	}
	var input struct{ Object struct{ ObjectID string } }
	if err := c.link.send(ctx, "DOM.resolveNode", params{"backendNodeId": c.node}, &input); err != nil {
		return err
	}
	return c.link.input(ctx, pageLimit, func() error {
		_, err := c.link.session.Send("Runtime.callFunctionOn", params{"objectId": input.Object.ObjectID, "functionDeclaration": fillFileInput, "arguments": []params{{"value": contents}}})
		return err
	})
}
