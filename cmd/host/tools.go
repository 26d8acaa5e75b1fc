package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/wholefile"
)

// addTools adds the commands that make flows and tests, set bridle up and describe it. It comes
// after all others, whose flags it completes.
func (a *app) addTools(root *cobra.Command) {
	root.AddCommand(a.codegenCommand(), a.exportCommand(), a.skillCommand(), a.installCommand(), a.doctorCommand(), a.completionCommand())
	root.SetHelpCommand(a.helpCommand(root))
	a.addCompletions(root)
}

// save writes a command's result to a file or, without one, to standard output.
func (a *app) save(path, result string) error {
	if path == "" {
		return a.print(result)
	}
	err := os.MkdirAll(filepath.Dir(path), 0o750)
	if err == nil {
		err = wholefile.Write(path, []byte(result))
	}
	if err != nil {
		return actionabi.Errorf(actionabi.ActionFailed, "%s could not be written: %w.", path, err).WithFix("Name a file in a folder that you can write.")
	}
	fmt.Fprintf(a.console, "Wrote %s.\n", path)
	return nil
}

// saveOrPrint is for a result that could not be made again.
func (a *app) saveOrPrint(path, result string) error {
	err := a.save(path, result)
	if err != nil && path != "" {
		return errors.Join(err, a.print(result))
	}
	return err
}
