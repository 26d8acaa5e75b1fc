package browser

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"github.com/mxschmitt/playwright-go"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/wholefile"
)

//go:embed driver-entry.cjs
var driverEntry []byte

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
		if err := downloadDriver(dir, logger); err != nil {
			return "", err
		}
	}
	// The entry point is this program's, and the folder may be from another build.
	entry := filepath.Join(dir, "package", "cli.js")
	if held, _ := os.ReadFile(entry); !bytes.Equal(held, driverEntry) {
		if err := wholefile.Write(entry, driverEntry); err != nil {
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
func downloadDriver(dir string, logger *slog.Logger) error {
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
	if err := os.Rename(staging, dir); err != nil {
		if _, raced := os.Stat(dir); raced != nil {
			return err
		}
	}
	return nil
}

// starting lets one driver start at a time, since playwright-go sets a global logger as it does.
var starting sync.Mutex

func startDriver(ctx context.Context, logger *slog.Logger) (*playwright.Playwright, error) {
	dir, err := InstallDriver(ctx, logger)
	if err != nil {
		return nil, err
	}
	starting.Lock()
	defer starting.Unlock()
	driver, err := await(context.WithoutCancel(ctx), launchLimit, func() (*playwright.Playwright, error) { return playwright.Run(driverOptions(dir, logger)) })
	if err != nil {
		return nil, actionabi.Errorf(actionabi.BrowserUnavailable, "Playwright's driver did not start: %s.", firstLine(err)).
			WithFix("Check that `node --version` is 20 or newer. If it is, delete %s and run `bridle install`.", dir)
	}
	return driver, nil
}
