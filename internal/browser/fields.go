package browser

import (
	"context"
	"strings"

	"github.com/mxschmitt/playwright-go"

	"github.com/bridle/bridle/actionabi"
)

// FieldState is what a field holds.
type FieldState struct {
	Value string
	// Chosen are the labels of a native list's selected options.
	Chosen []string
	// Checked is "true", "false", "mixed", or "" for what cannot be checked.
	Checked string
	// Gone is set when the page has removed the field. The rest is then its last state.
	Gone bool
}

// Inspect reads a field.
func (w *Window) Inspect(ctx context.Context, element *actionabi.Element) (state FieldState, err error) {
	d, ref, err := w.scopeOf(ctx, element)
	if err == nil {
		err = d.call(ctx, "inspect", params{"ref": ref}, &state)
	}
	return state, err
}

// ReadBack waits for what the input set off, and reads the field that it went to. It
// returns nil if the page has moved on or shows a dialog, so that nothing can be read.
func (w *Window) ReadBack(ctx context.Context, element *actionabi.Element) (*FieldState, error) {
	if err := w.Settle(ctx); err != nil {
		return nil, err
	}
	var state *FieldState
	d, _, err := w.scopeOf(ctx, element)
	if err == nil {
		err = d.call(ctx, "readBack", nil, &state)
	}
	return state, unlessMovedOn(err)
}

// unlessMovedOn drops the errors of a call that input has overtaken with a load or a dialog.
func unlessMovedOn(err error) error {
	if isPassing(err) || actionabi.IsType(err, actionabi.DialogOpen) {
		return nil
	}
	return err
}

// Fill replaces a field's text, as pasting over a selection does.
func (w *Window) Fill(ctx context.Context, element *actionabi.Element, value string) error {
	w.notePassword(element, value)
	at, err := w.aim(ctx, element, "beginFill", params{"value": value})
	if err != nil || at.Done {
		return err
	}
	return w.withKeyboard(ctx, func(keyboard playwright.Keyboard) error {
		if value == "" {
			return keyboard.Press("Delete")
		}
		if err := keyboard.InsertText(strings.ReplaceAll(value, "\r\n", "\n")); err != nil {
			return err
		}
		// An on-screen keyboard ends the same way, and many filters listen for nothing else.
		_, err := at.document.link.tab.link.session.Send("Input.dispatchKeyEvent", params{"type": "keyUp", "key": "Unidentified", "windowsVirtualKeyCode": 229})
		return err
	})
}

// SelectNative chooses options of a <select> by label or value, and returns their labels.
func (w *Window) SelectNative(ctx context.Context, element *actionabi.Element, wanted []string) ([]string, error) {
	d, err := w.enter(ctx, element)
	if err != nil {
		return nil, err
	}
	w.begin()
	var choice struct {
		Labels   []string
		NeedsKey bool
	}
	if err := d.call(ctx, "beginSelect", params{"ref": element.Ref, "values": wanted}, &choice); err != nil {
		return nil, err
	}
	if choice.NeedsKey {
		if err := w.Press(ctx, "ArrowDown"); err != nil {
			return nil, err
		}
	}
	return choice.Labels, unlessMovedOn(d.call(ctx, "finishSelect", nil, nil))
}

// OptionSearch is what a custom dropdown shows of a wanted option.
type OptionSearch struct {
	// Option is nil if it does not show, and Failure then says what does.
	Option  *actionabi.Element
	Failure *actionabi.Error
	// Chosen is set for an option of a multiple choice that a click would take back.
	Chosen         bool
	Open, Editable bool
	// Suggests is set for a text field whose options are only the browser's suggestions.
	Suggests bool
}

// FindOption looks for an option of a custom dropdown. The first search, before the
// dropdown is opened, notes what else on the page reads the same.
func (w *Window) FindOption(ctx context.Context, dropdown *actionabi.Element, value string, opened bool) (OptionSearch, error) {
	var found struct {
		OptionSearch
		Option *described
	}
	d, ref, err := w.scopeOf(ctx, dropdown)
	if err == nil {
		err = d.call(ctx, "findOption", params{"ref": ref, "value": value, "opened": opened}, &found)
	}
	found.OptionSearch.Option = found.Option.element()
	return found.OptionSearch, err
}

// PageOptions scrolls the open dropdown's list to its top or on by a page, and reports whether it moved.
func (w *Window) PageOptions(ctx context.Context, dropdown *actionabi.Element, fromTop bool) (moved bool, err error) {
	d, _, err := w.scopeOf(ctx, dropdown)
	if err != nil {
		return false, err
	}
	w.begin()
	w.action.render = true
	if err := d.call(ctx, "pageOptions", params{"fromTop": fromTop}, &moved); err != nil {
		return false, err
	}
	return moved, w.Settle(ctx)
}

// Choice is what a custom dropdown shows after one of its options was clicked.
type Choice struct {
	Shows bool
	Text  string
}

// ReadChoice returns nil if the dropdown is gone, so that nothing can be read.
func (w *Window) ReadChoice(ctx context.Context, dropdown, option *actionabi.Element, value string) (*Choice, error) {
	var choice *Choice
	d, ref, err := w.scopeOf(ctx, dropdown)
	if err == nil {
		err = d.call(ctx, "showsChoice", params{"ref": ref, "option": option.Ref, "labels": []string{value, option.Name}}, &choice)
	}
	return choice, unlessMovedOn(err)
}
