package browser

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/mxschmitt/playwright-go"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/weburl"
)

const mostMocks = 100

// Mock answers the requests that match a pattern or, with neither a status nor a body, changes their headers.
type Mock struct {
	Pattern     string  `json:"pattern"`
	Status      int     `json:"status,omitempty"`
	Body        *string `json:"body,omitempty"`
	ContentType string  `json:"contentType,omitempty"`
	// Headers are set on the request, and RemoveHeaders taken from it. Names are in lower case.
	Headers       map[string]string `json:"headers,omitempty"`
	RemoveHeaders []string          `json:"removeHeaders,omitempty"`
}

// wellFormedGlob has its braces in pairs that do not nest. playwright-go panics on others.
var wellFormedGlob = regexp.MustCompile(`^(?:\\[^/]|[^\\{}]|\{(?:\\[^/]|[^\\{}])*\})+$`)

// AddMock applies to every tab, and comes before earlier mocks.
func (w *Window) AddMock(ctx context.Context, mock Mock) error {
	switch {
	case len(mock.Pattern) > 2000 || !wellFormedGlob.MatchString(mock.Pattern) || strings.Contains(mock.Pattern, "/../"):
		return actionabi.Errorf(actionabi.InvalidArguments, "%.200q is not a pattern for addresses.", mock.Pattern).
			WithFix("Write up to 2,000 characters with *, ** and {a,b}, such as **/api/users. Braces come in pairs, and do not nest.")
	case len(w.Mocks()) >= mostMocks:
		return actionabi.Errorf(actionabi.LimitReached, "A session may have %d mocks.", mostMocks).WithFix("Remove some.")
	}
	err := w.withContext(ctx, func(c playwright.BrowserContext) error { return w.route(c, mock) })
	if err == nil {
		w.update(func() { w.mocks = append(w.mocks, mock) })
	}
	return err
}

// Mocks lists them, oldest first.
func (w *Window) Mocks() []Mock {
	return locked(w, func() []Mock { return append([]Mock{}, w.mocks...) })
}

// RemoveMocks removes those with a pattern, or all for "", and counts them.
func (w *Window) RemoveMocks(ctx context.Context, pattern string) (count int, err error) {
	for _, mock := range w.Mocks() {
		if pattern != "" && mock.Pattern != pattern {
			continue
		}
		if err := w.withContext(ctx, func(c playwright.BrowserContext) error { return c.Unroute(mock.Pattern) }); err != nil {
			return count, err
		}
		w.update(func() { w.mocks = slices.DeleteFunc(w.mocks, func(m Mock) bool { return m.Pattern == mock.Pattern }) })
		count++
	}
	return count, nil
}

func (w *Window) route(browserContext playwright.BrowserContext, mock Mock) error {
	// An answer fails only when its request has gone.
	return browserContext.Route(mock.Pattern, func(route playwright.Route) {
		request := route.Request()
		if frame := request.Frame(); frame != nil && w.isUsers(frame.Page()) && !w.isCurrent(frame.Page()) {
			_ = route.Fallback()
		} else if refusal := w.mayScript(concernedBy(request)...); refusal != nil {
			w.warnOnce("A mock was not applied. " + actionabi.AsError(refusal, actionabi.Denied).Message)
			_ = route.Fallback()
		} else if mock.Status == 0 && mock.Body == nil {
			headers := maps.Clone(request.Headers())
			maps.Copy(headers, mock.Headers)
			maps.DeleteFunc(headers, func(name, _ string) bool { return slices.Contains(mock.RemoveHeaders, name) })
			_ = route.Continue(playwright.RouteContinueOptions{Headers: headers})
		} else if w.mayAnswer(request) {
			_ = route.Fulfill(playwright.RouteFulfillOptions{Status: new(cmp.Or(mock.Status, 200)), Body: *cmp.Or(mock.Body, new("")), ContentType: new(cmp.Or(mock.ContentType, "text/plain"))})
		} else {
			_ = route.Abort(strings.ToLower(leavePage))
		}
	})
}

func (w *Window) isCurrent(page playwright.Page) bool {
	t := w.currentTab()
	return t != nil && t.page == page
}

func isForTab(request playwright.Request) bool {
	return request.IsNavigationRequest() && (request.Frame() == nil || request.Frame().ParentFrame() == nil)
}

// concernedBy lists the addresses at which a mock of a request could run a script.
func concernedBy(request playwright.Request) []string {
	addresses := []string{request.URL()}
	switch frame := request.Frame(); {
	case isForTab(request):
	case frame == nil:
		// A service worker's, whose site is not told.
		addresses = append(addresses, "about:blank")
	case request.IsNavigationRequest():
		addresses = append(addresses, frame.Page().URL())
	default:
		addresses = append(addresses, frame.Page().URL(), frame.URL())
	}
	return addresses
}

// mayAnswer asks what the policies would have been asked further down, which a mocked request never reaches.
func (w *Window) mayAnswer(request playwright.Request) bool {
	url, err := weburl.Parse(request.URL())
	if err != nil {
		return false
	}
	if request.IsNavigationRequest() && !w.mayNavigate(&actionabi.NavigationQuestion{URL: url, Subframe: !isForTab(request)}) {
		return false
	}
	err = w.checkConnection(w.life, actionabi.ConnectionQuestion{Host: url.Host, Port: url.Port})
	if err != nil {
		w.update(func() { w.noteBlocked(err) })
	}
	return err == nil
}

func (w *Window) warnOnce(warning string) {
	w.update(func() {
		if len(w.news.warnings) < mostTroubles && !slices.Contains(w.news.warnings, warning) {
			w.news.warnings = append(w.news.warnings, warning)
		}
	})
}
