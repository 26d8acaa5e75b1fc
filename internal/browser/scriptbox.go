package browser

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/mxschmitt/playwright-go"

	"github.com/bridle/bridle/actionabi"
)

const (
	// scriptLimit is a script's own time, which stands still while the host acts for it.
	scriptLimit = 30 * time.Second
	// largestScriptMessage bounds what goes into or comes out of a box at once.
	largestScriptMessage = 1 << 20
)

// scriptRelay runs in the box's blank page, which the script cannot reach: a worker has no
// document to navigate, no windows to open and no WebRTC. The worker inherits the policy.
const scriptRelay = `({ source, largest }) => {
  document.head.append(Object.assign(document.createElement('meta'), {
    httpEquiv: 'Content-Security-Policy', content: "default-src 'none'; script-src 'unsafe-eval'; worker-src blob:",
  }));
  const worker = new Worker(URL.createObjectURL(new Blob([source], { type: 'text/javascript' })));
  const inbox = [];
  let wake = () => {};
  worker.onmessage = ({ data }) => {
    inbox.push(typeof data === 'string' && data.length <= largest ? data : '');
    wake();
  };
  globalThis.exchange = async (message) => {
    if (message) worker.postMessage(message);
    while (!inbox.length) await new Promise((resolve) => { wake = resolve; });
    return inbox.shift();
  };
}`

// ScriptBox holds one run-code script, in a browser context with no cookies, files or network.
type ScriptBox struct {
	process  *process
	context  playwright.BrowserContext
	page     playwright.Page
	timeLeft time.Duration
}

// ScriptMessage is what a script says. Nothing in it can be trusted.
type ScriptMessage struct {
	// Kind is "call", "log", or how the script ended: "result", "thrown" or "timeout".
	Kind   string
	Action string
	Args   json.RawMessage
	// Text is a line of the console, the result as JSON, or what was thrown.
	Text string
	// Call is the number of the call whose failure was thrown, or 0.
	Call int
}

var (
	errScriptSlow = actionabi.Errorf(actionabi.Timeout, "The script was stopped after %s of its own time.", scriptLimit).
			WithFix("Look for an endless loop, or a promise that never settles.")
	errScriptCrashed = actionabi.Errorf(actionabi.ScriptFailed, "The script crashed its sandbox.").WithFix("Have it use less memory.")
	errScriptMessage = actionabi.Errorf(actionabi.LimitReached, "A value passed to or from the script is over 1 MiB.").WithFix("Pass or return less at a time.")
)

// openSealedContext returns one with no cookies, files or network, which must be closed.
func (w *Window) openSealedContext(ctx context.Context) (*process, playwright.BrowserContext, error) {
	p, err := w.engine.running(ctx, w)
	if err != nil {
		return nil, nil, err
	}
	// Once asked for, a context must be held so that it can be closed, so ctx does not cut this short.
	sealed, err := await(context.WithoutCancel(ctx), browserLimit, func() (playwright.BrowserContext, error) {
		return p.browser.NewContext(playwright.BrowserNewContextOptions{
			Offline: new(true), AcceptDownloads: new(false),
			// No name under .invalid resolves, so this closes the network below the page, loopback included.
			Proxy: &playwright.Proxy{Server: "http://nowhere.invalid", Bypass: new("<-loopback>")},
		})
	})
	if err != nil {
		return nil, nil, p.explain(err)
	}
	return p, sealed, nil
}

// OpenScriptBox returns a box, which must be closed.
func (w *Window) OpenScriptBox(ctx context.Context) (*ScriptBox, error) {
	p, sealed, err := w.openSealedContext(ctx)
	if err != nil {
		return nil, err
	}
	box := &ScriptBox{process: p, context: sealed, timeLeft: scriptLimit}
	box.page, err = await(ctx, pageLimit, func() (playwright.Page, error) {
		page, err := box.context.NewPage()
		if err == nil {
			_, err = page.Evaluate(scriptRelay, params{"source": runCodeSource(), "largest": largestScriptMessage})
		}
		return page, err
	})
	if err != nil {
		box.Close()
		return nil, p.explain(err)
	}
	return box, nil
}

// Exchange sends the script a message, unless it is nil, and waits for its next. After an
// error the box is of no more use.
func (b *ScriptBox) Exchange(ctx context.Context, message any) (ScriptMessage, error) {
	var sent []byte
	var next ScriptMessage
	if message != nil {
		var err error
		if sent, err = json.Marshal(message); err != nil {
			return next, err
		}
	}
	if len(sent) > largestScriptMessage {
		return next, errScriptMessage
	}
	began := time.Now()
	received, err := await(ctx, b.timeLeft, func() (any, error) { return b.page.Evaluate("message => exchange(message)", string(sent)) })
	b.timeLeft -= time.Since(began)
	text, _ := received.(string)
	switch {
	case ctx.Err() != nil:
		return next, ctx.Err()
	case b.timeLeft <= 0:
		return next, errScriptSlow
	case err != nil:
		if err = b.process.explain(err); errors.Is(err, errCrashed) || errors.Is(err, errGone) {
			err = errScriptCrashed
		}
		return next, err
	case text == "":
		return next, errScriptMessage
	case json.Unmarshal([]byte(text), &next) != nil:
		return next, actionabi.Errorf(actionabi.ScriptFailed, "The script sent a message that cannot be read.").WithFix("Leave built-in objects such as JSON as they are.")
	}
	return next, nil
}

// Close ends the script, whatever it is doing.
func (b *ScriptBox) Close() {
	_ = awaitDone(context.Background(), closeLimit, func() error { return b.context.Close() })
}
