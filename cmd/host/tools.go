package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/bridle/bridle/host"
)

// addTools adds the commands that set bridle up and describe it.
func (a *app) addTools(root *cobra.Command) {
	root.AddCommand(a.withSettings(cobra.Command{Use: "install", Short: "Fetch Playwright's driver if it is missing, and print the browser's path", Args: cobra.NoArgs}, a.install))

	help := &cobra.Command{Use: "help [COMMAND|ACTION]", Short: "List the commands and actions, or explain one"}
	help.RunE = func(_ *cobra.Command, args []string) error { return a.help(root, args) }
	help.Flags().AddFlagSet(a.settings.flags.plugins)
	root.SetHelpCommand(help)
}

func (a *app) install(ctx context.Context, _ []string) error {
	options, err := a.hostOptions()
	if err != nil {
		return err
	}
	browser, err := host.Install(ctx, options...)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(a.stdout, browser)
	return err
}
