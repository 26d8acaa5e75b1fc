package openai

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bridle/bridle/builtin/providers/internal/computer"
	"github.com/bridle/bridle/builtin/providers/internal/turn"
)

type plan = computer.Plan

func addComputerCall(reply *turn.Builder, item gjson.Result) {
	use := turn.Use{ID: item.Get("call_id").Str, Name: "computer"}
	var reasons []string
	checks := item.Get("pending_safety_checks")
	for _, check := range checks.Array() {
		reasons = append(reasons, cmp.Or(check.Get("message").Str, check.Get("code").Str, "OpenAI raised a safety check."))
		use.Checks = json.RawMessage(checks.Raw)
	}
	use.Confirm = strings.Join(reasons, " ")

	actions := item.Get("actions").Array()
	if len(actions) == 0 {
		actions = item.Get("action").Array()
	}
	var p plan
	for _, p.Input = range actions {
		p.Add(members(), p.Input.Get("type").Str)
	}
	calls, problem := p.Calls()
	reply.Native(use, calls, problem)
}

// members need no Needs, since the tool's actions cannot be turned off one by one.
func members() computer.Members {
	withKeys := func(do func(*plan)) computer.Member {
		return computer.Member{Plan: func(p *plan) { p.Holding(p.Texts("keys"), func() { do(p) }) }}
	}
	return computer.Members{
		"click":        {Plan: click},
		"double_click": {Plan: func(p *plan) { p.Click(p.Point("").String(), "left", 2, p.Texts("keys")) }},
		"move":         withKeys(func(p *plan) { p.Move(p.Point("")) }),
		"drag":         withKeys(drag),
		"scroll":       withKeys(scroll),
		"keypress":     {Plan: func(p *plan) { p.Chord("keys") }},
		"type":         {Plan: func(p *plan) { p.Do("type", computer.Args{"value": p.Text("text")}) }},
		"wait":         {Plan: func(p *plan) { p.Wait("seconds") }},
		"screenshot":   computer.Plain("screenshot"),
	}
}

func click(p *plan) {
	switch button := cmp.Or(p.Input.Get("button").String(), "left"); button {
	case "left", "right":
		p.Click(p.Point("").String(), button, 1, p.Texts("keys"))
	case "wheel":
		p.Click(p.Point("").String(), "middle", 1, p.Texts("keys"))
	case "back", "forward":
		p.Do("go-"+button, nil)
	default:
		p.Refuse("There is no mouse button %.50q.", button)
	}
}

func drag(p *plan) {
	path := make([]computer.Point, len(p.Input.Get("path").Array()))
	for index := range path {
		path[index] = p.Point("path." + strconv.Itoa(index) + ".")
	}
	p.Drag(path...)
}

func scroll(p *plan) {
	distance := func(path string) float64 { return p.NumberOr(0, path, -computer.Farthest, computer.Farthest) }
	p.Scroll(p.Point(""), distance("scroll_x"), distance("scroll_y"))
}
