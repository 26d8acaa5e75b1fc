package host_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"image"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/providers/flow"
	"github.com/bridle/bridle/host"
	"github.com/bridle/bridle/internal/testsite"
)

func newAside(t *testing.T, answer func(actionabi.ModelRequest) string) *aside {
	return &aside{model: &model{t: t}, spec: actionabi.ProviderSpec{Name: "test"}, answer: answer}
}

func (a *aside) Generate(ctx context.Context, request actionabi.ModelRequest) (actionabi.ModelReply, error) {
	if offers(request, "done") {
		return a.model.Generate(ctx, request)
	}
	a.asked = append(a.asked, request)
	return calls(a.answer(request)), nil
}

var wantedName = regexp.MustCompile(`Find: .*?'(.+)'`)

// byQuotedName stands for a model that understands descriptions such as "the 'Go' button".
func byQuotedName(request actionabi.ModelRequest) string {
	text := request.Messages[0].Text
	if offers(request, "box") {
		return boxOfRed(request)
	}
	name := wantedName.FindStringSubmatch(text)
	if name == nil {
		return "look"
	}
	if ref := refIn(text, `"`+name[1]+`"`); ref != "" {
		return fmt.Sprintf(`found {"target": %q, "relative": %t}`, ref, strings.Contains(text, "first"))
	}
	return `missing {"reason": "No such thing."}`
}

