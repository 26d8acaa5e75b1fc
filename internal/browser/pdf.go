package browser

import (
	"cmp"
	"context"

	"github.com/mxschmitt/playwright-go"
)

// PDF prints the current page into the output folder, and returns the file's path.
func (w *Window) PDF(ctx context.Context, name string) (string, error) {
	t, err := w.readyTab(ctx)
	if err == nil {
		err = w.mayKeepPage(ctx, "pdf")
	}
	if err != nil {
		return "", err
	}
	data, err := t.link.watch(ctx, pageLimit, true, func() (any, error) { return t.page.PDF(playwright.PagePdfOptions{PrintBackground: new(true)}) })
	if err == nil {
		// A page can change as it is printed.
		err = w.mayKeepPage(ctx, "pdf")
	}
	if err != nil {
		return "", err
	}
	return w.saveBytes(withExtension(cmp.Or(name, "page"), ".pdf"), data.([]byte))
}
