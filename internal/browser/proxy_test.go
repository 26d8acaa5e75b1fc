package browser

import (
	"context"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mxschmitt/playwright-go"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/egress"
	"github.com/bridle/bridle/internal/testsite"
)

func TestNothingLoadsWithTheProxyStopped(t *testing.T) {
	for _, executable := range testsite.Browsers(t) {
		t.Run(executable, func(t *testing.T) {
			site, w := testsite.Start(t), newWindow(t, executable, 12000)
			if err := w.open(t.Context()); err != nil {
				t.Fatal(err)
			}
			page := must(w.context.NewPage())
			must(page.Goto(site.URL + "/hit?v=before"))
			w.proxy.Close()
			_, _ = page.Evaluate(`url => fetch(url, {mode: 'no-cors'}).catch(() => 0)`, site.OtherURL+"/hit?v=fetch")
			if _, err := page.Goto(site.URL + "/hit?v=after"); err == nil || !slices.Equal(site.Hits(), []string{"before"}) {
				t.Errorf("the error was %v, and the server got %q", err, site.Hits())
			}
		})
	}
}

// manyResources serves a page of 200 scripts, style sheets and pictures of 10 KB, none of them cached.
func manyResources(delay time.Duration) http.Handler {
	page := "<!doctype html><link rel=icon href=data:,>"
	for n := range 200 {
		page += fmt.Sprintf([]string{"<script defer src=/%d.js></script>", "<link rel=stylesheet href=/%d.css>", "<img src=/%d.png>", "<img src=/%d.png>"}[n%4], n)
	}
	var picture strings.Builder
	_ = png.Encode(&picture, image.NewGray(image.Rect(0, 0, 9, 9)))
	padding := strings.Repeat(" ", 10_000)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(delay)
		_, extension, _ := strings.Cut(r.URL.Path, ".")
		content := map[string][2]string{"": {"text/html", page}, "js": {"text/javascript", "0"}, "css": {"text/css", "p{}"},
			"png": {"image/png", picture.String()}}[extension]
		w.Header().Set("Content-Type", content[0])
		w.Header().Set("Cache-Control", "no-store")
		_, _ = w.Write([]byte(content[1] + padding))
	})
}

// The two contexts take turns in one browser, and their medians are compared.
func BenchmarkProxyOn200Resources(b *testing.B) {
	p := must(newWindow(b, "", 0).engine.running(b.Context(), nil))
	proxy := must(egress.Start(egress.Options{Check: func(context.Context, actionabi.ConnectionQuestion) error { return nil }}))
	defer proxy.Close()
	var pages []playwright.Page
	for _, route := range []*playwright.Proxy{nil, {Server: proxy.URL(), Bypass: new("<-loopback>")}} {
		pages = append(pages, must(must(p.browser.NewContext(playwright.BrowserNewContextOptions{Proxy: route, IgnoreHttpsErrors: new(true)})).NewPage()))
	}
	for _, protocol := range []string{"http1", "https2"} {
		for _, delay := range []time.Duration{0, 10 * time.Millisecond} {
			b.Run(fmt.Sprint(protocol, "/", delay), func(b *testing.B) {
				server := httptest.NewUnstartedServer(manyResources(delay))
				if server.EnableHTTP2 = protocol == "https2"; server.EnableHTTP2 {
					server.StartTLS()
				} else {
					server.Start()
				}
				defer server.Close()
				var times [2][]time.Duration
				for b.Loop() {
					for side, page := range pages {
						began := time.Now()
						must(page.Goto(server.URL))
						times[side] = append(times[side], time.Since(began))
					}
				}
				for side, unit := range []string{"direct-ms", "proxied-ms"} {
					slices.Sort(times[side])
					b.ReportMetric(times[side][len(times[side])/2].Seconds()*1000, unit)
				}
			})
		}
	}
}
