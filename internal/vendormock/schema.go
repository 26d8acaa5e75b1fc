package vendormock

import (
	"encoding/json"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
)

// checkToolSchema wants what every vendor does: a valid schema of a plain object, whose
// references lead somewhere. It then visits each schema within.
func checkToolSchema(schema object, visit func(object)) {
	require(schema["type"] == "object", "A tool's schema must have the type object.")
	for _, keyword := range []string{"oneOf", "anyOf", "allOf", "enum", "not"} {
		require(schema[keyword] == nil, "A tool's schema may not have %s at the top level.", keyword)
	}
	var parsed jsonschema.Schema
	err := json.Unmarshal([]byte(encode(schema)), &parsed)
	if err == nil {
		_, err = parsed.Resolve(nil)
	}
	require(err == nil, "A tool's schema is invalid: %v.", err)
	walkSchema(map[string]any(schema), visit)
}

func walkSchema(value any, visit func(object)) {
	if _, isFlag := value.(bool); isFlag || value == nil {
		return
	}
	schema := asObject(value)
	visit(schema)
	children := slices.Concat(schema.list("anyOf"), schema.list("oneOf"), schema.list("allOf"), schema.list("prefixItems"))
	for _, group := range []string{"properties", "$defs"} {
		for _, child := range schema.child(group) {
			children = append(children, child)
		}
	}
	for _, child := range append(children, schema["items"], schema["additionalProperties"]) {
		walkSchema(child, visit)
	}
}

// checkStrict applies the subset of a strict tool: closed objects, and none of some keywords.
func checkStrict(schema object, refused string) {
	require(schema["type"] != "object" || schema["additionalProperties"] == false, "A strict schema must set additionalProperties to false.")
	for keyword := range schema {
		require(!isOneOf(keyword, refused), "A strict schema may not have %s.", keyword)
	}
}
