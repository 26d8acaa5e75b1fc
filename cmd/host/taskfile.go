package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/bridle/bridle/host"
)

const (
	largestTaskFile = 1 << 20
	blockType       = "stagehand_agent"
	taskFileFix     = "Write fields such as task, startUrl, model, mode, maxSteps, variables and outputSchema, one a line."
)

// taskFile is a task, and the keys that may come with one in a local file.
type taskFile struct {
	task host.Task
	// keys are by the lower-case names in keyFields.
	keys map[string]string
}

var (
	keyFields = []string{"apikey", "browserbaseapikey", "browserbaseprojectid"}
	// typedFields hold numbers, booleans or a schema. Every other value is the text that was written.
	typedFields  = []string{"maxsteps", "maxseconds", "maxtokens", "contexttokens", "usesearch", "outputschema"}
	escapes      = regexp.MustCompile(`\\\\|(?i:\\ud[89ab]..\\ud[c-f]..)`)
	fromVariable = regexp.MustCompile(`^\{\{\s*(\w+)\s*\}\}$`)
)

// readDocument reads a small YAML or JSON file that has one document.
func readDocument(what, path string) (*yaml.Node, error) {
	file, err := os.Open(path)
	var data []byte
	if err == nil {
		defer file.Close()
		data, err = io.ReadAll(io.LimitReader(file, largestTaskFile+1))
	}
	switch {
	case err != nil:
		return nil, badUsage("The %s cannot be read: %w.", what, err).WithFix("Name a YAML or JSON file that you can read.")
	case len(data) > largestTaskFile:
		return nil, badUsage("The %s %s is over 1 MiB.", what, path).WithFix("Make it smaller.")
	}
	// JSON often has an emoji as two escapes, which YAML refuses.
	if json.Valid(data) {
		data = escapes.ReplaceAllFunc(data, joinPair)
	}
	var document yaml.Node
	if err = decodeOnlyDocument(bytes.NewReader(data), &document); err == nil && len(document.Content) == 0 {
		err = errors.New("it is empty")
	}
	if err == nil {
		// This refuses aliases that expand without bound, and keys that are given twice.
		err = document.Decode(new(any))
	}
	if err != nil {
		return nil, badUsage("The %s %s is not one YAML or JSON document: %s.", what, path, oneLine(err.Error())).
			WithFix(`Indent with spaces, and put quotes round a value that holds ": " or begins with a symbol, as "{{NAME}}" does.`)
	}
	return document.Content[0], nil
}

func joinPair(escape []byte) []byte {
	var text string
	if len(escape) == 2 || json.Unmarshal([]byte(`"`+string(escape)+`"`), &text) != nil {
		return escape
	}
	return []byte(text)
}

func readSchemaFile(path string) (json.RawMessage, error) {
	node, err := readDocument("schema", path)
	if err != nil {
		return nil, err
	}
	schema, err := json.Marshal(typedValue(node))
	if err != nil || node.Kind != yaml.MappingNode {
		return nil, badUsage("%s does not hold a JSON Schema.", path).WithFix(`Write one such as {"type": "object", "properties": {"price": {"type": "number"}}}.`)
	}
	return schema, nil
}

// readTaskFile reads a task's fields, alone or as the inputs of a workflow's Stagehand block.
func readTaskFile(path string) (file taskFile, err error) {
	root, err := readDocument("task file", path)
	if err != nil {
		return file, err
	}
	if root.Kind == yaml.ScalarNode {
		return taskFile{task: host.Task{Task: root.Value}}, nil
	}
	refuse := func(format string, args ...any) (taskFile, error) {
		return file, badUsage("In %s, %s.", path, fmt.Sprintf(format, args...)).WithFix(taskFileFix)
	}
	if blocks := blocksIn(root, 0); len(blocks) > 1 {
		return refuse("there are %d %s blocks, and a run takes one", len(blocks), blockType)
	} else if blocks != nil {
		root = blocks[0]
	}
	var nodes map[string]yaml.Node
	if root.Decode(&nodes) != nil {
		return refuse("there is no mapping of fields")
	}

	fields, seen := map[string]any{}, map[string]bool{}
	file.keys = map[string]string{}
	for key, node := range nodes {
		switch name := strings.ToLower(key); {
		case seen[name]:
			return refuse("%s is given twice", key)
		case node.Tag == "!!null":
		case name == "record" || name == "mend":
			return file, badUsage("In %s, %s cannot be set.", path, key).WithFix("Give --%s on the command line.", name)
		case slices.Contains(keyFields, name):
			if file.keys[name], err = keyValue(key, &node); err != nil {
				return file, err
			}
		case slices.Contains(typedFields, name):
			fields[key] = typedValue(&node)
		default:
			fields[key] = textValue(&node)
		}
		seen[strings.ToLower(key)] = true
	}
	encoded, err := json.Marshal(fields)
	if err == nil {
		err = json.Unmarshal(encoded, &file.task)
	}
	if mismatch := new(*json.UnmarshalTypeError); errors.As(err, mismatch) {
		return refuse("%s is not a %s", strings.TrimPrefix((*mismatch).Field, "strict."), (*mismatch).Type.Kind())
	} else if err != nil {
		return refuse("the task does not fit: %s", strings.TrimPrefix(err.Error(), "json: "))
	}
	return file, nil
}

