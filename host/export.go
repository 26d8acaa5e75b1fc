package host

import (
	"encoding/json"
	"fmt"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/providers/flow"
	"github.com/bridle/bridle/internal/export"
)

// Export returns a flow as a test for @playwright/test. It starts no browser. A step that
// such a test cannot do is an error of the type [actionabi.InvalidSettings], with its line.
func (h *Host) Export(script *flow.Flow) (string, error) {
	var tools []actionabi.Tool
	for _, entry := range h.actions.all {
		tools = append(tools, actionabi.Tool{Name: entry.spec.Name, Schema: entry.spec.Schema, Positional: entry.spec.Positional})
	}
	steps, err := script.Steps(tools)
	if err != nil {
		return "", err
	}
	test := export.Test{Title: script.Task, StartURL: script.StartURL, Variables: script.Variables}
	for _, step := range steps {
		entry, place := h.actions.byName[step.Action], fmt.Sprintf("%s, line %d", step.File, step.Line)
		raw, _ := json.Marshal(step.Args) // binding has made them plain data
		args, err := entry.arguments(raw)
		if !entry.builtIn {
			err = invalidSettings("%s is a plugin's action, which a Playwright test does not have.", step.Action).WithFix("Write it as built-in actions.")
		}
		if failure := actionabi.AsError(err, actionabi.InvalidSettings); failure != nil {
			return "", invalidSettings("%s: %s", place, failure.Message).WithFix("%s", failure.Fix)
		}
		test.Steps = append(test.Steps, export.Step{Place: place, Action: step.Action, Args: args})
	}
	return export.Write(test)
}
