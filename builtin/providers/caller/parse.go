package caller

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/bridle/bridle/actionabi"
)

// flaw tells a model why nothing of its reply was run.
type flaw string

const (
	cutOff       flaw = "Your reply broke off."
	malformed    flaw = "Your JSON was not valid: use double quotes, escape line breaks, and leave out comments and trailing commas."
	badArguments flaw = "The arguments of a call were not a JSON object."
	unclear      flaw = "Your JSON could be read as more than one thing."
	scattered    flaw = "Your reply had calls in more than one place."
	quoted       flaw = "Your reply seemed only to quote a call."
)

// parsed has calls, or a flaw, or neither. Its text is the reply without thinking and without those calls.
type parsed struct {
	text  string
	calls []actionabi.ToolCall
	flaw  flaw
}

const wrapper = "(?i:\\s|`+(json[c5]?|js|javascript|tool_?calls?|tool_code)?|</?(tool|function)_?calls?>|\\[TOOL_CALLS\\])"

var (
	// Wrappers are the fences and tags that models put round calls.
	openingWrappers = regexp.MustCompile(wrapper + "*$")
	closingWrappers = regexp.MustCompile("^(" + wrapper + "|,)*")
	fenceLine       = regexp.MustCompile("```(\\w*)")
	// quotingWords end a sentence that brings in someone else's call, or one that is not meant.
	quotingWords = regexp.MustCompile(`(?i)(\b(example|e\.g|such as|says?|said|reads|contains?|shows|(tells|asks|wants) me|could|would|not|never|ignor\w+|earlier|previously)\b|n['’]t\b)[^.!?\n]*:$`)
)

// parse finds the calls that a model means. They stand together, in one place of the reply.
func parse(reply string, tools toolset, history []actionabi.Message) parsed {
	pieces, ended := split(strings.ReplaceAll(strings.TrimPrefix(reply, "\uFEFF"), "\r\n", "\n"))
	whole := strings.TrimSpace(join(pieces))
	if !ended {
		return parsed{flaw: cutOff}
	} else if len(tools) == 0 {
		return parsed{text: whole}
	}

	var meant parsed
	var fence fenceState
	var last int
	for first := 1; first < len(pieces); first = last + 2 {
		for last = first; last+2 < len(pieces) && closingWrappers.ReplaceAllString(pieces[last+1].text, "") == ""; {
			last += 2
		}
		fence.pass(pieces[first-1].text)
		stands := !fence.quotes && standsAlone(pieces[first-1].text, pieces[last+1].text, first == 1, last+2 == len(pieces))
		calls, wrong := tools.callsInGroup(pieces[first : last+1])
		for between := first + 1; between < last; between += 2 {
			if fence.pass(pieces[between].text); fence.quotes {
				stands = false
			}
		}
		switch brokenOverLines := wrong == malformed && opensLines(pieces[last], pieces[last+1]); {
		case wrong == cutOff, wrong != "" && (stands || brokenOverLines), wrong == malformed && beginsLine(pieces[first-1].text):
			return parsed{text: whole, flaw: wrong}
		case calls == nil:
		case !stands:
			meant.flaw = quoted
		case meant.calls != nil:
			return parsed{text: whole, flaw: scattered}
		default:
			before, after := openingWrappers.ReplaceAllString(join(pieces[:first]), ""), closingWrappers.ReplaceAllString(join(pieces[last+1:]), "")
			meant.calls, meant.text = calls, strings.TrimSpace(paragraphs(before, after))
			if meant.text != "" && tools.echoes(calls, history) {
				return parsed{text: whole, flaw: quoted}
			}
		}
	}
	tail := pieces[len(pieces)-1].text
	switch fence.pass(tail); {
	case meant.calls == nil:
		return parsed{text: whole, flaw: meant.flaw}
	case fence.open || strings.TrimSpace(tail) == ",":
		return parsed{text: whole, flaw: cutOff}
	}
	return parsed{text: meant.text, calls: meant.calls}
}

