package caller

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bridle/bridle/actionabi"
)

const (
	callForm  = `{"tool": "NAME", "args": {"ARGUMENT": VALUE}}`
	howToCall = "Calling tools\n" +
		"To call a tool, end your reply with JSON on a line of its own: " + callForm + ". For several calls, write one JSON list of them. " +
		"Then stop: the results come in the next message. Write such JSON only for calls that you want run now.\n\n" +
		"Tools (an argument with ? may be left out; one with no type is a string)"
)

type object = map[string]json.RawMessage

// tool is a tool with the top of its schema read.
type tool struct {
	actionabi.Tool
	properties object
	required   []string
	// rest is what else the schema says, such as its $defs.
	rest object
}

type toolset []tool

func readTools(given []actionabi.Tool) (tools toolset) {
	for _, each := range given {
		t := tool{Tool: each}
		// A part that is missing or of another shape lists no arguments.
		_ = json.Unmarshal(each.Schema, &t.rest)
		_ = json.Unmarshal(t.rest["properties"], &t.properties)
		_ = json.Unmarshal(t.rest["required"], &t.required)
		for _, key := range []string{"type", "properties", "required", "additionalProperties", "$schema"} {
			delete(t.rest, key)
		}
		tools = append(tools, t)
	}
	return tools
}

// find takes a name as models spell it, such as functions.go_back for go-back.
func (tools toolset) find(name string) (tool, bool) {
	at := slices.IndexFunc(tools, func(t tool) bool { return t.Name == name })
	if at < 0 {
		at = slices.IndexFunc(tools, func(t tool) bool { return squeeze(t.Name) == squeeze(strings.TrimPrefix(name, "functions.")) })
	}
	if at < 0 {
		return tool{Tool: actionabi.Tool{Name: name}}, false
	}
	return tools[at], true
}

func (tools toolset) addTo(system string) string {
	if len(tools) == 0 {
		return system
	}
	lines := []string{howToCall}
	for _, t := range tools {
		lines = append(lines, t.describe())
	}
	return paragraphs(system, strings.Join(lines, "\n"))
}

func (t tool) describe() string {
	names := slices.Clone(t.Positional)
	for _, name := range slices.Sorted(maps.Keys(t.properties)) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	for index, name := range names {
		if !slices.Contains(t.required, name) {
			names[index] += "?"
		}
		names[index] += describeArgument(t.properties[name])
	}
	line := fmt.Sprintf("- %s(%s): %s", t.Name, strings.Join(names, ", "), oneLine(t.Description))
	if len(t.rest) > 0 {
		line += " Its schema also has " + jsonOf(t.rest)
	}
	return line
}

// describeArgument is short for the schemas that most arguments have, and gives any other whole.
func describeArgument(schema json.RawMessage) (text string) {
	var simple struct {
		Type, Description string
		Enum              []json.RawMessage
		Minimum, Maximum  json.Number
	}
	decoder := json.NewDecoder(strings.NewReader(string(schema)))
	decoder.DisallowUnknownFields()
	switch err := decoder.Decode(&simple); {
	case err != nil:
		return ": " + jsonOf(schema)
	case simple.Enum != nil:
		text = ": one of " + jsonOf(simple.Enum)
	case simple.Type == "":
		text = ": any JSON"
	case simple.Type != "string":
		text = ": " + simple.Type
	}
	if simple.Minimum != "" {
		text += " from " + simple.Minimum.String()
	}
	if simple.Maximum != "" {
		text += " up to " + simple.Maximum.String()
	}
	if simple.Description != "" {
		text += " /* " + oneLine(simple.Description) + " */"
	}
	return text
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// jsonOf is for values that were read from JSON, and so can be written as it.
func jsonOf(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return strings.TrimSpace(text.String())
}
