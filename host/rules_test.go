package host_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/providers/chat"
	"github.com/bridle/bridle/host"
	"github.com/bridle/bridle/internal/audit"
	"github.com/bridle/bridle/internal/plugin"
	"github.com/bridle/bridle/internal/wasmtest"
)

func tempFile(t *testing.T, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func rules(t *testing.T, yaml string) host.Option {
	return host.WithPolicyFiles(tempFile(t, "policy.yaml", yaml))
}

// person gives the same answer to every prompt, and keeps them.
type person struct {
	answer  host.PromptAnswer
	prompts []host.Prompt
	think   func()
}

func (p *person) asks() host.Option {
	return host.WithAsker(func(_ context.Context, prompt host.Prompt) (host.PromptAnswer, error) {
		if p.prompts = append(p.prompts, prompt); p.think != nil {
			p.think()
		}
		return p.answer, nil
	})
}

func TestARuleHoldsHoweverItsElementIsReached(t *testing.T) {
	const page = `<form onsubmit="hit('paid'); return false"><input aria-label=Amount><input type=checkbox aria-label=Gift><div id=box style="position:fixed;left:300px;top:200px">
		<button id=pay aria-label=Pay accesskey=p style=width:100px;height:40px><img id=icon width=20 height=20 alt="">Pay</button></div></form><label for=pay id=l>Proceed</label>
		<div role=listbox tabindex=0 aria-label=Plans aria-activedescendant=o onkeydown="event.key == 'Enter' && hit('paid')"><div role=option id=o>Pay yearly</div></div>
		<p id=plain style=width:90px onclick="hit('paid')"><span>Pay</span> <span id=word>now</span></p><input aria-label=Card oninput="hit('typed')"><iframe src=OTHER/inner></iframe>` + working
	v := visit(t, newHost(t, subject(actionabi.Grant{Actions: []string{"*"}}),
		rules(t, `actions: [{action: click, name: "(?i)pay", verdict: deny}, {action: fill, name: Card, verdict: deny}]`)))
	v.site.Page("/inner", `<form onsubmit="hit('paid'); return false"><input aria-label=Code><button>Pay here</button></form>`)
	v.open(page)
	denied := func(action string, arguments args) { t.Helper(); v.fails(actionabi.Denied, action, arguments) }
	for _, target := range []string{`button "Pay"`, "#icon", "#box", "#l", "350,220", "#word", "Pay here"} {
		denied("click", on(target))
		denied("dblclick", on(target))
	}
	for _, target := range []string{"Amount", "Gift", "#pay", "Plans", "Code"} {
		denied("press", args{"target": target, "key": "Enter"})
		denied("keydown", args{"key": "Enter"})
		denied("type", args{"value": "\n"})
	}
	denied("press", args{"target": "#pay", "key": "Space"})
	denied("press", args{"target": "Amount", "key": "Alt+p"})
	denied("drag", args{"target": "#icon", "to": "#box"})
	denied("relay", args{"action": "click", "args": on("#icon")})
	v.do("mousemove", args{"x": 350, "y": 220})
	denied("mousedown", nil)
	denied("mouseup", nil)
	denied("eval", args{"expression": "pay.click()"})
	denied("run-code", args{"code": "async page => page.click('#pay')"})
	v.click("Card")
	denied("type", args{"value": "4"})
	denied("press", args{"key": "4"})
	v.got().fill("Amount", "5").do("type", args{"value": " 0"}).click("Go").shows("Works")
}

func TestAWasmPolicyAnswersEveryQuestion(t *testing.T) {
	v := visit(t, newHost(t, host.WithPlugins(host.Plugin{Module: guestModule("picky")})))
	v.open(`<button id=b onclick=hit(1)>Erase</button><a href="/hit?v=erase">Away</a><a download=erase.txt href=data:,a>Save</a><p>Card 4242</p><img src=OTHER/hit?v=picture>` + working)
	v.shows("Card ####", "No connection.").fails(actionabi.Denied, "click", on("#b")).shows("No action.")
	v.try("click", on("Away")).shows("No navigation.").try("click", on("Save")).shows("No file.")
	v.fails(actionabi.Denied, "eval", args{"expression": "b.click()"}).shows("get round the policy picky").got().click("Go").shows("Works")
}

func TestUnderDenyAllEveryActionFailsByEveryRoute(t *testing.T) {
	closed := false
	relay := actionabi.Define(actionabi.ActionSpec{Name: "through"}, func(ctx context.Context, a struct {
		Action string
		Args   json.RawMessage
	}, _ actionabi.Call, d actionabi.Dispatcher) (actionabi.Outcome, error) {
		_, err := d.Do(ctx, a.Action, a.Args)
		return actionabi.Outcome{}, err
	})
	m := &model{t: t}
	h := newHost(t, host.WithActions(relay), host.WithProviders(m), rules(t, "scripts: [127.0.0.1]"), subject(actionabi.Grant{Actions: []string{"*"}}), denying(actionabi.AboutAction, func(question actionabi.Question) bool {
		// The carriers are let through, so that it is the action that they carry which is refused.
		return closed && (question.Action.Parent != "" || !strings.Contains(string(question.Action.Args), `rgs":{`))
	}))
	v := visit(t, h).open(`<input aria-label=A oninput=hit(1) onclick=hit(1)>`)
	closed = true
	for _, spec := range h.Actions() {
		var schema struct {
			Required   []string
			Properties map[string]struct {
				Type string
				Enum []string
			}
		}
		_ = json.Unmarshal(spec.Schema, &schema)
		arguments := args{}
		for _, name := range schema.Required {
			arguments[name] = args{"string": "A", "array": "A", "integer": 100, "number": 1, "boolean": true, "": 0}[schema.Properties[name].Type]
			if choices := schema.Properties[name].Enum; choices != nil {
				arguments[name] = choices[0]
			}
		}
		v.fails(actionabi.Denied, spec.Name, arguments).fails(actionabi.Denied, "through", args{"Action": spec.Name, "Args": arguments})
		if v.try("relay", args{"action": spec.Name, "args": arguments}); v.reply.Error == nil || (v.reply.Error.Type != actionabi.Denied && v.reply.Error.Type != actionabi.NotGranted) {
			t.Errorf("%s through a plugin gave %v", spec.Name, v.reply.Error)
		}
		encoded, _ := json.Marshal(arguments)
		m.requests, m.script = nil, inTurn(calls(spec.Name+" "+string(encoded)))
		if result, _ := v.session.Run(t.Context(), host.Task{Task: "Try", MaxSteps: 1}); !actionabi.IsType(result.AgentResult.Actions[0].Result.Error, actionabi.Denied) {
			t.Errorf("%s from a model gave %+v", spec.Name, result.AgentResult)
		}
	}
	v.got()
}

func TestApprovingAnActionCoversThatOneAlone(t *testing.T) {
	const page = `<form onsubmit="hit('paid'); return false"><input aria-label=Note><button id=b>Pay $5</button></form>`
	asking := `actions: [{action: click, name: Pay, verdict: ask}]`
	visit(t, newHost(t, rules(t, asking))).open(page).fails(actionabi.Denied, "click", on("#b")).shows("nobody can be asked", "line 1").got()

	user := &person{answer: host.PromptAnswer{Accepted: true}}
	v := visit(t, newHost(t, rules(t, asking), user.asks())).open(page).click("#b").do("press", args{"target": "Note", "key": "Enter"}).got("paid", "paid")
	if len(user.prompts) != 2 || !user.prompts[1].Approval || !strings.Contains(user.prompts[1].Text, `click? button "Pay $5"`) || !strings.Contains(user.prompts[1].Text, v.site.URL) {
		t.Errorf("the prompts were %+v", user.prompts)
	}
	user.answer.Accepted = false
	v.fails(actionabi.Denied, "click", on("#b")).shows("did not approve")

	user.answer.Accepted, user.think = true, func() { time.Sleep(1500 * time.Millisecond) }
	v.do("goto", args{"url": v.site.Page("/rising", page+`<script>setTimeout(() => b.textContent = 'Pay $500', 1100)</script>`)})
	v.fails(actionabi.NotExecuted, "click", on("#b")).got("paid", "paid")
}

func TestAYesToAPrivateHostLastsForTheSession(t *testing.T) {
	user := &person{answer: host.PromptAnswer{Accepted: true}}
	h, err := host.New(user.asks())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = h.Close() })
	v := visit(t, h).open(`<img src=OTHER/hit?v=picture><iframe src=OTHER/hit?v=frame></iframe><a href="OTHER/echo?v=Arrived">Go</a>`).shows("Blocked").do("reload", nil).got()
	if len(user.prompts) != 1 {
		t.Errorf("the prompts were %+v", user.prompts)
	}
	// This is longer than an action waits for a page.
	user.think = func() { time.Sleep(5500 * time.Millisecond) }
	v.click("Go").shows("Arrived")
	user.answer.Accepted, user.think = false, nil
	visit(t, h).fails(actionabi.Denied, "goto", args{"url": v.site.URL + "/start"})
}

