package browser

import (
	"bytes"
	"cmp"
	"context"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/mxschmitt/playwright-go"

	"github.com/bridle/bridle/actionabi"
)

// Driver is where Playwright's driver is kept, whether or not it has been fetched.
type Driver struct{ Folder, Version string }

// FindDriver changes nothing.
func FindDriver() (Driver, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return Driver{}, err
	}
	driver, err := playwright.NewDriver(&playwright.RunOptions{DriverDirectory: cache})
	if err != nil {
		return Driver{}, err
	}
	return Driver{filepath.Join(cache, "bridle", "driver-"+driver.Version), driver.Version}, nil
}

// Script is the path of Playwright's own command line.
func (d Driver) Script() string { return filepath.Join(d.Folder, "playwright", "package", "cli.js") }

// Node is the path of the Node.js that runs the driver, or "" if there is none.
func (d Driver) Node() string {
	onPath, _ := exec.LookPath("node")
	fetched, _ := exec.LookPath(filepath.Join(d.Folder, "playwright", "node"))
	return cmp.Or(os.Getenv(nodeVariable), onPath, fetched)
}

// TryToStart launches a browser and closes it again.
func TryToStart(ctx context.Context, options EngineOptions) error {
	engine := NewEngine(options)
	defer engine.Close()
	_, err := engine.running(ctx, nil)
	return err
}

// PlaywrightCodegen runs Playwright's recorder in a browser of its own, until that is closed or
// ctx ends, and returns the program that it wrote.
func PlaywrightCodegen(ctx context.Context, executable, language, address string, logger *slog.Logger) (string, error) {
	if _, err := InstallDriver(ctx, logger); err != nil {
		return "", err
	}
	driver, _ := FindDriver() // installing has found it
	folder, err := os.MkdirTemp("", "bridle-codegen-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(folder)
	file := filepath.Join(folder, "program")
	recorder := exec.CommandContext(ctx, driver.Node(), driver.Script(), "codegen", "--target", language, "--output", file, "--", address)
	// This is the recorder's only way to be given a browser that Playwright did not install.
	recorder.Env = append(os.Environ(), "PWTEST_CLI_EXECUTABLE_PATH="+executable)
	// In the working folder it would read a file of variables.
	recorder.Dir = folder
	recorder.Cancel, recorder.WaitDelay = func() error { return recorder.Process.Signal(os.Interrupt) }, closeLimit
	said, err := recorder.CombinedOutput()
	program, _ := os.ReadFile(file)
	if len(program) == 0 || (err != nil && ctx.Err() == nil && recorder.ProcessState.ExitCode() == 1) {
		reason, _, _ := bytes.Cut(bytes.TrimSpace(said), []byte("\n"))
		return string(program), actionabi.Errorf(actionabi.BrowserUnavailable, "Playwright's recorder failed: %.300s", reason).
			WithFix("Check the address, and that there is a display for its window.")
	}
	return string(program), nil
}
