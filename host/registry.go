package host

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/plugin"
)

// registry is a host's actions. It does not change once it is built.
type registry struct {
	all    []*registered
	byName map[string]*registered
}

type registered struct {
	action  actionabi.Action
	spec    actionabi.ActionSpec
	schema  *jsonschema.Resolved
	builtIn bool
	// step is set for one that people write and models are not offered.
	step bool
}

func newRegistry(builtIn, steps, added []actionabi.Action) (*registry, error) {
	r := &registry{byName: map[string]*registered{}}
	for index, action := range slices.Concat(builtIn, steps, added) {
		spec := action.Spec()
		if !plugin.NamePattern.MatchString(spec.Name) {
			return nil, invalidSettings("%q cannot be the name of an action.", spec.Name).
				WithFix("Use up to 48 lower-case letters, digits and hyphens, starting with a letter.")
		}
		if r.byName[spec.Name] != nil {
			return nil, invalidSettings("Two actions are named %q.", spec.Name).WithFix("Rename the one that is not built in.")
		}
		schema, err := resolveSchema(spec)
		if err != nil {
			return nil, err
		}
		ours := index < len(builtIn)+len(steps)
		entry := &registered{action, spec, schema, ours, ours && index >= len(builtIn)}
		r.all, r.byName[spec.Name] = append(r.all, entry), entry
	}
	return r, nil
}

func resolveSchema(spec actionabi.ActionSpec) (*jsonschema.Resolved, error) {
	const fix = `Give a JSON Schema with "type": "object", or let actionabi.Define write it.`
	var schema jsonschema.Schema
	var resolved *jsonschema.Resolved
	err := json.Unmarshal(spec.Schema, &schema)
	if err == nil {
		resolved, err = schema.Resolve(nil)
	}
	if err != nil {
		return nil, invalidSettings("The schema of %s is not valid: %w.", spec.Name, err).WithFix(fix)
	}
	if schema.Type != "object" {
		return nil, invalidSettings("The schema of %s is not that of an object.", spec.Name).WithFix(fix)
	}
	for _, name := range spec.Targets {
		if property := schema.Properties[name]; property == nil || property.Type != "string" {
			return nil, invalidSettings("The target %q of the action %q is not a string argument.", name, spec.Name).WithFix("Make it one in the schema.")
		}
	}
	return resolved, nil
}

// specs lists the steps, or all the others.
func (r *registry) specs(steps bool) (specs []actionabi.ActionSpec) {
	for _, entry := range r.all {
		if entry.step == steps {
			specs = append(specs, entry.spec)
		}
	}
	return specs
}

func (r *registry) find(name string) (*registered, error) {
	if found := r.byName[name]; found != nil {
		return found, nil
	}
	var names []string
	for _, spec := range r.specs(false) {
		names = append(names, spec.Name)
	}
	return nil, actionabi.Errorf(actionabi.UnknownAction, "There is no action %.60q.", name).WithFix("Use one of %s.", strings.Join(names, ", "))
}
