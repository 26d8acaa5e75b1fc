package host_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/host"
	"github.com/bridle/bridle/internal/browserbasemock"
	"github.com/bridle/bridle/internal/testsite"
)

// withDefaultRules has no list of allowed hosts, so it is only for a browser that can look up no name.
func withDefaultRules(t *testing.T, options ...host.Option) *host.Host {
	t.Helper()
	h, err := host.New(append(options, host.WithPrivateHosts("127.0.0.1"), host.WithOutputDir(t.TempDir()))...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = h.Close() })
	return h
}

func awaitHit(t *testing.T, site *testsite.Site, value string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !slices.Contains(site.Hits(), value); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("no page reported %q, only %q", value, site.Hits())
		}
	}
}

// checkRequestsAreHeld has a page try each kind of request, on a named private host and on one that is not.
func checkRequestsAreHeld(v *visitor) {
	v.Helper()
	v.site.HandleFunc("/redirect", func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, r.FormValue("to"), http.StatusFound) })
	v.site.HandleFunc("/worker.js", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/javascript")
		fmt.Fprintf(w, `fetch(%q, {mode: 'no-cors'})`, r.FormValue("to"))
	})
	v.open(`<button onclick="reach('OTHER', 'refused')">Refused</button><button onclick="reach(origin, 'allowed')">Allowed</button><script>
		function reach(site, name) {
			const to = how => site + '/hit?v=' + name + '-' + how, via = (path, how) => path + '?to=' + encodeURIComponent(to(how));
			fetch(to('fetch'), {mode: 'no-cors'}); fetch(via('/redirect', 'redirect'), {mode: 'no-cors'}); navigator.sendBeacon(to('beacon'));
			new Image().src = to('image'); document.body.append(Object.assign(document.createElement('iframe'), {src: to('frame')}));
			new Worker(via('/worker.js', 'worker')); new SharedWorker(via('/worker.js', 'shared'));
			navigator.serviceWorker.register(via('/worker.js', 'service'), {scope: '/' + name});
		}</script>`)
	v.try("click", on(`button "Refused"`)).shows("private host").click(`button "Allowed"`)
	for _, how := range strings.Fields("fetch redirect beacon image frame worker shared service") {
		awaitHit(v.T, v.site, "allowed-"+how)
	}
	v.fails(actionabi.Denied, "goto", args{"url": v.site.URL + "/redirect?to=" + v.site.OtherURL + "/hit?v=refused"})
	if hits := strings.Join(v.site.Hits(), " "); strings.Contains(hits, "refused") {
		v.Errorf("the server got %s", hits)
	}
}

func TestAttachingToAPersonsBrowser(t *testing.T) {
	theirs, site := testsite.StartBrowser(t), testsite.Start(t)
	account := site.Page("/account", accountPage+`<button onclick="fetch('OTHER/hit?v=from-old-tab', {mode: 'no-cors'}).catch(() => 0).then(() => this.after('Tried'))">Try</button><script>hit('loaded ' + location.hostname)</script>`)
	theirs.Open(t, account+"?ada")
	theirs.Open(t, site.OtherURL+"/account?private")
	awaitHit(t, site, "loaded 127.0.0.1")
	awaitHit(t, site, "loaded localhost")
	before := theirs.Tabs(t)
	wantTheirTabs := func(t *testing.T) {
		if after := theirs.Tabs(t); !slices.Equal(slices.Sorted(slices.Values(after)), slices.Sorted(slices.Values(before))) {
			t.Errorf("the tabs were %q, and are %q", before, after)
		}
	}

	t.Run("its profile is not opened twice", func(t *testing.T) {
		visit(t, newHost(t, host.WithProfile(theirs.Profile))).fails(actionabi.BrowserUnavailable, "snapshot", nil).shows("Another process")
	})

	t.Run("in its profile", func(t *testing.T) {
		h := withDefaultRules(t, host.WithCDPEndpoint(theirs.Endpoint))
		v, next := visit(t, h), visit(t, h)
		v.goTo(account).shows(signedIn("ada"))
		next.fails(actionabi.BrowserUnavailable, "snapshot", nil).shows("Another session")

		v.do("tab-list", nil).lacks("?private")
		index, _ := strconv.Atoi(regexp.MustCompile(`(\d+): .*\?ada`).FindStringSubmatch(v.reply.String())[1])
		v.fails(actionabi.Denied, "tab-close", args{"index": index}).do("tab-select", args{"index": index}).click("Try").shows("Tried")
		if slices.Contains(site.Hits(), "from-old-tab") {
			t.Error("a tab that was open already reached a refused host")
		}

		checkRequestsAreHeld(v.do("tab-new", nil))
		v.goTo(v.site.Page("/tall", `<p style="height: 9000px" id=o>Top</p><script>onscroll = () => hit('scrolled ' + (scrollY / innerHeight).toFixed(1))</script>`)).do("scroll", nil)
		awaitHit(t, v.site, "scrolled 0.8")
		_ = os.WriteFile(filepath.Join(h.OutputDir(), "note.txt"), []byte("héllo"), 0o600)
		v.goTo(v.site.Page("/files", `<input type=file aria-label=File onchange="files[0].text().then(text => this.after(files[0].name + ' says ' + text))">
			<a href="/echo?v=saved" download=got.txt>Save</a><a href=/echo target=_blank>Popup</a>`))
		v.do("upload", args{"target": "File", "paths": []string{"note.txt"}}).shows("note.txt says héllo").click("Save").shows("got.txt").click("Popup").leave()
		wantTheirTabs(t)
		next.goTo(account).shows(signedIn("ada")).leave()
	})

	t.Run("isolated", func(t *testing.T) {
		h := withDefaultRules(t, host.WithCDPEndpoint(theirs.Socket), host.WithIsolation())
		one, other := visit(t, h), visit(t, h)
		one.goTo(account).shows(signedOut).goTo(account + "?bo")
		other.goTo(account).shows(signedOut).do("tab-list", nil).lacks("?bo", "?ada")
		checkRequestsAreHeld(one)
		_, err := h.OpenSession(host.SessionOptions{Allow: []string{"127.0.0.1"}})
		wantBadSettings(t, err, "--accept-request-checks")

		// The person's own browsing is none of bridle's business.
		free := strings.Replace(site.Page("/free", `<script>hit('free').then(() => { alert('Theirs'); hit('dismissed') })</script>`), site.URL, site.OtherURL, 1)
		theirs.Open(t, free)
		awaitHit(t, site, "free")
		if other.goTo(account).lacks("/free", "Theirs"); slices.Contains(site.Hits(), "dismissed") {
			t.Error("the person's dialog was dismissed")
		}
		before = append(before, free)
		_ = h.Close()
		wantTheirTabs(t)
	})
}

