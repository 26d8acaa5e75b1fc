package main

import (
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bridle/bridle/internal/shop"
	"github.com/bridle/bridle/internal/testsite"
)

// playwrightProject is a folder of exported tests, with the real test runner.
type playwrightProject struct {
	t   *testing.T
	dir string
}

func newPlaywrightProject(t *testing.T, baseURL string) playwrightProject {
	t.Helper()
	p := playwrightProject{t, t.TempDir()}
	packages, _ := filepath.Abs("../../internal/browser/page/node_modules")
	chromium, err := exec.LookPath("chromium-headless-shell")
	if _, missing := os.Stat(filepath.Join(packages, "@playwright/test")); err != nil || missing != nil {
		t.Fatal("Chromium or @playwright/test is missing; `make test` installs them")
	}
	if err := os.Symlink(packages, filepath.Join(p.dir, "node_modules")); err != nil {
		t.Fatal(err)
	}
	writeFile(t, filepath.Join(p.dir, "playwright.config.ts"), fmt.Sprintf(`export default { workers: 3, timeout: 110000, reporter: 'json',
		use: { baseURL: %q, actionTimeout: 8000, launchOptions: { executablePath: %q } } };`, baseURL, chromium))
	return p
}

func (p playwrightProject) export(name, flow string, flags ...string) {
	p.t.Helper()
	bridle(p.t, 0, append([]string{"export", flow, "--output", filepath.Join(p.dir, name+".spec.ts")}, flags...)...)
}

// run returns each test's errors by its name, and the whole report.
func (p playwrightProject) run(variables ...string) (map[string]string, string) {
	p.t.Helper()
	runner := exec.CommandContext(p.t.Context(), "node", "node_modules/@playwright/test/cli.js", "test")
	runner.Dir, runner.Env = p.dir, append(os.Environ(), append(variables, "FORCE_COLOR=0")...)
	out, _ := runner.Output() // some tests are meant to fail
	var report struct {
		Errors []struct{ Message string }
		Suites []struct {
			File  string
			Specs []struct {
				Tests []struct {
					Results []struct {
						Status string
						Errors []struct{ Message string }
					}
				}
			}
		}
	}
	if err := json.Unmarshal(out, &report); err != nil || len(report.Errors) > 0 {
		p.t.Fatalf("%v\n%s", err, out)
	}
	outcomes := map[string]string{}
	for _, suite := range report.Suites {
		result := suite.Specs[0].Tests[0].Results[0]
		outcomes[strings.TrimSuffix(suite.File, ".spec.ts")] = result.Status + strings.TrimPrefix(fmt.Sprint(result.Errors), "[]")
	}
	return outcomes, string(out)
}

const hostileText = "it's \"a\" `${process.exit(1)}` \\ */ </script> \u2028 é 100% a%20b"

