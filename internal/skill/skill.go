// Package skill writes the instructions with which a coding agent uses bridle do.
package skill

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bridle/bridle/actionabi"
)

//go:embed guide.md
var guide string

// Text is a SKILL.md whose reference lists some actions, and some steps.
func Text(actions, steps []actionabi.ActionSpec) string {
	return strings.ReplaceAll(guide, "\r\n", "\n") + "\n## Actions\n\nArguments in capitals may be given in that order. Those in brackets are optional.\n\n" + reference(actions) +
		"\n## Steps\n\n`expect` and `answer` read the page. The others need a model, which `--model` names.\n\n" + reference(steps)
}

type property struct {
	Type        any
	Description string
	Enum        []any
}

func reference(specs []actionabi.ActionSpec) string {
	var out bytes.Buffer
	for _, spec := range specs {
		var schema struct {
			Required   []string
			Properties map[string]property
		}
		_ = json.Unmarshal(spec.Schema, &schema) // what has another form is shown by its name alone
		named := slices.DeleteFunc(slices.Sorted(maps.Keys(schema.Properties)), func(name string) bool { return slices.Contains(spec.Positional, name) })
		usage, notes := spec.Name, ""
		for _, name := range slices.Concat(spec.Positional, named) {
			argument := schema.Properties[name]
			form := argument.form(name, slices.Contains(spec.Positional, name))
			if !slices.Contains(schema.Required, name) {
				form = "[" + form + "]"
			}
			if usage += " " + form; argument.Description != "" {
				notes += fmt.Sprintf("  - %s: %s\n", oneLine(name), oneLine(argument.Description))
			}
		}
		fmt.Fprintf(&out, "- `%s`: %s\n%s", strings.ReplaceAll(oneLine(usage), "`", "'"), oneLine(spec.Description), notes)
	}
	return out.String()
}

// form is how an argument is written on the command line.
func (p property) form(name string, positional bool) string {
	value := strings.ToUpper(name)
	var choices []string
	for _, choice := range p.Enum {
		choices = append(choices, fmt.Sprint(choice))
	}
	switch kind, _ := p.Type.(string); {
	case choices != nil:
		value = strings.Join(choices, "|")
	case positional && kind == "array":
		value += "…"
	case !positional:
		if value = map[string]string{"string": "TEXT", "boolean": "true", "integer": "N", "number": "N"}[kind]; value == "" {
			value = "JSON"
		}
	}
	if positional {
		return value
	}
	return name + "=" + value
}

// oneLine keeps a plugin's words within their entry.
func oneLine(text string) string {
	return fmt.Sprintf("%.500s", strings.Join(strings.Fields(text), " "))
}
