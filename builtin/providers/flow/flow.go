// Package flow reads and writes flow files, and is the provider that replays one: steps in
// YAML, run in order with no model.
package flow

import (
	"io"
	"os"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/bridle/bridle/actionabi"
)

const (
	formatVersion = 1
	maxBytes      = 1 << 20
)

// Flow is a parsed flow file, and the provider that replays it. It keeps nothing about a
// run, so one Flow serves any number at once.
type Flow struct {
	Header

	file   file
	source string
	steps  []step
}

// step is an action's name and its arguments as the file has them. What they mean is known
// only when a run says which tools there are.
type step struct {
	line      int
	action    string
	arguments *yaml.Node
	// node is the whole step.
	node *yaml.Node
}

// file is a flow's name in messages.
type file string

func (f file) errorAt(line int, format string, args ...any) *actionabi.Error {
	return actionabi.Errorf(actionabi.InvalidSettings, "%s, line %d: "+format, append([]any{f, line}, args...)...)
}

// Load reads and parses a flow file.
func Load(path string) (*Flow, error) {
	data, err := readBounded(path)
	if err != nil {
		return nil, actionabi.Errorf(actionabi.InvalidSettings, "The flow cannot be read: %w.", err).
			WithFix("Give the path of a flow file.")
	}
	return Parse(path, data)
}

func readBounded(path string) ([]byte, error) {
	opened, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = opened.Close() }()
	return io.ReadAll(io.LimitReader(opened, maxBytes+1))
}

// Parse reads a flow of up to 1 MiB; name is what messages call it. Errors are of the type
// [actionabi.InvalidSettings]. Actions and their arguments are checked when a run starts.
func Parse(name string, data []byte) (*Flow, error) {
	flow := &Flow{file: file(name)}
	root, source, err := flow.file.readYAML(data)
	flow.source = source
	if err != nil {
		return nil, err
	}
	if root.Kind != yaml.MappingNode {
		return nil, flow.file.errorAt(root.Line, "A flow is a mapping with the keys version and steps.").WithFix(outlineFix)
	}
	// The version comes first, because a newer one may have keys that this one lacks.
	if err := flow.checkVersion(root); err != nil {
		return nil, err
	}
	if err := flow.readKeys(root); err != nil {
		return nil, err
	}
	if len(flow.steps) == 0 {
		return nil, flow.file.errorAt(root.Line, "The flow has no steps.").WithFix(outlineFix)
	}
	return flow, nil
}

const outlineFix = `Write "version: 1", then "steps:" and a line such as "- click: Pay" for each step.`

func (f *Flow) checkVersion(root *yaml.Node) error {
	for key, value := range pairs(root) {
		if !strings.EqualFold(key.Value, "version") {
			continue
		}
		switch version, _ := strconv.ParseFloat(value.Value, 64); {
		case version == formatVersion:
			return nil
		case version > formatVersion:
			return f.file.errorAt(key.Line, "The flow has version %.20s, which is newer than the version %d that this bridle reads.", value.Value, formatVersion).
				WithFix("Upgrade bridle.")
		}
		return f.file.errorAt(key.Line, "%.80q is not a flow version.", value.Value).WithFix(`Write "version: 1".`)
	}
	return f.file.errorAt(root.Line, "The flow has no version.").WithFix(`Add the line "version: 1".`)
}

func (f *Flow) readKeys(root *yaml.Node) error {
	entries, err := f.file.entries(root, []string{"version", "task", "startUrl", "variables", "steps"}, false)
	if err != nil {
		return err
	}
	texts := map[string]*string{"task": &f.Task, "startUrl": &f.StartURL}
	for _, entry := range entries {
		switch text := texts[entry.name]; {
		case entry.name == "steps":
			if err := f.readSteps(entry.value); err != nil {
				return err
			}
		case entry.name == "variables":
			if entry.value.Kind == yaml.ScalarNode {
				f.Variables = []string{entry.value.Value}
			} else if entry.value.Decode(&f.Variables) != nil {
				return f.file.errorAt(entry.value.Line, "The variables are not a list of names.").WithFix("Write them as [email, password], and give their values with --var.")
			}
		case text != nil && entry.value.Kind != yaml.ScalarNode:
			return f.file.errorAt(entry.value.Line, "The value of %s is not text.", entry.name).WithFix(quoteFix)
		case text != nil:
			*text = entry.value.Value
		}
	}
	return nil
}

func (f *Flow) readSteps(list *yaml.Node) error {
	if list.Kind != yaml.SequenceNode {
		return f.file.errorAt(list.Line, "The steps are not a list.").WithFix(`Begin each step with "- ".`)
	}
	for _, item := range list.Content {
		switch {
		case item.Kind == yaml.ScalarNode && !isNull(item):
			f.steps = append(f.steps, step{item.Line, item.Value, &yaml.Node{Kind: yaml.MappingNode, Line: item.Line}, item})
		case item.Kind == yaml.MappingNode && len(item.Content) == 2:
			f.steps = append(f.steps, step{item.Line, item.Content[0].Value, item.Content[1], item})
		default:
			return f.file.errorAt(item.Line, "A step must name exactly one action.").
				WithFix(`Begin each step with "- ", and indent its arguments further than the action's name.`)
		}
	}
	return nil
}
