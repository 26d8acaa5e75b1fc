package caller

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"unicode"

	"github.com/bridle/bridle/actionabi"
)

// role is what a key of an object means, in any of the spellings that models have learnt.
type role int

const (
	plainKey role = iota
	nameKey
	argumentsKey
	// callsKey holds a call or a list of them. So does a nameKey whose value is not a string.
	callsKey
	remarkKey
)

func roleOf(key string) role {
	switch squeeze(key) {
	case "tool", "toolname", "action", "function", "functionname", "name":
		return nameKey
	case "args", "arguments", "parameters", "params", "input", "toolargs", "toolinput", "actioninput":
		return argumentsKey
	case "calls", "call", "toolcalls", "toolcall", "functioncall", "actions":
		return callsKey
	case "thought", "thoughts", "thinking", "reasoning", "reason", "headline", "id", "type":
		return remarkKey
	}
	return plainKey
}

// deepestWrapper allows {"tool_calls": [{"function": {…}}]} in a list.
const deepestWrapper = 4

// callsIn reads a JSON value. One that is only data has no calls and no flaw.
func (tools toolset) callsIn(value json.RawMessage, depth int) (calls []actionabi.ToolCall, _ flaw) {
	var items []json.RawMessage
	switch {
	case depth > deepestWrapper:
		return nil, ""
	case value[0] == '{':
		return tools.callsInObject(value, depth)
	case json.Unmarshal(value, &items) != nil:
		return nil, ""
	}
	hasData := false
	for _, item := range items {
		found, wrong := tools.callsIn(item, depth+1)
		if wrong != "" {
			return nil, wrong
		}
		calls, hasData = append(calls, found...), hasData || found == nil
	}
	if hasData && calls != nil {
		return nil, unclear
	}
	return calls, ""
}

func (tools toolset) callsInObject(value json.RawMessage, depth int) ([]actionabi.ToolCall, flaw) {
	fields, repeats := fieldsOf(value)
	var readings [][]actionabi.ToolCall
	var namedBy []string
	for key, inner := range fields {
		switch role := roleOf(key); {
		case role == nameKey && inner[0] == '"':
			namedBy = append(namedBy, key)
		case role == nameKey || role == callsKey:
			calls, wrong := tools.callsIn(inner, depth+1)
			if wrong != "" {
				return nil, wrong
			} else if calls != nil {
				readings = append(readings, calls)
			}
		case len(fields) == 1 && inner[0] == '{':
			if t, known := tools.find(key); known {
				return t.call(inner)
			}
		}
	}
	if len(namedBy) > 1 {
		// Beside a key such as "tool", "name" is an argument.
		namedBy = slices.DeleteFunc(namedBy, func(key string) bool { return key == "name" })
	}
	switch ways := len(readings) + len(namedBy); {
	case ways == 0:
		return nil, ""
	case ways > 1 || repeats:
		return nil, unclear
	case readings != nil:
		return readings[0], ""
	}
	return tools.namedCall(fields, namedBy[0])
}

// namedCall reads a call whose arguments are under one key, or else beside its name.
func (tools toolset) namedCall(fields object, namedBy string) ([]actionabi.ToolCall, flaw) {
	var name string
	_ = json.Unmarshal(fields[namedBy], &name) // it is a string
	t, known := tools.find(name)
	var nested []json.RawMessage
	beside, besideAreItsOwn := object{}, false
	for key, value := range fields {
		switch role, own := roleOf(key), t.properties[key] != nil; {
		case key == namedBy, role == remarkKey && !own:
		case role == argumentsKey && (!own || value[0] == '{'):
			nested = append(nested, value)
		default:
			beside[key], besideAreItsOwn = value, besideAreItsOwn || (own && role != remarkKey)
		}
	}
	switch {
	case len(nested) > 1, nested != nil && besideAreItsOwn:
		return nil, unclear
	case nested != nil:
		return t.call(nested[0])
	case !known && squeeze(namedBy) == "name":
		return nil, ""
	}
	return t.call(json.RawMessage(jsonOf(beside)))
}

// call takes arguments as an object, as the text of one, or as nothing.
func (t tool) call(arguments json.RawMessage) ([]actionabi.ToolCall, flaw) {
	var text string
	if json.Unmarshal(arguments, &text) == nil {
		arguments = json.RawMessage(cmp.Or(strings.TrimSpace(text), "{}"))
	}
	var compact bytes.Buffer
	if json.Compact(&compact, arguments) != nil || arguments[0] != '{' {
		return nil, badArguments
	}
	if _, repeats := fieldsOf(arguments); repeats {
		return nil, unclear
	}
	return []actionabi.ToolCall{{Name: t.Name, Arguments: compact.String()}}, ""
}

// fieldsOf reads a valid JSON object, and reports whether it has a key twice.
func fieldsOf(value json.RawMessage) (fields object, repeats bool) {
	fields = object{}
	decoder := json.NewDecoder(bytes.NewReader(value))
	for _, _ = decoder.Token(); decoder.More(); {
		token, _ := decoder.Token()
		key := token.(string)
		var inner json.RawMessage
		_ = decoder.Decode(&inner)
		fields[key], repeats = inner, repeats || fields[key] != nil
	}
	return fields, repeats
}

// squeeze leaves a text's letters and digits, in lower case.
func squeeze(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}
