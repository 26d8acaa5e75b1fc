package mcp

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/bridle/bridle/host"
	"github.com/bridle/bridle/internal/testsite"
)

func (u *user) expectAllUsed(except []row) {
	u.t.Helper()
	for _, tool := range u.tools() {
		if !u.used[tool.Name] && !hasRow(except, plainName(tool.Name)) {
			u.t.Errorf("%s was not tried", tool.Name)
		}
	}
}

func TestEveryBasicTool(t *testing.T) {
	site := testsite.Start(t)
	site.Page("/next", `<h1>Next</h1><p>`+strings.Repeat("word ", 5000)+`The end</p>`)
	page := site.Page("/", `<h1>Form</h1><script>const say = text => log.textContent = text</script>
		<form onsubmit="say('sent ' + who.value + town.value + size.value); return false">
			<label>Name <input id="who"></label> <input id="town" placeholder="Your town"> <button hidden></button>
			<label>Size <select id="size"><option value="s">Small<option value="l">Large</select></label>
		</form>
		<button class="bell" data-testid="the bell" onclick="say('rung ' + ++this.value)">Ring</button>
		<button onclick="alert('First'); say('confirmed ' + confirm('Sure?')); fetch('OTHER').catch(() => {})">Ask</button>
		<a href="/next">Onward</a> <p id="log"></p>`)
	server := newServer(t, Options{Tools: []string{basicSet}}, host.WithBaseURL(site.URL))
	u := connect(t, server, nil)
	// Each state is whole, however little has changed.
	state := func(tool, args string, wants ...string) string {
		t.Helper()
		text := u.use(tool, args, append(wants, `heading "Form"`, `link "Onward"`)...)
		if !strings.HasPrefix(text, "URL: "+page+"\nTitle: Test\n\n<untrusted-") {
			t.Errorf("%s gave no state:\n%s", tool, text)
		}
		return text
	}

	ref := regexp.MustCompile(`"Ring" \[ref=(e\d+)`).FindStringSubmatch(state("visit", `{"url": "/"}`))[1]
	for index, target := range []string{ref, "ref=" + ref, "Ring", ".bell", "@the bell"} {
		state("click", jsonOf("target", target), "rung "+string(rune('1'+index)))
	}
	state("select", `{"target": "Size", "value": "s"}`)
	state("select", `{"target": "Size", "value": "Large"}`)
	state("fill", `{"target": "Name", "value": "Ada"}`)
	state("fill", `{"target": "Your town", "value": "Ely"}`)
	state("press", `{"key": "Enter"}`, "sent AdaElyl")
	state("click", `{"target": "Ask"}`, `alert "First", dismissed`, `confirm "Sure?", dismissed`, "confirmed false", "Blocked: ")
	state("snapshot", `{}`)
	u.use("click", `{"target": "@absent"}`, "Error [target_not_found]: ", " Fix: ")
	u.use("text", `{"target": "#log"}`, "confirmed false", "!Form", "!URL: ")
	u.use("click", `{"target": "Onward"}`, `heading "Next"`)
	u.use("text", `{"target": ""}`, "Next", "The end")
	state("back", `{}`)

	path := u.use("screenshot", `{"path": "../shots/form.png"}`)
	if picture, err := os.ReadFile(path); err != nil || string(picture[1:4]) != "PNG" || filepath.Dir(path) != server.host.OutputDir() {
		t.Errorf("the screenshot is at %q (%v)", path, err)
	}
	if text := u.use("close", `{}`); text != "Closed." {
		t.Errorf("close said %q", text)
	}
	u.expectAllUsed(nil)
}
