package browser

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// savedBudget takes the place of a reply's budget for a result that goes to a file.
const savedBudget = 5_000_000

// Widen lifts the budget of results, for one that is to be saved, until the function that it returns is called.
func (w *Window) Widen() (restore func()) {
	before := w.widened
	w.widened = true
	return func() { w.widened = before }
}

// SaveText writes an action's result into the output folder, redacted as a reply would be, and returns its path.
func (w *Window) SaveText(ctx context.Context, action, name, text string) (string, error) {
	text, err := w.screenText(ctx, action, text)
	if err != nil {
		return "", err
	}
	return w.saveBytes(name, []byte(text))
}

func (w *Window) saveBytes(name string, data []byte) (string, error) {
	return w.save(name, func(path string) error { return os.WriteFile(path, data, 0o600) })
}

// save writes a file into the output folder, and counts it among a task's files.
func (w *Window) save(name string, write func(path string) error) (string, error) {
	path, err := w.writeOutput(safeName(w.options.Secrets.Redact(name)), write)
	if err == nil {
		w.update(func() { w.saving.files = append(w.saving.files, path) })
	}
	return path, err
}

// withExtension adds the first extension to a name that has none of them.
func withExtension(name string, extensions ...string) string {
	if slices.Contains(extensions, strings.ToLower(filepath.Ext(name))) {
		return name
	}
	return name + extensions[0]
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	destination, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(destination, source)
	return errors.Join(err, destination.Close())
}
