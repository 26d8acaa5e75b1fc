package report

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/providers/flow"
	"github.com/bridle/bridle/host"
)

// How many characters are kept of a line and of a text, and how many items of a list.
const (
	longestLine = 1000
	longestText = 6000
	longestList = 20
)

func clip(text string, most int) string {
	if utf8.RuneCountInString(text) <= most {
		return text
	}
	return fmt.Sprintf("%.*s… (cut short)", most, text)
}

func clipList(list []string) (clipped []string) {
	for _, line := range list[:min(len(list), longestList)] {
		clipped = append(clipped, clip(line, longestLine))
	}
	if len(list) > longestList {
		clipped = append(clipped, fmt.Sprintf("… and %d more", len(list)-longestList))
	}
	return clipped
}

func clipError(failure *actionabi.Error) *actionabi.Error {
	if failure == nil {
		return nil
	}
	return &actionabi.Error{Type: failure.Type, Message: clip(failure.Message, longestText), Fix: clip(failure.Fix, longestLine)}
}

func clipPage(page *actionabi.PageState) *actionabi.PageState {
	if page == nil {
		return nil
	}
	clipped := &actionabi.PageState{
		URL: clip(page.URL, longestLine), Title: clip(page.Title, longestLine), Navigated: page.Navigated, FileChooser: page.FileChooser,
		Snapshot: clip(page.Snapshot, longestText), Changes: clip(page.Changes, longestText),
		Passing: clipList(page.Passing), Downloads: clipList(page.Downloads), Blocked: clipList(page.Blocked), Pending: clipList(page.Pending), Warnings: clipList(page.Warnings),
		Tabs: slices.Clone(page.Tabs[:min(len(page.Tabs), longestList)]),
	}
	if dialog := page.Dialog; dialog != nil {
		clipped.Dialog = &actionabi.Dialog{Type: dialog.Type, Message: clip(dialog.Message, longestLine)}
	}
	return clipped
}

// argumentsOf lists a call's elements, and then its other arguments by name.
func argumentsOf(call actionabi.Call) (list []Argument) {
	var args map[string]json.RawMessage
	_ = json.Unmarshal(call.Args, &args) // a model's malformed arguments are left out
	for _, target := range call.Targets {
		if element := target.Element; element != nil {
			list = append(list, Argument{Name: target.Argument, Value: clip(element.Name, longestLine), Role: cmp.Or(element.Role, element.Tag)})
			delete(args, target.Argument)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(args)) {
		var text string
		if json.Unmarshal(args[name], &text) != nil {
			text = string(args[name])
		}
		list = append(list, Argument{Name: clip(name, longestLine), Value: clip(text, longestLine)})
	}
	return list[:min(len(list), longestList)]
}

func outcomeOf(result host.Result, replayed *flow.Flow) *Outcome {
	outcome := &Outcome{
		Success: result.AgentResult.Success, StopReason: result.StopReason, Message: clip(result.AgentResult.Message, longestText),
		Error: clipError(result.Error), Files: clipList(result.Files),
	}
	var output bytes.Buffer
	if json.Indent(&output, result.StructuredOutput, "", "  ") == nil && output.String() != "{}" {
		outcome.Output = clip(output.String(), longestText)
	}
	if result.Flow != nil && replayed != nil {
		for _, mend := range result.Flow.Mends {
			// The step as it was may hold a password.
			mend.Was, mend.Now = clip(replayed.Outline(mend.Step), longestLine), clipList(mend.Now)
			outcome.Mends = append(outcome.Mends, mend)
		}
	}
	return outcome
}
