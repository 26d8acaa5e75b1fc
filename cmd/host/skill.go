package main

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/actions"
	"github.com/bridle/bridle/internal/skill"
)

// skillFolders are where each agent looks for a user's skills, within the home folder.
var skillFolders = map[string]string{"claude": ".claude/skills", "codex": ".agents/skills"}

func (a *app) skillCommand() *cobra.Command {
	var agent, folder string
	command := a.withSettings(cobra.Command{
		Use: "skill", Short: "Print or install the skill that teaches a coding agent bridle do", Args: cobra.NoArgs,
		Example: "  bridle skill --install claude\n  bridle skill --dir .agents/skills",
	}, func(context.Context, []string) error {
		listed, err := a.settings.listActions()
		switch {
		case err != nil:
			return err
		case agent != "" && folder != "":
			return badUsage("--install and --dir each say where the skill goes.").WithFix("Give one of them.")
		case agent != "":
			home, err := os.UserHomeDir()
			if folder = filepath.Join(home, skillFolders[agent]); err != nil {
				return badUsage("There is no home folder: %w.", err).WithFix("Name the folder of skills with --dir.")
			}
		case folder == "":
			return a.print(skillFor(listed))
		}
		return a.save(filepath.Join(folder, "bridle", "SKILL.md"), skillFor(listed))
	}, a.settings.flags.plugins)
	command.Flags().Func("install", "install it in your home folder for this `AGENT`: claude or codex", into(&agent, oneOf(slices.Sorted(maps.Keys(skillFolders))...)))
	command.Flags().Func("dir", "install it in this `FOLDER` of skills", into(&folder, text))
	return command
}

func skillFor(listed []listedAction) string {
	var plain, steps []actionabi.ActionSpec
	for _, each := range listed {
		spec := each.ActionSpec
		switch spec.Description = each.summary(); {
		case each.step:
			steps = append(steps, spec)
		case each.Name != actions.Done:
			plain = append(plain, spec)
		}
	}
	return skill.Text(plain, steps)
}
