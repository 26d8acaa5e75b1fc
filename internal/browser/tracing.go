package browser

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io/fs"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/mxschmitt/playwright-go"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/weburl"
)

// traceMarkLimit is the most that noting an action in a trace may hold it up.
const traceMarkLimit = 2 * time.Second

// StartTracing begins a Playwright trace of every tab.
func (w *Window) StartTracing(ctx context.Context, name string) error {
	if err := w.unlessGuest("A trace"); err != nil {
		return err
	}
	return w.startRecording(ctx, Tracing, cmp.Or(name, "trace"), func() (func(context.Context, string) error, error) {
		started := make(chan playwright.Tracing, 1)
		// A trace that has been asked for must be held, so that it can be stopped.
		err := w.withContext(context.WithoutCancel(ctx), func(c playwright.BrowserContext) error {
			started <- c.Tracing()
			return c.Tracing().Start(playwright.TracingStartOptions{Screenshots: new(true), Snapshots: new(true)})
		})
		return func(ctx context.Context, path string) error {
			if err := awaitDone(ctx, finishLimit, func() error { return (<-started).Stop(path) }); err != nil {
				return actionabi.Errorf(actionabi.ActionFailed, "The trace could not be written: %s.", firstLine(err)).WithFix("Start another.")
			}
			return w.mayKeepTrace(ctx, path)
		}, err
	})
}

// groupInTrace names the calls that an action is about to make. Most go straight to the browser,
// where Playwright takes no snapshot, so one that does ends the group. A trace that fails here fails no action.
func (w *Window) groupInTrace(ctx context.Context, title string) (end func()) {
	t := w.currentTab()
	if t == nil {
		return func() {}
	}
	tracing := t.page.Context().Tracing()
	_ = awaitDone(ctx, traceMarkLimit, func() error { return tracing.Group(title) })
	return func() {
		if t := w.currentTab(); t != nil && t.link != nil {
			_, _ = t.link.watch(ctx, traceMarkLimit, true, func() (any, error) { return t.page.Evaluate("undefined") })
		}
		_ = awaitDone(context.WithoutCancel(ctx), traceMarkLimit, tracing.GroupEnd)
	}
}

// spoilTraceIf is for a call whose answer, which a running trace keeps, may hold cookies or storage that are out of reach.
func (w *Window) spoilTraceIf(holdsThem func() bool) {
	if r := w.runningRecordings()[Tracing]; r != nil && holdsThem() {
		w.refuseRecording(r, withheld(Tracing, "it has seen the cookies or storage of hosts that may not be read"))
	}
}

// mayKeepTrace looks through a trace, which holds more than its pages show: hidden text, fields, cookies and bodies.
func (w *Window) mayKeepTrace(ctx context.Context, path string) error {
	if w.options.Review == nil && w.options.MayScript == nil {
		return nil
	}
	archive, err := zip.OpenReader(path)
	if err != nil {
		return err
	}
	defer archive.Close()
	hide := w.passwordHider()
	for _, file := range archive.File {
		content, err := fs.ReadFile(archive, file.Name)
		if err == nil && !strings.Contains(file.Name, "/") {
			err = w.mayKeepTraceEvents(content)
		}
		if text := string(content); err == nil && utf8.Valid(content) {
			if err = w.mayKeepWhole(ctx, Tracing, text); err == nil && hide(text) != text {
				err = withheld(Tracing, "it holds a password that scripts may not read")
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *Window) mayKeepTraceEvents(lines []byte) error {
	for line := range bytes.Lines(lines) {
		var entry struct {
			Snapshot struct {
				FrameURL string
				Request  struct{ URL string }
			}
		}
		_ = json.Unmarshal(line, &entry) // an event of another shape names no host
		address := cmp.Or(entry.Snapshot.FrameURL, entry.Snapshot.Request.URL)
		if strings.HasPrefix(address, "http") && w.mayScript(address) != nil {
			return withheld(Tracing, "it holds the cookies and fields of "+weburl.Origin(address)+", where scripts may not run")
		}
	}
	return nil
}
