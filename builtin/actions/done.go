package actions

import (
	"context"
	"encoding/json"

	"github.com/bridle/bridle/actionabi"
)

// Done is the name of the action that ends a task.
const Done = "done"

// DoneArgs are the arguments of [Done].
type DoneArgs struct {
	Message string `json:"message" arg:"positional" help:"The answer, or what was done, or why it could not be"`
	Success bool   `json:"success" help:"True only if the page has shown that the whole task is done"`
	// Output is offered to a model only by a task that has an output schema.
	Output json.RawMessage `json:"output,omitempty"`
}

func done() actionabi.Action {
	return define(spec{Name: Done, Description: "End the task.", ReadOnly: true},
		func(_ context.Context, args DoneArgs, _ use) (outcome, error) {
			return outcome{Text: args.Message, Data: args.Output}, nil
		})
}
