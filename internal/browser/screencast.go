package browser

import (
	"context"
	"time"

	"github.com/mxschmitt/playwright-go"

	"github.com/bridle/bridle/actionabi"
)

const (
	// castPause holds a screencast to about 15 pictures a second.
	castPause = 60 * time.Millisecond
	// castQuiet is how long a screen must rest before its last picture is asked for again.
	castQuiet = 200 * time.Millisecond
)

type castFrame struct {
	Data      []byte
	SessionID int
	Metadata  struct{ DeviceWidth, DeviceHeight, PageScaleFactor float64 }
}

// Screencast hands show a JPEG of the current tab whenever it changes, until ctx ends or the
// window closes. It follows the current tab, starts no browser, and may run beside any other
// method. It blacks nothing out.
func (w *Window) Screencast(ctx context.Context, show func(Still)) {
	for ctx.Err() == nil && w.life.Err() == nil {
		changed := w.nextChange()
		if t := w.currentTab(); t == nil {
			_ = w.pause(ctx, changed, time.Minute)
		} else if t.cast(ctx, show) != nil {
			// The tab has crashed or is closing.
			_ = w.pause(ctx, nil, time.Second)
		}
	}
}

// cast returns nil once the tab is no longer current. It has a DevTools session of its own,
// so that no call waits behind its pictures.
func (t *tab) cast(ctx context.Context, show func(Still)) error {
	w := t.window
	// Once asked for, a session must be held so that it can be detached.
	session, err := await(context.WithoutCancel(ctx), browserLimit, func() (playwright.CDPSession, error) { return t.page.Context().NewCDPSession(t.page) })
	if err != nil {
		return err
	}
	defer func() { go func() { _ = session.Detach() }() }()
	send := func(method string, arguments params) error {
		_, err := await(ctx, browserLimit, func() (any, error) { return session.Send(method, arguments) })
		return err
	}
	// Chromium sends only a few pictures ahead of the acknowledgements.
	arrived := make(chan map[string]any, 16)
	session.On("Page.screencastFrame", func(frame map[string]any) {
		select {
		case arrived <- frame:
		default:
		}
	})
	begin := func() error {
		return send("Page.startScreencast", params{"format": "jpeg", "quality": stillQuality, "maxWidth": longestStillSide, "maxHeight": longestStillSide})
	}

	var rested <-chan time.Time
	for err = begin(); err == nil; {
		changed := w.nextChange()
		if w.currentTab() != t {
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-changed:
		case <-rested:
			if rested, err = nil, send("Page.stopScreencast", nil); err == nil {
				err = begin()
			}
		case message := <-arrived:
			var frame castFrame
			if err = decode(message, &frame); err != nil {
				return err
			}
			if size := frame.Metadata; len(arrived) == 0 && size.PageScaleFactor > 0 {
				show(Still{Image: actionabi.Image{MediaType: "image/jpeg", Data: frame.Data}, Width: size.DeviceWidth / size.PageScaleFactor, Height: size.DeviceHeight / size.PageScaleFactor})
				_ = w.pause(ctx, nil, castPause)
			}
			// What Chromium cannot send it drops, and that may have been the last picture of a movement.
			if len(arrived) > 0 || rested != nil {
				rested = time.After(castQuiet)
			}
			err = send("Page.screencastFrameAck", params{"sessionId": frame.SessionID})
		}
	}
	return err
}
