package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/providers/flow"
	"github.com/bridle/bridle/host"
	"github.com/bridle/bridle/internal/wholefile"
)

// checkRecordFile finds, before a model is paid for, what would keep a recording from being saved.
func checkRecordFile(path string) error {
	if info, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) && (err != nil || info.Size() > 0 || info.IsDir()) {
		if _, err := flow.Load(path); err != nil {
			return badUsage("%s exists and is not a flow, so --record will not replace it.", path).WithFix("Name another file, or remove that one.")
		}
	}
	if err := checkWritable(path); err != nil {
		return badUsage("The flow could not be written to %s: %w.", path, err).WithFix("Name a file in a folder that you can write.")
	}
	return nil
}

// checkWritable makes a file's folder, and tries a draft in it.
func checkWritable(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".draft-")
	if err != nil {
		return err
	}
	return errors.Join(draft.Close(), os.Remove(draft.Name()))
}

// keepFlow shows what a run mended, and saves the flow that it recorded or mended.
func (a *app) keepFlow(job job, result host.Result) error {
	if result.Flow == nil {
		return nil
	}
	for _, mend := range result.Flow.Mends {
		a.console.line(span{yellow, fmt.Sprintf("Mended step %d, at line %d:", mend.Step, mend.Line)})
		a.console.line(span{red, "- " + mend.Was})
		for _, step := range mend.Now {
			a.console.line(span{green, "+ " + step})
		}
	}
	path, failure := a.settings.recordFile, result.Flow.Error
	if path == "" {
		path = a.settings.flowFile
		if now, err := flow.Load(path); failure == nil && (err != nil || !now.Equal(job.task.Flow)) {
			failure = actionabi.Errorf(actionabi.ActionFailed, "It has changed since the run began.").WithFix("Make the changes shown by hand, or run it again.")
		}
	}
	if !result.AgentResult.Success {
		a.console.line(span{dim, "The run failed, so " + path + " is not written."})
		return nil
	}
	if failure == nil {
		if err := wholefile.Write(path, []byte(result.Flow.Text)); err != nil {
			failure = actionabi.Errorf(actionabi.ActionFailed, "%w.", err).WithFix("With --json, the result holds the flow.")
		}
	}
	if failure != nil {
		return actionabi.Errorf(actionabi.ActionFailed, "The task succeeded, but %s is not written. %s", path, failure.Message).WithFix("%s", failure.Fix)
	}
	note := "Wrote " + path + "."
	if written, err := flow.Parse(path, []byte(result.Flow.Text)); err == nil && job.task.Record && written.Variables != nil {
		note += fmt.Sprintf(" To replay it, give --var or a secret for each of %q.", written.Variables)
	}
	a.console.line(span{plain, note})
	return nil
}

// openTrace adds to the file, so that no earlier run's trace is lost.
func openTrace(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, badUsage("The trace cannot be written: %w.", err).WithFix("Name a file in a folder that you can write.")
	}
	return file, nil
}
