package mcp

import (
	"maps"
	"slices"
	"strings"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/host"
)

// The sets of tools.
const (
	playwrightSet = "playwright"
	basicSet      = "basic"
)

func invalidChoice(format string, args ...any) *actionabi.Error {
	return actionabi.Errorf(actionabi.InvalidSettings, format, args...)
}

// plainName reads a name as people write it, with or without the prefix.
func plainName(name string) string {
	return strings.TrimPrefix(strings.ReplaceAll(strings.ToLower(strings.TrimSpace(name)), "-", "_"), toolPrefix)
}

func picks(picked []string, name string) bool {
	return slices.ContainsFunc(picked, func(each string) bool { return plainName(each) == name })
}

func hasRow(rows []row, name string) bool {
	return slices.ContainsFunc(rows, func(r row) bool { return r.name == name })
}

// isBasic settles whose click, snapshot, close and text are meant, since both sets have them.
func isBasic(picked []string) bool {
	onlyBasic := func(r row) bool { return picks(picked, r.name) && !hasRow(defaultRows, r.name) }
	return picks(picked, basicSet) || !picks(picked, playwrightSet) && slices.ContainsFunc(basicRows, onlyBasic)
}

// chooseTools returns the tools that the options ask for.
func chooseTools(bridle *host.Host, options Options) ([]tool, error) {
	picked := options.Tools
	if len(picked) == 0 {
		picked = []string{playwrightSet}
	}
	rows, err := chooseRows(picked, options.Caps)
	if err != nil {
		return nil, err
	}
	wholeSet := picks(picked, playwrightSet) || picks(picked, basicSet)

	specs := map[string]actionabi.ActionSpec{}
	var tools, added []tool
	for _, spec := range bridle.Actions() {
		if bridle.BuiltIn(spec.Name) || slices.Contains(ownActionNames(), spec.Name) {
			specs[spec.Name] = spec
		} else {
			added = append(added, addedTool(spec))
		}
	}
	for _, r := range rows {
		// A plugin's action may have taken the place of a built-in one, with other arguments.
		if slices.ContainsFunc(r.actions, func(action string) bool { return specs[action].Name == "" }) {
			continue
		}
		tool, err := r.tool(specs)
		if err != nil {
			return nil, err
		}
		tools = append(tools, tool)
	}
	if options.Agent != nil {
		agent, err := agent(*options.Agent)
		if err != nil {
			return nil, err
		}
		added = append(added, agent)
	}
	for _, each := range added {
		if !wholeSet && !picks(picked, plainName(each.Name)) {
			continue
		}
		if hasTool(tools, each.Name) {
			return nil, invalidChoice("An added action would hide the tool %s.", each.Name).WithFix("Rename the action, or pick other tools.")
		}
		tools = append(tools, each)
	}
	return tools, checkPicked(picked, tools, added)
}

func chooseRows(picked, caps []string) (rows []row, err error) {
	switch playwright, basic := picks(picked, playwrightSet), picks(picked, basicSet); {
	case playwright && basic:
		return nil, invalidChoice("The sets playwright and basic cannot be served together, because they share names.").WithFix("Pick one, and name the tools that you want of the other.")
	case playwright:
		rows = slices.Clone(defaultRows)
	case basic:
		rows = slices.Clone(basicRows)
	}
	add := func(r row) {
		if !hasRow(rows, r.name) {
			rows = append(rows, r)
		}
	}
	for _, name := range caps {
		group := groups[plainName(name)]
		if group == nil {
			return nil, invalidChoice("There is no group of tools %.60q.", name).WithFix("Use %s.", strings.Join(slices.Sorted(maps.Keys(groups)), ", "))
		}
		for _, r := range group {
			add(r)
		}
	}
	for _, r := range everyRow(isBasic(picked)) {
		if picks(picked, r.name) {
			add(r)
		}
	}
	return rows, nil
}

// everyRow has some names twice. The first is the one meant.
func everyRow(basicFirst bool) []row {
	rows := slices.Concat(defaultRows, basicRows)
	if basicFirst {
		rows = slices.Concat(basicRows, defaultRows)
	}
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		rows = append(rows, groups[name]...)
	}
	return rows
}

func checkPicked(picked []string, tools, added []tool) error {
	for _, written := range picked {
		switch name := plainName(written); {
		case name == playwrightSet || name == basicSet || hasTool(tools, toolPrefix+name):
		case toolPrefix+name == agentTool:
			return invalidChoice("%s needs a model.", agentTool).WithFix("Name one with --model.")
		case groups[name] != nil:
			return invalidChoice("%s is a group, not a tool.", name).WithFix("Give it to --caps.")
		default:
			var known []string
			for _, r := range everyRow(false) {
				known = append(known, r.name)
			}
			for _, each := range added {
				known = append(known, plainName(each.Name))
			}
			return invalidChoice("There is no tool %.60q.", written).
				WithFix("Use playwright, basic, or some of %s.", strings.Join(slices.Compact(slices.Sorted(slices.Values(known))), ", "))
		}
	}
	return nil
}

func hasTool(tools []tool, name string) bool {
	return slices.ContainsFunc(tools, func(each tool) bool { return each.Name == name })
}

func namesOf(tools []tool) string {
	names := make([]string, len(tools))
	for index, each := range tools {
		names[index] = each.Name
	}
	return strings.Join(names, ", ")
}
