package computer

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/bridle/bridle/actionabi"
)

const (
	longestWait = 30
	// mostPathPoints keeps a drag within the calls that the host runs in one turn.
	mostPathPoints = 30
)

// Args are a call's arguments.
type Args map[string]any

// Do adds a call.
func (p *Plan) Do(action string, args Args) {
	if args == nil {
		args = Args{}
	}
	encoded, _ := json.Marshal(args) // they are all strings, numbers and lists of those
	p.calls = append(p.calls, actionabi.ToolCall{Name: action, Arguments: string(encoded)})
}

// Plain is a member that is an action with no arguments.
func Plain(action string) Member {
	return Member{action, func(p *Plan) { p.Do(action, nil) }}
}

// Clicks are the members that Anthropic and Google name alike, and a left click under the
// name given. read gives the target and the keys to hold.
func Clicks(left string, read func(*Plan) (target string, modifiers []string)) Members {
	click := func(button string, count int) Member {
		return Member{"click", func(p *Plan) {
			target, modifiers := read(p)
			p.Click(target, button, count, modifiers)
		}}
	}
	return Members{
		left: click("left", 1), "right_click": click("right", 1), "middle_click": click("middle", 1),
		"double_click": click("left", 2), "triple_click": click("left", 3),
	}
}

// Click clicks count times with some keys held.
func (p *Plan) Click(target, button string, count int, modifiers []string) {
	args := Args{"target": target}
	if button != "left" {
		args["button"] = button
	}
	if count > 1 {
		args["count"] = count
	}
	if len(modifiers) > 0 {
		args["modifiers"] = modifiers
	}
	p.Do("click", args)
}

// Move moves the mouse.
func (p *Plan) Move(to Point) { p.Do("mousemove", Args{"x": to.X, "y": to.Y}) }

// AtPoint is a member that moves to the point under prefix, and there does an action with no arguments.
func AtPoint(prefix, action string) Member {
	return Member{action, func(p *Plan) {
		p.Move(p.Point(prefix))
		p.Do(action, nil)
	}}
}

// Drag drags along a path. Of a long one it keeps the ends, and points spread evenly between.
func (p *Plan) Drag(path ...Point) {
	if len(path) < 2 {
		p.Refuse("A drag needs at least two points.")
		return
	}
	if len(path) == 2 {
		p.Do("drag", Args{"target": path[0].String(), "to": path[1].String()})
		return
	}
	p.Move(path[0])
	p.Do("mousedown", nil)
	for step, steps := 1, min(len(path), mostPathPoints)-1; step <= steps; step++ {
		p.Move(path[step*(len(path)-1)/steps])
	}
	p.Do("mouseup", nil)
}

// Scroll turns the wheel at a point.
func (p *Plan) Scroll(at Point, dx, dy float64) {
	p.Do("scroll", Args{"target": at.String(), "dx": dx, "dy": dy})
}

// Direction reads up, down, left or right as a step along each axis.
func (p *Plan) Direction(path string) (dx, dy float64) {
	step, known := map[string]Point{"up": {0, -1}, "down": {0, 1}, "left": {-1, 0}, "right": {1, 0}}[p.Input.Get(path).Str]
	if !known {
		p.Refuse("%s must be up, down, left or right.", path)
	}
	return step.X, step.Y
}

// Holding does something with keys held down.
func (p *Plan) Holding(keys []string, do func()) {
	for _, key := range keys {
		p.Do("keydown", Args{"key": key})
	}
	do()
	for _, key := range slices.Backward(keys) {
		p.Do("keyup", Args{"key": key})
	}
}

// Chord presses the keys of a list together.
func (p *Plan) Chord(path string) {
	keys := p.Texts(path)
	if len(keys) == 0 {
		p.Refuse("%s must name at least one key.", path)
	}
	for index, key := range keys {
		// Such lists name keys by their caps, where a capital does not mean Shift.
		if len(key) == 1 && !slices.ContainsFunc(keys, func(held string) bool { return strings.EqualFold(held, "shift") }) {
			keys[index] = strings.ToLower(key)
		}
	}
	p.Do("press", Args{"key": strings.Join(keys, "+")})
}

// Wait waits for the seconds at a path, or for one.
func (p *Plan) Wait(path string) {
	// To the action, no time at all means its default.
	p.Do("wait", Args{"seconds": max(p.NumberOr(1, path, 0, longestWait), 0.001)})
}

// Open opens an address, for which vendors let a model leave out https://.
func (p *Plan) Open(address string) {
	if !strings.Contains(address, "://") && !strings.HasPrefix(address, "about:") {
		address = "https://" + address
	}
	p.Do("goto", Args{"url": address})
}
