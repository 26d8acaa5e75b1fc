package browser

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/mxschmitt/playwright-go"

	"github.com/bridle/bridle/actionabi"
)

// playwright-go runs the driver once just to read its version, which costs a third of a
// second. This entry point answers that itself, and loads the real one for all else.
const driverEntry = `if (process.argv[2] === '--version') console.log(%q);
else {
  require('node:module').enableCompileCache?.();
  require('../playwright/package/cli.js');
}
`

const nodeVariable = "PLAYWRIGHT_NODEJS_PATH"

func driverOptions(dir string, logger *slog.Logger) *playwright.RunOptions {
	return &playwright.RunOptions{DriverDirectory: dir, SkipInstallBrowsers: true, Stdout: io.Discard, Stderr: io.Discard, Logger: logger}
}

// InstallDriver fetches Playwright's driver into the user's cache unless it is there, and
// returns its folder.
func InstallDriver(ctx context.Context, logger *slog.Logger) (string, error) {
	dir, err := await(ctx, installLimit, func() (string, error) { return installDriver(logger) })
	if err != nil && ctx.Err() == nil {
		return "", actionabi.Errorf(actionabi.BrowserUnavailable, "Playwright's driver could not be set up: %w.", err).
			WithFix("Install Node.js 20 or newer, check that the npm registry can be reached, and run `bridle install`.")
	}
	return dir, err
}

func installDriver(logger *slog.Logger) (string, error) {
	driver, err := FindDriver()
	if err != nil {
		return "", err
	}
	dir := driver.Folder

	// playwright-go takes the path of Node.js only from the environment.
	if os.Getenv(nodeVariable) == "" {
		if node, err := exec.LookPath("node"); err == nil {
			_ = os.Setenv(nodeVariable, node)
		}
	}
	if _, err := os.Stat(dir); err != nil {
		logger.Info("fetching Playwright's driver, once", "version", driver.Version)
		if err := downloadDriver(dir, driver.Version, logger); err != nil {
			return "", err
		}
	}
	if os.Getenv(nodeVariable) == "" {
		node, err := exec.LookPath(filepath.Join(dir, "playwright", "node"))
		if err != nil {
			return "", fmt.Errorf("there is no node on PATH: %w", err)
		}
		_ = os.Setenv(nodeVariable, node)
	}
	return dir, nil
}

// downloadDriver builds the folder aside, so that other processes see all of it or nothing.
func downloadDriver(dir, version string, logger *slog.Logger) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return err
	}
	staging, err := os.MkdirTemp(filepath.Dir(dir), "staging-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(staging) }()

	if err := playwright.Install(driverOptions(filepath.Join(staging, "playwright"), logger)); err != nil {
		return err
	}
	if err := os.Mkdir(filepath.Join(staging, "package"), 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(staging, "package", "cli.js"), fmt.Appendf(nil, driverEntry, version), 0o600); err != nil {
		return err
	}
	if err := os.Rename(staging, dir); err != nil {
		if _, raced := os.Stat(dir); raced != nil {
			return err
		}
	}
	return nil
}

func startDriver(ctx context.Context, logger *slog.Logger) (*playwright.Playwright, error) {
	dir, err := InstallDriver(ctx, logger)
	if err != nil {
		return nil, err
	}
	driver, err := await(context.WithoutCancel(ctx), launchLimit, func() (*playwright.Playwright, error) { return playwright.Run(driverOptions(dir, logger)) })
	if err != nil {
		return nil, actionabi.Errorf(actionabi.BrowserUnavailable, "Playwright's driver did not start: %s.", firstLine(err)).
			WithFix("Check that `node --version` is 20 or newer. If it is, delete %s and run `bridle install`.", dir)
	}
	return driver, nil
}