// boxOfRed reads the pixels of the picture that it is sent.
func boxOfRed(request actionabi.ModelRequest) string {
	shown, _, _ := image.Decode(bytes.NewReader(request.Messages[0].Images[0].Data))
	var box image.Rectangle
	for y := range shown.Bounds().Dy() {
		for x := range shown.Bounds().Dx() {
			if red, green, _, _ := shown.At(x, y).RGBA(); red > 0xc000 && green < 0x6000 {
				box = box.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	if box.Empty() {
		return `box {"box": []}`
	}
	return fmt.Sprintf(`box {"box": [%d, %d, %d, %d]}`, box.Min.X, box.Min.Y, box.Max.X, box.Max.Y)
}

func withAside(t *testing.T, answer func(actionabi.ModelRequest) string, page string, options ...host.Option) (*visitor, *aside) {
	m := newAside(t, answer)
	return visit(t, newHost(t, append(options, host.WithProviders(m))...)).open(page), m
}

func (v *visitor) ok(_ any, err error) {
	v.Helper()
	if err != nil {
		v.Fatal(err)
	}
}

func wantType(t *testing.T, err error, kind actionabi.ErrorType) {
	t.Helper()
	if !actionabi.IsType(err, kind) {
		t.Errorf("got %v, want %s", err, kind)
	}
}

var plainly host.StepOptions

func TestStepsActOnWhatIsDescribed(t *testing.T) {
	m := newAside(t, byQuotedName)
	v := &visitor{T: t, site: testsite.Start(t)}
	v.session = newHost(t, host.WithProviders(m), host.WithSecrets(host.Secret{Name: "word", Value: "swordfish-1", Origins: []string{v.site.URL}})).NewSession()
	v.open(`<button onclick="hit('click')" ondblclick="hit('double')" oncontextmenu="hit('menu');return false">Go</button>
		<a href=# onmouseover="hit('over')">Help</a><input aria-label=Name value=old onkeydown="event.key=='Enter'&&hit(this.value)">
		<div role=region aria-label=List style="height:80px;overflow:auto" onscrollend="hit(this.scrollTop)"><p style="height:580px;margin:0">Long</div>`)
	s, ctx := v.session, t.Context()
	v.ok(s.Tap(ctx, "the 'Go' button", plainly))
	v.ok(s.RightClick(ctx, "the 'Go' button", plainly))
	v.ok(s.Hover(ctx, "the 'Help' link", plainly))
	for _, input := range []struct {
		value, description string
		mode               host.InputMode
	}{{"er", "the 'Name' field", host.TypeOnly}, {"Ada", "the 'Name' field", ""}, {"!", "", host.TypeOnly}, {"unused", "", host.Clear}, {"%word%", "", host.Replace}} {
		v.ok(s.Input(ctx, input.value, input.description, input.mode, plainly))
		v.ok(s.KeyboardPress(ctx, "Enter", ""))
	}
	v.got("click", "menu", "over", "older", "Ada", "Ada!", "", "swordfish-1")
	v.ok(s.Scroll(ctx, "the 'List'", host.ScrollOptions{ToEnd: true}))
	v.ok(s.DoubleClick(ctx, "the 'Go' button", plainly))
	if hits := v.site.Hits(); !slices.Contains(hits, "500") || !slices.Contains(hits, "double") {
		t.Errorf("the page reported %q", hits)
	}
	_, err := s.Tap(ctx, "the 'Pay' button", plainly)
	wantType(t, err, actionabi.TargetNotFound)
	if sent, _ := json.Marshal(m.asked); bytes.Contains(sent, []byte("swordfish")) || bytes.Contains(sent, []byte(`"images"`)) {
		t.Error("the model was sent a secret, or a picture that it did not need")
	}
}

func TestAPolicyJudgesWhatAStepComesTo(t *testing.T) {
	v, _ := withAside(t, byQuotedName, `<button onclick="hit('paid')">Pay</button>`, rules(t, "actions: [{action: click, name: Pay, verdict: deny}]"))
	_, err := v.session.Tap(t.Context(), "the 'Pay' button", plainly)
	wantType(t, err, actionabi.Denied)
	v.got()
}

const redDot = `<div style="height:900px"></div><canvas id=c width=700 height=300 onclick="hit(c.getContext('2d').getImageData(event.offsetX, event.offsetY, 1, 1).data[0])"></canvas>
	<script>const draw = x => { const pen = c.getContext('2d'); pen.clearRect(0, 0, 700, 300); pen.fillStyle = 'red'; pen.fillRect(x, 211, 5, 5) }; draw(613); c.scrollIntoView()</script>`

func TestTheCacheIsCheckedAsAFlowsTargetsAre(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "cache.yaml")
	v, m := withAside(t, byQuotedName, `<button onclick="hit('go')">Go</button>`+redDot, host.WithDeviceScale(2))
	tap := func(description string, wantAsked int) {
		t.Helper()
		m.asked = nil
		v.ok(nil, v.session.UseLocateCache(path, false))
		if v.ok(v.session.Tap(t.Context(), description, plainly)); len(m.asked) != wantAsked {
			t.Errorf("%s took %d requests, want %d; the cache is\n%s", description, len(m.asked), wantAsked, readFile(t, path))
		}
	}
	tap("the red dot", 3)
	tap("the 'Go' button", 1)
	v.do("reload", nil)
	tap("the 'Go' button", 0)
	tap("the red dot", 0)
	v.do("eval", args{"expression": "draw(40)"})
	tap("the red dot", 3)
	tap("the first 'Go' button", 1)
	tap("the first 'Go' button", 1)
	v.got("255", "go", "go", "255", "255", "go", "go")

	for _, content := range []string{"version: 2", "steps: []\nversion: 1", "entries: []"} {
		v.ok(nil, os.WriteFile(path, []byte(content), 0o600))
		wantType(t, v.session.UseLocateCache(path, false), actionabi.InvalidSettings)
	}
}

func TestTheCacheKeepsNoSecretAndNoPosition(t *testing.T) {
	path := filepath.Join(t.TempDir(), "cache.yaml")
	v, _ := withAside(t, byQuotedName, `<button>Go</button><button>Go</button><button onclick="history.pushState(0, '', '/reset/swordfish-1')">Stop</button>`, host.WithSecrets(host.Secret{Name: "word", Value: "swordfish-1"}))
	v.ok(nil, v.session.UseLocateCache(path, false))
	v.ok(v.session.Tap(t.Context(), "the 'Go' button", plainly))
	v.ok(v.session.Tap(t.Context(), "the 'Stop' button", plainly))
	v.ok(v.session.Tap(t.Context(), "the 'Stop' button", plainly))
	if kept := readFile(t, path); strings.Count(kept, "target:") != 1 {
		t.Errorf("the cache is\n%s", kept)
	}
}

func TestAQueryReadsAWholeLongPage(t *testing.T) {
	var page strings.Builder
	for row := range 9000 {
		fmt.Fprintf(&page, "<p>Invoice %d for the ordinary supplies of the month is %s", row, map[bool]string{true: "overdue", false: "paid"}[row%4000 == 999])
	}
	overdue := regexp.MustCompile(`Invoice (\d+) [a-z ]+ overdue`)
	v, m := withAside(t, func(request actionabi.ModelRequest) string {
		text := request.Messages[0].Text
		switch {
		case offers(request, "notes"):
			return fmt.Sprintf(`notes {"notes": %q}`, strings.Join(overdue.FindAllString(text, -1), "\n"))
		case len(request.Messages) == 1:
			return `answer {"output": [{"number": "first try"}]}`
		}
		return `answer {"output": [` + overdue.ReplaceAllString(strings.Join(overdue.FindAllString(text, -1), ","), `{"number": $1}`) + `]}`
	}, page.String())
	var invoices []struct {
		Number int `json:"number"`
	}
	v.ok(nil, v.session.Query(t.Context(), "the overdue invoices", &invoices))
	if fmt.Sprint(invoices) != "[{999} {4999} {8999}]" || len(m.asked) != 6 {
		t.Errorf("got %v from %d requests", invoices, len(m.asked))
	}
	v.do("goto", args{"url": "/echo?v=Short"})
	m.answer = func(actionabi.ModelRequest) string { return `answer {"output": "many"}` }
	v.do("extract", args{"instruction": "how many"}).shows("many")
	_, err := v.session.QueryJSON(t.Context(), "how many", json.RawMessage(`{"type": "integer"}`))
	wantType(t, err, actionabi.InvalidOutput)
}

func saysSaved(request actionabi.ModelRequest) string {
	return fmt.Sprintf(`verdict {"thought": "I looked.", "pass": %t}`, strings.Contains(request.Messages[0].Text, "Saved"))
}

func TestWaitForAsksAgainOnlyAfterAChange(t *testing.T) {
	v, m := withAside(t, saysSaved, `<input autofocus><button onclick="setTimeout(() => o.textContent = 'Saved', 2500)">Go</button><p id=o></p>`)
	s, ctx := v.session, t.Context()
	wantType(t, s.WaitFor(ctx, "it has been kept", 2*time.Second), actionabi.Timeout)
	if len(m.asked) != 1 {
		t.Errorf("a page that did not change was judged %d times", len(m.asked))
	}
	wantType(t, s.Assert(ctx, "it has been kept"), actionabi.AssertionFailed)
	before, err := s.Check(ctx, "it has been kept")
	v.ok(nil, err)
	v.click("Go").ok(nil, s.WaitFor(ctx, "it has been kept", time.Minute))
	if after, err := s.Check(ctx, "it has been kept"); before || !after || err != nil || len(m.asked) > 7 {
		t.Errorf("got %t, then %t and %v, from %d requests", before, after, err, len(m.asked))
	}
	m.answer = func(actionabi.ModelRequest) string { return `verdict {"thought": "No idea."}` }
	_, err = s.Check(ctx, "it has been kept")
	wantType(t, err, actionabi.BadModelReply)
}

func parseFlow(t *testing.T, text string) *flow.Flow {
	t.Helper()
	parsed, err := flow.Parse("test.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestStepsInAFlowAreRecordedAsTheirActions(t *testing.T) {
	v, m := withAside(t, func(request actionabi.ModelRequest) string {
		if offers(request, "verdict") {
			return saysSaved(request)
		}
		return byQuotedName(request)
	}, `<input id=n aria-label=Name><button onclick="o.textContent = 'Saved ' + n.value">Go</button><p id=o role=status></p>`)
	m.script = inTurn(calls(clickGo), calls(succeed))
	script := parseFlow(t, "version: 1\nsteps:\n- input: ['%name%', the 'Name' field]\n- act: save it\n- waitFor: it is kept\n- expect: Saved %name%\n- answer: status")
	task := host.Task{Flow: script, Record: true, Variables: map[string]string{"name": `Ada "%name%"`}}
	result, err := v.session.Run(t.Context(), task)
	want := "version: 1\nvariables: [name]\nsteps:\n  - fill: {target: textbox \"Name\", value: '%name%'}\n  - click: button \"Go\"\n  - wait-for: it is kept\n  - expect: Saved %name%\n  - answer: status\n"
	if err != nil || result.Flow.Text != want || result.Usage.ModelCalls != 4 || !strings.HasPrefix(result.AgentResult.Message, `Saved Ada "`) {
		t.Errorf("got %v, %+v and %+v", err, result, result.Flow)
	}

	m.script, m.requests = inTurn(calls(`done {"success": false, "message": "No way"}`)), nil
	_, err = v.session.Act(t.Context(), "fly")
	wantType(t, err, actionabi.ActionFailed)
	result, _ = visit(t, newHost(t)).session.Run(t.Context(), task)
	if wantType(t, result.Error, actionabi.InvalidSettings); len(result.AgentResult.Actions) > 0 {
		t.Errorf("with no model the flow began: %+v", result)
	}
}

func greetAndCheck(ctx context.Context, session *host.Session) error {
	if _, err := session.Input(ctx, "Ada", "the 'Name' field", host.Replace, host.StepOptions{}); err != nil {
		return err
	}
	if _, err := session.Tap(ctx, "the 'Go' button", host.StepOptions{}); err != nil {
		return err
	}
	var greeting struct {
		Name string `json:"name" jsonschema:"who is greeted"`
	}
	if err := session.Query(ctx, "the greeting", &greeting); err != nil {
		return err
	}
	return session.Assert(ctx, greeting.Name+" has been saved")
}

func TestTheManualsStepsRun(t *testing.T) {
	v, _ := withAside(t, func(request actionabi.ModelRequest) string {
		switch {
		case offers(request, "verdict"):
			return saysSaved(request)
		case offers(request, "answer"):
			return fmt.Sprintf(`answer {"output": {"name": %q}}`, regexp.MustCompile(`Saved (\w+)`).FindStringSubmatch(request.Messages[0].Text)[1])
		}
		return byQuotedName(request)
	}, `<input id=n aria-label=Name><button onclick="o.textContent = 'Saved ' + n.value">Go</button><p id=o></p>`)
	v.ok(nil, greetAndCheck(t.Context(), v.session))
	if example := blocksOf(t, "../docs/steps.md", "go")[0]; !strings.Contains(squeeze(readFile(t, "steps_test.go")), squeeze(example)) {
		t.Errorf("no test runs this:\n%s", example)
	}
	result, err := v.do("reload", nil).session.Run(t.Context(), host.Task{Flow: parseFlow(t, blocksOf(t, "../docs/steps.md", "yaml")[0])})
	if err != nil || string(result.StructuredOutput) != `{"name":"Ada"}` {
		t.Errorf("got %+v", result)
	}
}
