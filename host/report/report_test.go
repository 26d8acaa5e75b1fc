package report_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/providers/chat"
	"github.com/bridle/bridle/builtin/providers/flow"
	"github.com/bridle/bridle/host"
	"github.com/bridle/bridle/host/report"
	"github.com/bridle/bridle/internal/chatmock"
	"github.com/bridle/bridle/internal/testsite"
)

type args = map[string]any

func newHost(t *testing.T, options ...host.Option) *host.Host {
	t.Helper()
	h, err := host.New(append(options, host.WithAllowedHosts("127.0.0.1"), host.WithOutputDir(t.TempDir()))...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = h.Close() })
	return h
}

func withModel(t *testing.T, replies ...chatmock.Reply) host.Option {
	return host.WithProviders(chat.New(chat.Config{BaseURL: chatmock.Start(t, chatmock.Sequence(replies...)).URL}))
}

func record(t *testing.T, h *host.Host, task host.Task) *report.Recorder {
	t.Helper()
	recorder := new(report.Recorder)
	session, err := h.OpenSession(host.SessionOptions{Listeners: []host.Listener{recorder.Note}, Frames: true})
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	task.Model = "chat/mock"
	if result, err := session.Run(t.Context(), task); !result.AgentResult.Success {
		t.Fatal(err)
	}
	return recorder
}

// reader has a report open in a real browser.
type reader struct {
	*testing.T
	session *host.Session
	file    string
}

func open(t *testing.T, site *testsite.Site, recorder *report.Recorder) reader {
	t.Helper()
	var file bytes.Buffer
	if err := recorder.WriteHTML(&file); err != nil {
		t.Fatal(err)
	}
	site.HandleFunc("/report", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(file.Bytes()) })
	r := reader{t, newHost(t).NewSession(), file.String()}
	r.do("goto", args{"url": site.URL + "/report"})
	return r
}

func (r reader) do(action string, arguments args) actionabi.Reply {
	r.Helper()
	reply, err := r.session.Do(r.Context(), action, arguments)
	if err != nil {
		r.Fatalf("%s %v: %s", action, arguments, reply)
	}
	return reply
}

func (r reader) sees(texts ...string) {
	r.Helper()
	for _, text := range texts {
		r.do("wait", args{"text": text, "seconds": 30})
	}
}

// finds waits until a script's condition is true.
func (r reader) finds(condition string) {
	r.Helper()
	script := `async () => { const $ = (s) => document.querySelector(s); for (let i = 0; i < 400; i++) { if (` + condition + `) return true; await new Promise((go) => setTimeout(go, 50)) } return false }`
	if reply := r.do("eval", args{"expression": script}); string(reply.Data) != "true" {
		r.Errorf("this is not true: %s", condition)
	}
}

func markup(name string) string {
	return `</script></title><img src="/hit?v=` + name + `" onerror="fetch('/hit?v=ran')">`
}

func TestAReportShowsTheRunAsTextAndKeepsSecretsOut(t *testing.T) {
	const secret, password, variable = "open-sesame-42", "typed-by-the-model", "a-variables-value"
	site := testsite.Start(t)
	title, _ := json.Marshal(markup("title"))
	start := site.Page("/start", `<script>document.title = `+string(title)+`</script><input aria-label=Key oninput="echo.textContent = 'Echo ' + value"><p id=echo></p>
		<input type=password aria-label=Password><input type=password aria-label=Again><a href="OTHER/away">Away</a>
		<button style="position:absolute;left:640px;top:360px;width:128px;height:72px" onclick="echo.textContent = 'Saved it'">Save</button>`)
	first := chatmock.Call("fill", args{"target": "Key", "value": "%key%"}).And("fill", args{"target": "Password", "value": password}).
		And("fill", args{"target": "Again", "value": "%mine%"}).And("click", args{"target": "Save"})
	first.Text = markup("model") + " " + secret
	h := newHost(t, withModel(t, first, chatmock.Call("click", args{"target": "Away"}), chatmock.Done(markup("answer"))), host.WithSecrets(host.Secret{Name: "key", Value: secret}))
	r := open(t, site, record(t, h, host.Task{Task: markup("task") + " " + secret, StartURL: start, Variables: map[string]string{"mine": variable}}))

	for _, hidden := range []string{secret, password, variable} {
		if strings.Contains(r.file, hidden) {
			t.Errorf("the report holds %q", hidden)
		}
	}
	r.sees("Succeeded", markup("task")+" %key%", markup("model")+" %key%", markup("answer"), "Variables: mine", "330", "300 in, 30 out", "Denied", "Policy: url-allowlist")
	r.do("click", args{"target": `text=Save`})
	r.sees(markup("title"), `Clicked button "Save"`, "Saved it")
	// The mark is a tenth of the picture each way, and starts at its middle.
	r.finds(`$('.mark') && (([m, p]) => [m.left - p.left - p.width / 2, m.top - p.top - p.height / 2, m.width - p.width / 10, m.height - p.height / 10].every((d) => Math.abs(d) < 2))
		(['.mark', '.picture img'].map((s) => $(s).getBoundingClientRect())) && $('.picture img').naturalWidth === 1280`)

	r.do("press", args{"key": "ArrowRight"})
	r.finds(`!$('.mark') && $('[aria-pressed=true]').textContent === 'After'`)
	r.do("press", args{"key": "ArrowUp", "repeat": 3})
	r.sees("Echo %key%")
	r.finds(`document.activeElement === $('[aria-current]') && document.activeElement.textContent.includes('Key')`)

	r.do("resize", args{"width": 360, "height": 740})
	r.finds(`$('[aria-current]').parentElement.contains($('.picture')) && document.documentElement.scrollWidth <= innerWidth`)
	r.finds(`document.title.startsWith('</script></title><img') && document.images.length === 1 && await fetch('/hit?v=fetched').then(() => false, () => true)`)
	if hits := site.Hits(); len(hits) > 0 {
		t.Errorf("the report reached the network: %q", hits)
	}
}

