package host_test

import (
	"bytes"
	"context"
	"image/jpeg"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/host"
	"github.com/bridle/bridle/internal/testsite"
)

// colourAt names the colour at a point of the viewport by its strong channels, such as "r" or "rgb".
func colourAt(t *testing.T, frame *host.Frame, x, y float64) (name string) {
	t.Helper()
	picture, err := jpeg.Decode(bytes.NewReader(frame.Image.Data))
	if err != nil {
		t.Fatal(err)
	}
	size := picture.Bounds().Size()
	r, g, b, _ := picture.At(int(x*float64(size.X)/frame.Width), int(y*float64(size.Y)/frame.Height)).RGBA()
	for index, level := range []uint32{r, g, b} {
		if level > 0x8000 {
			name += "rgb"[index : index+1]
		}
	}
	return name
}

// pictured replays some steps on a page, and returns the run's events.
func pictured(t *testing.T, h *host.Host, options host.SessionOptions, page, steps string) (events []host.Event) {
	t.Helper()
	site := testsite.Start(t)
	site.Page("/inner", `<div style="height:900px"></div><button style="all:unset;display:block;width:200px;height:60px;background:#f00" aria-label=Inner></button>`)
	site.Page("/next", `<body style="background:#00f">`)
	options.Listeners = []host.Listener{func(event host.Event) error {
		events = append(events, event)
		return nil
	}}
	session, err := h.OpenSession(options)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	if _, err := session.Run(t.Context(), host.Task{StartURL: site.Page("/start", page), Flow: parseFlow(t, "version: 1\nsteps: ["+steps+"]")}); err != nil {
		t.Fatal(err)
	}
	return events
}

func TestFramesMarkEachTargetWhereItWasActedOn(t *testing.T) {
	const red = `style="all:unset;display:block;width:200px;height:60px;background:#f00"`
	const page = `<button ` + red + ` aria-label=Near onclick="this.style.background='#0f0'"></button>
		<div style="height:100px;overflow:auto"><div style="height:300px"></div><input ` + red + ` aria-label=Clipped></div>
		<iframe src=OTHER/inner></iframe><div style="height:3000px"></div><a href=/next ` + red + ` aria-label=Far></a>`
	for _, browser := range testsite.Browsers(t) {
		h := newHost(t, host.WithBrowser(browser))
		for name, screen := range map[string]host.BrowserOptions{"plain": {}, "dense": {DeviceScale: 2}, "phone": {Device: "iPhone 15"}} {
			t.Run(browser+"/"+name, func(t *testing.T) {
				events := pictured(t, h, host.SessionOptions{Frames: true, Browser: screen}, page, `click: Near, fill: [Clipped, x], click: Inner, click: Far`)
				var before *host.Frame
				marked := 0
				for _, event := range events {
					if event.Kind == host.ActionStarting {
						before = event.Frame
					}
					if event.Kind != host.ActionEnded || len(event.Call.Targets) == 0 {
						continue
					}
					if event.Scrolled != nil {
						before = event.Scrolled
					}
					if before == nil || before.Target == nil {
						t.Fatalf("%s has no marked picture", event.Call.Args)
					}
					box := *before.Target
					if marked++; colourAt(t, before, box.X+box.Width-20, box.Y+20) != "r" || colourAt(t, before, box.X+box.Width+20, box.Y+20) != "rgb" {
						t.Errorf("%s: %+v is not where the target is drawn", event.Call.Args, box)
					}
					if marked == 1 && colourAt(t, event.Frame, box.X+20, box.Y+20) != "g" {
						t.Error("the picture after the first click does not show what it did")
					}
				}
				if last := events[len(events)-1].Frame; marked != 4 || last == nil || colourAt(t, last, 50, 50) != "b" {
					t.Errorf("%d targets were marked, or the last picture is not of the last page", marked)
				}
			})
		}
	}
}