// formsSite has a page for every target form and action. Each reports what it saw happen.
func formsSite(t *testing.T) *testsite.Site {
	site := testsite.Start(t)
	site.Page("/{$}", `<h1 style="text-transform: uppercase">Forms</h1>
		<button onclick="hit('later')">Pay later</button> <button onclick="hit('pay')">Pay</button> <p>Pay</p>
		<table><tr><td>Invoice 7<td>Overdue<td><button onclick="hit('open 7')">Open</button><tr><td>Invoice 70<td>Paid<td><button onclick="hit('open 70')">Open</button></table>
		<ul><li>Tea <b>$3</b> <button onclick="hit('tea')">Buy</button><li>Tea set <button onclick="hit('set')">Buy</button></ul>
		<label>Town <input onchange="hit('town ' + value)"></label> <input placeholder="Note" onchange="hit(value)">
		<button id=id data-testid=tested class=classy onclick="hit('selector')">Total $12.50</button>
		<label><input type=checkbox hidden onchange="hit('gift ' + checked)">Gift</label>
		<label>Size <select onchange="hit('size ' + value)"><option>Small<option value=l>Large</select></label>
		<div role=combobox aria-label=Colour aria-expanded=false tabindex=0 onclick="list.hidden = false">None</div>
		<ul id=list role=listbox hidden onclick="hit(previousElementSibling.textContent = event.target.textContent); hidden = true"><li role=option>Dark red<li role=option>Red</ul>
		<div role=slider aria-label=Volume aria-valuenow=1 tabindex=0 onkeydown="hit('volume ' + ++this.ariaValueNow)">Volume</div>
		<canvas width=100 height=40 onclick="hit('canvas ' + event.offsetX)"></canvas>
		<b draggable=true>Card</b> <i ondragover="event.preventDefault()" ondrop="hit('dropped ' + event.dataTransfer.getData('text/plain'))">Bin</i>
		<u ondblclick="hit('double')" oncontextmenu="hit('menu'); return false" onmouseenter="hit('over')">Word</u>
		<input type=file aria-label=Photo onchange="hit(files[0].name)"><input id=chooser type=file hidden onchange="hit('chose ' + files[0].name)"><button onclick="chooser.click()">Attach</button>
		<button onclick="modal.showModal()">Delete</button><dialog id=modal><button onclick="hit('deleted'); modal.close()">Delete</button></dialog>
		<button onclick="hit(confirm('Sure?') + ' ' + prompt('Name?'))">Ask</button>
		<a href=/popup target=_blank>Help</a> <button onclick="setTimeout(() => window.open('/popup'), 300)">Slow</button>
		<iframe title=Payment src=OTHER/frame height=60></iframe><iframe src="/echo?v=<button>Send</button>" height=40></iframe>
		<button onclick="setTimeout(() => out.textContent = 'Saved in the end', 1200)">Save</button> <output id=out>Unsaved</output>
		<button style="position: fixed; right: 0; top: 0; width: 80px; height: 40px" onclick="hit('corner')">Corner</button>`)
	site.Page("/frame", `<label>Card number <input onchange="hit('card ' + value)"></label><button onclick="hit('sent')">Send</button> Framed words`)
	site.Page("/popup", `<h1>Popup</h1><button onclick="hit('popup pay')">Pay</button><button onclick="window.close()">Close</button>`)
	site.Page("/state", `<body><script>fetch('/api').then(r => r.text()).then(text => document.body.append(
		[text, document.cookie, localStorage.k, matchMedia('(prefers-color-scheme: dark)').matches, innerWidth].join(' ')))</script>`)
	return site
}

