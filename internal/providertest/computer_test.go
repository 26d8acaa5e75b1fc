package providertest

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/host"
	mock "github.com/bridle/bridle/internal/vendormock"
)

// desk logs each input event, as in "click 0x2 200,100 shift" and "keydown a ctrl". It has a
// text field at 80,410, a link at 560,410 and a button that alerts at 720,410.
const desk = `<style>body{margin:0;width:3000px;height:3000px} body>*{position:fixed;top:400px;width:150px;height:30px}</style>
<input aria-label=Town id=town><select aria-label=Size id=size style="left:160px"><option>Small<option>Large</select>
<input type=checkbox aria-label=Gift id=gift style="left:320px"><a href=/next style="left:480px">Onward</a>
<button onclick="alert('Careful')" style="left:640px">Warn</button>
<button style="position:absolute;top:700px" id=low>Low down</button><p style="position:absolute;top:2900px">The far end</p>
<script>
document.title = 'Desk\u0085top'
const log = [], held = e => ['shift', 'ctrl'].filter(key => e[key + 'Key']).map(key => ' ' + key).join('')
for (const type of ['mousedown', 'mouseup', 'mousemove', 'click', 'auxclick'])
  addEventListener(type, e => log.push(type + ' ' + (type == 'mousemove' ? e.buttons : e.button + 'x' + e.detail) + ' ' + e.x + ',' + e.y + held(e)))
for (const type of ['keydown', 'keyup']) addEventListener(type, e => log.push(type + ' ' + e.key + held(e)))
const saw = (...wanted) => log.reduce((found, line) => found + (line == wanted[found]), 0) == wanted.length
</script>`

// use is one turn of a vendor's actions, a line each: a name, and any input as JSON. In that,
// @Town stands for the ref of what is so named, and SITE for the site's address.
type use struct {
	actions string
	// then is true in the page afterwards, and the model is told what says holds.
	then, says string
}

// refused is a use that must come back as an error, having done nothing.
func refused(actions, says string) use {
	return use{actions, "location.pathname == '/desk' && !log.some(line => !line.startsWith('mousemove'))", says}
}

const (
	at200x100 = `{"target":{"type":"coordinate","x":200,"y":100}`
	onDesk    = "location.pathname == '/desk'"
	onNext    = "location.pathname == '/next'"
)

