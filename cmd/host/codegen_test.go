package main

import (
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mxschmitt/playwright-go"

	"github.com/bridle/bridle/internal/browser"
	"github.com/bridle/bridle/internal/testsite"
)

// person sends trusted input to the browser of a running codegen, as its window would.
type person struct {
	*process
	playwright.Page
	dialogs chan playwright.Dialog
}

// browserWithPort is full Chromium with no window, and a DevTools port.
func browserWithPort(t *testing.T) (path, endpoint string) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	path = filepath.Join(t.TempDir(), "browser")
	script := fmt.Sprintf("#!/bin/sh\nexec chromium --headless --remote-debugging-port=%d \"$@\"\n", listener.Addr().(*net.TCPAddr).Port)
	if err := os.WriteFile(path, []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	return path, "http://" + listener.Addr().String()
}

func startCodegen(t *testing.T, args ...string) *person {
	t.Helper()
	path, endpoint := browserWithPort(t)
	p := &person{process: prepare(t, append([]string{"codegen", "--browser", path, "--log-level", "debug"}, args...)...).start(), dialogs: make(chan playwright.Dialog, 1)}
	p.awaitLog("Recording.", 1)
	folder, err := browser.InstallDriver(t.Context(), slog.New(slog.DiscardHandler))
	p.must(err)
	driver, err := playwright.Run(&playwright.RunOptions{DriverDirectory: folder})
	p.must(err)
	t.Cleanup(func() { _ = driver.Stop() })
	attached, err := driver.Chromium.ConnectOverCDP(endpoint)
	p.must(err)
	p.Page = attached.Contexts()[0].Pages()[0]
	p.Context().OnDialog(func(dialog playwright.Dialog) { p.dialogs <- dialog })
	return p
}

func (p *person) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatalf("%v\n%s", err, &p.stderr)
	}
}

func (p *person) done(_ any, err error) {
	p.t.Helper()
	p.must(err)
}

func (p *person) awaitLog(text string, times int) {
	p.t.Helper()
	if !eventually(func() bool { return strings.Count(p.stderr.String(), text) >= times }) {
		p.t.Fatalf("%q is not logged %d times:\n%s", text, times, &p.stderr)
	}
}

func (p *person) click(selector string) {
	p.t.Helper()
	p.must(p.Locator(selector).Click())
}

func (p *person) keys(keys ...string) {
	p.t.Helper()
	for _, key := range keys {
		p.must(p.Keyboard().Press(key))
	}
}

func (p *person) typeInto(field playwright.Locator, text string) {
	p.t.Helper()
	p.must(field.Click())
	p.must(p.Keyboard().Type(text))
}

// choose does what the system's file chooser does.
func (p *person) choose(input, path string) {
	p.t.Helper()
	session, err := p.Context().NewCDPSession(p.Page)
	p.must(err)
	found, err := session.Send("Runtime.evaluate", map[string]any{"expression": input})
	p.must(err)
	p.done(session.Send("DOM.setFileInputFiles", map[string]any{"objectId": found.(map[string]any)["result"].(map[string]any)["objectId"], "files": []string{path}}))
}

func recordedSite(t *testing.T) *testsite.Site {
	site := testsite.Start(t)
	site.Page("/{$}", `<form onsubmit="hit(email.value + ' ' + secret.value); return false"><label>Email <input id=email></label>
		<label>Password <input id=secret type=password></label><b id=show onclick="secret.type = 'text'">Show</b><button>Sign in</button></form>
		<ul><li><h3>Tea</h3><button onclick="hit('tea'); parentNode.remove()">Buy</button><li><h3>Jam</h3><button onclick="hit('jam')">Buy</button></ul>
		<label id=gift><input type=checkbox hidden onchange="hit('gift ' + checked)">Gift</label>
		<label>Size <select onchange="value == 'Large' && hit(value)"><option>Small<option>Medium<option>Large</select></label>
		<u ondblclick="hit('double')">Word</u> <s draggable=true>Card</s> <i ondragover="event.preventDefault()" ondrop="hit('dropped')">Bin</i>
		<button id=attach onclick="window.picker = Object.assign(document.createElement('input'), {type: 'file', onchange: () => hit(picker.files[0].name)}); picker.click()">Attach</button>
		<input type=file id=photo aria-label=Photo onchange="hit('plain ' + files[0].name)"> <button id=ask onclick="hit(prompt('Name?'))">Ask</button> <span id=host></span>
		<iframe title=Payment src=OTHER/frame></iframe> <a id=help href=/popup target=_blank>Help</a> <a id=next href=/next>Next</a>
		<script>host.attachShadow({mode: 'closed'}).innerHTML = '<button onclick="hit(textContent)">Inner</button>'</script>`)
	site.Page("/frame", `<label>Card <input onchange="hit('card ' + value)"></label><button>Sign in</button>`)
	site.Page("/popup", `<button onclick="hit('agreed')">Agree</button>`)
	site.Page("/next", `<button onclick="history.back()">Return</button>`)
	site.Page("/typed", `<script>hit('typed')</script>`)
	return site
}

