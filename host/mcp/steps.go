package mcp

import (
	"context"
	"strings"

	"github.com/bridle/bridle/actionabi"
)

// Tools of several steps are actions that call the dispatcher. The page is then observed
// once, after the last step, so the one reply has every step's effects and one budget.

func ownActions() []actionabi.Action { return []actionabi.Action{submitText(), fillForm()} }

func ownActionNames() (names []string) {
	for _, action := range ownActions() {
		names = append(names, action.Spec().Name)
	}
	return names
}

func typingAction(slowly bool) string {
	if slowly {
		return "type"
	}
	return "fill"
}

func submitText() actionabi.Action {
	type args struct {
		Target string `json:"target" arg:"target"`
		Value  string `json:"value"`
		Slowly bool   `json:"slowly,omitempty"`
	}
	spec := actionabi.ActionSpec{Name: "submit-text", Description: "Enter text in a field and press Enter."}
	return actionabi.Define(spec, func(ctx context.Context, args args, call actionabi.Call, dispatcher actionabi.Dispatcher) (actionabi.Outcome, error) {
		// By ref, because typing can change what a name or selector matches.
		field := call.Element("target").Ref
		return runSteps(ctx, dispatcher, []step{
			{typingAction(args.Slowly), arguments{"target": field, "value": args.Value}},
			{"press", arguments{"target": field, "key": "Enter"}},
		})
	})
}

type formField struct {
	Target  string `json:"target"`
	Type    string `json:"type" enum:"textbox,checkbox,radio,combobox,slider"`
	Value   string `json:"value" help:"The text, the option, or true or false for a checkbox or radio"`
	Name    string `json:"name,omitempty" help:"Ignored"`
	Element string `json:"element,omitempty" help:"Ignored"`
}

func fillForm() actionabi.Action {
	type args struct {
		Fields []formField `json:"fields"`
	}
	spec := actionabi.ActionSpec{Name: "fill-form", Description: "Set several fields in order, stopping at the first that fails."}
	return actionabi.Define(spec, func(ctx context.Context, args args, _ actionabi.Call, dispatcher actionabi.Dispatcher) (actionabi.Outcome, error) {
		if len(args.Fields) == 0 || len(args.Fields) > maxFields {
			return actionabi.Outcome{}, actionabi.Errorf(actionabi.InvalidArguments, "There are %d fields to fill.", len(args.Fields)).
				WithFix("Give from 1 to %d fields.", maxFields)
		}
		steps := make([]step, len(args.Fields))
		for i, field := range args.Fields {
			var err error
			if steps[i], err = field.step(); err != nil {
				return actionabi.Outcome{}, err
			}
		}
		return runSteps(ctx, dispatcher, steps)
	})
}

const maxFields = 100

func (f formField) step() (step, error) {
	switch {
	case f.Type == "combobox":
		return step{"select", arguments{"target": f.Target, "value": []string{f.Value}}}, nil
	case f.Type == "textbox" || f.Type == "slider":
		return step{"fill", arguments{"target": f.Target, "value": f.Value}}, nil
	case strings.EqualFold(f.Value, "true"):
		return step{"check", arguments{"target": f.Target}}, nil
	case strings.EqualFold(f.Value, "false"):
		return step{"uncheck", arguments{"target": f.Target}}, nil
	}
	return step{}, actionabi.Errorf(actionabi.InvalidArguments, "The %s %q cannot be set to %q, so no field was filled.", f.Type, f.Target, f.Value).
		WithFix(`Give "true" or "false" as its value.`)
}

type step struct {
	action string
	args   arguments
}

// runSteps stops at the first failure, whose message then says how far it got.
func runSteps(ctx context.Context, dispatcher actionabi.Dispatcher, steps []step) (actionabi.Outcome, error) {
	var said []string
	for i, step := range steps {
		reply, err := dispatcher.Do(ctx, step.action, step.args)
		if err != nil {
			cause := actionabi.AsError(err, actionabi.ActionFailed)
			return actionabi.Outcome{Text: strings.Join(said, "\n")},
				actionabi.Errorf(cause.Type, "Stopped at step %d of %d (%s). %s", i+1, len(steps), step.action, cause.Message).WithFix("%s", cause.Fix)
		}
		if reply.Text != "" {
			said = append(said, reply.Text)
		}
	}
	return actionabi.Outcome{Text: strings.Join(said, "\n")}, nil
}
