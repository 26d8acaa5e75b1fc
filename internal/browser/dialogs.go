package browser

import (
	"context"
	"slices"

	"github.com/mxschmitt/playwright-go"

	"github.com/bridle/bridle/actionabi"
)

// dialog belongs to the window, not to a tab: it also stops every tab that shares its process.
type dialog struct {
	actionabi.Dialog
	handle playwright.Dialog
	page   playwright.Page
}

func (w *Window) addDialog(handle playwright.Dialog) {
	if w.isForUser(handle) {
		return
	}
	opened := &dialog{handle: handle, page: handle.Page(), Dialog: actionabi.Dialog{
		Type: handle.Type(), Message: w.clip(handle.Message(), 1000), Default: w.clip(handle.DefaultValue(), 200),
	}}
	w.update(func() { w.dialogs = append(w.dialogs, opened) })
}

// dropDialog is for a dialog that closed by other means. It needs the lock.
func (w *Window) dropDialog(page playwright.Page) {
	w.dialogs = slices.DeleteFunc(w.dialogs, func(d *dialog) bool { return d.page == page })
}

func (d *dialog) asError() error {
	return actionabi.Errorf(actionabi.DialogOpen, "The page is waiting on a dialog: %s.", d.Dialog).
		WithFix("Accept or dismiss the dialog first.")
}

// AnswerDialog accepts or dismisses the open dialog. A prompt gets text, or else its default.
func (w *Window) AnswerDialog(ctx context.Context, accept bool, text *string) (actionabi.Dialog, error) {
	var open *dialog
	w.update(func() {
		if len(w.dialogs) > 0 {
			open, w.dialogs = w.dialogs[0], w.dialogs[1:]
		}
	})
	if open == nil {
		return actionabi.Dialog{}, actionabi.Errorf(actionabi.ActionFailed, "No browser dialog is open.").
			WithFix("A dialog that shows in the snapshot is part of the page: click its buttons.")
	}
	w.begin()
	return open.Dialog, awaitDone(context.WithoutCancel(ctx), browserLimit, func() error {
		switch {
		case !accept:
			return open.handle.Dismiss()
		case text != nil:
			return open.handle.Accept(*text)
		}
		return open.handle.Accept(open.handle.DefaultValue())
	})
}
