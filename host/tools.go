package host

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/actions"
	"github.com/bridle/bridle/builtin/actions/steps"
	"github.com/bridle/bridle/internal/browser"
)

// stagehandTools are the actions that Stagehand's tools amount to, where the names differ or cover more.
var stagehandTools = map[string]string{
	"act":          "click dblclick hover drag fill select check uncheck",
	"ariatree":     "snapshot",
	"click":        "dblclick",
	"clickandhold": "mousedown mouseup",
	"draganddrop":  "drag",
	"fillform":     "fill",
	"goto":         "tab-new",
	"keys":         "press type keydown keyup",
	"navback":      "go-back",

	"fillformvision": "fill",
}

var (
	// sightActions are of no use without pictures.
	sightActions = strings.Fields("screenshot mousemove mousedown mouseup")
	// besideComputer are the built-in actions that vendors' computer-use tools lack.
	besideComputer = strings.Fields(`goto go-back go-forward reload text extract select upload tab-new tab-select tab-close tab-list
		dialog-accept dialog-dismiss pdf ask-user search done`)
	// callersArguments are those that programs need, and that would only cost a model tokens.
	callersArguments = map[string]string{
		"click": "delay", "snapshot": "depth boxes filename", "find": "filename", "screenshot": "type scale", "eval": "filename", "run-code": "path",
		"emulate": "forcedColors contrast", "mock": "headers removeHeaders", "console": "filename", "network": "filename",
		"cookies": "path expires httpOnly secure sameSite", "video": "width height fps cursor",
	}
)

// exclude works out which actions the task's model may not call. A name that is neither
// ours nor Stagehand's is only logged, since Stagehand ignores it too.
func (r *run) exclude() {
	h := r.session.host
	r.excluded = map[string]bool{searchAction: !r.task.UseSearch}
	for _, name := range r.task.ExcludeTools {
		name = strings.ToLower(strings.TrimSpace(name))
		if stagehandTools[name] == "" && h.actions.byName[name] == nil && name != searchAction && name != "" && r.parent == nil {
			h.settings.logger.Warn("excludeTools names no tool", "name", name)
		}
		for _, action := range append(strings.Fields(stagehandTools[name]), name) {
			r.excluded[action] = action != actions.Done
		}
	}
	for _, action := range sightActions {
		r.excluded[action] = r.excluded[action] || (!r.scripted && (r.task.Mode == DOM || r.driver.spec.TextOnly))
	}
}

func (r *run) mayCall(entry *registered) bool {
	name := entry.spec.Name
	return !r.excluded[name] && (r.scripted || !entry.step || (name == steps.Answer && r.task.Record))
}

// tools are what the run's provider is offered.
func (r *run) tools() (tools []actionabi.Tool) {
	for _, entry := range r.session.host.actions.all {
		spec := entry.spec
		if !r.scripted && (!r.mayCall(entry) || r.session.alwaysRefuses(entry) || (r.task.Mode == CUA && entry.builtIn && !entry.step && !slices.Contains(besideComputer, spec.Name))) {
			continue
		}
		if spec.Name == actions.Done && !r.scripted {
			spec.Schema = r.doneSchema(spec.Schema)
		}
		if entry.builtIn && !r.scripted && callersArguments[spec.Name] != "" {
			spec.Schema = withoutArguments(spec.Schema, strings.Fields(callersArguments[spec.Name])...)
		}
		tools = append(tools, actionabi.Tool{Name: spec.Name, Description: spec.Description, Schema: spec.Schema, Positional: spec.Positional})
	}
	return tools
}

// alwaysRefuses reports whether policy leaves no use for an action on any page.
func (s *Session) alwaysRefuses(entry *registered) bool {
	isRecording := entry.builtIn && (entry.spec.Name == browser.Tracing || entry.spec.Name == browser.Video)
	return (isRecording && s.host.secrets != nil) || (entry.spec.RunsScript && s.policies.scripts.isShutOff())
}

func (r *run) doneSchema(schema json.RawMessage) json.RawMessage {
	if r.outputSchema != nil {
		return r.outputSchema.Within(schema, "output")
	}
	return withoutArguments(schema, "output")
}

func withoutArguments(schema json.RawMessage, names ...string) json.RawMessage {
	var object map[string]any
	_ = json.Unmarshal(schema, &object) // it is our own
	for _, name := range names {
		delete(object["properties"].(map[string]any), name)
	}
	schema, _ = json.Marshal(object)
	return schema
}

// admit holds a call of the run's provider to its tools, and to the viewport's own coordinates.
func (r *run) admit(entry *registered, args map[string]any) error {
	if !r.mayCall(entry) {
		return actionabi.Errorf(actionabi.UnknownAction, "This task does not have the tool %s.", entry.spec.Name).WithFix("Do without it.")
	}
	if r.scripted {
		return nil
	}
	return r.convertPoints(entry.spec, args)
}
