package main

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// selfDescription has the same form for one command or action as for all.
type selfDescription struct {
	Version  string                      `json:"version"`
	Commands map[string]describedCommand `json:"commands"`
	// Flags are those that commands share.
	Flags   []describedFlag `json:"flags"`
	Actions []listedAction  `json:"actions"`
	Steps   []listedAction  `json:"steps"`
}

type describedCommand struct {
	Description string          `json:"description"`
	Usage       string          `json:"usage"`
	Flags       []describedFlag `json:"flags"`
}

type describedFlag struct {
	Name  string `json:"name"`
	Short string `json:"short,omitempty"`
	// Value is what the flag takes, such as FILE.
	Value       string   `json:"value,omitempty"`
	Choices     []string `json:"choices,omitempty"`
	Description string   `json:"description"`
}

func (a *app) helpAsJSON(root *cobra.Command, args []string) error {
	whole := selfDescription{version(), map[string]describedCommand{}, []describedFlag{}, []listedAction{}, []listedAction{}}
	listed, err := a.loadActions()
	command, action := commandAt(root, args), actionNamed(listed, args)
	if command == nil && action == nil {
		return cmp.Or(err, noSuchTopic(args))
	}
	for _, each := range listed {
		switch {
		case len(args) > 0 && (action == nil || each.Name != action.Name):
		case each.step:
			whole.Steps = append(whole.Steps, each)
		default:
			whole.Actions = append(whole.Actions, each)
		}
	}
	if command != nil {
		whole.Flags = describeFlags(root.PersistentFlags())
		eachCommand(command, func(each *cobra.Command) {
			if each != root && !each.Hidden {
				usage := each.Parent().CommandPath() + " " + each.Use
				whole.Commands[strings.TrimPrefix(each.CommandPath(), root.Name()+" ")] = describedCommand{each.Short, usage, describeFlags(each.LocalFlags())}
			}
		})
	}
	if len(args) > 0 {
		err = nil
	}
	return cmp.Or(a.printJSON(whole), err)
}

func eachCommand(command *cobra.Command, visit func(*cobra.Command)) {
	visit(command)
	for _, inner := range command.Commands() {
		eachCommand(inner, visit)
	}
}

func describeFlags(set *pflag.FlagSet) []describedFlag {
	flags := []describedFlag{}
	set.VisitAll(func(flag *pflag.Flag) {
		value, description := pflag.UnquoteUsage(flag)
		if flag.NoOptDefVal == "true" {
			value = ""
		}
		if !flag.Hidden && flag.Name != "help" {
			flags = append(flags, describedFlag{"--" + flag.Name, strings.TrimSuffix("-"+flag.Shorthand, "-"), value, flagChoices(flag.Name), description})
		}
	})
	return flags
}
