package toolschema

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Past these, references are named and not written out, since that can double a schema at each level.
const (
	mostSchemas = 2000
	deepest     = 16
)

type adapter struct {
	root    object
	written int
}

// flatten merges into a schema what its $ref and allOf hold. A reference is not followed into
// itself, because Gemini takes few cycles.
func (a *adapter) flatten(schema object, within []string, depth int) (object, []string) {
	flat := object{}
	maps.Copy(flat, schema)
	delete(flat, "allOf")
	inner := within
	absorb := func(part object, within []string) {
		part, within = a.flatten(part, within, depth)
		merge(flat, part)
		inner = append(slices.Clip(inner), within...)
	}
	if reference := asText(schema["$ref"]); reference != "" {
		target := a.resolve(reference)
		if a.written++; target == nil || slices.Contains(within, reference) || a.written > mostSchemas || depth > deepest {
			flat["sameSchemaAs"] = reference
			if kind := target["type"]; kind != nil {
				flat["type"] = kind
			}
		} else {
			absorb(target, append(slices.Clip(within), reference))
		}
	}
	parts, _ := schema["allOf"].([]any)
	for _, part := range parts {
		absorb(asObject(part), within)
	}
	return flat, slices.Compact(slices.Sorted(slices.Values(inner)))
}

// merge adds to a schema the keywords that it lacks, and the other's properties.
func merge(schema, other object) {
	for keyword, value := range other {
		switch own, has := schema[keyword]; {
		case !has:
			schema[keyword] = value
		case keyword == "required":
			mine, _ := own.([]any)
			theirs, _ := value.([]any)
			schema[keyword] = slices.Concat(mine, theirs)
		case keyword == "properties":
			properties := object{}
			maps.Copy(properties, asObject(value))
			for name, property := range asObject(own) {
				if theirs, both := properties[name]; both {
					property = object{"allOf": []any{property, theirs}}
				}
				properties[name] = property
			}
			schema[keyword] = properties
		}
	}
}

// resolve follows a JSON Pointer or an anchor within the schema, or returns nil.
func (a *adapter) resolve(reference string) object {
	fragment, isLocal := strings.CutPrefix(reference, "#")
	fragment, err := url.PathUnescape(fragment)
	if !isLocal || err != nil {
		return nil
	}
	if fragment != "" && fragment[0] != '/' {
		return anchored(a.root, fragment)
	}
	var value any = a.root
	for _, step := range strings.Split(fragment, "/")[1:] {
		list, _ := value.([]any)
		if index, err := strconv.Atoi(step); err == nil && 0 <= index && index < len(list) {
			value = list[index]
		} else {
			value = asObject(value)[strings.NewReplacer("~1", "/", "~0", "~").Replace(step)]
		}
	}
	return asObject(value)
}

func anchored(value any, anchor string) object {
	schema := asObject(value)
	if schema["$anchor"] == anchor {
		return schema
	}
	children, _ := value.([]any)
	for _, key := range slices.Sorted(maps.Keys(schema)) {
		children = append(children, schema[key])
	}
	for _, child := range children {
		if found := anchored(child, anchor); found != nil {
			return found
		}
	}
	return nil
}
