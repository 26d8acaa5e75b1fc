// Package answerschema holds a model's answer to a user's JSON Schema.
package answerschema

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/bridle/bridle/actionabi"
)

const largest = 256 << 10

// Schema is a compiled one.
type Schema struct {
	source   json.RawMessage
	resolved *jsonschema.Resolved
}

// Given reports whether a field holds a schema, and not nothing in one of its spellings.
func Given(raw json.RawMessage) bool {
	text := strings.Join(strings.Fields(string(raw)), "")
	return text != "" && text != "null" && text != `""` && text != "{}"
}

// Compile reads a JSON Schema of draft 7 or 2020-12, or a JSON string that holds one. Its
// error is of the type [actionabi.InvalidArguments].
func Compile(raw json.RawMessage) (*Schema, error) {
	invalid := func(format string, args ...any) (*Schema, error) {
		return nil, actionabi.Errorf(actionabi.InvalidArguments, format, args...).
			WithFix(`Give a JSON Schema such as {"type": "object", "properties": {"price": {"type": "number"}}}, with no $ref to another file.`)
	}
	if len(raw) > largest {
		return invalid("The schema is over %d KiB.", largest>>10)
	}
	var text string
	if json.Unmarshal(raw, &text) == nil {
		raw = json.RawMessage(text)
	}
	var schema jsonschema.Schema
	if err := json.Unmarshal(raw, &schema); err != nil || !strings.HasPrefix(strings.TrimSpace(string(raw)), "{") {
		return invalid("The schema is not a JSON Schema object: %.200v.", err)
	}
	// Without a type, properties and items would say nothing of an answer that is a string.
	switch {
	case schema.Type != "" || schema.Types != nil:
	case schema.Properties != nil || schema.Required != nil:
		schema.Type = "object"
	case schema.Items != nil:
		schema.Type = "array"
	case schema.Ref == "" && schema.AnyOf == nil && schema.OneOf == nil && schema.AllOf == nil && schema.Enum == nil && schema.Const == nil:
		// An example of the answer is valid as a schema, and would let anything pass.
		return invalid("The schema has no type, so anything would fit it.")
	}
	resolved, err := schema.Resolve(nil)
	if err == nil {
		err = check(&schema, resolved)
	}
	if err != nil {
		return invalid("The schema is not valid: %.200v.", err)
	}
	return &Schema{raw, resolved}, nil
}

var noise = regexp.MustCompile(`validating root: |validating |/properties|/1\b|\.000000\b`)

// Check returns an answer that fits, or an error of the type [actionabi.InvalidOutput].
// Models often send JSON inside a string, which is unwrapped if only that fits.
func (s *Schema) Check(answer json.RawMessage) (json.RawMessage, error) {
	const fix = "Give it again so that it fits the schema."
	var value any
	if json.Unmarshal(answer, &value) != nil {
		return nil, actionabi.Errorf(actionabi.InvalidOutput, "The output is missing.").WithFix(fix)
	}
	err := s.resolved.Validate(value)
	if text, isText := value.(string); err != nil && isText && json.Valid([]byte(text)) {
		return s.Check(json.RawMessage(text))
	}
	if err != nil {
		return nil, actionabi.Errorf(actionabi.InvalidOutput, "The output does not fit its schema: %.400s.", noise.ReplaceAllString(err.Error(), "")).WithFix(fix)
	}
	return answer, nil
}

// Within returns a tool's schema with this one as a property, its references still leading where they did.
func (s *Schema) Within(tool json.RawMessage, property string) json.RawMessage {
	var outer, inner map[string]any
	_, _ = json.Unmarshal(tool, &outer), json.Unmarshal(s.source, &inner) // both have been read before
	repoint(inner, "#/properties/"+property)
	// Some vendors follow only references to the root's definitions.
	for _, key := range []string{"$defs", "definitions"} {
		if inner[key] != nil {
			outer[key] = inner[key]
		}
		delete(inner, key)
	}
	delete(inner, "$schema")
	delete(inner, "$id")
	outer["properties"].(map[string]any)[property] = inner
	encoded, _ := json.Marshal(outer)
	return encoded
}

func repoint(value any, root string) {
	walk(value, func(object map[string]any) {
		ref, _ := object["$ref"].(string)
		if (ref == "#" || strings.HasPrefix(ref, "#/")) && !strings.HasPrefix(ref, "#/$defs/") && !strings.HasPrefix(ref, "#/definitions/") {
			object["$ref"] = root + ref[1:]
		}
	})
}

func walk(value any, visit func(map[string]any)) {
	switch typed := value.(type) {
	case []any:
		for _, item := range typed {
			walk(item, visit)
		}
	case map[string]any:
		visit(typed)
		for _, part := range typed {
			walk(part, visit)
		}
	}
}

// check finds what the validator would only report as a fault of each answer.
func check(schema *jsonschema.Schema, resolved *jsonschema.Resolved) error {
	if err := resolved.Validate(nil); err != nil && (strings.HasPrefix(err.Error(), "cannot validate version") || strings.HasPrefix(err.Error(), "reference cycle")) {
		return err
	}
	return checkTypes(schema)
}

func checkTypes(schema *jsonschema.Schema) error {
	if schema == nil {
		return nil
	}
	known := []string{"", "string", "number", "integer", "boolean", "object", "array", "null"}
	for _, name := range append([]string{schema.Type}, schema.Types...) {
		if !slices.Contains(known, name) {
			return fmt.Errorf("the type %q is none of %s", name, strings.Join(known[1:], ", "))
		}
	}
	parts := slices.Concat(schema.AnyOf, schema.OneOf, schema.AllOf, schema.PrefixItems, []*jsonschema.Schema{schema.Items, schema.AdditionalProperties})
	for _, named := range []map[string]*jsonschema.Schema{schema.Properties, schema.Defs, schema.Definitions} {
		parts = slices.AppendSeq(parts, maps.Values(named))
	}
	for _, part := range parts {
		if err := checkTypes(part); err != nil {
			return err
		}
	}
	return nil
}