func join(pieces []piece) string {
	var text strings.Builder
	for _, each := range pieces {
		text.WriteString(each.text)
	}
	return text.String()
}

// callsInGroup reads JSON values that have no words between them as one list.
func (tools toolset) callsInGroup(group []piece) ([]actionabi.ToolCall, flaw) {
	var values []string
	var wrong flaw
	for _, each := range group {
		switch each.kind {
		case openJSON:
			return nil, cutOff
		case brokenJSON:
			wrong = malformed
		case wholeJSON:
			values = append(values, each.text)
		}
	}
	calls, unreadable := tools.callsIn(json.RawMessage("["+strings.Join(values, ",")+"]"), 0)
	if wrong = cmp.Or(wrong, unreadable); wrong != "" {
		return nil, wrong
	}
	return calls, ""
}

// trimWrappers splits prose into its words and the wrappers after them.
func trimWrappers(before string) (words, wrappers string) {
	at := openingWrappers.FindStringIndex(before)[0]
	return before[:at], before[at:]
}

// beginsLine reports whether what follows some prose is in the place of a call: first on its line, or after a colon or a sentence.
func beginsLine(before string) bool {
	words, wrappers := trimWrappers(before)
	return words == "" || strings.Contains(wrappers, "\n") || strings.ContainsAny(words[len(words)-1:], ":.!")
}

// opensLines reports whether broken JSON goes on past its line, where its parts could pass for calls.
func opensLines(broken, after piece) bool {
	rest, _, _ := strings.Cut(after.text, "\n")
	return strings.Contains(broken.text, "\n") || !strings.Contains(rest, "}")
}

// standsAlone reports whether JSON between two stretches of prose is no part of a sentence or a quotation.
func standsAlone(before, after string, isFirst, isLast bool) bool {
	words, wrappers := trimWrappers(before)
	closing := closingWrappers.FindString(after)
	endsReply := isLast && closing == after
	switch {
	case quotingWords.MatchString(words):
		return false
	case strings.Contains(wrappers, "\n") || (isFirst && words == ""):
		return endsReply || strings.Contains(closing, "\n")
	}
	line := strings.TrimSpace(words[strings.LastIndex(words, "\n")+1:])
	return endsReply && beginsLine(before) && !strings.HasPrefix(line, ">")
}

// fenceState follows the code fences of a reply.
type fenceState struct {
	open bool
	// quotes is set within a fence that is marked as something other than calls, such as html.
	quotes bool
}

func (f *fenceState) pass(text string) {
	for _, mark := range fenceLine.FindAllString(text, -1) {
		f.open = !f.open
		f.quotes = f.open && closingWrappers.FindString(mark) != mark
	}
}

// echoes reports whether the model was shown one of these calls, as by a page.
func (tools toolset) echoes(calls []actionabi.ToolCall, history []actionabi.Message) bool {
	meant := map[string]bool{}
	for _, call := range calls {
		meant[squeeze(call.Name+call.Arguments)] = true
	}
	shows := func(text string) bool {
		// A snapshot escapes the quotes in a name. With no tags, none of the text is taken for thinking.
		pieces, _ := split(strings.NewReplacer(`\\`, `\`, `\"`, `"`, "<", "").Replace(text))
		return slices.ContainsFunc(pieces, func(each piece) bool {
			shown, _ := tools.callsInGroup([]piece{each})
			return slices.ContainsFunc(shown, func(call actionabi.ToolCall) bool { return meant[squeeze(call.Name+call.Arguments)] })
		})
	}
	return slices.ContainsFunc(history, func(message actionabi.Message) bool {
		return message.Role == actionabi.User &&
			(shows(message.Text) || slices.ContainsFunc(message.Results, func(result actionabi.ToolResult) bool { return shows(result.Text) }))
	})
}
