package host_test

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/host"
	"github.com/bridle/bridle/internal/testsite"
)

// accountPage shows who is signed in by cookie and by storage, and signs in whoever its query names.
const accountPage = `<p id=o></p><script>const name = location.search.slice(1);
if (name) { document.cookie = 'user=' + name + '; max-age=9999'; localStorage.user = name }
o.textContent = 'Cookie ' + (document.cookie || 'none') + ', storage ' + (localStorage.user || 'none')</script>`

const signedOut = "Cookie none, storage none"

func signedIn(name string) string { return fmt.Sprintf("Cookie user=%s, storage %s", name, name) }

func visitWith(t *testing.T, h *host.Host, options host.SessionOptions) *visitor {
	t.Helper()
	session, err := h.OpenSession(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	return &visitor{T: t, site: testsite.Start(t), session: session}
}

func (v *visitor) goTo(address string) *visitor {
	v.Helper()
	return v.do("goto", args{"url": address})
}

func (v *visitor) leave() {
	v.Helper()
	if err := v.session.Close(); err != nil {
		v.Fatal(err)
	}
}

func settingsFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "settings")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func wantBadSettings(t *testing.T, err error, words string) {
	t.Helper()
	if !actionabi.IsType(err, actionabi.InvalidSettings) || !strings.Contains(err.Error(), words) || actionabi.AsError(err, "").Fix == "" {
		t.Errorf("got %v, want invalid settings that say %q", err, words)
	}
}

func TestBrowserSettingsThatCannotWork(t *testing.T) {
	// No host here gets as far as connecting.
	attach, profile := host.WithCDPEndpoint(testsite.Start(t).URL), host.WithProfile(t.TempDir())
	policyFile := func(text string) host.Option { return host.WithPolicyFiles(settingsFile(t, text)) }
	state := func(text string) host.Option { return host.WithStorageState(settingsFile(t, text), false) }
	accept, missing := host.WithRequestChecks(), filepath.Join(t.TempDir(), "missing")
	for _, each := range []struct {
		want    string
		options []host.Option
	}{
		{"--isolated keeps nothing", []host.Option{profile, host.WithIsolation()}},
		{"each choose a browser", []host.Option{profile, attach}},
		{"each choose a browser", []host.Option{attach, host.WithBrowserbase("key", "")}},
		{"replace the sign-ins", []host.Option{profile, state("{}")}},
		{"Add --isolated", []host.Option{attach, host.WithUserAgent("x")}},
		{"CDP endpoint is not", []host.Option{host.WithCDPEndpoint("chrome")}},
		{"base URL is not", []host.Option{host.WithBaseURL("/app")}},
		{"not one line", []host.Option{host.WithUserAgent("a\r\nCookie: b")}},
		{"viewport of 0 by 0", []host.Option{host.WithViewport(0, 0)}},
		{"iPhone 11", []host.Option{host.WithDevice("iPhone 99")}},
		{"has a path", []host.Option{host.WithBlockedHosts("https://no.test/admin")}},
		{"no file to save", []host.Option{host.WithStorageState("", true)}},
		{"cannot be read", []host.Option{host.WithStorageState(missing, false)}},
		{"not a JSON object", []host.Option{state(`[{"name": "a"}]`)}},
		{"not a JSON object", []host.Option{state(`{"name": "a package"}`)}},
		{"not an http or https one", []host.Option{state(`{"origins": [{"origin": "file:///"}]}`)}},

		{"forbids profiles", []host.Option{profile, policyFile("forbid: profiles")}},
		{"forbids profiles", []host.Option{attach, policyFile("forbid: profiles")}},
		{"forbids profiles", []host.Option{host.WithStorageState(missing, true), policyFile("forbid: profiles")}},
		{"", []host.Option{attach, host.WithIsolation(), policyFile("forbid: profiles")}},
		{"forbids attaching", []host.Option{attach, accept, host.WithOrganisationFile(settingsFile(t, "forbid: attach"))}},
		{"forbids attaching", []host.Option{host.WithBrowserbase("key", ""), policyFile("forbid: attach")}},
		{"", []host.Option{attach, policyFile("forbid: attach\nenforce: false\nallow: [ok.test]")}},

		{"", []host.Option{attach, host.WithPrivateHosts("localhost"), policyFile("private: [localhost]")}},
		{"--accept-request-checks", []host.Option{attach, onLoopback()}},
		{"--accept-request-checks", []host.Option{attach, host.WithBlockedHosts("no.test")}},
		{"--accept-request-checks", []host.Option{host.WithBrowserbase("key", ""), onLoopback()}},
		{"The policy network", []host.Option{attach, host.WithPolicies(aboutConnections{})}},
		{"", []host.Option{attach, accept, onLoopback(), host.WithBlockedHosts("no.test"), host.WithPolicies(aboutConnections{})}},
		{"accept: request-checks", []host.Option{attach, accept, policyFile("deny: [no.test]")}},
		{"--accept-request-checks", []host.Option{attach, onLoopback(), policyFile("deny: [no.test]\naccept: request-checks")}},
		{"", []host.Option{attach, policyFile("deny: [no.test]\naccept: request-checks")}},
		{"--proxy-server", []host.Option{attach, accept, host.WithProxyServer("http://proxy.test:3128")}},
	} {
		h, err := host.New(each.options...)
		if each.want != "" {
			wantBadSettings(t, err, each.want)
		} else if err != nil {
			t.Error(err)
		}
		if err == nil {
			_ = h.Close()
		}
	}
}

