package flow

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/bridle/bridle/actionabi"
)

const doneAction = "done"

// binder matches steps to the tools of a run.
type binder struct {
	file
	tools []actionabi.Tool
	names []string
}

func newBinder(name file, tools []actionabi.Tool) binder {
	b := binder{file: name, tools: tools}
	for _, tool := range b.tools {
		b.names = append(b.names, tool.Name)
	}
	return b
}

// Actions returns the proper name of each step's action, or the first mistake that can be
// found before any step runs.
func (f *Flow) Actions(tools []actionabi.Tool) (names []string, err error) {
	b := newBinder(f.file, tools)
	for i, step := range f.steps {
		bound, err := b.bind(step)
		if err != nil {
			return nil, err
		}
		if names = append(names, bound.Action); bound.Action == doneAction && i < len(f.steps)-1 {
			return nil, b.errorAt(step.line, "The steps after done would never run.").WithFix("Remove this step: a flow calls done by itself.")
		}
	}
	return names, nil
}

// bind gives a step its action's proper name, and names its arguments.
func (b binder) bind(step step) (Step, error) {
	i := indexFold(b.names, step.action)
	if i < 0 {
		return Step{}, b.errorAt(step.line, "There is no action %.80q.", step.action).
			WithFix(`Write a step as "- ACTION: ARGUMENTS", with one of: %s.`, strings.Join(slices.Sorted(slices.Values(b.names)), ", "))
	}
	tool := b.tools[i]
	named, err := b.nameArguments(step, tool)
	if err != nil {
		return Step{}, err
	}
	arguments, err := b.object(named, schemaFrom(tool.Schema))
	if err != nil || (tool.Name != "expect" && tool.Name != "answer") {
		return Step{Action: tool.Name, Args: arguments}, err
	}
	// An empty target would mean the whole page, and an empty text is in every page.
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		if text, _ := arguments[name].(string); strings.TrimSpace(text) == "" {
			return Step{}, b.errorAt(step.line, "The %s of %s is empty, or is not text.", name, tool.Name).WithFix("Give it as text, in quotes.")
		}
	}
	return Step{Action: tool.Name, Args: arguments}, nil
}

// nameArguments rewrites a short form as a mapping.
func (b binder) nameArguments(step step, tool actionabi.Tool) (*yaml.Node, error) {
	values := []*yaml.Node{step.arguments}
	switch {
	case step.arguments.Kind == yaml.MappingNode:
		return step.arguments, nil
	case step.arguments.Kind == yaml.SequenceNode:
		values = step.arguments.Content
	case isNull(step.arguments):
		values = nil
	}
	if len(values) > len(tool.Positional) {
		return nil, b.errorAt(step.line, "The action %s takes %d arguments without names, and this step gives %d.", tool.Name, len(tool.Positional), len(values)).
			WithFix("Remove the extra values, or name them, as in {name: value}.")
	}
	named := &yaml.Node{Kind: yaml.MappingNode, Line: step.line}
	for i, value := range values {
		named.Content = append(named.Content, &yaml.Node{Value: tool.Positional[i], Line: value.Line}, value)
	}
	return named, nil
}

// schema is the part of a JSON Schema that says which names an object may have.
type schema struct {
	Type       any                        `json:"type"`
	Properties map[string]json.RawMessage `json:"properties"`
	Required   []string                   `json:"required"`
	Items      json.RawMessage            `json:"items"`
	Additional json.RawMessage            `json:"additionalProperties"`
}

// schemaFrom lets anything pass a schema that it cannot read, such as true. The dispatcher
// still validates each call in full.
func schemaFrom(raw json.RawMessage) schema {
	var parsed schema
	if json.Unmarshal(raw, &parsed) != nil {
		return schema{}
	}
	return parsed
}

func (s schema) isOpen() bool {
	if s.Additional == nil {
		return s.Properties == nil
	}
	return string(s.Additional) != "false"
}

func (b binder) object(mapping *yaml.Node, shape schema) (map[string]any, error) {
	entries, err := b.entries(mapping, slices.Sorted(maps.Keys(shape.Properties)), shape.isOpen())
	if err != nil {
		return nil, err
	}
	object := map[string]any{}
	for _, entry := range entries {
		property, listed := shape.Properties[entry.name]
		if !listed {
			property = shape.Additional
		}
		if object[entry.name], err = b.value(entry.value, property); err != nil {
			return nil, err
		}
	}
	for _, name := range shape.Required {
		if _, given := object[name]; !given {
			return nil, b.errorAt(mapping.Line, "The argument %s is missing.", name).
				WithFix("Give it a value. One that begins with #, or is the word null, needs quotes.")
		}
	}
	return object, nil
}

// value keeps each scalar as the text that was written, so that 007 stays 007. The
// dispatcher makes numbers and booleans where the schema asks for them.
func (b binder) value(node *yaml.Node, rawSchema json.RawMessage) (any, error) {
	if isNull(node) {
		return nil, b.errorAt(node.Line, "An item of a list is null.").WithFix("Remove it, or put it in quotes.")
	}
	if node.Kind == yaml.ScalarNode {
		return node.Value, nil
	}
	shape := schemaFrom(rawSchema)
	// An argument that takes any JSON, such as a schema, has no types but YAML's.
	if rawSchema != nil && shape.Type == nil {
		var value any
		err := node.Decode(&value)
		if err == nil {
			_, err = json.Marshal(value)
		}
		if err != nil {
			return nil, b.errorAt(node.Line, "The value cannot be read as JSON: %.200v.", err).WithFix("Put its keys in quotes, and give each once.")
		}
		return value, nil
	}
	if node.Kind == yaml.MappingNode {
		if shape.Items != nil { // a lone value stands for a list of one
			shape = schemaFrom(shape.Items)
		}
		return b.object(node, shape)
	}
	list := make([]any, len(node.Content))
	for i, item := range node.Content {
		var err error
		if list[i], err = b.value(item, shape.Items); err != nil {
			return nil, err
		}
	}
	return list, nil
}
