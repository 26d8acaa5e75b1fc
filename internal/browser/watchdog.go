package browser

import (
	"context"
	"time"

	"github.com/bridle/bridle/actionabi"
)

const (
	// A page that leaves a call and then a ping unanswered for this long each is stuck.
	silenceLimit = 2500 * time.Millisecond
	// Chromium holds calls back while a new page is on its way, however long that takes.
	loadingGrace = 100 * time.Millisecond
	revivalLimit = time.Second
)

// watch runs a call that needs the page, and returns as soon as it is clear that no answer
// is coming: for a dialog, a crash, an endless script or, if the caller yields to one, a load.
func (l *link) watch(ctx context.Context, limit time.Duration, yieldsToLoad bool, call func() (any, error)) (any, error) {
	return l.watchFor(ctx, limit, yieldsToLoad, func() <-chan answer[any] { return start(call) })
}

// watchFor is watch for a call that starts without waiting.
func (l *link) watchFor(ctx context.Context, limit time.Duration, yieldsToLoad bool, post func() <-chan answer[any]) (any, error) {
	w := l.tab.window
	changed := w.nextChange()
	if err := l.obstacle(); err != nil {
		return nil, err
	}
	done := post()
	began := time.Now()
	heard := began
	var ping <-chan answer[any]
	tick := time.NewTicker(loadingGrace)
	defer tick.Stop()
	for {
		select {
		case got := <-done:
			if got.err != nil {
				return nil, l.process.explain(got.err)
			}
			return got.value, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-ping:
			heard, ping = time.Now(), nil
		case <-changed:
			changed = w.nextChange()
			if err := l.obstacle(); err != nil {
				return nil, err
			}
		case now := <-tick.C:
			if w.isHeld() {
				began, heard = now, now
			}
			loading := locked(w, func() bool { return l.tab.isLoading(l.rootFrame) })
			switch err := l.obstacle(); {
			case err != nil:
				return nil, err
			case loading && yieldsToLoad:
				return nil, errLoading
			case now.Sub(began) > limit:
				return nil, timedOut(limit)
			case loading:
				heard = now
			case now.Sub(heard) > 2*silenceLimit && ping != nil:
				return nil, l.revive(ctx)
			case now.Sub(heard) > silenceLimit && ping == nil:
				ping = start(l.ping)
			}
		}
	}
}

func (l *link) ping() (any, error) {
	return l.session.Send("Runtime.evaluate", params{"expression": "0"})
}

// revive frees a page from an endless script, by the mildest means that works, and returns
// the error that says what was done.
func (l *link) revive(ctx context.Context) error {
	t, w := l.tab, l.tab.window
	stuck := actionabi.Errorf(actionabi.PageStuck, "The page did not answer for %s.", 2*silenceLimit)
	stopScript := func() bool {
		if l.sendToBrowser(ctx, revivalLimit, "Runtime.terminateExecution", nil, nil) != nil {
			return false
		}
		// A timer that restarts the loop shows itself within moments.
		_ = w.pause(ctx, nil, loadingGrace)
		_, err := await(ctx, revivalLimit, l.ping)
		return err == nil
	}

	if locked(w, func() int { t.stuckTimes++; return t.stuckTimes }) == 1 && stopScript() {
		stuck.Message += " Its running script was stopped, so its work may be half done."
		return stuck.WithFix("Check the page and go on, or reload it.")
	}
	_ = l.sendToBrowser(ctx, revivalLimit, "Emulation.setScriptExecutionDisabled", params{"value": true}, nil)
	if stopScript() {
		w.update(func() { t.scriptsOff = t.scriptsOff || l == t.link })
		stuck.Message += " It keeps looping, so its scripts were turned off."
		return stuck.WithFix("You can still read it. Use reload or goto to run scripts again.")
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if l != t.link {
		w.update(func() { l.closed, l.lost = true, true })
		return actionabi.Errorf(actionabi.PageStuck, "A frame of the page has hung or crashed.").WithFix("Go on without it, or reload the page.")
	}
	_ = t.close(ctx)
	stuck.Message += " It could not be stopped, so its tab was closed."
	return stuck.WithFix("Use goto or another tab.")
}