func TestCodegenRecordsAPersonAndTheFlowReplays(t *testing.T) {
	site := recordedSite(t)
	p := startCodegen(t, site.URL, "--allow-private="+strings.TrimPrefix(site.OtherURL, "http://"), "--var", "email=ada@shop.test", "--output", "flow.yaml")
	sees := func(hit string, times int) {
		t.Helper()
		if !eventually(func() bool { return strings.Count(strings.Join(site.Hits(), "\n"), hit) >= times }) {
			t.Fatalf("the page saw %q, and not %q\n%s", site.Hits(), hit, &p.stderr)
		}
	}
	p.awaitLog("/frame", 1)
	p.typeInto(p.Locator("#email"), "ada@shop.tesx")
	p.keys("Backspace", "t")
	p.click("#show")
	p.typeInto(p.Locator("#secret"), "hunter22")
	p.keys("Enter")
	p.click("li >> nth=0 >> button")
	p.click("#gift")
	p.must(p.Locator("select").Focus())
	p.keys("ArrowDown", "ArrowDown")
	p.must(p.Locator("u").Dblclick())
	p.must(p.Locator("s").DragTo(p.Locator("i")))
	p.click("#host")

	p.done(p.ExpectFileChooser(func() error { return p.Locator("#attach").Click() }))
	p.awaitLog("watching a file chooser", 1)
	p.choose("picker", writeFile(t, filepath.Join(t.TempDir(), "private.txt"), "x"))
	p.awaitLog("The upload was not recorded", 1)
	p.choose("picker", writeFile(t, filepath.Join(p.Dir, "photo.txt"), "x"))
	sees("photo.txt", 1)
	p.done(p.ExpectFileChooser(func() error { return p.Locator("#photo").Click() }))
	p.awaitLog("watching a file chooser", 2)
	p.choose("photo", filepath.Join(p.Dir, "photo.txt"))
	sees("plain photo.txt", 1)

	go func() { _ = (<-p.dialogs).Accept("Ada") }()
	p.click("#ask")
	p.typeInto(p.FrameLocator("iframe").Locator("input"), "4242")
	p.keys("Tab")
	sees("card 4242", 1)

	popup, err := p.ExpectPopup(func() error { return p.Locator("#help").Click() })
	p.must(err)
	p.awaitLog("/popup", 1)
	p.must(popup.Locator("button").Click())
	sees("agreed", 1)
	p.must(popup.Close())
	p.click("#next")
	p.click("text=Return")
	p.must(p.Locator("#next").WaitFor())
	p.done(p.Goto(site.URL + "/typed"))
	sees("typed", 1)
	p.done(p.Reload())
	sees("typed", 2)
	p.done(p.GoBack())
	p.click("li >> nth=1 >> button")
	sees("jam", 1)
	p.must(p.Close())
	p.expect(0)

	text, _ := os.ReadFile(filepath.Join(p.Dir, "flow.yaml"))
	if want := "version: 1\nstartUrl: " + site.URL + `/
variables: [email, password]
steps:
  - fill: {target: textbox "Email", value: '%email%'}
  - click: text="Show"
  - fill: {target: textbox "Password", value: '%password%'}
  - press: Enter
  - click: listitem "Tea" >> button "Buy"
  - check: checkbox "Gift"
  - select: {target: combobox "Size", value: Large}
  - dblclick: text="Word"
  - drag: {target: ':document >> text="Card"', to: text="Bin"}
  - click: button "Inner"
  - upload: {target: button "Attach", paths: [photo.txt]}
  - upload: {target: button "Photo", paths: [photo.txt]}
  - click: button "Ask"
  - dialog-accept: Ada
  - fill: {target: iframe "Payment" >> textbox "Card", value: "4242"}
  - press: Tab
  - click: link "Help"
  - tab-select: 1
  - click: button "Agree"
  - tab-close: 1
  - click: link "Next"
  - click: button "Return"
  - goto: /typed
  - reload
  - go-back
  - click: listitem "Jam" >> button "Buy"
`; string(text) != want {
		t.Fatalf("the flow is:\n%s\n%s", text, &p.stderr)
	}
	if strings.Contains(p.stderr.String(), "hunter22") {
		t.Error("the password is in the log")
	}

	again := recordedSite(t)
	replay := prepare(t, "run", "--flow", "flow.yaml", "--url", again.URL, "--allow-private="+strings.TrimPrefix(again.OtherURL, "http://"), "--var", "email=ada@shop.test", "--var", "password=hunter22")
	replay.Dir = p.Dir
	if replay.start().expect(0); !slices.Equal(again.Hits(), site.Hits()) {
		t.Errorf("the person did %q, and the replay %q", site.Hits(), again.Hits())
	}
}