var uses = map[string][]use{
	claude.name: {
		{actions: `left_click ` + at200x100 + `,"modifiers":"ctrl+shift"}`, then: `saw('click 0x1 200,100 shift ctrl')`},
		{actions: `right_click ` + at200x100 + `}`, then: `saw('mousedown 2x1 200,100')`},
		{actions: `middle_click ` + at200x100 + `}`, then: `saw('auxclick 1x1 200,100')`},
		{actions: `double_click ` + at200x100 + `}`, then: `saw('click 0x2 200,100') && !saw('click 0x3 200,100')`},
		{actions: `triple_click ` + at200x100 + `}`, then: `saw('click 0x3 200,100')`},
		{actions: `hover {"target":{"type":"ref","ref":"@Town"}}`, then: `town.matches(':hover')`},
		{actions: `mouse_move ` + at200x100 + `}`, then: `saw('mousemove 0 200,100')`},
		{actions: `left_click_drag ` + at200x100 + `,"from":{"type":"coordinate","x":40,"y":50}}`, then: `saw('mousedown 0x1 40,50', 'mouseup 0x1 200,100')`},
		{actions: `left_mouse_down ` + at200x100 + `}
			left_mouse_up {"target":{"type":"coordinate","x":40,"y":50}}`, then: `saw('mousedown 0x1 200,100', 'mousemove 1 40,50', 'mouseup 0x1 40,50')`},
		{actions: `scroll ` + at200x100 + `,"scroll_direction":"down"}
			scroll ` + at200x100 + `,"scroll_direction":"right","scroll_amount":2}`, then: `scrollX == 200 && scrollY == 300`},
		{actions: `scroll_to {"target":{"type":"ref","ref":"@Low down"}}`, then: `low.getBoundingClientRect().bottom <= innerHeight + 1`},
		{actions: `left_click {"target":{"type":"ref","ref":"@Town"},"tab_id":"0"}
			type {"text":"Yorkshire"}
			key {"text":"BackSpace","repeat":3}
			key {"text":"Left Delete","repeat":2}`, then: `town.value == 'York'`},
		{actions: `hold_key {"text":"shift+Down","duration":0.05}`, then: `saw('keydown ArrowDown shift', 'keyup ArrowDown shift', 'keyup Shift')`},
		{actions: `form_input {"target":{"type":"ref","ref":"@Town"},"value":12}
			form_input {"target":{"type":"ref","ref":"@Size"},"value":"Large"}
			form_input {"target":{"type":"ref","ref":"@Gift"},"value":true}`, then: `town.value == '12' && size.value == 'Large' && gift.checked`},
		{actions: `wait {"duration":0.05}`, says: "Waited 0.05 s"},
		{actions: "screenshot", says: "screenshot"},
		{actions: `zoom {"region":[0,380,200,440]}`, says: "screenshot"},
		{actions: "read_page", says: `link "Onward"`},
		{actions: `read_page {"ref":"@Size"}`, says: "Large"},
		{actions: "get_page_text", says: "The far end"},
		{actions: `find {"query":"the onward link"}`, says: `link "Onward"`},
		{actions: `navigate {"url":"SITE/next"}`, then: onNext},
		{actions: `navigate {"url":"SITE/next"}
			navigate {"url":"back"}`, then: onDesk},
		{actions: `navigate {"url":"SITE/next"}
			navigate {"url":"back"}
			navigate {"url":"forward"}
			navigate {"url":"reload"}`, then: onNext + ` && performance.getEntriesByType('navigation')[0].type == 'reload'`},
		{actions: "list_tabs", says: `"title":"Desk top"`},
		{actions: `new_tab
			navigate {"url":"SITE/next"}
			switch_tab {"tab_id":"0"}
			get_page_text {"tab_id":"1"}
			close_tab {"tab_id":"1"}`, then: onDesk, says: "The next page"},
		{actions: `new_tab
			close_tab {"tab_id":"1"}
			close_tab {"tab_id":"0"}`, then: onDesk, says: "new ids"},
		{actions: `left_click {"target":{"type":"ref","ref":"@Onward"}}
			type {"text":"a"}
			screenshot`, then: onNext, says: "the page or tab changed"},
		refused(`left_click {"target":{"type":"coordinate","x":"left","y":1}}
			left_click `+at200x100+`}`, "target.x must be a number"),
		refused(`left_click {"target":{"type":"coordinate","x":900,"y":1}}`, "Error ["),
		refused(`left_click {"target":{"type":"ref","ref":"Onward"}}`, "not a ref"),
		refused(`left_click {"target":{"type":"ref","ref":"ref_99999"}}`, "e99999"),
		refused(`switch_tab {"tab_id":"7"}`, "Error ["),
		refused(`key {"text":"Hyper"}`, "no key"),
		refused(`wait {"duration":31}`, "0 to 30"),
		refused(`javascript_exec {"text":"log.push('ran')"}`, "not available"),
	},
	gpt.name: {
		{actions: `click {"button":"left","x":200,"y":100,"keys":["CTRL","SHIFT"]}`, then: `saw('click 0x1 200,100 shift ctrl')`},
		{actions: `click {"button":"right","x":200,"y":100}`, then: `saw('mousedown 2x1 200,100')`},
		{actions: `click {"button":"wheel","x":200,"y":100}`, then: `saw('auxclick 1x1 200,100')`},
		{actions: `double_click {"x":200,"y":100,"keys":null}`, then: `saw('click 0x2 200,100')`},
		{actions: `move {"x":200,"y":100,"keys":["SHIFT"]}`, then: `saw('mousemove 0 200,100 shift', 'keyup Shift')`},
		{actions: `drag {"path":[{"x":40,"y":50},{"x":200,"y":100}]}`, then: `saw('mousedown 0x1 40,50', 'mouseup 0x1 200,100')`},
		{actions: `drag {"path":[{"x":40,"y":50},{"x":9,"y":300},{"x":200,"y":100}]}`, then: `saw('mousedown 0x1 40,50', 'mousemove 1 9,300', 'mouseup 0x1 200,100')`},
		{actions: `drag {"path":[` + strings.Repeat(`{"x":40,"y":50},`, 80) + `{"x":200,"y":100}]}`, then: `saw('mousedown 0x1 40,50', 'mouseup 0x1 200,100')`},
		{actions: `scroll {"x":200,"y":100,"scroll_x":120,"scroll_y":340}`, then: `scrollX == 120 && scrollY == 340`},
		{actions: `click {"button":"left","x":80,"y":410}
			type {"text":"Leeds"}
			keypress {"keys":["CTRL","A"]}
			type {"text":"York"}`, then: `town.value == 'York' && saw('keydown a ctrl')`},
		{actions: "wait", says: "Waited 1 s"},
		{actions: "screenshot", says: "screenshot"},
		{actions: `goto {"url":"SITE/next"}
			click {"button":"back","x":1,"y":1}`, then: onDesk},
		{actions: `goto {"url":"SITE/next"}
			click {"button":"back","x":1,"y":1}
			click {"button":"forward","x":1,"y":1}`, then: onNext},
		{actions: `move {"x":900,"y":100,"keys":["SHIFT"]}`, then: `saw('keydown Shift shift', 'keyup Shift')`, says: "Error ["},
		refused(`click {"button":"left","x":200,"y":100}
			pinch {"x":1,"y":1}`, "not available"),
		refused(`click {"button":"left","x":-5,"y":100}`, "x must be a number"),
		refused(`click {"button":"thumb","x":5,"y":100}`, "no mouse button"),
		refused(`drag {"path":[{"x":1,"y":1}]}`, "two points"),
		refused(`keypress {"keys":[]}`, "at least one key"),
	},
	google.name: {
		{actions: `click {"x":250,"y":200}`, then: `saw('click 0x1 200,100')`},
		{actions: `right_click {"x":250,"y":200}`, then: `saw('mousedown 2x1 200,100')`},
		{actions: `middle_click {"x":250,"y":200}`, then: `saw('auxclick 1x1 200,100')`},
		{actions: `double_click {"x":250,"y":200}`, then: `saw('click 0x2 200,100') && !saw('click 0x3 200,100')`},
		{actions: `triple_click {"x":250,"y":200}`, then: `saw('click 0x3 200,100')`},
		{actions: `move {"x":250,"y":200}`, then: `saw('mousemove 0 200,100')`},
		{actions: `mouse_down {"x":50,"y":100}
			mouse_up {"x":250,"y":200}`, then: `saw('mousedown 0x1 40,50', 'mouseup 0x1 200,100')`},
		{actions: `drag_and_drop {"x":50,"y":100,"destination_x":250,"destination_y":200}`, then: `saw('mousedown 0x1 40,50', 'mouseup 0x1 200,100')`},
		{actions: `drag_and_drop {"start_x":50,"start_y":100,"end_x":250,"end_y":200}`, then: `saw('mousedown 0x1 40,50', 'mouseup 0x1 200,100')`},
		{actions: `scroll {"x":250,"y":200,"direction":"down","magnitude":800}
			scroll {"x":250,"y":200,"direction":"right","magnitude":500}
			scroll {"x":250,"y":200,"direction":"up","magnitude_in_pixels":150}`, then: `scrollX == 400 && scrollY == 250`},
		{actions: `click {"x":100,"y":820}
			type {"text":"Leeds"}
			hotkey {"keys":["Control","a"]}
			type {"text":"Yorks","press_enter":true}
			press_key {"key":"Backspace"}`, then: `town.value == 'York' && saw('keydown Enter')`},
		{actions: `key_down {"key":"Shift"}
			click {"x":250,"y":200}
			key_up {"key":"Shift"}`, then: `saw('click 0x1 200,100 shift', 'keyup Shift')`},
		{actions: `wait {"seconds":0.05}`, says: "Waited 0.05 s"},
		{actions: "take_screenshot", says: "screenshot"},
		{actions: `navigate {"url":"SITE/next"}
			go_back`, then: onDesk},
		{actions: `navigate {"url":"SITE/next"}
			go_back
			go_forward`, then: onNext},
		refused(`click {"x":250}
			click {"x":250,"y":200}`, "y must be a number"),
		refused(`click {"x":1200,"y":200}`, "Error ["),
		refused(`scroll {"x":1,"y":1,"direction":"sideways"}`, "up, down, left or right"),
		refused(`click_at {"x":250,"y":200}`, "not available"),
	},
}

