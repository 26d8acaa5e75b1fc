package browser

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/mxschmitt/playwright-go"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/devtap"
)

type params = map[string]any

// session is a DevTools session: the driver's, or a [devtap.Session].
type session interface {
	Send(method string, arguments params) (any, error)
	On(event string, handler any)
}

// link is a DevTools session with a tab, or with a frame that runs in another process.
type link struct {
	tab       *tab
	process   *process
	session   session
	rootFrame string
	enabled   bool
	// Guarded by the window's lock. A lost link's frame no longer answers, and is not tried again.
	closed, lost bool
}

var (
	// errGone means that the document or tab went away under a call.
	errGone = actionabi.Errorf(actionabi.ActionFailed, "The page changed while it was being read.").WithFix("Try again.")

	errLoading = actionabi.Errorf(actionabi.Timeout, "The tab is waiting for a new page to arrive.").
			WithFix("Use wait, or go elsewhere with goto.")
	errCrashed = actionabi.Errorf(actionabi.TabCrashed, "The tab has crashed.").
			WithFix("Use reload or goto, which put a new tab in its place, or tab-close.")
)

func decode(from, into any) error {
	if data, encoded := from.(json.RawMessage); encoded {
		return json.Unmarshal(data, into)
	}
	data, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

// explain turns what playwright-go reports into an error that says what to do.
func (p *process) explain(err error) error {
	var typed *actionabi.Error
	text := err.Error()
	switch {
	case errors.As(err, &typed), errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return err
	// playwright-go has no event for the death of its driver.
	case isClosed(p.dead), strings.Contains(text, "Connection closed"), strings.Contains(text, "could not read protocol"), strings.Contains(text, "could not send message"):
		p.die()
		return errBrowserGone
	case strings.Contains(text, "crashed"):
		return errCrashed
	}
	for _, sign := range []string{
		"context with specified id", "context was destroyed", "Could not find object", "No frame for given id", "No frame with given id",
		"navigated or closed", "has been closed", "target closed", "given id does not belong", "No node with given id", "Invalid remote object id", "no object with guid",
		"Session with given id not found",
	} {
		if strings.Contains(text, sign) {
			return errGone
		}
	}
	return actionabi.Errorf(actionabi.ActionFailed, "The browser refused: %s.", firstLine(err)).WithFix("Take a snapshot, and try again.")
}

// openLink attaches to a playwright.Page or playwright.Frame.
func (t *tab) openLink(ctx context.Context, target any) (*link, error) {
	w := t.window
	l := &link{tab: t, process: locked(w, func() *process { return w.process })}
	if l.process == nil {
		return nil, errClosed
	}
	var err error
	l.session, err = await(ctx, browserLimit, func() (session, error) {
		attached, err := t.page.Context().NewCDPSession(target)
		if err != nil {
			return nil, err
		}
		attached.OnClose(func(playwright.CDPSession) { w.update(func() { l.closed = true }) })
		if direct := l.process.tap.Take(attached.Send); direct != nil {
			attached.OnClose(func(playwright.CDPSession) { direct.Close() })
			return direct, nil
		}
		return attached, nil
	})
	if err != nil {
		return nil, l.process.explain(err)
	}
	l.listen()
	info, err := l.targetInfo(ctx)
	if err != nil {
		return nil, err
	}
	l.rootFrame = info.TargetID
	w.update(func() { w.contextID, t.frameIDs[l.rootFrame] = info.BrowserContextID, true })
	return l, nil
}

type targetInfo struct{ TargetID, Type, BrowserContextID, Title, URL string }

func (l *link) targetInfo(ctx context.Context) (targetInfo, error) {
	var reply struct{ TargetInfo targetInfo }
	err := l.sendToBrowser(ctx, browserLimit, "Target.getTargetInfo", nil, &reply)
	return reply.TargetInfo, err
}

// enable turns on the events that waiting needs.
func (l *link) enable(ctx context.Context) error {
	if l.enabled {
		return nil
	}
	// Bodies stay in the browser until they are asked for.
	network := start(func() (any, error) {
		return l.session.Send("Network.enable", params{"maxTotalBufferSize": keptBodies, "maxResourceBufferSize": keptBody, "maxPostDataSize": 1})
	})
	if err := l.send(ctx, "Page.enable", nil, nil); err != nil {
		return err
	}
	if err := l.send(ctx, "Page.setInterceptFileChooserDialog", params{"enabled": true}, nil); err != nil {
		return err
	}
	if err := l.holdRequests(ctx); err != nil {
		return err
	}
	var tree struct{ FrameTree struct{ Frame frameInfo } }
	if err := l.send(ctx, "Page.getFrameTree", nil, &tree); err != nil {
		return err
	}
	l.tab.window.update(func() { l.tab.noteAddress(tree.FrameTree.Frame) })
	_, err := l.watch(ctx, pageLimit, true, func() (any, error) { return nil, (<-network).err })
	l.enabled = err == nil
	return err
}

// sendToBrowser makes a call that does not wait on the page's main thread.
func (l *link) sendToBrowser(ctx context.Context, limit time.Duration, method string, arguments params, reply any) error {
	result, err := await(ctx, limit, func() (any, error) { return l.session.Send(method, arguments) })
	if err != nil {
		return l.process.explain(err)
	}
	if reply == nil {
		return nil
	}
	return decode(result, reply)
}

// send makes a call that the page must answer.
func (l *link) send(ctx context.Context, method string, arguments params, reply any) error {
	result, err := l.watchFor(ctx, pageLimit, true, func() <-chan answer[any] { return l.post(method, arguments) })
	if err != nil || reply == nil {
		return err
	}
	return decode(result, reply)
}

func (l *link) post(method string, arguments params) <-chan answer[any] {
	direct, tapped := l.session.(*devtap.Session)
	if !tapped {
		return start(func() (any, error) { return l.session.Send(method, arguments) })
	}
	done := make(chan answer[any], 1)
	direct.Post(method, arguments, func(result json.RawMessage, err error) { done <- answer[any]{result, err} })
	return done
}

// input sends input to the tab. Input that opens a dialog or closes the tab has arrived,
// though it is never acknowledged.
func (t *tab) input(ctx context.Context, send func() error) error {
	return t.link.input(ctx, pageLimit, send)
}

func (l *link) input(ctx context.Context, limit time.Duration, send func() error) error {
	if err := l.obstacle(); err != nil {
		return err
	}
	_, err := l.watch(ctx, limit, false, func() (any, error) { return nil, send() })
	if actionabi.IsType(err, actionabi.DialogOpen) || errors.Is(err, errGone) {
		return nil
	}
	return err
}

// obstacle is what keeps the page from answering any call, if anything does.
func (l *link) obstacle() error {
	w := l.tab.window
	return locked(w, func() error {
		switch {
		case w.life.Err() != nil:
			return errClosed
		case isClosed(l.process.dead):
			return errBrowserGone
		case l.tab.crashed:
			return errCrashed
		case l.tab.closed || l.closed:
			return errGone
		case len(w.dialogs) > 0:
			return w.dialogs[0].asError()
		}
		return nil
	})
}
