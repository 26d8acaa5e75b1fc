package api_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/providers/chat"
	"github.com/bridle/bridle/host"
	"github.com/bridle/bridle/host/api"
	"github.com/bridle/bridle/internal/chatmock"
)

// viewer has the live page open in a real browser.
type viewer struct {
	client
	session *host.Session
}

func (c client) view(fragment string) viewer {
	c.Helper()
	h, err := host.New(host.WithAllowedHosts("127.0.0.1"), host.WithOutputDir(c.TempDir()), host.WithViewport(1440, 1000))
	if err != nil {
		c.Fatal(err)
	}
	c.Cleanup(func() { _ = h.Close() })
	v := viewer{c, h.NewSession()}
	v.do("goto", object{"url": c.url + "/" + fragment})
	return v
}

func (v viewer) do(action string, args object) actionabi.Reply {
	v.Helper()
	reply, err := v.session.Do(v.Context(), action, args)
	if err != nil {
		v.Fatalf("%s %v: %s", action, args, reply)
	}
	return reply
}

func (v viewer) sees(texts ...string) {
	v.Helper()
	for _, text := range texts {
		v.do("wait", object{"text": text, "seconds": 30})
	}
}

func (v viewer) push(button string) {
	v.Helper()
	v.sees(button)
	v.do("click", object{"target": fmt.Sprintf("button %q", button)})
}

func (v viewer) eval(script string) string {
	v.Helper()
	return string(v.do("eval", object{"expression": script}).Data)
}

// onScreen is the point of the live page at which a point of the watched one is drawn.
func (v viewer) onScreen(x, y int) (at actionabi.Point) {
	v.Helper()
	v.until("the screen shows", func() bool { return v.eval(`document.querySelector('.screen img')?.naturalWidth > 0`) == "true" })
	return as[actionabi.Point](v, v.eval(fmt.Sprintf(`() => { const box = document.querySelector('.screen img').getBoundingClientRect();
		return {x: box.left + %d * box.width / 1280, y: box.top + %d * box.height / 720} }`, x, y)))
}

func (v viewer) clickScreen(x, y int) {
	v.Helper()
	at := v.onScreen(x, y)
	v.do("click", object{"target": fmt.Sprintf("%.0f,%.0f", at.X, at.Y)})
}

func (c client) until(what string, happened func() bool) {
	c.Helper()
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.Fatalf("it never came about that %s; the site has %q", what, c.site.Hits())
		}
	}
}

func (c client) hits(want ...string) {
	c.Helper()
	c.until(fmt.Sprintf("the site got %q", want), func() bool { return slices.Equal(c.site.Hits(), want) })
}

func TestTheLivePageApprovesAndSignsIn(t *testing.T) {
	const secret, typed = "open-sesame-42", "Zebra é!"
	markup := func(name string) string {
		return `</script><img src="/v1/` + name + `" onerror="document.title='ran'">`
	}
	first := chatmock.Call("fill", object{"target": "Key", "value": "%key%"}).And("click", object{"target": "Pay"})
	first.Text = markup("model") + " " + secret
	model := chatmock.Start(t, chatmock.Sequence(first, chatmock.Call("ask-user", object{"question": markup("question")}), chatmock.Done("All paid.")))
	rules, log := filepath.Join(t.TempDir(), "policy.yaml"), filepath.Join(t.TempDir(), "audit.jsonl")
	if err := os.WriteFile(rules, []byte("actions: [{action: click, name: Pay, verdict: ask}]"), 0o600); err != nil {
		t.Fatal(err)
	}
	c := serve(t, api.Config{}, host.WithProviders(chat.New(chat.Config{BaseURL: model.URL})), host.WithModel("chat/mock"),
		host.WithSecrets(host.Secret{Name: "key", Value: secret}), host.WithPolicyFiles(rules), host.WithAuditLog(log))
	title, _ := json.Marshal(markup("title"))
	start := c.site.Page("/start", `<script>document.title = `+string(title)+`</script><input aria-label=Key oninput="echo.textContent = value"><p id=echo></p><button onclick="hit('paid')">Pay</button>
		<form onsubmit="hit(word.value); word.value = ''; return false"><input id=word type=password style="position:absolute;left:800px;top:400px;width:100px;height:40px"></form>`)

	v := c.view("#token=" + token)
	v.sees("Nothing is running")
	task := "/v1/tasks/" + as[api.TaskInfo](t, c.want(202, "POST /v1/tasks", object{"task": markup("task") + " " + secret, "startUrl": start, "ask": true})).ID
	v.sees("Approval needed", markup("task")+" %key%", markup("model")+" %key%", markup("title"))
	v.push("Approve")
	v.sees("Approved", markup("question"))
	v.push("Take over")
	v.sees("You have the browser")
	v.clickScreen(850, 420)
	v.do("type", object{"value": typed + "x"})
	v.do("press", object{"key": "Backspace"})
	v.do("press", object{"key": "Enter"})
	c.hits("paid", typed)
	v.do("fill", object{"target": "Your answer", "value": "I have signed in."})
	v.push("Send")
	v.sees("Succeeded", "All paid.", "A person used the browser")
	c.holds(model.Requests()[2].LastText(), "I have signed in.")

	v.do("click", object{"target": "css=.row >> text=Pay"})
	v.until("a step's picture shows", func() bool {
		return v.eval(`document.querySelector('.mark')?.previousElementSibling.naturalWidth === 1280`) == "true"
	})
	if got := v.eval(`[location.href, document.cookie, document.title, document.images.length]`); strings.ReplaceAll(got, " ", "") != `["`+c.url+`/","","bridle",1]` {
		t.Errorf("the address, cookies, title and count of images are %s", got)
	}
	v.push("Save the report")
	audit, _ := os.ReadFile(log)
	c.holds(string(audit), host.Person)
	kept := map[string]string{
		"page": v.eval(`document.body.textContent`), "audit log": string(audit), "events": c.want(200, "GET "+task+"/events", nil),
		"view": c.want(200, "GET "+task+"/view", nil), "report": c.want(200, "GET "+task+"/report", nil),
	}
	c.holds(kept["report"], "All paid.", `"pictures":{"`)
	for name, text := range kept {
		// Typing may go a letter at a time.
		if strings.Contains(text, secret) || strings.Contains(text, "Zebra") || strings.Contains(text, `"Z"`) || strings.Contains(text, `"Z\"`) {
			t.Errorf("the %s holds the secret, or what the person typed", name)
		}
	}
}