// calls reads the use against what the model has been shown.
func (u use) calls(t *testing.T, shown, site string) []mock.Call {
	actions := regexp.MustCompile(`@[\w ]+`).ReplaceAllStringFunc(strings.ReplaceAll(u.actions, "SITE", site), func(name string) string {
		ref := regexp.MustCompile(`"` + name[1:] + `".*\[ref=(e\d+)`).FindStringSubmatch(shown)
		if ref == nil {
			t.Errorf("%s is not in:\n%s", name, shown)
			return name
		}
		return ref[1]
	})
	var calls []mock.Call
	for line := range strings.Lines(actions) {
		name, input, _ := strings.Cut(strings.TrimSpace(line), " ")
		call := mock.Call{Name: name, Native: name != "goto"}
		if input != "" && json.Unmarshal([]byte(input), &call.Args) != nil {
			t.Errorf("%s is not JSON", input)
		}
		calls = append(calls, call)
	}
	return calls
}

func TestComputerUse(t *testing.T) {
	each(t, official, func(t *testing.T, v vendor) {
		b := newBench(t, v)
		task := host.Task{StartURL: b.site.Page("/desk", desk), Mode: host.CUA}
		b.site.Page("/next", "The next page")
		for _, u := range uses[v.name] {
			t.Run(strings.Fields(u.actions)[0], func(t *testing.T) {
				result, requests := b.succeed(t, task, func(request mock.Request) mock.Reply {
					if request.Turn > 0 {
						return mock.Done("Used.")
					}
					return mock.Calls(u.calls(t, request.Text, b.site.URL)...)
				})
				told := requests[1]
				contains(t, told.Said(), u.says)
				if u.then != "" && b.eval(t, u.then) != "true" {
					t.Errorf("%s is false after %s\n%s\n%s", u.then, u.actions, b.eval(t, "typeof log == 'object' && log"), told.Said())
				}
				failed := slices.ContainsFunc(result.AgentResult.Actions, func(action host.ActionRecord) bool { return !action.Result.Success })
				marked := strings.Contains(told.Said(), "Error [") && (v.name == gpt.name || slices.ContainsFunc(told.Results, func(r mock.Result) bool { return r.Failed }))
				if failed && !marked || u.says == "" && marked || len(told.Images) == 0 {
					t.Errorf("with failed %t, the model got %d pictures and:\n%s", failed, len(told.Images), told.Said())
				}
			})
		}

		point := func(x, y int) mock.Call {
			if v.thousandths {
				x, y = x*1000/800, y*1000/500
			}
			return v.click(x, y)
		}
		t.Run("a dialog is told of and answered", func(t *testing.T) {
			_, requests := b.succeed(t, task, mock.Sequence(mock.Calls(point(720, 410)), mock.Calls(mock.Function("dialog-accept", nil)), mock.Done("Seen.")))
			contains(t, requests[1].Said(), "Careful")
			contains(t, requests[2].Said(), "Accepted")
			equal(t, "pictures after our own tool", len(requests[2].Images), 1)
		})
		t.Run("an excluded action is withheld and fails", func(t *testing.T) {
			task := task
			task.ExcludeTools = []string{"click"}
			_, requests := b.succeed(t, task, mock.Sequence(mock.Calls(point(200, 100)), mock.Done("Tried.")))
			equal(t, "withheld", slices.Contains(requests[0].Disabled, "right_click"), v.name != gpt.name)
			contains(t, requests[1].Said(), "Error [")
			equal(t, "clicked", b.eval(t, "saw('click 0x1 200,100')"), "false")
		})
	})
}

