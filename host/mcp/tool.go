package mcp

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/host"
)

const toolPrefix = "browser_"

// Tool is a tool's definition. Its JSON is that of the protocol's tools/list.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"inputSchema"`
	Annotations Annotations     `json:"annotations"`
}

// Annotations help a client decide whether to ask its user before a call.
type Annotations struct {
	// ReadOnlyHint is set when the tool changes nothing in a page or on a server.
	ReadOnlyHint bool `json:"readOnlyHint"`
}

// tool is a row of a table, or an added action, ready to be served.
type tool struct {
	Tool
	// parse checks a call's arguments and returns them under the action's names.
	parse func(json.RawMessage) (arguments, *actionabi.Error)
	// run is nil for browser_close, which is the client's business.
	run func(context.Context, *host.Session, arguments) Result
}

type arguments map[string]any

// take removes an argument and returns it, or the zero value if it was not given.
func take[T any](args arguments, name string) T {
	value, _ := args[name].(T)
	delete(args, name)
	return value
}

// addedTool passes its arguments on as they are, for the dispatcher to check.
func addedTool(spec actionabi.ActionSpec) tool {
	name := toolPrefix + strings.ReplaceAll(spec.Name, "-", "_")
	return tool{
		Tool:  Tool{name, spec.Description, spec.Schema, Annotations{spec.ReadOnly}},
		parse: func(raw json.RawMessage) (arguments, *actionabi.Error) { return decode(name, raw) },
		run: func(ctx context.Context, session *host.Session, args arguments) Result {
			return perform(ctx, session, spec.Name, args)
		},
	}
}

// perform gives an action's reply as it is.
func perform(ctx context.Context, session *host.Session, action string, args arguments) Result {
	reply, _ := session.Do(ctx, action, args) // the reply holds the error
	return fenced(session, reply)
}

func decode(tool string, raw json.RawMessage) (arguments, *actionabi.Error) {
	var args arguments
	if len(raw) > 0 && json.Unmarshal(raw, &args) != nil {
		return nil, actionabi.Errorf(actionabi.InvalidArguments, "The arguments of %s are not a JSON object.", tool).
			WithFix("Send an object of named arguments.")
	}
	if args == nil {
		args = arguments{}
	}
	return args, nil
}
