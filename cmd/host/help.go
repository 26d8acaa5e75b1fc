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
	plugin string
}

func (l listedAction) summary() string {
	if l.plugin == "" {
		return l.Description
	}
	return described("From the plugin "+word(l.plugin), l.Description)
}

// help shows a command's help even when the settings or a plugin are broken, and then says so.
func (a *app) help(root *cobra.Command, args []string) error {
	command, rest, err := root.Find(args)
	isCommand := err == nil && len(rest) == 0
	if isCommand {
		command.InitDefaultHelpFlag()
		command.InitDefaultVersionFlag()
		if err := command.Help(); err != nil {
			return err
		}
	}
	listed, err := a.listActions()
	at := slices.IndexFunc(listed, func(l listedAction) bool { return len(args) == 1 && l.Name == args[0] })
	switch {
	case at >= 0:
		return a.print(word(listed[at].Name) + "\n" + listed[at].summary() + "\n\n" + section("Takes", describeSchema(listed[at].Schema)))
	case len(args) == 0:
		var rows [][]string
		for _, action := range listed {
			rows = append(rows, []string{word(action.Name), action.summary()})
		}
		if err := a.print("\nActions:\n" + columns("  ", rows) + "\nUse \"bridle help ACTION\" for an action's arguments.\n"); err != nil {
			return err
		}
	case isCommand:
		return nil
	case err == nil:
		return badUsage("%q is neither a command nor an action.", strings.Join(args, " ")).WithFix("See both with bridle help.")
	}
	return err
}

// listActions reads only manifests, and returns the built-in actions even beside an error.
func (a *app) listActions() (listed []listedAction, err error) {
	for _, action := range append(actions.All(), steps.All()...) {
		listed = append(listed, listedAction{ActionSpec: action.Spec()})
	}
	if err := a.settings.load(); err != nil {
		return listed, err
	}
	plugins, err := a.settings.choosePlugins()
	for _, p := range plugins {
		for _, spec := range p.manifest.Actions {
			listed = append(listed, listedAction{spec, p.manifest.Name})
		}
	}
	return listed, err
}
