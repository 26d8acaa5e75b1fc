package main

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/bridle/bridle/actionabi"
)

// doLine is a command line of bridle do, with the command's own flags taken out.
type doLine struct {
	action string
	// words are the action's, and literal those that came after "--".
	words, literal []string
	// settings are the flags that set up the session's host, as --name=value.
	settings []string
}

// argumentsOf is an action's arguments by their names.
type argumentsOf map[string]struct{ Type any }

func argumentsIn(spec actionabi.ActionSpec) argumentsOf {
	var schema struct{ Properties argumentsOf }
	_ = json.Unmarshal(spec.Schema, &schema) // without properties, every word is positional
	return schema.Properties
}

// named returns the argument that a word spells, in any letter case and with or without hyphens.
func (known argumentsOf) named(word string) string {
	for name := range known {
		if strings.EqualFold(strings.ReplaceAll(name, "-", ""), strings.ReplaceAll(word, "-", "")) {
			return name
		}
	}
	return ""
}

var flagWord = regexp.MustCompile(`(?s)^(?:--([a-zA-Z][\w-]*)|-([sh]))(=.*)?$`)

// splitDoLine sets the command's flags as it meets them. One that has the name of an argument of the action is the action's.
func splitDoLine(args []string, flags, own *pflag.FlagSet, specOf func(string) actionabi.ActionSpec) (line doLine, err error) {
	var known argumentsOf
	for at := 0; at < len(args); at++ {
		word := args[at]
		parts := flagWord.FindStringSubmatch(word)
		var flag *pflag.Flag
		if parts != nil && parts[2] != "" {
			flag = flags.ShorthandLookup(parts[2])
		} else if parts != nil && known.named(parts[1]) == "" {
			flag = flags.Lookup(parts[1])
		}
		switch {
		case word == "--":
			line.literal = args[at+1:]
			return line, nil
		case flag == nil && line.action == "" && parts != nil:
			return line, badUsage("bridle do has no flag %s.", word).WithFix("Put an action's own arguments after its name. See bridle do --help.")
		case flag == nil && line.action == "":
			line.action = word
			known = argumentsIn(specOf(word))
		case flag == nil:
			line.words = append(line.words, word)
		default:
			value, attached := strings.CutPrefix(parts[3], "=")
			if !attached && flag.NoOptDefVal != "" {
				value = flag.NoOptDefVal
			} else if !attached {
				if at++; at == len(args) {
					return line, badUsage("%s needs a value.", word).WithFix("See bridle do --help.")
				}
				value = args[at]
			}
			if err := flags.Set(flag.Name, value); err != nil {
				return line, badUsage("The command line is not valid: %s.", oneLine(err.Error())).WithFix("See bridle do --help.")
			}
			if own.Lookup(flag.Name) == nil {
				line.settings = append(line.settings, "--"+flag.Name+"="+value)
			}
		}
	}
	return line, nil
}

// arguments reads the words as name=value, as --name value, and otherwise in the action's order.
// Values stay text, which the host reads as its schema says.
func (line doLine) arguments(spec actionabi.ActionSpec) (map[string]any, error) {
	known, args := argumentsIn(spec), map[string]any{}
	refuse := func(format string, with ...any) (map[string]any, error) {
		return nil, badUsage(format, with...).WithFix("See bridle help %s. Put text with spaces in quotes, and after -- if it looks like a flag or name=value.", spec.Name)
	}
	set := func(name, text string) bool {
		var value any = text
		kind, before := known[name].Type, args[name]
		if kind != "string" && strings.ContainsAny(text[:min(1, len(text))], "{[") && json.Valid([]byte(text)) {
			value = json.RawMessage(text)
		} else if kind == "array" {
			list, _ := before.([]string)
			value, before = append(list, text), nil
		}
		args[name] = value
		return before == nil
	}

	var unnamed []string
	for at := 0; at < len(line.words); at++ {
		word := line.words[at]
		key, value, hasValue := strings.Cut(word, "=")
		name, isFlag := known.named(key), strings.HasPrefix(word, "--") && flagWord.MatchString(word)
		switch {
		case isFlag && name == "":
			return refuse("%s has no argument %s; it has %q.", spec.Name, key, slices.Sorted(maps.Keys(known)))
		case !isFlag && (name == "" || !hasValue || strings.HasPrefix(word, "-")):
			unnamed = append(unnamed, word)
			continue
		case !hasValue && known[name].Type == "boolean":
			value = "true"
		case !hasValue && at+1 == len(line.words):
			return refuse("%s needs a value.", word)
		case !hasValue:
			at++
			value = line.words[at]
		}
		if !set(name, value) {
			return refuse("The argument %s is given twice.", name)
		}
	}
	free := slices.DeleteFunc(slices.Clone(spec.Positional), func(name string) bool { return args[name] != nil })
	unnamed = append(unnamed, line.literal...)
	// A lone word is the file for a chooser that is open, and not an element without a file.
	if spec.Name == "upload" && len(unnamed) == 1 && len(free) == 2 {
		free = free[1:]
	}
	for index, word := range unnamed {
		if last := len(free) - 1; index > last && (last < 0 || known[free[last]].Type != "array") {
			return refuse("%s takes %d arguments without names, and %q is one more.", spec.Name, len(free), word)
		}
		set(free[min(index, len(free)-1)], word)
	}
	return args, nil
}

// inWorkingFolder makes absolute the paths of files that are here, since the host may have started elsewhere.
func inWorkingFolder(args map[string]any) {
	paths, _ := args["paths"].([]string)
	for index, path := range paths {
		if found, err := filepath.EvalSymlinks(path); err == nil {
			paths[index], _ = filepath.Abs(found)
		}
	}
}