// formsSteps pairs each step with what the page then reports.
var formsSteps = [][2]string{
	{`expect: {target: heading "forms", text: Forms}`, ""},
	{`click: button "pay"`, "pay"},
	{`click: Pay`, "pay"},
	{`click: row "Invoice 7" >> button "Open"`, "open 7"},
	{`click: row >> has-text=paid >> Open`, "open 70"},
	{`click: button "Open" >> nth=-1`, "open 70"},
	{`click: listitem "Tea" >> button "Buy"`, "tea"},
	{`click: text="Invoice 7" >> up=1 >> button`, "open 7"},
	{`click: "#id"`, "selector"},
	{`click: button.classy`, "selector"},
	{`click: testid=tested`, "selector"},
	{`click: //button[@id="id"]`, "selector"},
	{`click: button /^Total \$[\d.,\s]+$/`, "selector"},
	{`click: 1240,20`, "corner"},
	{`click: css=canvas >> at=30,10`, "canvas 30"},
	{`fill: {target: label=Town, value: "%town%"}`, ""},
	{`type: {target: Town, value: ford}`, ""},
	{`press: Tab`, "town Oxford"},
	{`expect: {target: textbox "Town", text: "%town%ford"}`, ""},
	{`fill: {target: Note, value: ` + string(mustMarshal(hostileText)) + `}`, ""},
	{`press: {key: enter, target: Note}`, hostileText},
	{`check: checkbox "Gift"`, "gift true"},
	{`uncheck: checkbox "Gift" >> is=checked`, "gift false"},
	{`select: [Size, large]`, "size l"},
	{`select: [combobox "Colour", Red]`, "Red"},
	{`fill: [slider "Volume", 2]`, "volume 2"},
	{`drag: [Card, Bin]`, "dropped "},
	{`drop: {target: Bin, data: {text/plain: words}}`, "dropped words"},
	{`hover: Word`, "over"},
	{`dblclick: Word`, "double"},
	{`click: {target: Word, button: right}`, "menu"},
	{`upload: [Photo, photo.txt]`, "photo.txt"},
	{`upload: [Attach, photo.txt]`, "chose photo.txt"},
	{`click: Attach`, ""},
	{`upload: {paths: other.txt}`, "chose other.txt"},
	{`click: button "Delete"`, ""},
	{`click: button "Delete"`, "deleted"},
	{`click: Ask`, ""},
	{`dialog-dismiss`, ""},
	{`dialog-accept: Ada`, "false Ada"},
	{`fill: [textbox "Card number", "4242"]`, ""},
	{`press: Tab`, "card 4242"},
	{`click: iframe "Payment" >> button "Send"`, "sent"},
	{`expect: Framed words`, ""},
	{`click: Help`, ""},
	{`click: button "Pay"`, "popup pay"},
	{`tab-select: 0`, ""},
	{`tab-close: 1`, ""},
	{`click: Slow`, ""},
	{`click: button "Pay"`, "popup pay"},
	{`click: Close`, ""},
	{`click: button "Save"`, ""},
	{`wait: {text: saved IN the end, textGone: Unsaved}`, ""},
	{`answer: status`, ""},
	{`eval: {expression: "element => hit(element.id)", target: status}`, "out"},
	{`eval: "const word = 'body'; return hit(word)"`, "body"},
	{`scroll: 100`, ""},
	{`screenshot: {filename: forms}`, ""},
	{`mock: {op: add, pattern: "**/api", body: mocked}`, ""},
	{`cookies: [set, c, "1"]`, ""},
	{`storage: [set, k, kept]`, ""},
	{`emulate: {colorScheme: dark}`, ""},
	{`resize: [800, 600]`, ""},
	{`goto: /state`, ""},
	{`go-back`, ""},
	{`go-forward`, ""},
	{`reload`, ""},
	{`expect: mocked c=1 kept true 800`, ""},
	{`tab-new: /popup`, ""},
	{`expect: Popup`, ""},
}

func mustMarshal(value any) []byte {
	data, _ := json.Marshal(value)
	return data
}

