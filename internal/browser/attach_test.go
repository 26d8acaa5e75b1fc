package browser

import (
	"strings"
	"testing"

	"github.com/mxschmitt/playwright-go"

	"github.com/bridle/bridle/internal/testsite"
)

// The page has run before any of our scripts, and holds on to functions that the tracker
// has had no chance to wrap.
const earlyPage = `<div id=plan>Team plan</div><div id=host></div><p id=o></p><iframe src=OTHER/inner></iframe>
<button onclick="setTimeout(() => fetch('/echo?ms=200').then(() => o.textContent = 'Chained'), 200)">Chain</button>
<button onclick="keptFetch('/echo?ms=300&v=Kept').then(r => r.text()).then(text => o.textContent = text)">Kept</button>
<script>const keptFetch = fetch.bind(window); plan.addEventListener('click', () => o.textContent = 'Chosen');
host.attachShadow({mode: 'closed'}).innerHTML = '<button>Closed</button>';
setInterval(() => 0, 40); (async () => { for (;;) await keptFetch('/echo?ms=150') })()</script>`

func TestAPageThatWasLoadedBeforeAttaching(t *testing.T) {
	for _, executable := range testsite.Browsers(t) {
		t.Run(executable, func(t *testing.T) {
			site, w, ctx := testsite.Start(t), newWindow(t, executable, 12000), t.Context()
			site.Page("/inner", `<button onclick="setTimeout(() => this.after('Framed'), 200)">Inner</button>`)
			p := must(w.engine.running(ctx, w))
			foreign := must(p.browser.NewContext(playwright.BrowserNewContextOptions{}))
			page := must(foreign.NewPage())
			must(page.Goto(site.Page("/start", strings.ReplaceAll(earlyPage, "OTHER", site.URL))))

			snapshot := observed(t, w, w.attach(ctx, p, foreign)).Snapshot
			for _, want := range []string{"[clickable]: Team plan", `button "Closed"`, `button "Inner"`} {
				if !strings.Contains(snapshot, want) {
					t.Errorf("the snapshot lacks %s:\n%s", want, snapshot)
				}
			}
			for _, step := range [][2]string{{"Chain", "Chained"}, {"Kept", ": Kept"}, {"Team plan", "Chosen"}, {"Inner", "Framed"}} {
				state := observed(t, w, w.Click(ctx, element(t, w, step[0]), Click{Count: 1}))
				if !strings.Contains(state.Changes, step[1]) || len(state.Pending) > 0 {
					t.Errorf("after clicking %s:\n%s", step[0], state)
				}
			}
		})
	}
}
