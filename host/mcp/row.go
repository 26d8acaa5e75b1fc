package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/host"
)

// row maps one tool onto actions.
type row struct {
	// name lacks the prefix "browser_".
	name string
	// actions are all that the tool may run. The first gives it its description and arguments.
	actions []string
	// description replaces the first action's.
	description string
	// takes lists the first action's arguments that the tool has. A "?" marks an optional one,
	// and "time?=seconds" is the tool's name for the action's.
	takes string
	// extra is the schema of arguments that the first action lacks.
	extra json.RawMessage
	// nullMeans stands for a null argument, which otherwise counts as left out.
	nullMeans string
	// fixed are arguments that the action always gets.
	fixed arguments
	// readOnly marks a tool that only reads, though its action can do more.
	readOnly bool
	// adapt turns the extra arguments into the action's.
	adapt func(arguments)
	// route picks among several actions, and removes the arguments that the chosen one does not take.
	route func(arguments) string
	// perform replaces the usual way to run the action and word its reply.
	perform func(ctx context.Context, session *host.Session, action string, args arguments) Result
}

func schemaOf[Args any]() json.RawMessage {
	return actionabi.SchemaOf(new(Args))
}

func (r row) tool(specs map[string]actionabi.ActionSpec) (tool, error) {
	var first actionabi.ActionSpec
	if len(r.actions) > 0 {
		first = specs[r.actions[0]]
	}
	signature, err := r.signature(first)
	if err != nil {
		return tool{}, err
	}
	schema, err := json.Marshal(signature.schema)
	changes := func(action string) bool { return !specs[action].ReadOnly }
	readOnly := r.readOnly || len(r.actions) > 0 && !slices.ContainsFunc(r.actions, changes)
	made := tool{Tool: Tool{signature.tool, cmp.Or(r.description, first.Description), schema, Annotations{readOnly}}, parse: signature.parse}
	if len(r.actions) > 0 {
		made.run = r.run
	}
	return made, err
}

func (r row) run(ctx context.Context, session *host.Session, args arguments) Result {
	maps.Copy(args, r.fixed)
	if r.adapt != nil {
		r.adapt(args)
	}
	action := r.actions[0]
	if r.route != nil {
		action = r.route(args)
	}
	if r.perform != nil {
		return r.perform(ctx, session, action, args)
	}
	return perform(ctx, session, action, args)
}

// signature is a tool's arguments, and how they become its action's.
type signature struct {
	tool      string
	schema    *jsonschema.Schema
	resolve   func() (*jsonschema.Resolved, error)
	renames   map[string]string
	ignored   []string
	nullMeans string
}

func (r row) signature(action actionabi.ActionSpec) (*signature, error) {
	schema, ofAction := &jsonschema.Schema{Type: "object"}, &jsonschema.Schema{}
	for into, raw := range map[*jsonschema.Schema]json.RawMessage{schema: r.extra, ofAction: action.Schema} {
		if raw == nil {
			continue
		}
		if err := json.Unmarshal(raw, into); err != nil {
			return nil, err
		}
	}
	if schema.Properties == nil {
		schema.Properties = map[string]*jsonschema.Schema{}
	}
	schema.AdditionalProperties = &jsonschema.Schema{Not: &jsonschema.Schema{}}
	s := &signature{tool: toolPrefix + r.name, schema: schema, renames: map[string]string{}, nullMeans: r.nullMeans}
	s.resolve = sync.OnceValues(func() (*jsonschema.Resolved, error) { return schema.Resolve(nil) })

	for argument := range strings.FieldsSeq(r.takes) {
		name, inAction, _ := strings.Cut(argument, "=")
		name, optional := strings.CutSuffix(name, "?")
		inAction = cmp.Or(inAction, name)
		property := ofAction.Properties[inAction]
		if property == nil {
			return nil, fmt.Errorf("%s takes %s, which the action %s lacks", s.tool, inAction, action.Name)
		}
		if r.nullMeans != "" {
			property = &jsonschema.Schema{AnyOf: []*jsonschema.Schema{property, {Type: "null"}}}
		}
		schema.Properties[name], s.renames[name] = property, inAction
		if !optional {
			schema.Required = append(schema.Required, name)
		}
		if slices.Contains(action.Targets, inAction) {
			property.Description = cmp.Or(property.Description, "A ref such as e5, or a text or selector that matches one element")
			// Playwright MCP pairs each target with a description of it for people.
			described := strings.NewReplacer("target", "element", "Target", "Element").Replace(name)
			schema.Properties[described] = &jsonschema.Schema{Type: "string", Description: "Ignored"}
			s.ignored = append(s.ignored, described)
		}
	}
	return s, nil
}

// validatorJargon is what the validator adds to a path or a number.
var validatorJargon = regexp.MustCompile(`validating (root: |/properties/)|/1\b|\.0{6}\b`)

// parse checks arguments. The dispatcher does too, but would complain of names that the client never used.
func (s *signature) parse(raw json.RawMessage) (arguments, *actionabi.Error) {
	args, failure := decode(s.tool, raw)
	if failure != nil {
		return nil, failure
	}
	// Some models send null for each optional argument that they do not use.
	maps.DeleteFunc(args, func(name string, value any) bool {
		return value == nil && s.nullMeans == "" || slices.Contains(s.ignored, name)
	})
	resolved, err := s.resolve()
	if err == nil {
		err = resolved.Validate(map[string]any(args))
	}
	if err != nil {
		return nil, actionabi.Errorf(actionabi.InvalidArguments, "The arguments of %s do not fit: %.300s.", s.tool, validatorJargon.ReplaceAllString(err.Error(), "")).
			WithFix("%s", s.usage())
	}
	renamed := arguments{}
	for name, value := range args {
		if value == nil {
			value = s.nullMeans
		}
		renamed[cmp.Or(s.renames[name], name)] = value
	}
	return renamed, nil
}

func (s *signature) usage() string {
	names := slices.Clone(s.schema.Required)
	for _, name := range slices.Sorted(maps.Keys(s.schema.Properties)) {
		if !slices.Contains(s.schema.Required, name) && !slices.Contains(s.ignored, name) {
			names = append(names, name+" (optional)")
		}
	}
	if len(names) == 0 {
		return "Give no arguments."
	}
	return "Give " + strings.Join(names, ", ") + "."
}
