package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/mxschmitt/playwright-go"
)

const (
	// mostErrors matches the number of other messages that Playwright's driver keeps for a tab.
	mostErrors = 200
	// longestLogged is where a message, an address or a header is cut.
	longestLogged = 4000
)

// ConsoleMessage is a line of a tab's console, or an uncaught error.
type ConsoleMessage struct {
	// Level is error, warning, info or debug. Type is the console's own word, such as log.
	Level string `json:"level"`
	Type  string `json:"type"`
	Text  string `json:"text"`
	// Source is the address and line that wrote it.
	Source string `json:"source,omitempty"`
}

type uncaughtError struct {
	text string
	at   time.Time
}

var consoleLevels = map[string]string{
	"error": "error", "assert": "error", "warning": "warning", "debug": "debug", "trace": "debug", "clear": "debug",
	"startGroup": "debug", "startGroupCollapsed": "debug", "endGroup": "debug", "profile": "debug", "profileEnd": "debug",
}

func (t *tab) noteUncaught(err error) {
	text := err.Error()
	if thrown, ok := errors.AsType[*playwright.Error](err); ok {
		text = cmp.Or(thrown.Stack, thrown.Message)
	}
	w := t.window
	noted := uncaughtError{w.logged(text), time.Now()}
	w.update(func() { t.uncaught = append(t.uncaught[max(0, len(t.uncaught)+1-mostErrors):], noted) })
}

// Console returns the current tab's messages and then its uncaught errors, since it last
// navigated or since it opened. The driver keeps messages anyway, so none is sent here unasked.
func (w *Window) Console(ctx context.Context, all bool) ([]ConsoleMessage, error) {
	t, err := w.tab(ctx)
	if err != nil {
		return nil, err
	}
	filter := playwright.ConsoleMessagesFilterSinceNavigation
	if all {
		filter = playwright.ConsoleMessagesFilterAll
	}
	var kept []playwright.ConsoleMessage
	err = w.withContext(ctx, func(playwright.BrowserContext) (err error) {
		// Asking subscribes to every later message, and only a listener's leaving undoes that.
		ignore := func(playwright.ConsoleMessage) {}
		t.page.OnConsole(ignore)
		defer t.page.RemoveListener("console", ignore)
		kept, err = t.page.ConsoleMessages(playwright.PageConsoleMessagesOptions{Filter: filter})
		return err
	})
	if err != nil {
		return nil, err
	}
	hide := w.passwordHider()
	messages := []ConsoleMessage{}
	for _, each := range kept {
		message := ConsoleMessage{Level: cmp.Or(consoleLevels[each.Type()], "info"), Type: each.Type(), Text: w.logged(hide(each.Text()))}
		if from := each.Location(); from.URL != "" {
			message.Source = fmt.Sprintf("%s:%d", w.clip(hide(w.loggedAddress(from.URL, t.address())), 300), from.Line+1)
		}
		messages = append(messages, message)
	}
	return locked(w, func() []ConsoleMessage {
		for _, thrown := range t.uncaught {
			if all || thrown.at.After(t.committed) {
				messages = append(messages, ConsoleMessage{Level: "error", Type: "uncaught", Text: hide(thrown.text)})
			}
		}
		return messages
	}), nil
}
