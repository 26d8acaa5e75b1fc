package flow

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/bridle/bridle/actionabi"
)

const callPrefix = "step-"

var _ actionabi.Provider = (*Flow)(nil)

// Spec names the provider "flow" and marks it as scripted.
func (f *Flow) Spec() actionabi.ProviderSpec {
	return actionabi.ProviderSpec{Name: "flow", Scripted: true}
}

// Generate returns the next step as one call, and done after the last. The first turn checks
// every step against the request's tools. A step that failed is returned as an error of the
// same type, and is never tried again.
func (f *Flow) Generate(ctx context.Context, request actionabi.ModelRequest) (actionabi.ModelReply, error) {
	if err := ctx.Err(); err != nil {
		return actionabi.ModelReply{}, actionabi.AsError(err, actionabi.Cancelled)
	}
	number, err := f.next(request)
	if err != nil {
		return actionabi.ModelReply{}, err
	}
	var call Step
	if number > len(f.steps) {
		call = f.closing(request.Messages)
	} else if call, err = newBinder(f.file, request.Tools).bind(f.steps[number-1]); err != nil {
		return actionabi.ModelReply{}, err
	}
	arguments, _ := json.Marshal(call.Args) // binding has made them plain data
	return actionabi.ModelReply{Ending: actionabi.Finished, Message: actionabi.Message{
		Role:  actionabi.Assistant,
		Calls: []actionabi.ToolCall{{ID: callPrefix + strconv.Itoa(number), Name: call.Action, Arguments: string(arguments)}},
	}}, nil
}

// StepOf returns the number, from 1, of the step that a call is for. It is 0 for another provider's call.
func StepOf(callID string) int {
	digits, ours := strings.CutPrefix(callID, callPrefix)
	if number, err := strconv.Atoi(digits); ours && err == nil && number > 0 {
		return number
	}
	return 0
}

// next judges the latest turn, and returns the number of the step to run. The one after the last is the closing done.
func (f *Flow) next(request actionabi.ModelRequest) (int, error) {
	if len(f.steps) > 0 && len(request.Messages) <= 1 {
		_, err := f.Actions(request.Tools)
		return 1, err
	}
	var last actionabi.ToolResult
	if count := len(request.Messages); count > 0 && len(request.Messages[count-1].Results) == 1 {
		last = request.Messages[count-1].Results[0]
	}
	switch number := StepOf(last.CallID); {
	case number > 0 && last.Error != nil:
		return 0, f.failed(number, last.Error)
	case number > 0 && number <= len(f.steps):
		return number + 1, nil
	}
	return 0, actionabi.Errorf(actionabi.InvalidSettings, "The conversation is not an unfinished run of the flow %s.", f.file).
		WithFix("Start a new run, with a flow from Load or Parse.")
}

// closing is the call of done, with what the steps have read from the live page.
func (f *Flow) closing(messages []actionabi.Message) Step {
	args := map[string]any{"success": true}
	var answers []string
	for index, message := range messages[:len(messages)-1] {
		results := messages[index+1].Results
		if len(message.Calls) != 1 || len(results) != 1 || !slices.Contains([]string{"answer", "query", "check-that"}, message.Calls[0].Name) {
			continue
		}
		data := results[0].Data
		var text string
		if json.Unmarshal(data, &text) != nil {
			text = string(data)
		}
		if answers = append(answers, strings.TrimSpace(text)); message.Calls[0].Name == "query" {
			args["output"] = data
		}
	}
	switch {
	case answers != nil:
		args["message"] = strings.Join(answers, "\n")
	case len(f.steps) == 1:
		args["message"] = "The flow's one step ran."
	default:
		args["message"] = fmt.Sprintf("All %d steps of the flow ran.", len(f.steps))
	}
	return Step{Action: doneAction, Args: args}
}

// failed says where in the flow an error came from.
func (f *Flow) failed(number int, cause *actionabi.Error) error {
	failure := *cause
	if cause.Type == actionabi.BadModelReply || cause.Type == actionabi.ContextFull {
		failure.Type = actionabi.ActionFailed // from a provider, these would ask the loop to go on
	}
	failure.Fix = cmp.Or(cause.Fix, "Correct the step, or the page that it runs on.")
	if number > len(f.steps) {
		failure.Message = fmt.Sprintf("Every step of %s ran, but done failed: %s", f.file, cause.Message)
	} else {
		step := f.steps[number-1]
		failure.Message = fmt.Sprintf("Step %d (%s) at %s, line %d failed: %s", number, step.action, f.file, step.line, cause.Message)
	}
	return &failure
}
