package browser

import (
	"errors"
	"testing"
	"time"

	"github.com/bridle/bridle/internal/testsite"
)

func TestScriptBox(t *testing.T) {
	for _, executable := range testsite.Browsers(t) {
		t.Run(executable, func(t *testing.T) {
			w := newWindow(t, executable, 12000)
			// begun returns a box whose script has made its first call.
			begun := func(code string) *ScriptBox {
				box := must(w.OpenScriptBox(t.Context()))
				must(box.Exchange(t.Context(), params{"code": code}))
				return box
			}
			expect := func(box *ScriptBox, want error) {
				t.Helper()
				defer box.Close()
				if _, err := box.Exchange(t.Context(), params{}); !errors.Is(err, want) {
					t.Errorf("got %v, want %v", err, want)
				}
			}

			looping := begun("() => { for (;;); }")
			looping.timeLeft = 300 * time.Millisecond
			expect(looping, errScriptSlow)

			crashing := begun("() => new Promise(() => {})")
			session := must(crashing.context.NewCDPSession(crashing.page))
			start(func() (any, error) { return session.Send("Page.crash", nil) })
			expect(crashing, errScriptCrashed)

			// The proxy holds by itself, without the policy or offline mode.
			site, box := testsite.Start(t), begun("() => 1")
			must[any](nil, box.context.SetOffline(false))
			if _, err := must(box.context.NewPage()).Goto(site.URL + "/hit?v=out"); err == nil || len(site.Hits()) > 0 {
				t.Errorf("the box's context reached the server: %v", site.Hits())
			}
			expect(box, nil)

			if left := must(w.engine.running(t.Context(), w)).browser.Contexts(); len(left) > 0 {
				t.Errorf("%d contexts are left open", len(left))
			}
		})
	}
}
