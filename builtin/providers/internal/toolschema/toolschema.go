// Package toolschema rewrites a tool's JSON Schema in the subset that all three vendors take.
// What has no place there moves into a description, where the model still reads it. The host
// validates calls against the original.
package toolschema

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/bridle/bridle/actionabi"
)

type object = map[string]any

// Anthropic refuses other names for a tool's own parameters.
var parameterName = regexp.MustCompile(`^[a-zA-Z0-9_.-]{1,64}$`)

// Portable returns the schema of a tool's arguments: an object's, with no references.
func Portable(tool actionabi.Tool) (map[string]any, error) {
	var root object
	if json.Unmarshal(tool.Schema, &root) != nil || root == nil {
		return nil, NotAnObject(tool)
	}
	adapted := (&adapter{root: root}).adapt(root, []string{"#"}, 0)

	// The root must be a plain object.
	aside := object{}
	for _, keyword := range []string{"anyOf", "enum"} {
		if value, has := adapted[keyword]; has {
			aside[keyword] = value
			delete(adapted, keyword)
			delete(adapted, "additionalProperties")
		}
	}
	properties, oddlyNamed := object{}, object{}
	for name, property := range asObject(adapted["properties"]) {
		if parameterName.MatchString(name) {
			properties[name] = property
		} else {
			oddlyNamed[name], aside["properties"] = property, oddlyNamed
			delete(adapted, "additionalProperties")
		}
	}
	adapted["type"], adapted["properties"] = "object", properties
	return describe(adapted, aside), nil
}

// NotAnObject is the error for a tool whose schema no server could take.
func NotAnObject(tool actionabi.Tool) error {
	return actionabi.Errorf(actionabi.InvalidSettings, "The schema of the action %q is not a JSON object.", tool.Name).
		WithFix("Correct the action's schema, or exclude the action.")
}

// adapt rewrites one schema. within lists the references that lead to it.
func (a *adapter) adapt(value any, within []string, depth int) object {
	if value == false {
		return object{"description": "No value is allowed here."}
	}
	a.written++
	schema, within := a.flatten(asObject(value), within, depth)
	child := func(value any) any { return a.adapt(value, within, depth+1) }
	children := func(values []any) []any {
		adapted := make([]any, len(values))
		for index, value := range values {
			adapted[index] = child(value)
		}
		return adapted
	}

	adapted, aside := object{}, object{}
	for _, keyword := range slices.Sorted(maps.Keys(schema)) {
		value := schema[keyword]
		list, isList := value.([]any)
		switch {
		case strings.HasPrefix(keyword, "$") || keyword == "definitions":
		case slices.Contains([]string{"type", "title", "description", "required", "minimum", "maximum", "minItems", "maxItems"}, keyword):
			adapted[keyword] = value
		case keyword == "properties":
			properties := object{}
			for _, name := range slices.Sorted(maps.Keys(asObject(value))) {
				properties[name] = child(asObject(value)[name])
			}
			adapted[keyword] = properties
		case keyword == "prefixItems" || keyword == "items" && isList:
			adapted["prefixItems"] = children(list)
		case (keyword == "anyOf" || keyword == "oneOf") && adapted["anyOf"] == nil:
			adapted["anyOf"] = children(list)
		case keyword == "additionalProperties" && schema["patternProperties"] == nil:
			if _, isFlag := value.(bool); !isFlag {
				value = child(value)
			}
			adapted[keyword] = value
		case keyword == "items":
			adapted[keyword] = child(value)
		case keyword == "enum" && isEnumerable(list...):
			adapted[keyword] = list
		case keyword == "const" && isEnumerable(value):
			adapted["enum"] = []any{value}
		default:
			aside[keyword] = value
		}
	}
	// OpenAI refuses an array with no items.
	if types, _ := adapted["type"].([]any); adapted["items"] == nil && (adapted["type"] == "array" || slices.Contains(types, any("array"))) {
		adapted["items"] = object{}
	}
	return describe(adapted, aside)
}

func isEnumerable(values ...any) bool {
	return len(values) > 0 && !slices.ContainsFunc(values, func(value any) bool {
		_, isNumber := value.(float64)
		text, _ := value.(string)
		return !isNumber && text == ""
	})
}

// describe adds keywords to a schema's description, with the required names that it does not
// define, which Gemini refuses.
func describe(schema, aside object) object {
	required, _ := schema["required"].([]any)
	delete(schema, "required")
	for _, name := range required {
		holder := aside
		if text, _ := name.(string); asObject(schema["properties"])[text] != nil {
			holder = schema
		}
		if names, _ := holder["required"].([]any); !slices.ContainsFunc(names, func(other any) bool { return asText(other) == asText(name) }) {
			holder["required"] = append(names, name)
		}
	}
	if len(aside) > 0 {
		encoded, _ := json.Marshal(aside) // it was decoded from JSON
		schema["description"] = strings.TrimSpace(asText(schema["description"]) + " Also: " + string(encoded))
	}
	return schema
}

func asObject(value any) object {
	found, _ := value.(object)
	return found
}

func asText(value any) string {
	found, _ := value.(string)
	return found
}