func TestAnEndpointStaysOutOfErrors(t *testing.T) {
	for _, scheme := range []string{"http", "ws"} {
		endpoint := scheme + strings.TrimPrefix(testsite.Start(t).URL, "http") + "/hunter2?token=hunter2"
		visit(t, withDefaultRules(t, host.WithCDPEndpoint(endpoint))).fails(actionabi.BrowserUnavailable, "snapshot", nil).shows("404", "--remote-debugging-port").lacks("hunter2")
	}
}

func TestBrowserbaseSessionsAreReleased(t *testing.T) {
	type counts = browserbasemock.Counts
	socket := testsite.StartBrowser(t).Socket
	start := func(t *testing.T, socket, key string) (*browserbasemock.Mock, *host.Host) {
		mock, logs := browserbasemock.Start(t, socket), &bytes.Buffer{}
		t.Cleanup(func() {
			if strings.Contains(logs.String(), mock.SigningKey) || strings.Contains(logs.String(), browserbasemock.Key) {
				t.Errorf("the log holds a secret:\n%s", logs)
			}
		})
		return mock, withDefaultRules(t, host.WithBrowserbase(key, ""), host.WithBrowserbaseURL(mock.URL+"/"), host.WithEarlyStart(), host.WithSpareSession(),
			host.WithLogger(slog.New(slog.NewTextHandler(logs, &slog.HandlerOptions{Level: slog.LevelDebug}))))
	}

	t.Run("after use, though the API falters", func(t *testing.T) {
		mock, h := start(t, socket, browserbasemock.Key)
		v := visit(t, h)
		mock.Expect(t, counts{})
		mock.FailNext(429, 503)
		checkRequestsAreHeld(v)
		mock.Expect(t, counts{Requests: 3, Created: 1, Running: 1})
		mock.FailNext(500)
		v.leave()
		mock.Expect(t, counts{Requests: 5, Created: 1})
	})
	t.Run("with a session's own key, when the host closes", func(t *testing.T) {
		mock, h := start(t, socket, "the-hosts-own")
		visit(t, h).fails(actionabi.InvalidSettings, "snapshot", nil).shows("401").lacks("the-hosts-own")
		own := host.BrowserOptions{BrowserbaseAPIKey: browserbasemock.Key, BrowserbaseProjectID: browserbasemock.Project, UserAgent: "Rented"}
		visitWith(t, h, host.SessionOptions{Browser: own}).open(`<script>document.write(navigator.userAgent)</script>`).shows("Rented")
		_ = h.Close()
		mock.Expect(t, counts{Requests: 3, Created: 1})
	})
	t.Run("when the connection fails", func(t *testing.T) {
		mock, h := start(t, "", browserbasemock.Key)
		visit(t, h).fails(actionabi.BrowserUnavailable, "snapshot", nil).shows("410").lacks(mock.SigningKey).leave()
		mock.Expect(t, counts{Requests: 2, Created: 1})
	})
	t.Run("when cancelled while it is being created", func(t *testing.T) {
		mock, h := start(t, socket, browserbasemock.Key)
		ctx, cancel := context.WithCancel(t.Context())
		mock.OnCreate(cancel)
		if _, err := h.NewSession().Do(ctx, "snapshot", nil); !actionabi.IsType(err, actionabi.Cancelled) {
			t.Errorf("got %v", err)
		}
		_ = h.Close()
		mock.Expect(t, counts{Requests: 2, Created: 1})
	})
	t.Run("and none is made past the account's limit", func(t *testing.T) {
		mock, h := start(t, socket, browserbasemock.Key)
		mock.FailNext(429, 429, 429)
		visit(t, h).fails(actionabi.BrowserUnavailable, "snapshot", nil).shows("too many sessions")
		mock.Expect(t, counts{Requests: 3})
	})
}

func TestASessionsBrowserbaseKeyWidensNothing(t *testing.T) {
	for want, option := range map[string]host.Option{
		"--accept-request-checks": onLoopback(),
		"forbids attaching":       host.WithPolicyFiles(settingsFile(t, "forbid: attach")),
		"has secrets":             host.WithSecrets(host.Secret{Name: "password", Value: "correct horse"}),
		"saved sign-ins":          host.WithStorageState(settingsFile(t, "{}"), false),
	} {
		_, err := withDefaultRules(t, option).OpenSession(host.SessionOptions{Browser: host.BrowserOptions{BrowserbaseAPIKey: "a-clients"}})
		wantBadSettings(t, err, want)
	}
}
