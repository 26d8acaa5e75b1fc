package gemini

import (
	"maps"
	"math"
	"slices"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/providers/internal/computer"
)

type (
	plan = computer.Plan
	args = computer.Args
)

// isOurs reports whether a function is one that the request declares.
func isOurs(request actionabi.ModelRequest, name string) bool {
	return slices.ContainsFunc(request.Tools, func(tool actionabi.Tool) bool { return tool.Name == name })
}

// excludedFunctions are those that the task does not allow, and those whose names our tools take.
func excludedFunctions(request actionabi.ModelRequest) []string {
	predefined := members(request.Computer)
	names := predefined.Unavailable(request.Computer)
	for name := range predefined {
		if isOurs(request, name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// members are the browser environment's predefined functions, from Gemini 3.5 on.
func members(screen *actionabi.Computer) computer.Members {
	key := func(action string) computer.Member {
		return computer.Member{Needs: action, Plan: func(p *plan) { p.Do(action, args{"key": p.Text("key")}) }}
	}
	all := computer.Members{
		"navigate":        {Needs: "goto", Plan: func(p *plan) { p.Open(p.Text("url")) }},
		"go_back":         computer.Plain("go-back"),
		"go_forward":      computer.Plain("go-forward"),
		"take_screenshot": computer.Plain("screenshot"),
		"move":            {Needs: "mousemove", Plan: func(p *plan) { p.Move(p.Point("")) }},
		"mouse_down":      computer.AtPoint("", "mousedown"),
		"mouse_up":        computer.AtPoint("", "mouseup"),
		"drag_and_drop":   {Needs: "drag", Plan: drag},
		"scroll":          {Needs: "scroll", Plan: func(p *plan) { scroll(p, screen) }},
		"type":            {Needs: "type", Plan: typeText},
		"press_key":       key("press"),
		"key_down":        key("keydown"),
		"key_up":          key("keyup"),
		"hotkey":          {Needs: "press", Plan: func(p *plan) { p.Chord("keys") }},
		"wait":            {Needs: "wait", Plan: func(p *plan) { p.Wait("seconds") }},
	}
	maps.Copy(all, computer.Clicks("click", func(p *plan) (string, []string) { return p.Point("").String(), nil }))
	return all
}

// drag takes the arguments' names from Google's documentation, or those from its sample.
func drag(p *plan) {
	if p.Has("start_x") {
		p.Drag(p.Point("start_"), p.Point("end_"))
	} else {
		p.Drag(p.Point(""), p.Point("destination_"))
	}
}

// scroll takes the documentation's distance in pixels, or the sample's as a share of the screen.
func scroll(p *plan, screen *actionabi.Computer) {
	dx, dy := p.Direction("direction")
	distance := p.NumberOr(300, "magnitude_in_pixels", 0, computer.Farthest)
	if p.Has("magnitude") {
		side := math.Abs(dx*float64(screen.Width) + dy*float64(screen.Height))
		distance = p.Number("magnitude", 0, computer.Farthest) / scale * side
	}
	p.Scroll(p.Point(""), dx*distance, dy*distance)
}

func typeText(p *plan) {
	p.Do("type", args{"value": p.Text("text")})
	if p.Input.Get("press_enter").Bool() {
		p.Do("press", args{"key": "Enter"})
	}
}
