// Package computer turns uses of vendors' computer-use tools into calls of our actions.
package computer

import (
	"math"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/bridle/bridle/actionabi"
)

// Plan reads a tool's input, which no vendor validates, and gathers the calls that carry it
// out. A reader that meets bad input notes the problem and returns a zero value.
type Plan struct {
	// Input is the tool's input. A batch sets it for each of its actions in turn.
	Input gjson.Result

	calls   []actionabi.ToolCall
	problem *actionabi.Error
}

// Member is one action of a vendor's tool.
type Member struct {
	// Needs is the action without which it is no use.
	Needs string
	Plan  func(*Plan)
}

// Members are a vendor's actions by name.
type Members map[string]Member

// Unavailable names, in order, the members whose action the task excludes.
func (m Members) Unavailable(screen *actionabi.Computer) []string {
	var names []string
	for name, member := range m {
		if slices.Contains(screen.Excluded, member.Needs) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// Add plans the named member.
func (p *Plan) Add(members Members, name string) {
	if member, known := members[name]; known {
		member.Plan(p)
	} else {
		p.Refuse("The action %.50q is not available.", name)
	}
}

// Calls returns at least one call, or the first problem.
func (p *Plan) Calls() ([]actionabi.ToolCall, *actionabi.Error) {
	if len(p.calls) == 0 {
		p.Refuse("The call holds no action.")
	}
	return p.calls, p.problem
}

// Refuse notes a problem, after which nothing of the plan runs.
func (p *Plan) Refuse(format string, args ...any) {
	if p.problem == nil {
		p.problem = actionabi.Errorf(actionabi.InvalidArguments, format, args...).WithFix("Nothing of this call was run. Correct it, or use another action.")
	}
}

// Has reports whether the input has a value other than null at a path.
func (p *Plan) Has(path string) bool { return p.Input.Get(path).Type != gjson.Null }

// Text reads a string that is not empty.
func (p *Plan) Text(path string) string {
	text := p.Input.Get(path).Str
	if text == "" {
		p.Refuse("%s must be a string that is not empty.", path)
	}
	return text
}

// Texts reads a list of strings, which may be left out.
func (p *Plan) Texts(path string) []string {
	var texts []string
	for _, item := range p.Input.Get(path).Array() {
		if item.Str == "" {
			p.Refuse("%s must be a list of strings that are not empty.", path)
		}
		texts = append(texts, item.Str)
	}
	return texts
}

// Number reads a number within bounds.
func (p *Plan) Number(path string, least, most float64) float64 {
	value := p.Input.Get(path)
	if value.Type != gjson.Number || value.Num < least || value.Num > most {
		p.Refuse("%s must be a number from %g to %g.", path, least, most)
		return 0
	}
	return value.Num
}

// NumberOr is [Plan.Number] for one that may be left out.
func (p *Plan) NumberOr(fallback float64, path string, least, most float64) float64 {
	if !p.Has(path) {
		return fallback
	}
	return p.Number(path, least, most)
}

// Farthest bounds a coordinate or a distance, well beyond any screen.
const Farthest = 100_000

// Point is a place in the vendor's coordinates.
type Point struct{ X, Y float64 }

// String is the point as a target.
func (p Point) String() string {
	format := func(value float64) string { return strconv.FormatFloat(math.Abs(value), 'f', -1, 64) }
	return format(p.X) + "," + format(p.Y)
}

// Point reads the x and y whose paths begin with prefix.
func (p *Plan) Point(prefix string) Point {
	return Point{p.Number(prefix+"x", 0, Farthest), p.Number(prefix+"y", 0, Farthest)}
}
