package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func manual(t *testing.T, page string) string {
	t.Helper()
	text, err := os.ReadFile("../../docs/" + page)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// example returns a page's first block of code in the given language.
func example(t *testing.T, page, language string) string {
	t.Helper()
	_, rest, _ := strings.Cut(manual(t, page), "```"+language+"\n")
	code, _, _ := strings.Cut(rest, "```")
	return code
}

func TestManualListsEveryCommandAndFlag(t *testing.T) {
	var text, tables string
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, page := range pages {
		whole := manual(t, filepath.Base(page))
		_, flags, _ := strings.Cut(whole, "\n## Flags\n")
		flags, _, _ = strings.Cut(flags, "\n## ")
		text, tables = text+whole, tables+flags
	}
	root := newApp(nil, nil, nil).rootCommand()
	root.InitDefaultHelpCmd()
	for commands := slices.Clone(root.Commands()); len(commands) > 0; commands = commands[1:] {
		command := commands[0]
		if commands = append(commands, command.Commands()...); command.HasSubCommands() {
			continue
		}
		if use := command.Parent().CommandPath() + " " + strings.ReplaceAll(command.Use, "|", `\|`); !strings.Contains(text, "| `"+use+"` |") {
			t.Errorf("the manual lacks the command %s", use)
		}
		var listed, defined []string
		for section := range strings.SplitSeq(tables, "### ") {
			heading, _, _ := strings.Cut(section, "\n")
			words := strings.Fields(strings.ReplaceAll(heading, ",", ""))
			applies := slices.Contains(words, command.Name()) || heading == "Every command" && (command.Parent() == root && command.Name() != "help" || command.Parent().Name() == "policy")
			// A heading that starts with a group names some of its commands. Later on, a group stands for all of them.
			if command.Parent() != root && heading != "Every command" {
				at := slices.Index(words, command.Parent().Name())
				applies = at > 0 || at == 0 && applies
			}
			if applies {
				for _, row := range regexp.MustCompile("(?m)^\\| `--([a-z0-9-]+)").FindAllStringSubmatch(section, -1) {
					listed = append(listed, row[1])
				}
			}
		}
		sets := []*pflag.FlagSet{command.LocalFlags()}
		if command.Parent() == root && command.Name() != "help" || command.Parent().Name() == "policy" {
			sets = append(sets, command.InheritedFlags())
		}
		for _, set := range sets {
			set.VisitAll(func(flag *pflag.Flag) { defined = append(defined, flag.Name) })
		}
		slices.Sort(listed)
		slices.Sort(defined)
		if !slices.Equal(listed, defined) {
			t.Errorf("%s takes %v, and the manual says %v", command.Name(), defined, listed)
		}
	}
}

func TestManualsSettingsLoad(t *testing.T) {
	s := sources{file: example(t, "cli.md", "yaml")}.mustLoad(t)
	if s.task.MaxSteps != 30 || len(s.allow) != 2 || len(s.allowPrivate) != 0 {
		t.Errorf("got %+v", s)
	}
}
