package browser

import (
	"context"
	"slices"

	"github.com/mxschmitt/playwright-go"
)

// features is what actions have set up around a window's pages.
type features struct {
	// widened is set while a result is read for a file.
	widened    bool
	recordings recordings

	// The window's lock guards these.
	emulation emulation
	mocks     []Mock
	// passwords are the latest that have been typed, where logs must not show them.
	passwords []string
	// origins are the latest that its tabs have shown.
	origins []string
}

// withContext makes a call to the window's context that no page can hold up.
func (w *Window) withContext(ctx context.Context, call func(playwright.BrowserContext) error) error {
	t, err := w.tab(ctx)
	if err != nil {
		return err
	}
	p := locked(w, func() *process { return w.process })
	if p == nil {
		return errClosed
	}
	if err := awaitDone(ctx, pageLimit, func() error { return call(t.page.Context()) }); err != nil {
		return p.explain(err)
	}
	return nil
}

// restoreFeatures keeps a browser that was started again from reaching servers that the last one did not.
func (w *Window) restoreFeatures(browserContext playwright.BrowserContext) error {
	for _, mock := range locked(w, func() []Mock { return slices.Clone(w.mocks) }) {
		if err := w.route(browserContext, mock); err != nil {
			return err
		}
	}
	if locked(w, func() bool { return w.emulation.offline }) {
		return browserContext.SetOffline(true)
	}
	return nil
}
