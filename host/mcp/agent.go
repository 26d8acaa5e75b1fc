package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/host"
)

const agentTool = toolPrefix + "agent"

type agentArguments struct {
	Task         string            `json:"task" help:"What to do and what to report, in full: the agent has not seen this conversation"`
	StartURL     string            `json:"startUrl,omitempty" help:"By default it starts on the current page"`
	MaxSteps     int               `json:"maxSteps,omitempty" min:"1" help:"Stop after fewer model turns than the server allows"`
	Variables    map[string]string `json:"variables,omitempty" help:"Values that are typed in place of %name%. The agent sees only the names"`
	OutputSchema map[string]any    `json:"outputSchema,omitempty" help:"A JSON Schema for the data to return"`
}

// agent is the tool that runs a whole task with the given settings.
func agent(settings host.Task) (tool, error) {
	agent, err := row{
		name: "agent", extra: schemaOf[agentArguments](),
		description: "Hand a whole task to an agent that works in this browser, with its tabs and cookies, and reports the outcome. " +
			"Take a snapshot afterwards to see where it left the page.",
	}.tool(nil)
	settings.MaxSteps = cmp.Or(settings.MaxSteps, host.DefaultMaxSteps)
	settings.ExcludeTools = append(ownActionNames(), settings.ExcludeTools...)
	agent.run = func(ctx context.Context, session *host.Session, args arguments) Result {
		var asked host.Task
		encoded, _ := json.Marshal(args) // they came from JSON
		if err := json.Unmarshal(encoded, &asked); err != nil {
			return failed(actionabi.Errorf(actionabi.InvalidArguments, "The arguments of %s do not fit: %w.", agentTool, err).WithFix("Follow the tool's schema."))
		}
		task := settings
		task.Task, task.StartURL, task.Variables, task.OutputSchema = asked.Task, asked.StartURL, asked.Variables, asked.OutputSchema
		task.MaxSteps = min(cmp.Or(asked.MaxSteps, settings.MaxSteps), settings.MaxSteps)
		outcome, _ := session.Run(ctx, task) // the result holds the error
		result := fenced(session, account(outcome, task))
		result.Task = &outcome
		return result
	}
	return agent, err
}

// account is a task's result as the client's model reads it.
func account(outcome host.Result, task host.Task) actionabi.Reply {
	reply := actionabi.Reply{Error: outcome.Error}
	var lines []string
	if message := outcome.AgentResult.Message; outcome.Error == nil || message != outcome.Error.Message {
		lines = append(lines, message)
	}
	switch {
	case outcome.AgentResult.Success && task.OutputSchema != nil:
		lines = append(lines, "Output: "+string(outcome.StructuredOutput))
	case !outcome.AgentResult.Success && outcome.Error == nil:
		reply.Error = actionabi.Errorf(actionabi.ActionFailed, "The agent could not do the task.").WithFix("Read its account below, and reword the task or go on with the other tools.")
	}
	for _, file := range outcome.Files {
		lines = append(lines, "File: "+file)
	}
	reply.Text = strings.Join(lines, "\n")
	return reply
}

// progressOf says what a task is doing, or nothing for an event that is no step of one. What
// is typed is left out.
func progressOf(event host.Event) string {
	switch {
	case event.Kind == host.TaskStarted:
		return "Starting"
	case event.Step == 0 || event.Depth > 0:
		return ""
	case event.Kind == host.ModelAsked:
		return fmt.Sprintf("Step %d: thinking", event.Step)
	case event.Kind != host.ActionStarting:
		return ""
	}
	message := fmt.Sprintf("Step %d: %s", event.Step, event.Call.Action)
	if element := event.Call.Element("target"); element != nil {
		message += fmt.Sprintf(" %s %.60q", element.Role, element.Name)
	}
	return message
}