type aboutConnections struct{ actionabi.Policy }

func (aboutConnections) Spec() actionabi.PolicySpec {
	return actionabi.PolicySpec{Name: "network", Questions: []actionabi.QuestionKind{actionabi.AboutConnection}}
}

func TestADeviceAndWhatComesBeforeIt(t *testing.T) {
	const page = `<meta name=viewport content="width=device-width"><p id=o></p><script>
		o.textContent = [innerWidth, devicePixelRatio, navigator.maxTouchPoints > 0, navigator.userAgent].join(' ')</script>`
	h := newHost(t, host.WithDevice(" iphone15"), host.WithSpareSession())
	phone := visit(t, h).open(page).shows("393 3 true", "iPhone")
	// Without a viewport tag, a phone draws the page wide and shrinks it.
	phone.goTo(phone.site.Page("/wide", `<button style="margin: 900px 0 0 800px" onclick="hit(event.isTrusted)">Far</button>`)).click("Far").got("true")
	visitWith(t, h, host.SessionOptions{Browser: host.BrowserOptions{Width: 500, UserAgent: "Mine"}}).open(page).shows("500 3 true Mine")
	visitWith(t, h, host.SessionOptions{Browser: host.BrowserOptions{Device: "Desktop Edge"}}).open(page).shows("1280 1 false", "Edg/")
	_, err := h.OpenSession(host.SessionOptions{Browser: host.BrowserOptions{Device: "Abacus"}})
	wantBadSettings(t, err, `no device "Abacus"`)
}

func TestBaseURLBlockedHostsAndBadCertificates(t *testing.T) {
	site := testsite.Start(t)
	secure := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "Self-signed") }))
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	defer secure.Close()
	site.Page("/app/cart", `Cart <img src="OTHER/hit?v=blocked"><img src="/hit?v=allowed">`)
	site.Page("/top", "Top")
	site.Handle("/away", http.RedirectHandler(site.OtherURL+"/hit?v=redirected", http.StatusFound))

	v := visit(t, newHost(t, host.WithBaseURL(site.URL+"/app/"), host.WithBlockedHosts(site.OtherURL), host.WithHTTPSErrorsIgnored()))
	v.site = site
	v.goTo("cart").shows(site.URL+"/app/cart", "--blocked-origins").got("allowed")
	v.fails(actionabi.Denied, "goto", args{"url": "../away"}).lacks("line").got("allowed")
	v.goTo(secure.URL).shows("Self-signed").do("tab-new", args{"url": "/top"}).shows(site.URL + "/top")
	v.fails(actionabi.Denied, "goto", args{"url": "//" + strings.TrimPrefix(site.OtherURL, "http://")})
}

