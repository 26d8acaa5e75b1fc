// Package policyfile reads a YAML policy file, and is the policy that the file states.
package policyfile

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"go.yaml.in/yaml/v3"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/policies/urlallowlist"
)

const maxSize = 8 << 20

// File is a policy file that has been read. It is safe for concurrent use.
type File struct {
	// Path is as it was given, and Hash is the SHA-256 of the file's bytes, in hex.
	Path, Hash string
	// Enforce is false for a trial. Decide takes no notice of it: that is left to the host.
	Enforce bool
	// Private holds the rules under "private", for [urlallowlist.Config.Private].
	Private []string
	// MayBePrivate holds the rules under "allow" and "resources" that name a host in full.
	MayBePrivate   []string
	HasActionRules bool
	Plugins        []Plugin
	// Audit is the absolute path of the audit log, or empty.
	Audit string
	// These come from "forbid".
	OnlyListedPlugins, NoProxy, NoAttaching, NoProfiles bool
	// AcceptsRequestChecks lets the file's host rules be applied without the proxy, in an attached browser.
	AcceptsRequestChecks bool

	allow, private, resources, deny, scripts, models hostList

	// lineless is set for rules that come from no file.
	lineless    bool
	anyPrivate  bool
	actions     []actionRule
	actionNames map[string]int
}

// OrganisationPath is where the organisation's file is, if there is one.
func OrganisationPath() string {
	if runtime.GOOS == "windows" {
		return filepath.Join(cmp.Or(os.Getenv("ProgramData"), `C:\ProgramData`), "bridle", "policy.yaml")
	}
	return "/etc/bridle/policy.yaml"
}

// Load reads the file at path. Its errors are [actionabi.InvalidSettings], and that for a
// missing file wraps [os.ErrNotExist].
func Load(path string) (*File, error) {
	data, err := readStart(path, maxSize+1)
	if err != nil {
		return nil, actionabi.Errorf(actionabi.InvalidSettings, "The policy file %s cannot be read: %w.", path, err).
			WithFix("Give the path of a YAML file that this user may read.")
	}
	return Parse(path, data)
}

// Denying returns what a file with these rules under "deny" would be. name stands for its path.
func Denying(name string, rules []string) (*File, error) {
	f := &File{Path: name, Hash: fmt.Sprintf("%q", rules), Enforce: true, lineless: true, deny: hostList{line: 1}}
	for _, text := range rules {
		rule, err := urlallowlist.ParseRule(text)
		if err != nil {
			return nil, err
		}
		f.deny.Add(rule, 1)
	}
	return f, nil
}

func readStart(path string, size int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, size))
}

// Parse reads data as the file at path, whose folder is where relative paths start.
func Parse(path string, data []byte) (*File, error) {
	if len(data) > maxSize {
		return nil, actionabi.Errorf(actionabi.InvalidSettings, "The policy file %s is larger than %d MiB.", path, maxSize>>20).
			WithFix("Shorten its lists: *.example.org covers a whole domain.")
	}
	hash := sha256.Sum256(data)
	f := &File{Path: path, Hash: hex.EncodeToString(hash[:]), Enforce: true, actionNames: map[string]int{}}
	r := &reader{path: path}
	if root := r.document(data); r.err == nil {
		f.read(r, root)
	}
	if r.err != nil {
		return nil, r.err
	}
	f.HasActionRules = len(f.actions) > 0
	return f, nil
}

func (f *File) read(r *reader, root *yaml.Node) {
	noteNamed := func(text string, rule urlallowlist.Rule) {
		if rule.NamesHost() {
			f.MayBePrivate = append(f.MayBePrivate, text)
		}
	}
	r.mapping(field{name: "a policy", value: root}, fields{
		"version":   func(v field) { r.choice(v, "1") },
		"allow":     func(v field) { f.allow = r.hosts(v, noteNamed) },
		"resources": func(v field) { f.resources = r.hosts(v, noteNamed) },
		"private":   func(v field) { f.readPrivate(r, v) },
		"deny":      func(v field) { f.deny = r.hosts(v, nil) },
		"scripts":   func(v field) { f.scripts = r.hosts(v, nil) },
		"models":    func(v field) { f.models = r.hosts(v, nil) },
		"actions":   func(v field) { r.each(v, func(item field) { f.readActionRule(r, item) }) },
		"plugins":   func(v field) { r.each(v, func(item field) { f.Plugins = append(f.Plugins, r.plugin(item)) }) },
		"forbid":    func(v field) { f.readForbid(r, v) },
		"accept": func(v field) {
			r.each(v, func(item field) { f.AcceptsRequestChecks = r.choice(item, "request-checks") != "" })
		},
		"audit":   func(v field) { f.Audit = r.filePath(v) },
		"enforce": func(v field) { f.Enforce = r.flag(v) },
	})
}

// readPrivate keeps "*" out of the list, where it would stand for public hosts too.
func (f *File) readPrivate(r *reader, v field) {
	r.each(v, func(item field) {
		text, rule := r.hostRule(item)
		f.Private = append(f.Private, text)
		if rule.IsEverything() {
			f.anyPrivate = true
		} else {
			f.private.Add(rule, item.value.Line)
		}
	})
}

func (f *File) readForbid(r *reader, v field) {
	r.each(v, func(item field) {
		switch r.choice(item, "attach", "plugins", "profiles", "proxies") {
		case "attach":
			f.NoAttaching = true
		case "profiles":
			f.NoProfiles = true
		case "plugins":
			f.OnlyListedPlugins = true
		case "proxies":
			f.NoProxy = true
		}
	})
}
