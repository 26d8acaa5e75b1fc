package browser

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/weburl"
)

// Destination is an address that the policies have allowed.
type Destination struct{ url actionabi.URL }

// Approve parses an address and asks the policies about it. What is then opened is the
// parsed form, so the browser cannot read it another way.
func (w *Window) Approve(ctx context.Context, address string) (Destination, error) {
	url, err := weburl.Parse(weburl.FromRoot(w.PageOf(nil).Href, weburl.FromBase(w.options.BaseURL, address)))
	if err == nil {
		err = w.options.Ask(ctx, actionabi.Question{Kind: actionabi.AboutNavigation, Navigation: &actionabi.NavigationQuestion{URL: url}})
	}
	return Destination{url}, err
}

// Go loads an address in the current tab.
func (w *Window) Go(ctx context.Context, destination Destination) error {
	w.update(func() { w.approved = destination.url.Href })
	defer w.update(func() { w.approved = "" })
	return w.navigate(ctx, "Page.navigate", params{"url": destination.url.Href, "transitionType": "typed"})
}

// Reload loads the current page again.
func (w *Window) Reload(ctx context.Context) error {
	t, err := w.tab(ctx)
	if err != nil {
		return err
	}
	if t.isBroken() {
		return w.navigate(ctx, "Page.navigate", params{"url": t.address()})
	}
	return w.navigate(ctx, "Page.reload", nil)
}

// GoBy moves through the tab's history, by -1 or 1.
func (w *Window) GoBy(ctx context.Context, steps int) error {
	t, err := w.readyTab(ctx)
	if err != nil {
		return err
	}
	var history struct {
		CurrentIndex int
		Entries      []struct {
			ID  int
			URL string
		}
	}
	if err := t.link.sendToBrowser(ctx, browserLimit, "Page.getNavigationHistory", nil, &history); err != nil {
		return err
	}
	index := history.CurrentIndex + steps
	if index < 0 || index >= len(history.Entries) || (index == 0 && history.Entries[0].URL == "about:blank") {
		return actionabi.Errorf(actionabi.NavigationFailed, "This tab's history has no page in that direction.").
			WithFix("Use goto, or tab-select to return to another tab.")
	}
	if t.isBroken() {
		return w.navigate(ctx, "Page.navigate", params{"url": history.Entries[index].URL})
	}
	return w.navigate(ctx, "Page.navigateToHistoryEntry", params{"entryId": history.Entries[index].ID})
}

func (t *tab) isBroken() bool {
	return locked(t.window, func() bool { return t.crashed || t.scriptsOff })
}

// leavableTab returns the current tab in a state in which it can load another page.
func (w *Window) leavableTab(ctx context.Context) (*tab, error) {
	t, err := w.readyTab(ctx)
	if err == nil && !t.isBroken() {
		// A page in an endless loop would never let the next one commit.
		_, err = t.link.watch(ctx, pageLimit, true, t.link.ping)
	}
	if t == nil || (err != nil && !isPassing(err) && !actionabi.IsType(err, actionabi.PageStuck) && !actionabi.IsType(err, actionabi.TabCrashed)) {
		return nil, err
	}
	if !t.isBroken() && w.currentTab() == t {
		return t, nil
	}
	index := locked(w, func() int { return slices.Index(w.tabs, t) })
	if err := t.close(ctx); err != nil {
		return nil, err
	}
	if t, err = w.newTab(ctx); err != nil {
		return nil, err
	}
	w.update(func() {
		if from := slices.Index(w.tabs, t); 0 <= index && index < from {
			w.tabs = slices.Insert(slices.Delete(w.tabs, from, from+1), index, t)
		}
	})
	return t, t.enable(ctx)
}

// navigate waits for the server's answer for longer than an action waits for other work.
func (w *Window) navigate(ctx context.Context, method string, arguments params) error {
	t, err := w.leavableTab(ctx)
	if actionabi.IsType(err, actionabi.BrowserUnavailable) && locked(w, func() bool { return w.process != nil }) {
		// The browser's death has only just been noticed, and nothing has been done yet.
		t, err = w.leavableTab(ctx)
	}
	if err != nil {
		return err
	}
	w.begin()
	deadline := time.Now().Add(navigationLimit)
	err = t.link.input(ctx, navigationLimit, func() error {
		_, err := t.link.session.Send(method, arguments)
		return err
	})
	for err == nil {
		changed := w.nextChange()
		if t.link.obstacle() != nil || !locked(w, func() bool { return t.isLoading(t.mainFrame) }) {
			return w.Settle(ctx)
		}
		held := w.isHeld()
		if err = w.pause(ctx, changed, time.Until(deadline)); held || w.isHeld() {
			deadline = time.Now().Add(navigationLimit)
		} else if err == nil && time.Now().After(deadline) {
			err = timedOut(navigationLimit)
		}
	}
	// A load left running would hold up every later call to this tab.
	_ = t.link.sendToBrowser(context.WithoutCancel(ctx), revivalLimit, "Page.stopLoading", nil, nil)
	if actionabi.IsType(err, actionabi.Timeout) {
		return actionabi.Errorf(actionabi.NavigationFailed, "The server did not answer within %s.", navigationLimit).
			WithFix("Check the address, or try again later.")
	}
	return err
}

// loadFailure explains the refusal or the error page that the latest action led to, if it did.
func (t *tab) loadFailure() error {
	w := t.window
	return locked(w, func() error {
		if w.refusedAt.After(w.began) {
			return w.asActionsOwn(w.refused)
		}
		if t.unreachable == "" || !(t.committed.After(w.began) || t.opened.After(w.began)) {
			return nil
		}
		reason := cmp.Or(strings.TrimPrefix(t.reason, "net::"), "the browser shows an error page")
		// The proxy knows better than the browser, which sees only that its connection was closed.
		url, _ := weburl.Parse(t.unreachable)
		for _, trouble := range slices.Backward(w.troubles) {
			if trouble.Host != url.Host || trouble.Port != url.Port || trouble.at.Before(w.began) {
				continue
			}
			if trouble.Refused {
				return w.asActionsOwn(trouble.Err)
			}
			reason = trouble.Err.Error()
			break
		}
		return actionabi.Errorf(actionabi.NavigationFailed, "%s could not be loaded: %s.", w.clip(t.unreachable, 200), strings.TrimSuffix(reason, ".")).
			WithFix("Check the address and that its server is up; go-back returns to the page before.")
	})
}