func TestSafetyChecks(t *testing.T) {
	each(t, []vendor{gpt, google}, func(t *testing.T, v vendor) {
		var asked []string
		var approve bool
		b := newBench(t, v, host.WithAsker(func(_ context.Context, prompt host.Prompt) (host.PromptAnswer, error) {
			asked = append(asked, prompt.Text)
			return host.PromptAnswer{Accepted: approve}, nil
		}))
		task, harmless := host.Task{StartURL: b.site.Page("/counter", counter), Mode: host.CUA}, v.add(host.CUA)
		risky := harmless
		risky.Safety = "This spends money."

		result, requests := b.run(t, task, mock.Sequence(mock.Calls(harmless, risky)))
		equal(t, "stop reason after a no", result.StopReason, host.StopDenied)
		equal(t, "requests after a no", len(requests), 1)
		equal(t, "clicks after a no", b.eval(t, "count"), "0")

		approve = true
		cutOff := mock.Reply{Ending: mock.CutOff, Calls: []mock.Call{risky}}
		_, requests = b.succeed(t, task, mock.Sequence(cutOff, mock.Calls(risky), mock.Calls(harmless), mock.Done("Bought.")))
		equal(t, "acknowledged", requests[2].Results[0].Acknowledged, true)
		equal(t, "acknowledged with no check", requests[3].Results[0].Acknowledged, false)
		equal(t, "clicks after a yes", b.eval(t, "count"), "2")
		equal(t, "questions", len(asked), 2)
		for _, question := range asked {
			contains(t, question, risky.Safety)
		}
	})
}