func TestExportedTestsDoWhatTheirFlowsDo(t *testing.T) {
	store := shop.New()
	server := httptest.NewServer(store)
	defer server.Close()
	project := newPlaywrightProject(t, server.URL)
	for _, name := range []string{"photo.txt", "other.txt"} {
		writeFile(t, filepath.Join(project.dir, name), name)
	}

	purchase, recorded := writeFile(t, filepath.Join(t.TempDir(), "purchase.yaml"), string(shop.PurchaseFlow())), filepath.Join(t.TempDir(), "recorded.yaml")
	bridle(t, 0, "run", "--flow", purchase, "--url", server.URL, "--record", recorded)
	project.export("purchase", purchase)
	project.export("recorded", recorded)

	steps, wanted := "task: "+string(mustMarshal(hostileText))+"\nvariables: [town]\nsteps:\n", []string{}
	for _, step := range formsSteps {
		if steps += "  - " + step[0] + "\n"; step[1] != "" {
			wanted = append(wanted, step[1])
		}
	}
	forms, replayed, tested := flowFile(t, steps), formsSite(t), formsSite(t)
	replay := prepare(t, "run", "--flow", forms, "--url", replayed.URL, "--var", "town=Ox", "--allow-private="+strings.TrimPrefix(replayed.OtherURL, "http://"))
	replay.Dir = project.dir
	replay.start().expect(0)
	project.export("forms", forms, "--url", tested.URL)

	// Each of these pages is broken in one way, and the key is what the failure must mention.
	broken := map[string][2]string{
		"Order placed":     {`<p role=status>Order failed <span hidden>Order placed</span>`, `expect: {target: status, text: Order placed}`},
		"Timeout":          {`<button>Pay later</button>`, `click: Pay`},
		"strict mode":      {`<button>Pay</button><button>Pay</button>`, `click: button "Pay"`},
		"A dialog opens":   {`<button>Ask</button>`, "click: Ask\n  - dialog-accept"},
		"Something broke":  {`<button onclick="alert('Something broke')">Pay</button>`, "click: Pay\n  - expect: Pay"},
		"has been closed":  {`<button onclick="const tab = window.open(); setTimeout(() => tab.close(), 2500)">Open</button>`, "click: Open\n  - click: Agree"},
		"FLOW_UNSET_VALUE": {`<input aria-label=Name>`, "fill: [Name, \"%unset-value%\"]\nvariables: [unset-value]"},
	}
	for reason, each := range broken {
		project.export(reason, flowFile(t, "steps:\n  - "+each[1]), "--url", serve(t, map[string]string{"/": each[0]}).URL)
	}

	outcomes, report := project.run("FLOW_TOWN=Ox", "FLOW_PASSWORD=bridle")
	for _, name := range []string{"purchase", "recorded", "forms"} {
		if outcomes[name] != "passed" {
			t.Errorf("%s: %s", name, outcomes[name])
		}
	}
	for reason := range broken {
		if !strings.HasPrefix(outcomes[reason], "failed") || !strings.Contains(outcomes[reason], reason) {
			t.Errorf("%s: %s", reason, outcomes[reason])
		}
	}
	if orders := store.Orders(); len(orders) != 3 {
		t.Errorf("the shop has %d orders", len(orders))
	}
	for name, site := range map[string]*testsite.Site{"replay": replayed, "test": tested} {
		if !slices.Equal(site.Hits(), wanted) {
			t.Errorf("the %s did\n%q, want\n%q", name, site.Hits(), wanted)
		}
	}
	contains(t, report, "U2F2ZWQgaW4gdGhlIGVuZA==") // the answer, in base64
}

func TestExportNamesTheLineThatItCannotWrite(t *testing.T) {
	for step, reason := range map[string]string{
		`act: Buy a lamp`:                            "needs a model",
		`assert: The cart is empty`:                  "needs a model",
		`run-code: "async page => {}"`:               "sandbox",
		`click: e5`:                                  "ref e5",
		`click: css=canvas >> at=1,2~0123abcd`:       "digest",
		`click: button >> nth=1); process.exit(`:     "nth",
		`fill: ["10,20", text]`:                      "point",
		`fill: [Code, "%seed:totp%"]`:                "one-time code",
		`fill: [Code, "%a-b% %a_b%"]`:                "FLOW_A_B",
		`press: "');process.exit('"`:                 "no key",
		`resize: ["1);process.exit(", 200]`:          "do not fit",
		`click: {target: "10,20", modifiers: Shift}`: "modifiers",
		`done: {message: No, success: false}`:        "failed",
		`emulate: iPhone 15`:                         "device",
		`fly: away`:                                  "no action",
	} {
		p := bridle(t, 2, "export", flowFile(t, "steps:\n  - reload\n  - "+step+"\n"))
		if contains(t, p.stderr.String(), "flow.yaml, line 4", reason, "Fix: "); p.stdout.String() != "" {
			t.Errorf("%s printed %s", step, &p.stdout)
		}
	}
	flow := flowFile(t, "steps: [reload]")
	contains(t, bridle(t, 2, "export", flow, "--output", flow).stderr.String(), "its own flow")
}

func TestManualsExportIsWhatExportWrites(t *testing.T) {
	flow := writeFile(t, filepath.Join(t.TempDir(), "flow.yaml"), example(t, "codegen.md", "yaml"))
	if test := bridle(t, 0, "export", flow).stdout.String(); !strings.HasPrefix(test, example(t, "codegen.md", "js")) {
		t.Errorf("export writes:\n%s", test)
	}
}
