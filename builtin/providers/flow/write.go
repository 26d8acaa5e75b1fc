package flow

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/bridle/bridle/actionabi"
)

// Step is an action and its arguments.
type Step struct {
	Action string
	Args   map[string]any
	// Positional is the action's [actionabi.ActionSpec.Positional], which allows a shorter form.
	Positional []string
}

// Header is all of a flow but its steps.
type Header struct {
	// Task describes what the flow does. It may be empty.
	Task string
	// StartURL is the page on which the flow begins. It may be empty.
	StartURL string
	// Variables name the variables and secrets without which it does not start.
	Variables []string
}

// Write returns the file of a flow.
func Write(header Header, steps []Step) (string, error) { return write(header, nodesOf(steps)) }

func write(header Header, steps []*yaml.Node) (string, error) {
	root := mapping("version", plain(formatVersion))
	for _, field := range [][2]string{{"task", header.Task}, {"startUrl", header.StartURL}} {
		if field[1] != "" {
			root.Content = append(root.Content, nodeOf(field[0]), nodeOf(field[1]))
		}
	}
	if len(header.Variables) > 0 {
		root.Content = append(root.Content, nodeOf("variables"), plain(header.Variables))
	}
	root.Content = append(root.Content, nodeOf("steps"), &yaml.Node{Kind: yaml.SequenceNode, Content: steps})
	text := encode(root)
	if _, err := Parse("the new flow", []byte(text)); err != nil {
		return "", actionabi.AsError(err, actionabi.InvalidSettings).WithFix("Record a shorter task that does something.")
	}
	return text, nil
}

func encode(node *yaml.Node) string {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	_ = encoder.Encode(node) // nodes of plain data, into memory
	return text.String()
}

func nodesOf(steps []Step) []*yaml.Node {
	nodes := make([]*yaml.Node, len(steps))
	for index, step := range steps {
		nodes[index] = step.node()
	}
	return nodes
}

func (s Step) node() *yaml.Node {
	if len(s.Args) == 0 {
		return nodeOf(s.Action)
	}
	if len(s.Positional) > 0 && len(s.Args) == 1 && s.Args[s.Positional[0]] != nil {
		if value := plain(s.Args[s.Positional[0]]); value.Kind == yaml.ScalarNode {
			return mapping(s.Action, value)
		}
	}
	named := &yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle}
	rest := slices.DeleteFunc(slices.Sorted(maps.Keys(s.Args)), func(name string) bool { return slices.Contains(s.Positional, name) })
	for _, name := range slices.Concat(s.Positional, rest) {
		if value := s.Args[name]; value != nil {
			named.Content = append(named.Content, nodeOf(name), plain(value))
		}
	}
	return mapping(s.Action, named)
}

func mapping(key string, value *yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{nodeOf(key), value}}
}

// plain writes any value as its JSON would be read.
func plain(value any) *yaml.Node {
	encoded, _ := json.Marshal(value) // it came from JSON
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	_ = decoder.Decode(&value)
	return nodeOf(value)
}

func nodeOf(value any) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}
	switch typed := value.(type) {
	case string:
		node.Tag, node.Value = "!!str", typed
		// A step stays on one line, and a # in it is never taken for a comment.
		if strings.ContainsAny(typed, "\n\r#\u0085\u2028\u2029") {
			node.Style = yaml.DoubleQuotedStyle
		}
	case json.Number:
		node.Value = typed.String()
	case bool:
		node.Value = strconv.FormatBool(typed)
	case []any:
		node = &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
		for _, item := range typed {
			node.Content = append(node.Content, nodeOf(item))
		}
	case map[string]any:
		node = &yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle}
		for _, key := range slices.Sorted(maps.Keys(typed)) {
			node.Content = append(node.Content, nodeOf(key), nodeOf(typed[key]))
		}
	}
	return node
}

// String is the step as a flow has it, without its dash.
func (s Step) String() string { return strings.TrimSpace(encode(s.node())) }
