package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/browser"
)

func (a *app) installCommand() *cobra.Command {
	return a.withSettings(cobra.Command{Use: "install", Short: "Fetch Playwright's driver, check that the browser starts, and print its path", Args: cobra.NoArgs}, a.install)
}

// install names all that is missing at once, so that one round of fixes is enough.
func (a *app) install(ctx context.Context, _ []string) error {
	s, logger := a.settings, newLogger(a.console, a.settings.logLevel)
	if _, err := s.browserOptions(); err != nil {
		return err
	}
	path, missing := s.findBrowser(false)
	if actionabi.IsType(missing, actionabi.InvalidSettings) {
		return missing
	}
	driver, _ := browser.FindDriver() // installing meets the same fault
	var problems []*actionabi.Error
	node := checkNode(ctx, driver)
	if node.Status == failing {
		problems = append(problems, actionabi.Errorf(actionabi.BrowserUnavailable, "%s", node.Message).WithFix("%s", node.Fix))
	} else if _, err := browser.InstallDriver(ctx, logger); err != nil {
		failure := actionabi.AsError(err, actionabi.BrowserUnavailable)
		if node.Status != passing {
			failure = failure.WithFix("%s", nodeFix())
		}
		problems = append(problems, failure)
	}
	if missing != nil {
		problems = append(problems, actionabi.AsError(missing, actionabi.BrowserUnavailable))
	}
	for index, problem := range problems {
		if index == len(problems)-1 {
			return problem
		}
		fmt.Fprintln(a.console, problem)
	}
	if err := browser.TryToStart(ctx, browser.EngineOptions{Executable: path, NoSandbox: s.noSandbox, Logger: logger}); err != nil {
		return err
	}
	fmt.Fprintln(a.console, "The browser starts. To see bridle work, run: bridle demo --buy")
	return a.print(path + "\n")
}

// findBrowser says exactly how to get one if there is none.
func (s *settings) findBrowser(headed bool) (string, error) {
	path, err := browser.FindExecutable(cmp.Or(s.executablePath, s.browser), headed)
	if actionabi.IsType(err, actionabi.BrowserUnavailable) {
		how := "Install Chrome from https://www.google.com/chrome/"
		if command := thisSystem().browser; command != "" {
			how = "Run `" + command + "`"
		}
		err = actionabi.AsError(err, "").WithFix("%s, or give a browser's path with --browser.", how)
	}
	return path, err
}

func nodeFix() string {
	if command := thisSystem().node; command != "" {
		return "Run `" + command + "`, and then `bridle install`."
	}
	return fmt.Sprintf("Install Node.js %d or newer from https://nodejs.org/en/download, and then run `bridle install`.", oldestNode)
}

// installer is a package manager's commands. Node.js has none where its package may be too old.
type installer struct{ program, browser, node string }

func thisSystem() installer {
	// Ubuntu's Chromium is a snap, which apt-get has under another name.
	if release, _ := os.ReadFile("/etc/os-release"); strings.Contains("\n"+string(release), "\nID=ubuntu\n") {
		return installer{"snap", "sudo snap install chromium", "sudo snap install node --classic"}
	}
	for _, each := range map[string][]installer{
		"darwin":  {{"brew", "brew install --cask google-chrome", "brew install node"}},
		"windows": {{"winget", "winget install Google.Chrome", "winget install OpenJS.NodeJS.LTS"}},
		"linux": {
			{"apt-get", "sudo apt-get update && sudo apt-get install chromium", ""},
			{"dnf", "sudo dnf install chromium", ""},
			{"pacman", "sudo pacman -S chromium", "sudo pacman -S nodejs"},
			{"apk", "apk add chromium", "apk add nodejs"},
		},
	}[runtime.GOOS] {
		if _, err := exec.LookPath(each.program); err == nil {
			return each
		}
	}
	return installer{}
}
