// Package installed keeps the plugins that an operator has added, each in a folder of its
// own with its record, its module and its store.
package installed

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/plugin"
	"github.com/bridle/bridle/internal/pluginbuild"
	"github.com/bridle/bridle/internal/wholefile"
)

// format changes when an older bridle would misread a record.
const format = 1

const recordFile = "plugin.json"

// Record is what the operator agreed to.
type Record struct {
	Format   int                `json:"format"`
	Source   string             `json:"source"`
	SHA256   string             `json:"sha256"`
	Manifest actionabi.Manifest `json:"manifest"`
	Grant    actionabi.Grant    `json:"grant"`
	Settings json.RawMessage    `json:"settings,omitempty"`
}

// Folder is the path of the installed plugins. It is empty for a user with no config
// folder, who has none and can add none.
type Folder string

// Names lists the plugins in order, broken ones too.
func (f Folder) Names() ([]string, error) {
	entries, err := os.ReadDir(string(f))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, actionabi.Errorf(actionabi.InvalidSettings, "The installed plugins cannot be listed: %w.", err).WithFix("Make %s a folder that you can read.", f)
	}
	var names []string
	for _, entry := range entries {
		// A folder with no record is left by an interrupted add or remove.
		if _, err := os.Lstat(f.path(entry.Name(), recordFile)); !entry.Type().IsRegular() && !errors.Is(err, fs.ErrNotExist) {
			names = append(names, entry.Name())
		}
	}
	return names, nil
}

// Has reports whether a plugin is installed under a name, which may be any text.
func (f Folder) Has(name string) bool {
	names, _ := f.Names()
	return slices.Contains(names, name)
}

// Record reads a plugin's record.
func (f Folder) Record(name string) (Record, error) {
	var record Record
	text, err := os.ReadFile(f.path(name, recordFile))
	if err == nil {
		err = json.Unmarshal(text, &record)
	}
	switch {
	case record.Format > format:
		return Record{}, broken(name, "was recorded by a newer bridle, in format %d.", record.Format)
	case err != nil:
		return Record{}, broken(name, "has a record that cannot be read: %w.", err)
	case record.Format != format || record.Manifest.Name != name || record.SHA256 == "":
		return Record{}, broken(name, "has a record that is incomplete, or another plugin's.")
	}
	return record, nil
}

// Load reads a plugin's record and its module, which must still have the recorded digest.
func (f Folder) Load(name string) (Record, []byte, error) {
	record, err := f.Record(name)
	if err != nil {
		return record, nil, err
	}
	module, err := pluginbuild.ReadFile(f.moduleFile(record))
	if err != nil {
		return record, nil, broken(name, "has lost its module. %s", actionabi.AsError(err, actionabi.InvalidSettings).Message)
	}
	if digest := plugin.Digest(module); digest != record.SHA256 {
		return record, nil, broken(name, "has changed since it was added: its digest is %s, not %s.", digest, record.SHA256)
	}
	return record, module, nil
}

func broken(name, format string, args ...any) error {
	return actionabi.Errorf(actionabi.InvalidSettings, "The installed plugin %s "+format, append([]any{name}, args...)...).
		WithFix("Add it again with bridle plugin add, or run bridle plugin remove %s.", name)
}

// StoreFile is where a plugin's store is, once it has one.
func (f Folder) StoreFile(name string) string { return f.path(name, "store.json") }

// Add installs a plugin, or replaces the one of its name and keeps that one's store. The
// record's manifest must have passed [plugin.Inspect], which vouches for its name.
func (f Folder) Add(record Record, module []byte) error {
	if f == "" {
		return actionabi.Errorf(actionabi.InvalidSettings, "There is no config folder to keep plugins in.").WithFix("Set HOME, or load the plugin with --plugin.")
	}
	record.Format, record.SHA256 = format, plugin.Digest(module)
	if err := f.write(record, module); err != nil {
		return actionabi.Errorf(actionabi.ActionFailed, "The plugin could not be recorded: %w.", err).WithFix("Make sure that you can write in %s.", f)
	}
	return nil
}

// write puts the record last. Modules are named by digest, so until then the old pair stays whole.
func (f Folder) write(record Record, module []byte) error {
	name := record.Manifest.Name
	text, err := json.MarshalIndent(record, "", "  ")
	if err == nil && !f.Has(name) {
		err = os.RemoveAll(f.path(name, ""))
	}
	if err == nil {
		err = os.MkdirAll(f.path(name, ""), 0o700)
	}
	if err == nil {
		err = wholefile.Write(f.moduleFile(record), module)
	}
	if err == nil {
		err = wholefile.Write(f.path(name, recordFile), append(text, '\n'))
	}
	if err != nil {
		return err
	}
	entries, err := os.ReadDir(f.path(name, ""))
	for _, entry := range entries {
		if path := f.path(name, entry.Name()); filepath.Ext(path) == ".wasm" && path != f.moduleFile(record) {
			err = errors.Join(err, os.Remove(path))
		}
	}
	return err
}

// Remove deletes a plugin and its store, without reading either.
func (f Folder) Remove(name string) error {
	if !f.Has(name) {
		return actionabi.Errorf(actionabi.InvalidSettings, "No plugin named %q is installed.", name).WithFix("See the names with bridle plugin list.")
	}
	if err := os.RemoveAll(f.path(name, "")); err != nil {
		return actionabi.Errorf(actionabi.ActionFailed, "The plugin could not be removed: %w.", err).WithFix("Make sure that you can write in %s.", f)
	}
	return nil
}

func (f Folder) path(name, file string) string { return filepath.Join(string(f), name, file) }

func (f Folder) moduleFile(record Record) string {
	return f.path(record.Manifest.Name, record.SHA256+".wasm")
}
