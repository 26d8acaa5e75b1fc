package browser

import (
	"context"
	"runtime"
	"slices"
	"strings"

	"github.com/mxschmitt/playwright-go"

	"github.com/bridle/bridle/actionabi"
)

var (
	keyNames = strings.Fields(`Enter Tab Escape Backspace Delete Insert Space Home End PageUp PageDown
		ArrowUp ArrowDown ArrowLeft ArrowRight Shift Control Alt Meta ContextMenu CapsLock
		F1 F2 F3 F4 F5 F6 F7 F8 F9 F10 F11 F12`)
	keyAliases = map[string]string{
		"return": "Enter", "esc": "Escape", "del": "Delete", "ctrl": "Control", "option": "Alt", "cmd": "Meta", "command": "Meta",
		"super": "Meta", "win": "Meta", "kpenter": "Enter", "pgup": "PageUp", "pgdn": "PageDown", "plus": "+", "minus": "-",
		"up": "ArrowUp", "down": "ArrowDown", "left": "ArrowLeft", "right": "ArrowRight", "spacebar": "Space",
	}
)

// keyName turns a key as people write it into Playwright's name for it. Checking first
// matters: Playwright leaves a chord's modifiers down when its last key is unknown.
func keyName(key string) (string, error) {
	if len(key) == 1 && ' ' <= key[0] && key[0] <= '~' {
		return key, nil
	}
	plain := strings.ToLower(strings.NewReplacer("_", "", " ", "").Replace(key))
	if index := slices.IndexFunc(keyNames, func(name string) bool { return strings.EqualFold(name, plain) }); index >= 0 {
		return keyNames[index], nil
	}
	switch {
	case keyAliases[plain] != "":
		return keyAliases[plain], nil
	case plain == "controlormeta" && runtime.GOOS == "darwin":
		return "Meta", nil
	case plain == "controlormeta":
		return "Control", nil
	case len(plain) == 1 && plain != key:
		return keyName(strings.TrimSpace(key))
	case (len(plain) == 4 && strings.HasPrefix(plain, "key")) || (len(plain) == 6 && strings.HasPrefix(plain, "digit")):
		return keyName(plain[len(plain)-1:])
	}
	return "", actionabi.Errorf(actionabi.InvalidArguments, "There is no key %q.", key).
		WithFix("Name a key such as Enter, Tab, Escape, ArrowDown or a, or a chord such as Control+a. Use type for text.")
}

func chordOf(keys string) (string, error) {
	parts := strings.Split(keys, "+")
	if strings.HasSuffix(keys, "++") || keys == "+" {
		parts = append(parts[:len(parts)-2], "+")
	}
	for index, part := range parts {
		var err error
		if parts[index], err = keyName(part); err != nil {
			return "", err
		}
	}
	// Control+A means the A key, which pages see as "a" unless Shift is down too.
	if last := len(parts) - 1; last > 0 && len(parts[last]) == 1 && !slices.Contains(parts, "Shift") {
		parts[last] = strings.ToLower(parts[last])
	}
	return strings.Join(parts, "+"), nil
}

func (w *Window) withKeyboard(ctx context.Context, send func(playwright.Keyboard) error) error {
	t, err := w.readyTab(ctx)
	if err != nil {
		return err
	}
	w.begin()
	return t.input(ctx, func() error { return send(t.page.Keyboard()) })
}

// Press presses and releases a key or a chord.
func (w *Window) Press(ctx context.Context, keys string) error {
	chord, err := chordOf(keys)
	if err == nil {
		err = w.beforeKey(ctx, chord)
	}
	if err != nil {
		return err
	}
	if len(chord) == 1 {
		w.noteKeys(ctx, chord)
	}
	return w.withKeyboard(ctx, func(keyboard playwright.Keyboard) error { return keyboard.Press(chord) })
}

// Type presses a key for each character of a text. It stops at a dialog, since the page
// would miss the keys that follow.
func (w *Window) Type(ctx context.Context, text string) error {
	w.noteKeys(ctx, text)
	for _, character := range strings.ReplaceAll(text, "\r\n", "\n") {
		err := w.beforeKey(ctx, string(character))
		if err == nil {
			err = w.withKeyboard(ctx, func(keyboard playwright.Keyboard) error { return keyboard.Type(string(character)) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// KeyDown holds a key down.
func (w *Window) KeyDown(ctx context.Context, key string) error {
	name, err := keyName(key)
	if err == nil {
		err = w.beforeKey(ctx, name)
	}
	if err != nil {
		return err
	}
	if err = w.withKeyboard(ctx, func(keyboard playwright.Keyboard) error { return keyboard.Down(name) }); err == nil {
		w.heldKeys = append(w.heldKeys, name)
	}
	return err
}

// KeyUp releases a key.
func (w *Window) KeyUp(ctx context.Context, key string) error {
	name, err := keyName(key)
	if err == nil {
		err = w.beforeKey(ctx, name)
	}
	if err != nil {
		return err
	}
	w.heldKeys = slices.DeleteFunc(w.heldKeys, func(held string) bool { return held == name })
	return w.withKeyboard(ctx, func(keyboard playwright.Keyboard) error { return keyboard.Up(name) })
}

// letGo releases a click's modifier even if the click opened a dialog or was cancelled.
func (w *Window) letGo(ctx context.Context, key string) {
	t := w.currentTab()
	if name, _ := keyName(key); w.KeyUp(ctx, key) != nil && t != nil {
		go func() { _ = t.page.Keyboard().Up(name) }()
	}
}

// Focus gives an element the keyboard's focus.
func (w *Window) Focus(ctx context.Context, element *actionabi.Element) error {
	_, err := w.aim(ctx, element, "focus", params{})
	return err
}

// Focused returns the element that keys go to, in whichever frame, or nil if it is the page.
func (w *Window) Focused(ctx context.Context) (*actionabi.Element, error) {
	d, _, err := w.scopeOf(ctx, nil)
	for err == nil {
		var found *described
		if err = d.call(ctx, "focused", nil, &found); err != nil || found == nil || found.Role != "iframe" {
			return found.element(), err
		}
		d, err = d.child(ctx, found.Ref)
	}
	return nil, err
}