func TestScreensInJPEGAreTaken(t *testing.T) {
	each(t, official, func(t *testing.T, v vendor) {
		provider, server := v.serve(t, mock.Sequence(mock.Calls(v.click(1, 1))))
		c := converse(t, v, provider)
		c.request.Computer = &actionabi.Computer{Width: 64, Height: 48}
		message := say("Go.")
		for range 3 {
			message.Images, message.URL = []actionabi.Image{photograph(t)}, "about:blank"
			message = answer(c.send(message), "Clicked.")
		}
		equal(t, "width", server.Requests()[2].Images[0].Bounds().Dx(), 64)
	})
}

func TestAnAddressMayLackItsScheme(t *testing.T) {
	each(t, []vendor{claude, google}, func(t *testing.T, v vendor) {
		provider, _ := v.serve(t, mock.Sequence(mock.Calls(mock.Native("navigate", mock.Args{"url": "shop.test/cart"}))))
		c := converse(t, v, provider)
		c.request.Computer = &actionabi.Computer{Width: 64, Height: 48}
		equal(t, "arguments", c.send(say("Go.")).Message.Calls[0].Arguments, `{"url":"https://shop.test/cart"}`)
	})
}

func TestAnAddedActionKeepsItsNameFromGemini(t *testing.T) {
	provider, _ := google.serve(t, mock.Sequence(mock.Calls(mock.Function("move", mock.Args{"text": "e4"}))))
	c := converse(t, google, provider)
	c.request.Computer, c.request.Tools[0].Name = &actionabi.Computer{Width: 64, Height: 48}, "move"
	equal(t, "action", c.send(say("Go.")).Message.Calls[0].Name, "move")
}
