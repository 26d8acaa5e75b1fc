package vendormock

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// refusal is the panic with which a rule ends the reading of a request.
type refusal struct {
	failure Failure
	detail  string
}

func require(kept bool, format string, args ...any) {
	if !kept {
		panic(refusal{badRequest, fmt.Sprintf(format, args...)})
	}
}

func refuseUnless(kept bool, failure Failure, detail string) {
	if !kept {
		panic(refusal{failure, detail})
	}
}

// object is a JSON object. Its readers refuse a field of the wrong type, and give a zero value
// for a missing one.
type object map[string]any

func asObject(value any) object {
	found, is := value.(map[string]any)
	require(is || value == nil, "%.80v should be an object.", value)
	return found
}

func (o object) child(name string) object { return asObject(o[name]) }

func (o object) text(name string) string {
	found, is := o[name].(string)
	require(is || o[name] == nil, "%s should be a string.", name)
	return found
}

func (o object) list(name string) []any {
	found, is := o[name].([]any)
	require(is || o[name] == nil, "%s should be a list.", name)
	return found
}

func (o object) children(name string) []object {
	var found []object
	for _, item := range o.list(name) {
		found = append(found, asObject(item))
	}
	return found
}

// only refuses fields other than those named, and the lack of one whose name ends in "!".
func (o object) only(names string) object {
	allowed := strings.Fields(strings.ReplaceAll(names, "!", ""))
	for name := range o {
		require(slices.Contains(allowed, name), "%s: Extra inputs are not permitted.", name)
	}
	for name := range strings.FieldsSeq(names) {
		name, needed := strings.CutSuffix(name, "!")
		require(!needed || o[name] != nil, "%s: Field required.", name)
	}
	return o
}

func (o object) without(name string) object {
	rest := maps.Clone(o)
	delete(rest, name)
	return rest
}

func isOneOf(text, choices string) bool { return slices.Contains(strings.Fields(choices), text) }

// encode has its keys in order, so that equal values give equal text.
func encode(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}

func argsOf(call Call) object {
	args := object{}
	maps.Copy(args, call.Args)
	return args
}
