package browser

import (
	"cmp"
	"context"
	"net/url"
	"sync/atomic"

	"github.com/mxschmitt/playwright-go"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/egress"
)

// Disguise is how a window's tabs present themselves to sites, besides their size.
type Disguise struct {
	UserAgent     string
	Mobile, Touch bool
	// Display is zero where it has the viewport's size.
	Display struct{ Width, Height int }
}

// NeedsContext reports whether the options hold something that an attached browser's own
// profile cannot be given.
func (o WindowOptions) NeedsContext() bool {
	return o.Disguise != Disguise{} || o.IgnoreHTTPSErrors || cmp.Or(o.DeviceScale, 1) != 1 || o.SignIns.State != nil || o.SignIns.File != ""
}

// forContext takes a nil proxy for an attached browser.
func (o WindowOptions) forContext(proxy *egress.Proxy) playwright.BrowserNewContextOptions {
	options := playwright.BrowserNewContextOptions{
		Viewport: &playwright.Size{Width: o.Width, Height: o.Height}, DeviceScaleFactor: new(cmp.Or(o.DeviceScale, 1)),
		IsMobile: &o.Mobile, HasTouch: &o.Touch, IgnoreHttpsErrors: &o.IgnoreHTTPSErrors,
	}
	if o.UserAgent != "" {
		options.UserAgent = &o.UserAgent
	}
	if o.Display.Width != 0 {
		options.Screen = new(playwright.Size(o.Display))
	}
	if proxy != nil {
		options.Proxy = &playwright.Proxy{Server: proxy.URL(), Bypass: new("<-loopback>")}
	}
	return options
}

// startProxy returns a proxy that refuses everything while owner returns nil.
func startProxy(owner func() *Window) (*egress.Proxy, error) {
	return egress.Start(egress.Options{
		Check: func(ctx context.Context, question actionabi.ConnectionQuestion) error {
			if w := owner(); w != nil {
				return w.checkConnection(ctx, question)
			}
			return errClosed
		},
		Failed: func(failure egress.Failure) {
			if w := owner(); w != nil {
				w.noteTrouble(failure)
			}
		},
		Upstream: func(scheme, host string, port int) *url.URL {
			if upstream := owner().options.Upstream; upstream != nil {
				return upstream(scheme, host, port)
			}
			return nil
		},
	})
}

func (w *Window) checkConnection(ctx context.Context, question actionabi.ConnectionQuestion) error {
	return w.options.Ask(ctx, actionabi.Question{Kind: actionabi.AboutConnection, Connection: &question})
}

// freshContext is one that nobody has used, with its proxy unless the browser is attached.
type freshContext struct {
	playwright.BrowserContext
	proxy *egress.Proxy
	// owner is the window whose policies the proxy applies.
	owner atomic.Pointer[Window]
}

func (p *process) newContext(options WindowOptions) (_ *freshContext, err error) {
	fresh := &freshContext{}
	if !p.attached {
		if fresh.proxy, err = startProxy(fresh.owner.Load); err != nil {
			return nil, err
		}
	}
	// Once asked for, a context must be held so that it can be closed, so no caller cuts this short.
	fresh.BrowserContext, err = await(context.Background(), browserLimit, func() (playwright.BrowserContext, error) {
		return p.browser.NewContext(options.forContext(fresh.proxy))
	})
	if err != nil {
		p.die()
		closeContext(nil, fresh.proxy)
		return nil, errBrowserGone
	}
	return fresh, nil
}

// closeContext takes nil for either.
func closeContext(browserContext playwright.BrowserContext, proxy *egress.Proxy) {
	if browserContext != nil {
		_ = awaitDone(context.Background(), closeLimit, func() error { return browserContext.Close() })
	}
	if proxy != nil {
		proxy.Close()
	}
}

// contextIn returns the context that the window is to have in a browser.
func (w *Window) contextIn(ctx context.Context, p *process) (playwright.BrowserContext, error) {
	if p.home != nil {
		return p.home, nil
	}
	fresh := w.takeSpare(p)
	if fresh == nil {
		var err error
		if fresh, err = p.newContext(w.options); err != nil {
			return nil, err
		}
	}
	fresh.owner.Store(w)
	if err := w.options.SignIns.load(ctx, fresh); err != nil {
		closeContext(fresh, fresh.proxy)
		return nil, err
	}
	w.update(func() { w.proxy = fresh.proxy })
	return fresh.BrowserContext, nil
}
