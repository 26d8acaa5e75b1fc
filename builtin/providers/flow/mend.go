package flow

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Len is the number of steps.
func (f *Flow) Len() int { return len(f.steps) }

// Equal reports whether two flows were read from the same text.
func (f *Flow) Equal(other *Flow) bool { return f.source == other.source }

// Describe returns a step, numbered from 1, and the line that it is on.
func (f *Flow) Describe(number int) (text string, line int) {
	step := f.steps[number-1]
	return step.with(step.decoded()), step.line
}

// Outline is a step without the text that it types, which may be a password.
func (f *Flow) Outline(number int) string {
	step := f.steps[number-1]
	args := step.decoded()
	if indexFold([]string{"fill", "type", "input", "dialog-accept"}, step.action) < 0 {
		return step.with(args)
	}
	named, _ := args.(map[string]any)
	maps.DeleteFunc(named, func(name string, _ any) bool { return strings.EqualFold(name, "value") })
	return step.with(named)
}

func (s step) decoded() (args any) {
	_ = s.arguments.Decode(&args) // they are only shown
	return args
}

func (s step) with(args any) string {
	if named, isMapping := args.(map[string]any); args == nil || (isMapping && len(named) == 0) {
		return s.action
	}
	return strings.TrimSpace(encode(mapping(s.action, plain(args))))
}

// Mended returns the flow's file with some steps, by their numbers, replaced. Every other
// line stays as it is, unless the steps are written in brackets or depend on each other's
// anchors; the file is then written anew.
func (f *Flow) Mended(replacements map[int][]Step) (string, error) {
	var wanted []*yaml.Node
	for index, step := range f.steps {
		if steps, replaced := replacements[index+1]; replaced {
			wanted = append(wanted, nodesOf(steps)...)
		} else {
			wanted = append(wanted, step.node)
		}
	}
	text := f.spliced(replacements)
	if again, err := Parse("", []byte(text)); err == nil && reflect.DeepEqual(again.Header, f.Header) &&
		slices.EqualFunc(again.steps, wanted, func(got step, want *yaml.Node) bool { return sameValue(got.node, want) }) {
		return text, nil
	}
	return write(f.Header, wanted)
}

func sameValue(one, other *yaml.Node) bool {
	return one.Kind == other.Kind && one.Value == other.Value && slices.EqualFunc(one.Content, other.Content, sameValue)
}

var (
	dash        = regexp.MustCompile(`^ *- +`)
	withoutData = regexp.MustCompile(`^\s*(#.*)?\s*$`)
)

func (f *Flow) spliced(replacements map[int][]Step) string {
	lines, lineEnd := slices.Collect(strings.Lines(f.source)), "\n"
	if strings.Contains(f.source, "\r\n") {
		lineEnd = "\r\n"
	}
	for _, number := range slices.Backward(slices.Sorted(maps.Keys(replacements))) {
		step := f.steps[number-1]
		if step.line > len(lines) {
			break
		}
		first := step.line - 1
		prefix, end := dash.FindString(lines[first]), first+1
		// The step goes on for as long as lines are indented past its dash.
		for at := end; at < len(lines); at++ {
			if withoutData.MatchString(lines[at]) {
				continue
			}
			if len(lines[at])-len(strings.TrimLeft(lines[at], " ")) <= strings.Index(prefix, "-") {
				break
			}
			end = at + 1
		}
		var fresh []string
		for _, comment := range commentsIn(step.node, nil) {
			fresh = append(fresh, prefix[:max(0, strings.Index(prefix, "-"))]+comment+lineEnd)
		}
		for _, each := range replacements[number] {
			fresh = append(fresh, prefix+each.String()+lineEnd)
		}
		lines = slices.Replace(lines, first, end, fresh...)
	}
	return strings.Join(lines, "")
}

// commentsIn returns those at the ends of a step's lines.
func commentsIn(node *yaml.Node, found []string) []string {
	if node.LineComment != "" {
		found = append(found, strings.TrimSpace(node.LineComment))
	}
	for _, child := range node.Content {
		found = commentsIn(child, found)
	}
	return found
}
