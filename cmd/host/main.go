// Command bridle gives a browser to a language model. docs/cli.md is its manual.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/host"
)

// The exit statuses.
const (
	exitSucceeded = 0
	exitFailed    = 1
	exitBadUsage  = 2
	exitDenied    = 3
)

func main() {
	ctx, restoreSignals := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal asks for an orderly end; a second has its usual effect.
	context.AfterFunc(ctx, restoreSignals)
	os.Exit(newApp(os.Stdin, os.Stdout, os.Stderr).execute(ctx, os.Args[1:]))
}

// app is one use of the command.
type app struct {
	stdin   io.ReadCloser
	stdout  io.WriteCloser
	console *console
	// keyboard is nil unless stdin is a terminal.
	keyboard    *keyboard
	settings    *settings
	pluginFlags pluginFlags
	// printedResult is set once a task's result is on stdout.
	printedResult bool
}

func newApp(stdin io.ReadCloser, stdout io.WriteCloser, stderr io.Writer) *app {
	return &app{stdin: stdin, stdout: stdout, console: newConsole(stderr), keyboard: newKeyboard(stdin), settings: newSettings()}
}

// errUnsuccessful is for a task whose own message is all that there is to say.
var errUnsuccessful = errors.New("the task did not succeed")

// errNotAllowed is for a verdict that has been explained on stdout.
var errNotAllowed = errors.New("the policies do not allow it")

func (a *app) execute(ctx context.Context, args []string) (status int) {
	root := a.rootCommand()
	root.SetArgs(args)
	command, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return exitSucceeded
	case errors.Is(err, errUnsuccessful):
		return exitFailed
	case errors.Is(err, errNotAllowed):
		return exitDenied
	}

	// The commands' own errors are typed, so any other is cobra's complaint about the arguments.
	var failure *actionabi.Error
	if !errors.As(err, &failure) {
		failure = badUsage("The command line is not valid: %s.", oneLine(err.Error())).WithFix("See %s --help.", command.CommandPath())
	}
	fmt.Fprintln(a.console, failure)
	// Parsing stops at a bad flag, which may come before --json.
	if command.Flag("json") == a.settings.flags.task.Lookup("json") && (a.settings.json || slices.Contains(args, "--json")) && !a.printedResult {
		_ = a.printJSON(host.ResultOf(failure)) // the error is on stderr already
	}
	return statusOf(failure)
}

func statusOf(failure *actionabi.Error) int {
	switch failure.Type {
	case actionabi.InvalidSettings:
		return exitBadUsage
	case actionabi.Denied:
		return exitDenied
	}
	return exitFailed
}

func badUsage(format string, args ...any) *actionabi.Error {
	return actionabi.Errorf(actionabi.InvalidSettings, format, args...)
}