func TestTheLivePageTakesOverStopsAndLetsGo(t *testing.T) {
	c := serve(t, api.Config{})
	session := c.open(nil, c.site.Page("/start", `<body style="height:3000px" onscroll="onscroll = null; hit('scrolled')">
		<button style="position:fixed;left:100px;top:100px;width:80px;height:40px" onclick="hit(confirm('Sure?'))">Ask</button>
		<input type=range value=0 style="position:fixed;left:400px;top:100px;width:200px;height:20px;margin:0" onchange="hit(value)">`))
	v := c.view("")
	v.do("fill", object{"target": "Token", "value": "not-the-token"})
	v.push("Open")
	v.sees("That token is not")
	v.do("fill", object{"target": "Token", "value": token})
	v.push("Open")
	v.push("Take over")
	v.sees("You have the browser")

	v.clickScreen(140, 120)
	v.sees("Sure?")
	v.push("OK")
	c.hits("true")
	from, to := v.onScreen(408, 110), v.onScreen(700, 110)
	v.do("mousemove", object{"x": from.X, "y": from.Y})
	v.do("mousedown", nil)
	v.do("mousemove", object{"x": to.X, "y": to.Y})
	v.do("mouseup", nil)
	c.hits("true", "100")
	v.do("scroll", object{"target": fmt.Sprintf("%.0f,%.0f", to.X, to.Y), "dy": 300})
	c.hits("true", "100", "scrolled")
	v.do("press", object{"key": "Escape"})
	if got := v.eval(`document.activeElement.textContent`); got != `"Hand back"` {
		t.Errorf("Escape leaves the focus on %s", got)
	}

	v.do("reload", nil)
	c.until("the browser was handed back", func() bool { return !as[api.SessionInfo](t, c.want(200, "GET "+session, nil)).Controlled })
	c.want(202, "POST /v1/tasks", object{"flow": "{version: 1, task: Dawdle, steps: [wait: 30, wait: 30]}", "startUrl": c.site.URL + "/start"})
	v.push("Stop")
	v.sees("Cancelled", "Save the report")
	v.do("resize", object{"width": 360, "height": 740})
	v.do("click", object{"target": "Tasks and sessions"})
	v.do("click", object{"target": `css=a[href^="#sessions/"]`})
	v.sees("Take over", "A person used the browser")
	if v.eval(`document.documentElement.scrollWidth <= innerWidth`) != "true" {
		t.Error("the page is wider than a phone")
	}
}

func TestViewsRefuseWhatIsNotThere(t *testing.T) {
	c := serve(t, api.Config{})
	session := "/v1/sessions/" + as[api.SessionInfo](t, c.want(201, "POST /v1/sessions", nil)).ID
	c.want(400, "GET "+session+"/view?after=soon", nil)
	for _, path := range []string{session + "/pictures/none", "/v1/sessions/none/screen", "/v1/tasks/none/report", "/v1/tasks/none/view"} {
		c.want(404, "GET "+path, nil)
	}
	page := c.send("GET /", nil, "Authorization", "")
	defer page.Body.Close()
	if page.StatusCode != http.StatusOK || page.Header.Get("Content-Security-Policy") != "frame-ancestors 'none'" {
		t.Errorf("the page came with %d and %v", page.StatusCode, page.Header)
	}
}