func TestSignInsAreLoadedAndSavedBack(t *testing.T) {
	account, file := testsite.Start(t).Page("/account", accountPage), filepath.Join(t.TempDir(), "new", "state.json")
	h := newHost(t, host.WithStorageState(file, true), host.WithSpareSession())
	visit(t, h).goTo(account).shows(signedOut).goTo(account + "?ada").leave()
	if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("the file is %v, %v", info, err)
	}

	own := args{"origins": []args{{"origin": strings.TrimSuffix(account, "/account"), "localStorage": []args{{"name": "user", "value": "bo"}}}}}
	visitWith(t, h, host.SessionOptions{Browser: host.BrowserOptions{StorageState: own}}).goTo(account).shows("Cookie none, storage bo").leave()
	visit(t, h).leave()
	visitWith(t, h, host.SessionOptions{Browser: host.BrowserOptions{StorageState: args{"cookies": []args{{"name": "no domain", "value": "x"}}}}}).
		fails(actionabi.InvalidSettings, "goto", args{"url": account}).shows("refused by the browser")

	saved, _ := os.ReadFile(file)
	_ = os.WriteFile(file, append([]byte("\uFEFF\r\n"), saved...), 0o600)
	last := visit(t, h).goTo(account).shows(signedIn("ada")).do("tab-list", nil).lacks("about:blank")
	_ = os.RemoveAll(filepath.Dir(file))
	_ = os.WriteFile(filepath.Dir(file), nil, 0o600)
	if err := last.session.Close(); err == nil || !strings.Contains(err.Error(), "could not be saved") {
		t.Errorf("closing gave %v", err)
	}
}

func TestAProfileLastsAndStaysUnderPolicy(t *testing.T) {
	for _, executable := range testsite.Browsers(t) {
		t.Run(executable, func(t *testing.T) {
			site := testsite.Start(t)
			account := site.Page("/account", accountPage)
			site.Page("/install", `<button onclick="navigator.serviceWorker.register('/worker.js'); navigator.serviceWorker.ready.then(() => this.after('Installed'))">Install</button>`)
			site.HandleFunc("/worker.js", func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", "text/javascript")
				fmt.Fprint(w, `onfetch = e => e.respondWith(new Response('From the worker'))`)
			})
			profile := []host.Option{host.WithBrowser(executable), host.WithProfile(filepath.Join(t.TempDir(), "profile"))}
			wide, narrow := newHost(t, profile...), newHost(t, append(profile, host.WithBlockedHosts("localhost"))...)

			first, second, later := visit(t, wide), visit(t, wide), visit(t, narrow)
			first.do("tab-new", args{"url": account + "?ada"}).lacks("about:blank", "Blocked")
			second.fails(actionabi.BrowserUnavailable, "goto", args{"url": account}).shows("Another session")
			later.fails(actionabi.BrowserUnavailable, "goto", args{"url": account}).shows("Another process")
			second.leave()
			first.goTo(site.OtherURL+"/install").click("Install").do("wait", args{"text": "Installed"}).goTo(site.OtherURL + "/any").shows("From the worker")
			first.do("run-code", args{"code": "async page => 6 * 7"}).shows("42").leave()

			later.site = site
			later.goTo(account).shows(signedIn("ada"))
			later.open(`<a href=OTHER/any>Away</a><img src="OTHER/hit?v=blocked"><img src="/hit?v=allowed">`).got("allowed")
			later.fails(actionabi.Denied, "click", on("Away")).lacks("From the worker")
		})
	}
}

func TestASpareContextIsNewAndUnderItsTakersPolicy(t *testing.T) {
	site, h := testsite.Start(t), newHost(t, host.WithSpareSession())
	account, beacons := site.Page("/account", accountPage), site.Page("/beacons", `<img src="OTHER/hit?v=other">`)
	for round, allow := range [][]string{{"127.0.0.1"}, nil, {"127.0.0.1"}} {
		v := visitWith(t, h, host.SessionOptions{Allow: allow})
		v.do("tab-new", args{"url": account}).shows(signedOut).lacks("about:blank").goTo(account + "?ada").goTo(beacons)
		if want := min(round, 1); len(site.Hits()) != want {
			t.Errorf("after session %d, the other host has been reached %d times", round, len(site.Hits()))
		}
		v.leave()
	}
}

// BenchmarkFirstPage times a new session on a running host, up to the reply of its first goto.
func BenchmarkFirstPage(b *testing.B) {
	for name, option := range map[string]host.Option{"plain": host.WithEarlyStart(), "spare": host.WithSpareSession()} {
		b.Run(name, func(b *testing.B) {
			page := testsite.Start(b).Page("/", "<h1>Shop</h1><button>Buy</button>")
			h, err := host.New(onLoopback(), option)
			if err != nil {
				b.Fatal(err)
			}
			defer h.Close()
			var times []time.Duration
			for b.Loop() {
				time.Sleep(time.Second) // sessions that are this far apart find a spare
				began := time.Now()
				session := h.NewSession()
				if _, err := session.Do(b.Context(), "goto", args{"url": page}); err != nil {
					b.Fatal(err)
				}
				times = append(times, time.Since(began))
				_ = session.Close()
			}
			slices.Sort(times)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(times[0].Seconds()*1000, "least-ms")
			b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
		})
	}
}