// blocksIn returns the inputs of each Stagehand block in a mapping, or in the mappings that it holds.
func blocksIn(node *yaml.Node, depth int) (found []*yaml.Node) {
	var entries map[string]yaml.Node
	if depth > 2 || node.Decode(&entries) != nil {
		return nil
	}
	if inputs, has := entries["inputs"]; has && cmp.Or(entries["type"].Value, blockType) == blockType {
		return []*yaml.Node{&inputs}
	}
	for key, inner := range entries {
		if depth > 0 || !slices.Contains([]string{"variables", "outputschema"}, strings.ToLower(key)) {
			found = append(found, blocksIn(&inner, depth+1)...)
		}
	}
	return found
}

// keyValue reads {{NAME}} from the environment. No other field does, so a task cannot put a variable into a prompt.
func keyValue(field string, node *yaml.Node) (string, error) {
	name := fromVariable.FindStringSubmatch(strings.TrimSpace(node.Value))
	if name == nil {
		return strings.TrimSpace(node.Value), nil
	}
	if value := strings.TrimSpace(os.Getenv(name[1])); value != "" {
		return value, nil
	}
	return "", badUsage("%s reads the environment variable %s, which is not set.", field, name[1]).WithFix("Set it, or remove the field.")
}

// typedValue also takes a number or a boolean in quotes.
func typedValue(node *yaml.Node) (value any) {
	if text := strings.ToLower(strings.TrimSpace(node.Value)); node.Kind == yaml.ScalarNode && !strings.HasPrefix(text, "{") && json.Valid([]byte(text)) {
		return json.RawMessage(text)
	}
	asInJSON(node, false)
	_ = node.Decode(&value) // readDocument has tried it
	return value
}

// asInJSON makes text of what is text in a JSON Schema: keys, dates, and the type null.
func asInJSON(node *yaml.Node, isText bool) {
	if node.Kind == yaml.ScalarNode && (isText || node.Tag == "!!timestamp") && node.Tag != "!!merge" {
		node.Tag = "!!str"
	}
	for at, child := range node.Content {
		if node.Kind == yaml.MappingNode {
			isText = at%2 == 0 || (node.Content[at-1].Value == "type" && child.Kind != yaml.MappingNode)
		}
		asInJSON(child, isText)
	}
}

// textValue keeps each scalar as it was written, so that a postcode of 01234 stays one.
func textValue(node *yaml.Node) any {
	switch node.Kind {
	case yaml.AliasNode:
		return textValue(node.Alias)
	case yaml.SequenceNode:
		list := []any{}
		for _, item := range node.Content {
			list = append(list, textValue(item))
		}
		return list
	case yaml.MappingNode:
		object := map[string]any{}
		for pair := range slices.Chunk(node.Content, 2) {
			object[pair[0].Value] = textValue(pair[1])
		}
		return object
	}
	return node.Value
}

// useTaskFile lays the task file over the settings, and leaves the command line on top.
func (s *settings) useTaskFile() error {
	if s.taskFile == "" {
		return nil
	}
	file, err := readTaskFile(s.taskFile)
	if err != nil {
		return err
	}
	from, to := file.task, &s.task
	if provider := strings.ToLower(from.Provider); provider != "" && !strings.HasPrefix(strings.ToLower(from.Model), provider+"/") {
		named, _, _ := strings.Cut(from.Model, "/")
		if vendor, other := vendorOf(provider), vendorOf(named); vendor == "" || !strings.Contains(from.Model, "/") || other == "" {
			from.Model = strings.TrimSuffix(provider+"/"+from.Model, "/")
		} else if vendor != other {
			return badUsage("In %s, the provider is %s and the model is %s.", s.taskFile, provider, from.Model).WithFix("Make them agree, or leave one out.")
		}
	}
	// The file's key is for the file's model, and must not go to another vendor.
	if !s.onCommandLine("model") || from.Model == "" || vendorOf(from.Model) != "" && vendorOf(from.Model) == vendorOf(to.Model) {
		s.modelKey = file.keys["apikey"]
	}
	if s.modelKey != "" && from.Model == "" && to.Model == "" {
		from.Model = "anthropic" // the block's default
	}
	s.browserbaseKey, s.browserbaseProject = file.keys["browserbaseapikey"], file.keys["browserbaseprojectid"]
	to.Task, to.VariableDescriptions = from.Task, from.VariableDescriptions
	lay(s, "url", &s.url, from.StartURL)
	lay(s, "model", &to.Model, from.Model)
	lay(s, "mode", &to.Mode, from.Mode)
	lay(s, "system-prompt", &to.SystemPrompt, from.SystemPrompt)
	lay(s, "condition", &to.Condition, from.Condition)
	lay(s, "use-search", &to.UseSearch, from.UseSearch)
	lay(s, "max-steps", &to.MaxSteps, from.MaxSteps)
	lay(s, "max-seconds", &to.MaxSeconds, from.MaxSeconds)
	lay(s, "max-tokens", &to.MaxTokens, from.MaxTokens)
	lay(s, "context-tokens", &to.ContextTokens, from.ContextTokens)
	to.ExcludeTools = append(to.ExcludeTools, from.ExcludeTools...)
	if from.OutputSchema != nil && !s.onCommandLine("schema") {
		to.OutputSchema, s.schemaFile = from.OutputSchema, ""
	}
	for name, value := range from.Variables {
		if _, given := to.Variables[name]; !given || !s.onCommandLine("var") {
			s.setVariable(name, value)
		}
	}
	return nil
}

func lay[T comparable](s *settings, flag string, setting *T, value T) {
	if !s.onCommandLine(flag) {
		*setting = cmp.Or(value, *setting)
	}
}
