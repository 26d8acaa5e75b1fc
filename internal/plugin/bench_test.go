package plugin_test

import (
	"encoding/json"
	"io"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/host"
	"github.com/bridle/bridle/internal/plugin"
	"github.com/bridle/bridle/internal/pluginbuild"
	"github.com/bridle/bridle/internal/testsite"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func example(b *testing.B, name string) []byte {
	return must(pluginbuild.Build(b.Context(), "../../plugins/examples/"+name, io.Discard))
}

func BenchmarkVerdict(b *testing.B) {
	page := actionabi.URL{Href: "https://shop.test/cart", Scheme: "https", Host: "shop.test", Port: 443, Path: "/cart"}
	click := actionabi.Call{Action: "click", Args: json.RawMessage(`{"target":"e7"}`), Targets: []actionabi.Target{
		{Argument: "target", Value: "e7", Element: &actionabi.Element{Ref: "e7", Role: "button", Name: "Pay", Tag: "button", Frame: page}},
	}}
	for name, question := range map[string]actionabi.Question{
		"url-allowlist":  {Kind: actionabi.AboutNavigation, Navigation: &actionabi.NavigationQuestion{URL: page}},
		"ref-validation": {Kind: actionabi.AboutAction, Action: &actionabi.ActionQuestion{Call: click, Page: page}},
		"redact": {Kind: actionabi.AboutOutput, Output: &actionabi.OutputQuestion{Action: "click", Page: page,
			Texts: []string{`Clicked button "Pay" [ref=e7].`, page.Href, "Cart", "", "New:\n- status [ref=e9]: Receipt sent to ada@shop.test", ""}}},
	} {
		b.Run(name, func(b *testing.B) {
			loaded := must(plugin.Load(b.Context(), plugin.Options{Module: example(b, name)}))
			defer loaded.Close()
			ctx := plugin.NewScope(nil).Attach(b.Context())
			for b.Loop() {
				if answer := must(loaded.Policies[0].Decide(ctx, question)); answer.Verdict != actionabi.Allow {
					b.Fatal(answer)
				}
			}
		})
	}
}

func BenchmarkLoadCached(b *testing.B) {
	module := example(b, "url-allowlist")
	for b.Loop() {
		_ = must(host.New(host.WithPlugins(host.Plugin{Module: module, SHA256: plugin.Digest(module)}))).Close()
	}
}

// compare takes turns between two ways of doing a thing, in random order, and reports the median of each.
func compare(b *testing.B, without, with func() time.Duration) {
	var times [2][]time.Duration
	ways, random := [2]func() time.Duration{without, with}, rand.New(rand.NewPCG(3, 4))
	for b.Loop() {
		for _, side := range random.Perm(2) {
			times[side] = append(times[side], ways[side]())
		}
	}
	for index, name := range []string{"ms-without", "ms-with"} {
		slices.Sort(times[index])
		b.ReportMetric(times[index][len(times[index])/2].Seconds()*1000, name)
	}
}

const counter = `<button onclick="o.textContent++">Go</button><p id=o>0</p>`

func BenchmarkStartToFirstPage(b *testing.B) {
	url, module := testsite.Start(b).Page("/", counter), example(b, "ref-validation")
	start := func(plugins ...host.Plugin) func() time.Duration {
		return func() time.Duration {
			began := time.Now()
			h := must(host.New(host.WithAllowedHosts("127.0.0.1"), host.WithEarlyStart(), host.WithPlugins(plugins...)))
			defer h.Close()
			must(h.NewSession().Do(b.Context(), "goto", map[string]string{"url": url}))
			return time.Since(began)
		}
	}
	compare(b, start(), start(host.Plugin{Module: module, SHA256: plugin.Digest(module)}))
}

// BenchmarkClickUnderThreePolicies gives each side a host and a browser of its own. Its
// control, with no plugins on either side, shows how far two browsers differ by chance.
func BenchmarkClickUnderThreePolicies(b *testing.B) {
	var three []host.Plugin
	for _, name := range []string{"url-allowlist", "ref-validation", "redact"} {
		three = append(three, host.Plugin{Module: example(b, name)})
	}
	three[0].Settings = json.RawMessage(`{"allow": ["127.0.0.1"]}`)
	url, random := testsite.Start(b).Page("/", counter), rand.New(rand.NewPCG(1, 2))
	click := func(b *testing.B, plugins []host.Plugin) func() time.Duration {
		h := must(host.New(host.WithAllowedHosts("127.0.0.1"), host.WithPlugins(plugins...)))
		b.Cleanup(func() { _ = h.Close() })
		session := h.NewSession()
		must(session.Do(b.Context(), "goto", map[string]string{"url": url}))
		return func() time.Duration {
			// A fixed pause would give each side its own place in the browser's frame.
			time.Sleep(time.Duration(random.IntN(17000)) * time.Microsecond)
			began := time.Now()
			must(session.Do(b.Context(), "click", map[string]string{"target": "e1"}))
			return time.Since(began)
		}
	}
	b.Run("control", func(b *testing.B) { compare(b, click(b, nil), click(b, nil)) })
	b.Run("plugins", func(b *testing.B) { compare(b, click(b, nil), click(b, three)) })
}
