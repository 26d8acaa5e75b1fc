package export

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/bridle/bridle/internal/secrets"
)

// quote is the only way by which a flow's text enters a test.
func quote(text string) string {
	var quoted strings.Builder
	for _, character := range text {
		switch {
		case character == '\'' || character == '\\':
			quoted.WriteString(`\` + string(character))
		case character == '\n':
			quoted.WriteString(`\n`)
		case unicode.IsPrint(character):
			quoted.WriteRune(character)
		default:
			for _, unit := range utf16.AppendRune(nil, character) {
				fmt.Fprintf(&quoted, `\u%04x`, unit)
			}
		}
	}
	return "'" + quoted.String() + "'"
}

var (
	placeholder = regexp.MustCompile(`%([^%\s]+?)(:totp)?%`)
	// urlEscape is what stands between the percent signs of caf%C3%A9.
	urlEscape = regexp.MustCompile(`^[0-9A-F]{2}`)
)

// text is an expression for a text whose variables come from the environment. As in a flow,
// one that is neither declared nor set stays as it is written.
func (w *writer) text(text string) string {
	var parts []string
	plain := ""
	for {
		at := placeholder.FindStringSubmatchIndex(text)
		if at == nil {
			break
		}
		name := text[at[2]:at[3]]
		declared := slices.ContainsFunc(w.Variables, func(each string) bool { return strings.EqualFold(each, name) })
		if !secrets.ValidName(name) || (!declared && urlEscape.MatchString(name)) {
			plain, text = plain+text[:at[0]+1], text[at[0]+1:]
			continue
		}
		if at[4] >= 0 {
			w.refuse("Make the code a variable, and work it out before the test.", "A Playwright test cannot make the one-time code of %s.", name)
		}
		if plain += text[:at[0]]; plain != "" {
			parts = append(parts, quote(plain))
		}
		if declared {
			parts = append(parts, "env("+quote(w.variableFor(name))+")")
		} else {
			parts = append(parts, "env("+quote(w.variableFor(name))+", "+quote(text[at[0]:at[1]])+")")
		}
		plain, text = "", text[at[1]:]
	}
	if plain += text; plain != "" || parts == nil {
		parts = append(parts, quote(plain))
	}
	return strings.Join(parts, " + ")
}

// variableFor has a prefix, or %user% and %path% would be the system's.
func (w *writer) variableFor(name string) string {
	variable := "FLOW_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
	if other, taken := w.variables[variable]; taken && !strings.EqualFold(other, name) {
		w.refuse("Rename one of them.", "The variables %s and %s would both be read from %s.", other, name, variable)
	}
	w.variables[variable] = name
	return variable
}

// value is an expression for any argument.
func (w *writer) value(value any) string {
	var parts []string
	switch typed := value.(type) {
	case nil:
		return "null"
	case string:
		return w.text(typed)
	case []any:
		for _, item := range typed {
			parts = append(parts, w.value(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(typed)) {
			parts = append(parts, "["+quote(key)+"]: "+w.value(typed[key]))
		}
		return object(parts...)
	}
	return fmt.Sprint(value)
}

// property is an option of Playwright's for an argument, or "" if that is not given.
func (w *writer) property(option, argument string) string {
	if value := w.take(argument); value != nil {
		return option + ": " + w.value(value)
	}
	return ""
}

func object(properties ...string) string {
	if listed := list(properties...); listed != "" {
		return "{ " + listed + " }"
	}
	return "{}"
}

// options is an object that is left out when it is empty.
func options(properties ...string) string { return strings.TrimPrefix(object(properties...), "{}") }

// list joins the items that are not empty.
func list(items ...string) string {
	return strings.Join(slices.DeleteFunc(items, func(item string) bool { return item == "" }), ", ")
}