func TestAYesToOnePolicyDoesNotAnswerAnother(t *testing.T) {
	user := &person{answer: host.PromptAnswer{Accepted: true}}
	h, err := host.New(user.asks(), host.WithPolicies(askingAboutPath("/hit")))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = h.Close() })
	v := visit(t, h).open(working)
	user.answer.Accepted = false
	v.fails(actionabi.Denied, "goto", args{"url": v.site.URL + "/hit"}).shows("did not approve").got()
}

type askingAboutPath string

func (askingAboutPath) Spec() actionabi.PolicySpec {
	return actionabi.PolicySpec{Name: "paths", Questions: []actionabi.QuestionKind{actionabi.AboutNavigation}}
}

func (path askingAboutPath) Decide(_ context.Context, question actionabi.Question) (actionabi.Answer, error) {
	if question.Navigation.URL.Path == string(path) {
		return actionabi.Answer{Verdict: actionabi.Ask, Reason: "That path needs approval."}, nil
	}
	return actionabi.Answer{Verdict: actionabi.Allow}, nil
}

func TestAskUser(t *testing.T) {
	visit(t, newHost(t)).fails(actionabi.ActionFailed, "ask-user", args{"question": "Code?"}).shows("nobody")
	user := &person{answer: host.PromptAnswer{Accepted: true, Text: "Blue"}}
	v := visit(t, newHost(t, user.asks())).do("ask-user", args{"question": "Which?", "choices": []string{"Red", "Blue"}}).shows("answered: Blue")
	if user.answer.Accepted = false; fmt.Sprint(user.prompts) != "[{false Which? [Red Blue]}]" {
		t.Errorf("the prompts were %+v", user.prompts)
	}
	v.fails(actionabi.ActionFailed, "ask-user", args{"question": "Code?"}).shows("declined")
}

