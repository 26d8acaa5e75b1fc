package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/host"
	"github.com/bridle/bridle/internal/browser"
)

const oldestNode = 20

// The statuses of a finding.
const (
	passing = "ok"
	warning = "warn"
	failing = "fail"
)

type finding struct {
	Status  string `json:"status"`
	Check   string `json:"check"`
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"`
}

// findingOf is a failure for an error, and otherwise a pass with a message.
func findingOf(check string, err error, format string, args ...any) finding {
	if failure := actionabi.AsError(err, actionabi.ActionFailed); failure != nil {
		return finding{failing, check, failure.Message, cmp.Or(failure.Fix, "Correct it, and run bridle doctor again.")}
	}
	return finding{passing, check, fmt.Sprintf(format, args...), ""}
}

func (a *app) doctorCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{Use: "doctor", Short: "Check the set-up, and say how to fix each problem", Args: cobra.NoArgs}
	command.Flags().AddFlagSet(a.settings.flags.plugins)
	command.Flags().AddFlagSet(a.settings.flags.model)
	command.Flags().BoolVar(&asJSON, "json", false, "print the findings as JSON")
	command.RunE = func(*cobra.Command, []string) (err error) {
		findings := a.examine(command.Context())
		healthy := !slices.ContainsFunc(findings, func(f finding) bool { return f.Status == failing })
		if asJSON {
			err = a.printJSON(struct {
				OK     bool      `json:"ok"`
				Checks []finding `json:"checks"`
			}{healthy, findings})
		} else {
			var rows [][]string
			for _, each := range findings {
				if rows = append(rows, []string{each.Status, each.Check, oneLine(each.Message)}); each.Fix != "" {
					rows = append(rows, []string{"", "", "Fix: " + oneLine(each.Fix)})
				}
			}
			err = a.print(columns("", rows))
		}
		if err == nil && !healthy {
			return errUnsuccessful
		}
		return err
	}
	return command
}

// examine writes no file, starts no browser and makes no request.
func (a *app) examine(ctx context.Context) []finding {
	s := a.settings
	unread := s.load()
	if unread == nil {
		unread = s.loadSecrets()
	}
	options, invalid := a.hostOptions()
	settingsFile, _ := s.configPath()
	if _, err := os.Stat(settingsFile); err != nil {
		settingsFile = "none"
	}
	driver, homeless := browser.FindDriver()
	if homeless != nil {
		homeless = badUsage("There is no cache folder: %w.", homeless).WithFix("Set HOME or XDG_CACHE_HOME.")
	}
	plugins, broken := s.choosePlugins()
	policies, refused := host.CheckSettings(options...)
	return []finding{
		{passing, "module", "bridle " + version(), ""},
		{passing, "platform", runtime.GOOS + "/" + runtime.GOARCH + ", built with " + runtime.Version(), ""},
		findingOf("home", cmp.Or(homeless, checkFolder(filepath.Dir(driver.Folder))), "%s", filepath.Dir(driver.Folder)),
		checkDriver(driver),
		checkNode(ctx, driver),
		s.checkBrowser(ctx),
		s.checkWindow(),
		findingOf("defaults", cmp.Or(unread, invalid), "Settings file: %s", settingsFile),
		findingOf("policy", refused, "Policy files: %s", cmp.Or(strings.Join(policies, ", "), "none")),
		findingOf("plugins", broken, "%s", counted(len(plugins), "plugin")),
		s.checkModel(plugins),
	}
}

// checkFolder accepts one that is yet to be made.
func checkFolder(path string) error {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) || (err == nil && info.IsDir() && info.Mode().Perm()&0o200 != 0) {
		return nil
	}
	return badUsage("%s is not a folder that can be written.", path).WithFix("Make it one, or choose another cache folder with XDG_CACHE_HOME.")
}

func checkDriver(driver browser.Driver) finding {
	if _, err := os.Stat(driver.Folder); err != nil {
		return finding{warning, "driver", "Playwright's driver has not been fetched, so the first use needs the npm registry.", "Run `bridle install`."}
	}
	if _, err := os.Stat(driver.Script()); err != nil {
		return finding{failing, "driver", "Playwright's driver is incomplete.", "Delete " + driver.Folder + ", and run `bridle install`."}
	}
	return finding{passing, "driver", "Playwright " + driver.Version, ""}
}

func checkNode(ctx context.Context, driver browser.Driver) finding {
	path := driver.Node()
	if _, unfetched := os.Stat(driver.Folder); path == "" && unfetched != nil {
		return finding{warning, "node", "There is no Node.js, so one has to be fetched with the driver.", "Run `bridle install`. If that cannot fetch it: " + nodeFix()}
	} else if path == "" {
		return finding{failing, "node", "There is no Node.js on the PATH.", nodeFix()}
	}
	said, err := versionOf(ctx, path)
	if err != nil {
		return finding{failing, "node", fmt.Sprintf("%s does not run: %v.", path, err), nodeFix()}
	}
	major, _, _ := strings.Cut(strings.TrimPrefix(said, "v"), ".")
	if number, _ := strconv.Atoi(major); number < oldestNode {
		return finding{failing, "node", fmt.Sprintf("%s is Node.js %s, and the driver needs %d or newer.", path, said, oldestNode), nodeFix()}
	}
	return finding{passing, "node", "Node.js " + said + " at " + path, ""}
}

func versionOf(ctx context.Context, program string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	asking := exec.CommandContext(ctx, program, "--version")
	asking.WaitDelay = time.Second
	said, err := asking.Output()
	return clip(string(said), valueWidth), err
}

func (s *settings) checkBrowser(ctx context.Context) finding {
	if s.endpoint != "" || s.browserbase {
		return finding{passing, "browsers", "The browser runs elsewhere, and has not been tried.", ""}
	}
	path, err := s.findBrowser(false)
	// On Windows, a browser that is asked its version opens a window.
	if err != nil || runtime.GOOS == "windows" {
		return findingOf("browsers", err, "%s", path)
	}
	said, err := versionOf(ctx, path)
	if err != nil {
		return finding{failing, "browsers", fmt.Sprintf("%s does not run: %v.", path, err), "Install it again, or name another with --browser."}
	}
	return finding{passing, "browsers", said + " at " + path, ""}
}

func (s *settings) checkWindow() finding {
	path, err := s.findBrowser(true)
	if !host.HasDisplay() {
		err = badUsage("There is no display.").WithFix("Only codegen and --headed need one. Run them on a desktop, or set DISPLAY.")
	}
	found := findingOf("window", err, "%s can show one.", path)
	if err != nil && (s.headed == nil || !*s.headed) {
		found.Status = warning
	}
	return found
}

func (s *settings) checkModel(plugins pluginSet) finding {
	_, err := s.modelOptions(plugins)
	found := findingOf("model", err, "%s is set, and has not been asked anything.", cmp.Or(s.task.Model, vendorWithKey()))
	if err != nil && s.task.Model == "" {
		found.Status, found.Message = warning, "No model is set. Tasks need one; flows, do and mcp do not."
		found.Fix = "Set ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY, or set BRIDLE_MODEL to one such as ollama/qwen3."
	}
	return found
}
