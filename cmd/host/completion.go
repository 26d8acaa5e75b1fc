package main

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func (a *app) completionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "completion SHELL", Short: "Print the script that completes commands in bash, zsh, fish or powershell",
		Example:   "  source <(bridle completion bash)",
		ValidArgs: []string{"bash", "zsh", "fish", "powershell"}, Args: cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE: func(command *cobra.Command, args []string) error {
			root := command.Root()
			return map[string]func(io.Writer) error{
				"bash":       func(out io.Writer) error { return root.GenBashCompletionV2(out, true) },
				"zsh":        root.GenZshCompletion,
				"fish":       func(out io.Writer) error { return root.GenFishCompletion(out, true) },
				"powershell": root.GenPowerShellCompletionWithDesc,
			}[args[0]](a.stdout)
		},
	}
}

// flagChoices are the values of a flag that takes only certain ones.
func flagChoices(name string) []string {
	return map[string][]string{
		"mode":      {"dom", "hybrid", "cua"},
		"log-level": {"debug", "info", "warn", "error", "off"},
		"lang":      {"go", "rust"},
		"kind":      {"action", "policy", "provider"},
		"target":    codegenTargets,
		"install":   slices.Sorted(maps.Keys(skillFolders)),
	}[name]
}

// flagSuggestions are a flag's choices, or the usual values of one that takes others too.
func flagSuggestions(name string) []string {
	return append(flagChoices(name), map[string][]string{
		"browser": {"chromium", "chrome", "edge"},
		"tools":   {"playwright", "basic"},
		"caps":    {"vision", "network", "storage", "pdf", "tracing", "video", "devtools"},
	}[name]...)
}

func (a *app) addCompletions(root *cobra.Command) {
	eachCommand(root, func(command *cobra.Command) {
		complete := func(flag *pflag.Flag) {
			if values := flagSuggestions(flag.Name); values != nil {
				// Commands share flags, and only the first registration of each succeeds.
				_ = command.RegisterFlagCompletionFunc(flag.Name, cobra.FixedCompletions(values, cobra.ShellCompDirectiveDefault))
			}
		}
		command.Flags().VisitAll(complete)
		command.PersistentFlags().VisitAll(complete)
		if command.Name() == "do" {
			command.ValidArgsFunction = a.completeDo
		}
	})
}

func (a *app) helpTopics(root *cobra.Command, args []string) (topics []cobra.Completion) {
	if parent := commandAt(root, args); parent != nil {
		for _, command := range parent.Commands() {
			if command.IsAvailableCommand() {
				topics = append(topics, cobra.CompletionWithDesc(command.Name(), command.Short))
			}
		}
	}
	if len(args) == 0 {
		listed, _ := a.loadActions() // the built-in ones are still worth having
		topics = append(topics, actionCompletions(listed)...)
	}
	return topics
}

func actionCompletions(listed []listedAction) (names []cobra.Completion) {
	for _, action := range listed {
		names = append(names, cobra.CompletionWithDesc(word(action.Name), clip(printable(action.summary()), valueWidth)))
	}
	return names
}

// completeDo gets flags among its words, since do parses its own.
func (a *app) completeDo(_ *cobra.Command, words []string, begun string) (offers []cobra.Completion, _ cobra.ShellCompDirective) {
	listed, _ := a.loadActions()
	previous := ""
	if len(words) > 0 {
		previous = words[len(words)-1]
	}
	if flag := a.settings.flags.all.Lookup(strings.TrimPrefix(previous, "--")); flag != nil && strings.HasPrefix(previous, "--") && flag.NoOptDefVal == "" {
		return flagSuggestions(flag.Name), cobra.ShellCompDirectiveDefault
	}
	at := slices.IndexFunc(words, func(each string) bool { return actionNamed(listed, []string{each}) != nil })
	switch {
	case strings.HasPrefix(begun, "-"):
		return nil, cobra.ShellCompDirectiveNoFileComp
	case at < 0:
		return append(actionCompletions(listed), cobra.CompletionWithDesc("close", "Close the session's browser.")), cobra.ShellCompDirectiveNoFileComp
	}
	action := actionNamed(listed, words[at:at+1])
	var schema struct {
		Properties map[string]struct{ Enum []any }
	}
	_ = json.Unmarshal(action.Schema, &schema) // without it there is nothing to offer
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		prefix := word(name) + "="
		if next := len(words) - at - 1; next < len(action.Positional) && action.Positional[next] == name {
			prefix = ""
		}
		for _, choice := range schema.Properties[name].Enum {
			offers = append(offers, prefix+word(fmt.Sprint(choice)))
		}
	}
	return slices.DeleteFunc(offers, func(offer string) bool { return !strings.HasPrefix(offer, begun) }), cobra.ShellCompDirectiveDefault
}
