package policyfile

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/bridle/bridle/actionabi"
)

const (
	maxActionRules   = 1000
	maxPatternLength = 4096
)

// actionRule matches a call that meets all of its conditions. A zero one is no condition.
type actionRule struct {
	line    int
	actions []string
	name    *regexp.Regexp
	role    string
	hosts   hostList
	verdict actionabi.Verdict
}

// ActionNames maps each action that a rule names to the first line that names it, so that
// the host, which knows the actions, can refuse a misspelt one.
func (f *File) ActionNames() map[string]int { return maps.Clone(f.actionNames) }

func (f *File) readActionRule(r *reader, item field) {
	if len(f.actions) == maxActionRules {
		r.fail(item.line, "Merge rules: action and hosts take lists.", "There are more than %d action rules.", maxActionRules)
	}
	rule := actionRule{line: item.line}
	r.mapping(item, fields{
		"action":  func(v field) { rule.actions = f.readActionNames(r, r.condition(v)) },
		"name":    func(v field) { rule.name = r.pattern(v) },
		"role":    func(v field) { rule.role = r.text(v) },
		"hosts":   func(v field) { rule.hosts = r.hosts(r.condition(v), nil) },
		"verdict": func(v field) { rule.verdict = actionabi.Verdict(r.choice(v, "allow", "ask", "deny")) },
	}, "verdict")
	f.actions = append(f.actions, rule)
}

// condition refuses an empty list, which would quietly switch its rule off.
func (r *reader) condition(v field) field {
	if v.value.Kind == yaml.SequenceNode && len(v.value.Content) == 0 {
		r.fail(v.line, "Fill the list, or remove the key to match all.", "The list under %s is empty, so the rule matches nothing.", v.name)
	}
	return v
}

// readActionNames returns the actions that a rule covers, or nil for all.
func (f *File) readActionNames(r *reader, v field) (names []string) {
	r.each(v, func(item field) {
		name := strings.ToLower(r.text(item))
		names = append(names, name)
		if name != "*" && f.actionNames[name] == 0 {
			f.actionNames[name] = item.line
		}
		for variant, plain := range variants {
			if name == plain {
				names = append(names, variant)
			}
		}
	})
	if slices.Contains(names, "*") {
		return nil
	}
	return names
}

func (r *reader) pattern(v field) *regexp.Regexp {
	if r.text(v); len(v.value.Value) > maxPatternLength {
		r.fail(v.line, "Split the rule in two.", "The name is longer than %d bytes.", maxPatternLength)
		return nil
	}
	// A block scalar ends in a line break, which no folded name has.
	pattern, err := regexp.Compile(strings.TrimRight(v.value.Value, "\n"))
	if err != nil {
		r.fail(v.line, `Write an RE2 expression in single quotes, such as '(?i)pay|delete'.`, "The name is not a regular expression: %.200q.", err.Error())
	}
	return pattern
}

// matches returns the element that met the rule, if one did.
func (rule *actionRule) matches(call *actionabi.ActionQuestion) (*actionabi.Element, bool) {
	if rule.actions != nil && !slices.Contains(rule.actions, call.Action) {
		return nil, false
	}
	onPage := !rule.hosts.stated() || rule.hosts.covers(call.Page)
	for _, target := range call.Targets {
		if element := target.Element; element != nil && (onPage || rule.hosts.covers(element.Frame)) && rule.describes(element) {
			return element, true
		}
	}
	return nil, onPage && rule.name == nil && rule.role == ""
}

func (rule *actionRule) describes(element *actionabi.Element) bool {
	return (rule.role == "" || strings.EqualFold(rule.role, element.Role)) &&
		(rule.name == nil || rule.name.MatchString(asSeen(element.Name)))
}

// asSeen drops characters that take no room, and folds white space.
func asSeen(name string) string {
	visible := strings.Map(func(r rune) rune {
		if !unicode.IsSpace(r) && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
			return -1
		}
		return r
	}, name)
	return strings.Join(strings.Fields(visible), " ")
}

// variants are the actions that a rule for another one covers too.
var variants = map[string]string{"dblclick": "click", "type": "fill"}

// Plain returns the action whose rules cover this one, which is mostly itself.
func Plain(action string) string { return cmp.Or(variants[action], action) }
