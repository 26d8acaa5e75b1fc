package browser

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	"github.com/bridle/bridle/actionabi"
)

// step is one link of a target such as `row "Invoice 7" >> button "Open"`.
type step struct {
	By string `json:"by"`
	// Role is a role or, in a step by attribute, the attribute's name.
	Role  string `json:"role,omitempty"`
	Value string `json:"value"`
}

const (
	longestTarget = 2000
	quoted        = `"(?:[^"\\]|\\.)*"`
	slashed       = `/.+/[imsuv]*`
	// documentStep starts a search of one document, without its frames, that takes each step literally.
	documentStep = ":document"
)

var (
	pointPattern   = regexp.MustCompile(`^(?:point=)?\(?(\d+(?:\.\d+)?)\s*,\s*(\d+(?:\.\d+)?)\)?$`)
	rolePattern    = regexp.MustCompile(`^(?:- )?([a-z]+) (` + quoted + `|'[^']*')$`)
	linePattern    = regexp.MustCompile(`^(?:- )?[a-z]+(?: ` + quoted + `)?(?: \[[a-z=\d]+\])* \[ref=(e\d+)\]`)
	chainSeparator = regexp.MustCompile(quoted + `|\s>>\s`)
	prefixPattern  = regexp.MustCompile(`(?s)^(text|label|css|xpath|testid|role|nth|up|is|is-not|has-text|has-not-text)=(.+)$`)
	regexPattern   = regexp.MustCompile(`(?s)^(?:([a-z]+) |@([a-z][a-z\d-]*)=|(text|label|has-text|has-not-text)=)(` + slashed + `)$`)
)

// ParsePoint returns nil for a target that is not a point.
func ParsePoint(target string) *actionabi.Point {
	found := pointPattern.FindStringSubmatch(target)
	if found == nil {
		return nil
	}
	x, _ := strconv.ParseFloat(found[1], 64)
	y, _ := strconv.ParseFloat(found[2], 64)
	return &actionabi.Point{X: x, Y: y}
}

// refInLine lets a whole snapshot line stand for its ref.
func refInLine(target string) string {
	if found := linePattern.FindStringSubmatch(target); found != nil {
		return found[1]
	}
	return target
}

// splitChain cuts a target at each >> that is not in quotes.
func splitChain(target string) []string {
	var parts []string
	from := 0
	for _, found := range chainSeparator.FindAllStringIndex(target, -1) {
		if target[found[0]] != '"' {
			parts, from = append(parts, strings.TrimSpace(target[from:found[0]])), found[1]
		}
	}
	return append(parts, strings.TrimSpace(target[from:]))
}

func parseStep(text string) step {
	if text == documentStep {
		return step{By: documentStep}
	}
	if found := regexPattern.FindStringSubmatch(text); found != nil {
		switch role, attribute, prefix := found[1], found[2], found[3]; {
		case role != "":
			return step{By: "role-regex", Role: role, Value: found[4]}
		case attribute != "":
			return step{By: "attribute-regex", Role: attribute, Value: found[4]}
		default:
			return step{By: prefix + "-regex", Value: found[4]}
		}
	}
	if found := rolePattern.FindStringSubmatch(text); found != nil {
		return step{By: "role", Role: found[1], Value: unquote(found[2])}
	}
	if found := prefixPattern.FindStringSubmatch(text); found != nil {
		if found[1] == "role" {
			return step{By: "role", Role: found[2]}
		}
		return step{By: found[1], Value: unquote(found[2])}
	}
	if strings.HasPrefix(text, "//") || strings.HasPrefix(text, "(//") {
		return step{By: "xpath", Value: text}
	}
	return step{By: "any", Value: unquote(text)}
}

// narrows reports whether a step picks among the matches so far, and does not look inside them.
func (s step) narrows() bool { return s.By == "nth" || s.By == "is" || s.By == "is-not" }

// hasWords reports whether a step's value is text that a page might show.
func (s step) hasWords() bool {
	return s.Value != "" && !strings.HasSuffix(s.By, "-regex") && s.By != "up" && !s.narrows()
}

func unquote(text string) string {
	var plain string
	if len(text) >= 2 && text[0] == '\'' && text[len(text)-1] == '\'' {
		return text[1 : len(text)-1]
	}
	if strings.HasPrefix(text, `"`) && json.Unmarshal([]byte(text), &plain) == nil {
		return plain
	}
	return text
}
