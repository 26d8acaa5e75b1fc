package browser

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/mxschmitt/playwright-go"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/weburl"
)

// Cookie has Playwright's form. A Domain that starts with a dot covers subdomains, and Expires is -1 for the session.
type Cookie struct {
	Name     string  `json:"name"`
	Value    string  `json:"value"`
	Domain   string  `json:"domain"`
	Path     string  `json:"path"`
	Expires  float64 `json:"expires"`
	HTTPOnly bool    `json:"httpOnly"`
	Secure   bool    `json:"secure"`
	SameSite string  `json:"sameSite,omitempty"`
}

// placesOf lists addresses that get a domain's cookies. A cookie has no port, so they have the
// default ones, those that the window has been to, and those of some more origins.
func (w *Window) placesOf(domain string, origins []string) (places []actionabi.URL) {
	name := strings.TrimPrefix(domain, ".")
	host, _ := weburl.Host(name)
	for _, origin := range slices.Concat(locked(w, func() []string { return slices.Clone(w.origins) }), origins, []string{"http://" + name, "https://" + name}) {
		if url, err := weburl.Parse(origin); err == nil && url.Host == host {
			places = append(places, url)
		}
	}
	return places
}

// mayWriteCookies returns the refusal unless scripts may run on every host that gets a domain's cookies.
func (w *Window) mayWriteCookies(domain string, origins ...string) error {
	var err error = actionabi.Errorf(actionabi.InvalidArguments, "%.100q is not a domain.", domain).WithFix("Give one such as example.com, with no scheme or port.")
	for _, url := range w.placesOf(domain, origins) {
		if w.options.MayScript == nil {
			return nil
		}
		if err = w.options.MayScript(url); err == nil && strings.HasPrefix(domain, ".") {
			// Only a rule with a wildcard covers a name that no host can have.
			url.Href, url.Host = "the subdomains of "+url.Host, "*."+url.Host
			err = w.options.MayScript(url)
		}
		if err == nil {
			break
		}
	}
	return err
}

// mayReadCookies also needs the host to be one that the session may go to: a profile has those of many others.
func (w *Window) mayReadCookies(domain string, origins ...string) bool {
	return w.mayWriteCookies(domain, origins...) == nil && (w.options.MayVisit == nil || slices.ContainsFunc(w.placesOf(domain, origins), w.options.MayVisit))
}

// noteOrigin needs the lock.
func (w *Window) noteOrigin(address string) {
	const mostOrigins = 200
	if origin := weburl.Origin(address); origin != "" {
		w.origins = remember(w.origins, origin, mostOrigins)
	}
}

func (w *Window) allCookies(ctx context.Context) ([]Cookie, error) {
	var cookies []Cookie
	err := w.withContext(ctx, func(c playwright.BrowserContext) error {
		all, err := c.Cookies()
		if err != nil {
			return err
		}
		return decode(all, &cookies)
	})
	if err != nil {
		return nil, err
	}
	w.spoilTraceIf(func() bool {
		return slices.ContainsFunc(cookies, func(cookie Cookie) bool { return !w.mayReadCookies(cookie.Domain) })
	})
	return cookies, nil
}

// Cookies lists those of the hosts to which the session may go, and on which scripts may run.
func (w *Window) Cookies(ctx context.Context) ([]Cookie, error) {
	cookies, err := w.allCookies(ctx)
	return slices.DeleteFunc(cookies, func(cookie Cookie) bool { return !w.mayReadCookies(cookie.Domain) }), err
}

// SetCookie fails unless the browser has kept the cookie, or it has already expired.
func (w *Window) SetCookie(ctx context.Context, cookie Cookie) error {
	if err := w.mayWriteCookies(cookie.Domain); err != nil {
		return err
	}
	var given playwright.OptionalCookie
	if err := decode(cookie, &given); err != nil {
		return err
	}
	err := w.withContext(ctx, func(c playwright.BrowserContext) error { return c.AddCookies([]playwright.OptionalCookie{given}) })
	if err == nil && (cookie.Expires < 0 || cookie.Expires > float64(time.Now().Unix()+1)) {
		var kept []Cookie
		if kept, err = w.allCookies(ctx); err == nil && !slices.ContainsFunc(kept, func(c Cookie) bool { return c.Name == cookie.Name && c.Value == cookie.Value }) {
			err = errGone
		}
	}
	if actionabi.IsType(err, actionabi.ActionFailed) {
		return actionabi.Errorf(actionabi.InvalidArguments, "The browser did not take the cookie %.100q.", cookie.Name).
			WithFix("Keep it within 4 KiB and free of semicolons and line breaks. Give a bare domain, a path that starts with /, and expires in seconds. sameSite None and the prefixes __Secure- and __Host- need secure.")
	}
	return err
}

// DeleteCookies removes some of those that [Window.Cookies] has listed.
func (w *Window) DeleteCookies(ctx context.Context, cookies []Cookie) error {
	if slices.ContainsFunc(cookies, func(c Cookie) bool {
		return strings.TrimPrefix(c.Domain, ".") != strings.TrimPrefix(cookies[0].Domain, ".")
	}) {
		if err := w.unlessGuest("Removing the cookies of several domains"); err != nil {
			return err
		}
	}
	return w.withContext(ctx, func(c playwright.BrowserContext) error {
		for _, cookie := range cookies {
			if err := c.ClearCookies(playwright.BrowserContextClearCookiesOptions{Name: cookie.Name, Domain: cookie.Domain, Path: cookie.Path}); err != nil {
				return err
			}
		}
		return nil
	})
}
