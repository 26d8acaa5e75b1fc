// Package locatecache remembers which target a description came to, so that a model need
// not be asked again.
package locatecache

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"
	"go.yaml.in/yaml/v3"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/wholefile"
)

const (
	formatVersion = 1
	largestFile   = 4 << 20
	// mostEntries are kept, the oldest going first.
	mostEntries = 5000
)

// Cache is a file and what it held when it was last read. The nil cache holds and keeps nothing.
type Cache struct {
	path     string
	readOnly bool
	entries  []entry
}

type entry struct {
	// Page is a host and a path. Ports and queries differ from run to run.
	Page        string `yaml:"page"`
	Description string `yaml:"description"`
	Target      string `yaml:"target"`
}

type contents struct {
	Version int     `yaml:"version"`
	Entries []entry `yaml:"entries"`
}

// Open reads a cache. A file that does not exist is an empty one.
func Open(path string, readOnly bool) (*Cache, error) {
	c := &Cache{path: path, readOnly: readOnly}
	return c, c.read()
}

func (c *Cache) read() error {
	refuse := func(format string, args ...any) *actionabi.Error {
		return actionabi.Errorf(actionabi.InvalidSettings, "The locate cache %s "+format, append([]any{c.path}, args...)...).
			WithFix("Name another file, or delete this one to start afresh.")
	}
	if info, err := os.Stat(c.path); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err == nil && (!info.Mode().IsRegular() || info.Size() > largestFile) {
		return refuse("is not a file of up to %d MiB.", largestFile>>20)
	}
	data, err := os.ReadFile(c.path)
	if err != nil {
		return refuse("cannot be read: %w.", err)
	}
	var stored contents
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	switch err := decoder.Decode(&stored); {
	case errors.Is(err, io.EOF):
	case stored.Version > formatVersion:
		return refuse("has version %d, which is newer than this bridle.", stored.Version).WithFix("Upgrade bridle.")
	case err != nil:
		return refuse("is not one: %.200s.", strings.Join(strings.Fields(err.Error()), " "))
	case stored.Version != formatVersion:
		return refuse("has no version.")
	}
	c.entries = stored.Entries
	return nil
}

func (c *Cache) index(page actionabi.URL, description string) int {
	return slices.IndexFunc(c.entries, func(e entry) bool { return e.Page == page.Host+page.Path && e.Description == description })
}

// Get returns the target that a description came to on a page, or "".
func (c *Cache) Get(page actionabi.URL, description string) string {
	if c == nil {
		return ""
	}
	if at := c.index(page, description); at >= 0 {
		return c.entries[at].Target
	}
	return ""
}

// Put stores a target at once, beside whatever other processes have stored meanwhile.
func (c *Cache) Put(page actionabi.URL, description, target string) error {
	if c == nil || c.readOnly {
		return nil
	}
	if err := c.put(page, description, target); err != nil {
		return actionabi.Errorf(actionabi.InvalidSettings, "The locate cache %s cannot be written: %w.", c.path, err).
			WithFix("Name a file that you can write.")
	}
	return nil
}

func (c *Cache) put(page actionabi.URL, description, target string) error {
	if err := os.MkdirAll(filepath.Dir(c.path), 0o750); err != nil {
		return err
	}
	lock := flock.New(c.path + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	if err := c.read(); err != nil {
		return err
	}
	if at := c.index(page, description); at >= 0 {
		c.entries[at].Target = target
	} else {
		c.entries = append(c.entries[max(0, len(c.entries)+1-mostEntries):], entry{page.Host + page.Path, description, target})
	}
	for {
		data, err := yaml.Marshal(contents{formatVersion, c.entries})
		if err != nil {
			return err
		}
		if len(data) <= largestFile {
			return wholefile.Write(c.path, data)
		}
		c.entries = c.entries[len(c.entries)/10+1:]
	}
}
