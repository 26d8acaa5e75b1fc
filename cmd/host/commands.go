package main

import (
	"context"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/host"
)

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:               "bridle",
		Short:             "bridle gives a browser to a language model, and keeps the reins with you",
		Version:           version(),
		SilenceUsage:      true,
		SilenceErrors:     true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	root.SetOut(a.stdout)
	root.SetErr(a.console)
	flags := a.settings.flags
	root.PersistentFlags().AddFlagSet(flags.common)

	add := func(command cobra.Command, run handler, sets ...*pflag.FlagSet) {
		root.AddCommand(a.withSettings(command, run, sets...))
	}
	add(cobra.Command{
		Use: `run "TASK"`, Short: "Run a task in a browser",
		Example: `  bridle run "Find the price of the kettle" --url shop.example.com --model ollama/qwen3` + "\n" +
			`  bridle run --flow purchase.yaml --json`,
	}, a.run, flags.run, flags.task, flags.search, flags.model, flags.plugins)
	add(cobra.Command{Use: "demo", Short: "Serve a small shop to try bridle on", Args: cobra.NoArgs}, a.demo, flags.demo, flags.port, flags.task, flags.search, flags.model, flags.plugins)
	root.AddCommand(a.doCommand(), a.sessionsCommand(), a.mcpCommand(), a.serveCommand(), a.reportCommand(), a.pluginCommand(), a.policyCommand(), a.auditCommand())

	a.addTools(root)
	return root
}

type handler func(ctx context.Context, args []string) error

// withSettings completes a command that reads the variables and the file of settings.
func (a *app) withSettings(command cobra.Command, run handler, sets ...*pflag.FlagSet) *cobra.Command {
	command.RunE = func(command *cobra.Command, args []string) error {
		err := a.settings.load()
		if err == nil {
			err = a.settings.loadSecrets()
		}
		if err == nil {
			err = run(command.Context(), args)
		}
		if err != nil {
			return actionabi.AsError(err, actionabi.ActionFailed)
		}
		return nil
	}
	for _, set := range sets {
		command.Flags().AddFlagSet(set)
	}
	return &command
}

func commandGroup(name, short string) *cobra.Command {
	return &cobra.Command{
		Use: name, Short: short, Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
}

// groupWithoutSettings returns a group whose commands read no variables and no file of
// settings, and the function that adds one to it.
func (a *app) groupWithoutSettings(name, short string) (*cobra.Command, func(use, short string, run handler) *pflag.FlagSet) {
	parent := commandGroup(name, short)
	parent.SetUsageTemplate(strings.Replace(parent.UsageTemplate(), ".HasAvailableInheritedFlags", "false", 1))
	return parent, func(use, short string, run handler) *pflag.FlagSet {
		command := &cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(len(strings.Fields(use)) - 1)}
		command.RunE = func(command *cobra.Command, args []string) error {
			if name := a.settings.firstOnCommandLine(a.settings.flags.common, "log-level"); name != "" {
				return badUsage("--%s does not apply to %s.", name, command.CommandPath()).WithFix("Drop it.")
			}
			if err := run(command.Context(), args); err != nil {
				return actionabi.AsError(err, actionabi.ActionFailed)
			}
			return nil
		}
		parent.AddCommand(command)
		return command.Flags()
	}
}

// optionsWithoutTask set up a host, plugins and all, in which no model decides the steps.
func (a *app) optionsWithoutTask() ([]host.Option, error) {
	plugins, err := a.settings.choosePlugins()
	if err != nil {
		return nil, err
	}
	model, _, err := a.settings.modelForActions(plugins)
	if err != nil {
		return nil, err
	}
	options, err := a.hostOptions()
	return append(append(options, plugins.option()), model...), err
}

func (a *app) hostOptions() ([]host.Option, error) {
	s := a.settings
	browser, err := s.browserOptions()
	return slices.Concat([]host.Option{
		host.WithLogger(newLogger(a.console, s.logLevel)),
		host.WithAllowedHosts(s.allow...),
		host.WithPrivateHosts(s.allowPrivate...),
		host.WithPolicyFiles(s.policyFiles...),
	}, s.options, browser), err
}

// version is what Go stamps on a build: the module's version, or one made from the commit.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
