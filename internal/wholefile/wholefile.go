// Package wholefile replaces files so that a reader, or a crash, finds all of the old one or all of the new.
package wholefile

import (
	"errors"
	"os"
	"path/filepath"
)

// Write replaces the file that a path leads to, keeping its permissions. A new one is private.
func Write(path string, data []byte) error {
	if real, err := filepath.EvalSymlinks(path); err == nil {
		path = real
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".draft-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if old, err := os.Stat(path); err == nil {
		_ = draft.Chmod(old.Mode().Perm()) // failing that, it stays private
	}
	_, err = draft.Write(data)
	if err = errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