func TestFramesBlackOutSecretsAndLeaveNoTrace(t *testing.T) {
	const page = `<body style="margin:0;background:#0f0"><input aria-label=Key style="width:300px;height:80px" oninput="echo.textContent=value"><p id=echo style="margin:0;height:80px">`
	var withhold atomic.Bool
	output := policy{actionabi.AboutOutput, func(actionabi.Question) (actionabi.Answer, error) {
		return actionabi.Answer{Verdict: actionabi.Allow, WithholdImages: withhold.Load()}, nil
	}}
	log := filepath.Join(t.TempDir(), "audit.jsonl")
	h := newHost(t, host.WithSecrets(host.Secret{Name: "key", Value: "open-sesame"}), host.WithPolicies(output), host.WithAuditLog(log))
	run := func(frames bool) (events []host.Event, records int) {
		count := func() int {
			return strings.Count(readFile(t, log), `"kind":"output"`) + strings.Count(readFile(t, log), `"kind":"action"`)
		}
		earlier := count()
		events = pictured(t, h, host.SessionOptions{Frames: frames, Browser: host.BrowserOptions{DeviceScale: 2}}, page, `fill: [Key, "%key%"]`)
		return events, count() - earlier
	}
	plain, plainRecords := run(false)
	events, records := run(true)
	if len(events) != len(plain) || records != plainRecords || records == 0 || slices.ContainsFunc(plain, func(event host.Event) bool { return event.Frame != nil }) {
		t.Errorf("with pictures there are %d events and %d records, and without %d and %d", len(events), records, len(plain), plainRecords)
	}
	last := events[len(events)-1].Frame
	if got := []string{colourAt(t, last, 280, 40), colourAt(t, last, 400, 120), colourAt(t, last, 400, 40)}; !slices.Equal(got, []string{"", "", "g"}) {
		t.Errorf("the field, its echo and the page beside them are %q", got)
	}

	withhold.Store(true)
	events, _ = run(true)
	for _, event := range events {
		if frame := event.Frame; (frame != nil && (!frame.Withheld || frame.Image.Data != nil)) || (frame == nil && event.Kind == host.TaskEnded) {
			t.Errorf("the picture of %s is not marked as withheld", event.Kind)
		}
	}
}

// watch returns a function that waits for a picture of a page with a colour. Each picture passes check first.
func watch(t *testing.T, session *host.Session, check func(*host.Frame)) (await func(colour string)) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	frames := make(chan host.Frame, 1000)
	go func() {
		defer close(frames)
		session.Watch(ctx, func(frame host.Frame) { frames <- frame })
	}()
	t.Cleanup(cancel)
	return func(colour string) {
		t.Helper()
		for frame := range frames {
			if check(&frame); colourAt(t, &frame, 600, 600) == colour {
				return
			}
		}
		t.Fatalf("the screen never turned %s", colour)
	}
}

func TestWatchShowsACallAsItRunsAndFollowsTabs(t *testing.T) {
	for _, browser := range testsite.Browsers(t) {
		v := visit(t, newHost(t, host.WithBrowser(browser)))
		await := watch(t, v.session, func(frame *host.Frame) {
			if frame.Width != 1280 || frame.Height != 720 {
				t.Errorf("%s: a picture of %g by %g", browser, frame.Width, frame.Height)
			}
		})
		v.open(`<body style="background:#f00">`)
		await("r")

		// The call ends only once its picture has been seen, and that is the last of a fast movement.
		seen, ended := make(chan struct{}), make(chan error)
		v.site.HandleFunc("/seen", func(http.ResponseWriter, *http.Request) { <-seen })
		go func() {
			_, err := v.session.Do(t.Context(), "eval", args{"expression": `async () => {
				for (let i = 0; i < 20; i++) { document.body.style.background = 'rgb(255 0 ' + i * 5 + ')'; await new Promise(requestAnimationFrame) }
				document.body.style.background = '#0f0'; await fetch('/seen') }`})
			ended <- err
		}()
		await("g")
		if close(seen); <-ended != nil {
			t.Fatal("the call failed")
		}
		v.do("tab-new", args{"url": v.site.Page("/other", `<body style="background:#00f">`)})
		await("b")
		v.do("tab-close", nil)
		await("g")
	}
}

func TestWatchChecksEveryPictureWhereThereAreSecrets(t *testing.T) {
	v := visit(t, newHost(t, host.WithSecrets(host.Secret{Name: "key", Value: "open-sesame"})))
	v.open(`<body style="margin:0;background:#f00" onkeydown="document.body.style.background='#0f0'"><p style="margin:0;height:80px">open-sesame`)
	await := watch(t, v.session, func(frame *host.Frame) {
		if colour := colourAt(t, frame, 300, 40); colour != "" {
			t.Errorf("the secret's line is %s", colour)
		}
	})
	await("r")
	control, err := v.session.TakeOver(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer control.Release()
	if _, err := control.Do(t.Context(), "press", args{"key": "Enter"}); err != nil {
		t.Fatal(err)
	}
	await("g")
}

func BenchmarkFrames(b *testing.B) {
	recorded, _ := recordPurchase(b)
	h, err := host.New(onLoopback())
	if err != nil {
		b.Fatal(err)
	}
	defer h.Close()
	for name, frames := range map[string]bool{"without": false, "with": true} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				session, _ := h.OpenSession(host.SessionOptions{Frames: frames})
				if _, err := session.Run(b.Context(), host.Task{Flow: recorded, StartURL: openShop(b).url, Variables: account}); err != nil {
					b.Fatal(err)
				}
				_ = session.Close()
			}
		})
	}
}