func TestNothingWidensTheOrganisationsFile(t *testing.T) {
	organisation := func(yaml string) host.Option {
		return host.WithOrganisationFile(tempFile(t, "organisation.yaml", yaml))
	}
	v := visit(t, newHost(t, organisation("allow: [127.0.0.1]\nactions: [{action: upload, verdict: deny}]"), host.WithPrivateHosts("*"),
		rules(t, "allow: [localhost, 127.0.0.1]\nscripts: [127.0.0.1]\nactions: [{action: upload, verdict: allow}]"))).open(working)
	v.fails(actionabi.Denied, "goto", args{"url": v.site.OtherURL + "/hit"}).shows("organisation.yaml").got()
	v.fails(actionabi.Denied, "eval", args{"expression": "1"}).fails(actionabi.Denied, "upload", args{"paths": "a"})

	module := wasmtest.Guest{}.Bytes()
	listed := fmt.Sprintf("plugins: [{path: %q, sha256: %q}]\n", tempFile(t, "tiny.wasm", string(module)), plugin.Digest(module))
	visit(t, newHost(t, organisation(listed+"forbid: [plugins]"))).do("work", nil)
	local := host.WithProviders(chat.New(chat.Config{BaseURL: "http://127.0.0.1:1/v1"}))
	for want, options := range map[string][]host.Option{
		"forbids plugins":   {organisation("forbid: [plugins]"), host.WithPlugins(host.Plugin{Module: module})},
		"not load itself":   {organisation("forbid: [plugins]"), rules(t, listed)},
		"has changed":       {organisation(strings.Replace(listed, plugin.Digest(module), plugin.Digest(nil), 1))},
		"forbids proxies":   {organisation("forbid: [proxies]"), host.WithProxyServer("http://127.0.0.1:1")},
		"provider chat":     {organisation("models: [llm.test]"), local, host.WithModel("chat/a")},
		"line 1":            {organisation("alow: [a.test]")},
		"empty":             {organisation("")},
		`no action "clikc"`: {rules(t, "\nactions: [{action: clikc, verdict: deny}]")},
		"missing.yaml":      {host.WithPolicyFiles("missing.yaml")},
	} {
		if _, err := host.New(options...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func recordsOf(t *testing.T, path string) (records []audit.Record) {
	text := readFile(t, path)
	if _, _, err := audit.Verify(strings.NewReader(text)); err != nil {
		t.Error(err)
	}
	for line := range strings.Lines(text) {
		var record audit.Record
		if _ = json.Unmarshal([]byte(line), &record); record.Kind != actionabi.AboutConnection {
			records = append(records, record)
		}
	}
	return records
}

func TestEveryDecisionIsRecordedBeforeItsAction(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "logs")
	log := filepath.Join(folder, "audit.jsonl")
	h := newHost(t, host.WithOrganisationFile(tempFile(t, "organisation.yaml", fmt.Sprintf("audit: %q\nactions: [{name: Erase, verdict: deny}]", log))),
		rules(t, "enforce: false\nactions: [{name: Go, verdict: deny}]"))
	v := visit(t, h, func(event host.Event) error {
		if event.Kind == host.ActionStarting && !strings.Contains(readFile(t, log), `"action":"`+event.Call.Action) {
			t.Errorf("%s began before it was recorded", event.Call.Action)
		}
		return nil
	})
	v.session.SetClient("tests")
	v.open(working+`<button onclick=hit(1)>Erase</button><input type=password aria-label=Word>`).click("Go").shows("Works").try("click", on("Erase")).fill("Word", "c0rrect")
	var got []string
	for _, record := range recordsOf(t, log) {
		got = append(got, strings.TrimSpace(fmt.Sprintln(record.Client, record.Kind, record.Action, record.Verdict, record.Trial)))
	}
	if want := "tests action goto allow false|tests navigation  allow false|tests action click deny true|tests action click allow false|tests action click deny false|tests action fill allow false"; strings.Join(got, "|") != want {
		t.Errorf("the records were %q", got)
	}
	if strings.Contains(readFile(t, log), "c0rrect") {
		t.Error("the log has the password")
	}

	// A file where the folder was cannot be written to, even by root.
	_ = os.RemoveAll(folder)
	_ = os.WriteFile(folder, nil, 0o600)
	visit(t, h).fails(actionabi.Denied, "goto", args{"url": v.site.URL + "/hit"}).shows("cannot be recorded")
	v.got()
}