func TestAReportShowsWhatWasMended(t *testing.T) {
	site := testsite.Start(t)
	script, err := flow.Parse("flow", []byte("version: 1\nsteps:\n- click: button \"Continue\"\n- fill: {target: Gone, value: sesame}\n"))
	if err != nil {
		t.Fatal(err)
	}
	model := chatmock.Start(t, func(request chatmock.Request) chatmock.Reply {
		return chatmock.Call(request.Tools[0].Name, args{"target": []string{"Onward", "Key"}[request.Index]})
	})
	h := newHost(t, host.WithProviders(chat.New(chat.Config{BaseURL: model.URL})))
	recorder := record(t, h, host.Task{Flow: script, Mend: true, StartURL: site.Page("/start", `<button>Onward</button><input type=password aria-label=Key>`)})
	var kinds []string
	for _, entry := range recorder.View(0).Entries {
		kinds = append(kinds, entry.Kind+entry.Action)
	}
	if want := []string{"actiongoto", "actionclick", "thought", "actionclick", "actionfill", "thought", "actionfill", "actiondone"}; !slices.Equal(kinds, want) {
		t.Errorf("the entries are %q, want %q", kinds, want)
	}
	r := open(t, site, recorder)
	r.sees("Replay of a flow", "Mended step 1, at line 3", `+ click: button "Onward"`)
	if r.finds(`$('.row .tag').textContent === 'mended'`); strings.Contains(r.file, "sesame") {
		t.Error("the report holds the password of a step that was mended")
	}
}

func TestALongRunStaysWithinBounds(t *testing.T) {
	const actions = 3000
	var recorder report.Recorder
	note := func(event host.Event) { _ = recorder.Note(event) }
	outer := &actionabi.Call{Action: "run-code"}
	note(host.Event{Kind: host.ActionStarting, Call: outer})
	for number := range actions {
		call, frame := &actionabi.Call{Action: "click"}, &host.Frame{Image: actionabi.Image{Data: fmt.Appendf(make([]byte, 30<<10), "%d", number)}}
		note(host.Event{Kind: host.ActionStarting, Depth: 1, Call: call, Frame: frame})
		note(host.Event{Kind: host.ActionEnded, Depth: 1, Call: call, Reply: &actionabi.Reply{Outcome: actionabi.Outcome{Text: strings.Repeat("é", 10_000)}}})
	}
	before := recorder.View(0).Revision
	note(host.Event{Kind: host.ActionEnded, Call: outer, Reply: &actionabi.Reply{}})

	view := recorder.View(0)
	first, last := view.Entries[1], view.Entries[len(view.Entries)-1]
	if len(view.Entries)+view.Omitted != actions+1 || last.ID != actions+1 || last.Level != 1 || recorder.Picture(last.Before.Picture) == nil || recorder.Picture(first.Before.Picture) != nil {
		t.Errorf("%d entries are kept and %d omitted; the last is %d at level %d", len(view.Entries), view.Omitted, last.ID, last.Level)
	}
	if changed := recorder.View(before).Entries; len(changed) != 1 || changed[0].ID != 1 || changed[0].Running {
		t.Errorf("since the outer action ended, %d entries have changed", len(changed))
	}
	r := open(t, testsite.Start(t), &recorder)
	if len(r.file) > 20<<20 {
		t.Errorf("the report has %d bytes", len(r.file))
	}
	r.finds(fmt.Sprintf(`$('.gap').textContent.replace(',', '') === '%d more are not kept' && $('.badge').textContent === 'Not finished'`, view.Omitted))
}
