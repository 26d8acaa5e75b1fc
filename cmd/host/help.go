package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/actions"
	"github.com/bridle/bridle/builtin/actions/steps"
)

// listedAction is an action, and the plugin that provides it, if one does.
type listedAction struct {
	actionabi.ActionSpec
	Plugin string `json:"plugin,omitempty"`
	step   bool
}

func (l listedAction) summary() string {
	if l.Plugin == "" {
		return l.Description
	}
	return described("From the plugin "+word(l.Plugin), l.Description)
}

func (a *app) helpCommand(root *cobra.Command) *cobra.Command {
	var asJSON bool
	help := &cobra.Command{Use: "help [COMMAND|ACTION]", Short: "List the commands and actions, or explain one"}
	help.RunE = func(_ *cobra.Command, args []string) error {
		if asJSON {
			return a.helpAsJSON(root, args)
		}
		return a.help(root, args)
	}
	help.ValidArgsFunction = func(_ *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
		return a.helpTopics(root, args), cobra.ShellCompDirectiveNoFileComp
	}
	help.Flags().AddFlagSet(a.settings.flags.plugins)
	help.Flags().BoolVar(&asJSON, "json", false, "print it as JSON, with the schemas of actions")
	return help
}

// help shows a command's help even when the settings or a plugin are broken, and then says so.
func (a *app) help(root *cobra.Command, args []string) error {
	command := commandAt(root, args)
	if command != nil {
		command.InitDefaultHelpFlag()
		command.InitDefaultVersionFlag()
		if err := command.Help(); err != nil {
			return err
		}
	}
	listed, err := a.loadActions()
	switch action := actionNamed(listed, args); {
	case action != nil:
		return a.print(word(action.Name) + "\n" + action.summary() + "\n\n" + section("Takes", describeSchema(action.Schema)))
	case len(args) == 0:
		var rows [][]string
		for _, action := range listed {
			rows = append(rows, []string{word(action.Name), action.summary()})
		}
		if err := a.print("\nActions:\n" + columns("  ", rows) + "\nUse \"bridle help ACTION\" for an action's arguments.\n"); err != nil {
			return err
		}
	case command != nil:
		return nil
	case err == nil:
		return noSuchTopic(args)
	}
	return err
}

func noSuchTopic(args []string) error {
	return badUsage("%q is neither a command nor an action.", strings.Join(args, " ")).WithFix("See both with bridle help.")
}

// commandAt returns nil unless the words are a command's path.
func commandAt(root *cobra.Command, words []string) *cobra.Command {
	if command, rest, err := root.Find(words); err == nil && len(rest) == 0 {
		return command
	}
	return nil
}

func actionNamed(listed []listedAction, words []string) *listedAction {
	if at := slices.IndexFunc(listed, func(l listedAction) bool { return len(words) == 1 && l.Name == words[0] }); at >= 0 {
		return &listed[at]
	}
	return nil
}

// loadActions is listActions for a command that has not read the settings.
func (a *app) loadActions() ([]listedAction, error) {
	if err := a.settings.load(); err != nil {
		return builtInActions(), err
	}
	return a.settings.listActions()
}

func builtInActions() (listed []listedAction) {
	for _, action := range actions.All() {
		listed = append(listed, listedAction{ActionSpec: action.Spec()})
	}
	for _, step := range steps.All() {
		listed = append(listed, listedAction{ActionSpec: step.Spec(), step: true})
	}
	return listed
}

// listActions reads only manifests, and returns the built-in actions even beside an error.
func (s *settings) listActions() ([]listedAction, error) {
	listed := builtInActions()
	plugins, err := s.choosePlugins()
	for _, p := range plugins {
		for _, spec := range p.manifest.Actions {
			// As in the host, a plugin's action keeps its name when a later built-in one has it too.
			listed = slices.DeleteFunc(listed, func(l listedAction) bool { return l.Name == spec.Name && l.Plugin == "" })
			listed = append(listed, listedAction{ActionSpec: spec, Plugin: p.manifest.Name})
		}
	}
	return listed, err
}