func TestCodegenTakesNoStepsFromAPageAndKeepsToPolicy(t *testing.T) {
	site, forbidden := testsite.Start(t), serve(t, nil)
	site.Page("/{$}", `<input id=field aria-label=Field><input id=box type=checkbox aria-label=Box><button id=pay>Pay</button>
		<button id=go onclick="forge()">Go</button><script>
		async function forge() {
			pay.click(); box.click(); field.focus(); document.execCommand('insertText', false, 'forged');
			for (const event of [new PointerEvent('pointerdown', {bubbles: true}), new KeyboardEvent('keydown', {key: 'Enter', bubbles: true}),
				new InputEvent('beforeinput', {bubbles: true}), new Event('input', {bubbles: true})]) field.dispatchEvent(event);
			await hit(typeof bridleReport + ' ' + typeof window[Symbol.for('bridle.person')]);
			history.pushState(0, '', '#pushed');
			onpopstate = () => location.href = '/moved';
			history.back();
		}</script>`)
	site.Page("/moved", `<script>if (sessionStorage.again) document.write('<a href="`+forbidden.URL+`">Away</a><input aria-label=Token>');
		else { sessionStorage.again = 1; location.reload() }</script>`)
	p := startCodegen(t, site.URL, "--secrets", writeFile(t, filepath.Join(t.TempDir(), "secrets"), "TOKEN=swordfish-77\n"))
	p.click("#go")
	p.click("text=Away")
	p.awaitLog("Blocked: ", 1)
	p.typeInto(p.Locator("[aria-label=Token]"), "swordfish-77")
	p.signal(os.Interrupt)
	p.expect(0)
	_, steps, _ := strings.Cut(p.stdout.String(), "steps:\n")
	if !strings.EqualFold(steps, "  - click: button \"Go\"\n  - click: link \"Away\"\n  - fill: {target: textbox \"Token\", value: '%token%'}\n") {
		t.Errorf("the flow is:\n%s\n%s", &p.stdout, &p.stderr)
	}
	if hits := site.Hits(); !slices.Equal(hits, []string{"undefined undefined"}) || forbidden.saw("/") {
		t.Errorf("the page saw %q; the forbidden server was reached: %t", hits, forbidden.saw("/"))
	}
}

func TestCodegenRefusesWhatItCouldNotEnforceOrSave(t *testing.T) {
	site, folder := serve(t, nil), t.TempDir()
	rules := writeFile(t, filepath.Join(folder, "rules.yaml"), "actions:\n  - {action: click, name: Pay, verdict: deny}\n")
	for flags, reason := range map[string]string{
		"--policy " + rules:                 "rules for actions",
		"--output " + rules:                 "is not a flow",
		"--headless":                        "needs a window",
		"--target cobol":                    "python-async",
		"--target python --policy " + rules: "outside bridle's policy",
	} {
		contains(t, bridle(t, 2, append([]string{"codegen", site.URL}, strings.Fields(flags)...)...).stderr.String(), reason)
	}
	for _, setting := range []string{"BRIDLE_POLICY=" + rules, "BRIDLE_ALLOW=ok.test", "BRIDLE_SECRETS=" + writeFile(t, filepath.Join(folder, "secrets"), "TOKEN=swordfish-77\n")} {
		p := prepare(t, "codegen", site.URL, "--target", "python")
		p.Env = append(os.Environ(), setting)
		contains(t, p.start().expect(2).stderr.String(), "outside bridle's policy")
	}
	if site.saw("/") {
		t.Error("a browser was sent to the page")
	}
}

func TestCodegenTargetIsPlaywrightsOwnOutput(t *testing.T) {
	site := testsite.Start(t)
	path, _ := browserWithPort(t)
	p := prepare(t, "codegen", site.Page("/", `<script>onload = () => hit('open')</script>`), "--target", "python", "--browser", path)
	p.Env = append(os.Environ(), "PWTEST_CLI_HEADLESS=1")
	if p.start(); !eventually(func() bool { return len(site.Hits()) > 0 }) {
		t.Fatalf("the page did not open:\n%s", &p.stderr)
	}
	p.signal(os.Interrupt)
	contains(t, p.expect(0).stdout.String(), "from playwright.sync_api import")
	contains(t, p.stderr.String(), "no policy applies")
}
