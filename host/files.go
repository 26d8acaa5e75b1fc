package host

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/policies/policyfile"
	"github.com/bridle/bridle/internal/audit"
	"github.com/bridle/bridle/internal/plugin"
	"github.com/bridle/bridle/internal/weburl"
)

// policyFiles are the organisation's, if it has one, and then the operator's.
type policyFiles []*policyfile.File

func loadPolicyFiles(s settings) (files policyFiles, err error) {
	paths := s.policyFiles
	// A file that is there but cannot be read, or a link to nothing, must stop start-up.
	if _, err := os.Lstat(s.organisationFile); !errors.Is(err, fs.ErrNotExist) {
		paths = append([]string{s.organisationFile}, paths...)
	}
	for _, path := range paths {
		file, err := policyfile.Load(path)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	if len(s.blocked) == 0 {
		return files, nil
	}
	blocked, err := policyfile.Denying("--blocked-origins", s.blocked)
	if err != nil {
		return nil, err
	}
	blocked.AcceptsRequestChecks = s.requestChecks
	return append(files, blocked), nil
}

// enforced leaves out the files that are on trial.
func (files policyFiles) enforced() policyFiles {
	return slices.DeleteFunc(slices.Clone(files), func(file *policyfile.File) bool { return !file.Enforce })
}

func forbiddenBy(file *policyfile.File, format string, args ...any) error {
	return invalidSettings("%s forbids %s.", file.Path, fmt.Sprintf(format, args...)).WithFix("Leave it out, or ask whoever keeps that file.")
}

// plugins returns those that the files list, and then the operator's, unless a file forbids one.
func (files policyFiles) plugins(operators []Plugin) (all []Plugin, err error) {
	for _, file := range files {
		for _, listed := range file.Plugins {
			source, err := os.Open(listed.Path)
			if err != nil {
				return nil, invalidSettings("A plugin that %s lists cannot be read: %w.", file.Path, err).WithFix("Put it there, or correct the file.")
			}
			module, err := plugin.ReadModule(source)
			if _ = source.Close(); err != nil {
				return nil, err
			}
			all = append(all, Plugin{Module: module, SHA256: listed.SHA256, Grant: listed.Grant, Settings: listed.Config, StoreFile: storeFileFor(listed.Path), listedIn: file})
		}
	}
	all = append(all, operators...)
	for _, file := range files.enforced() {
		// A listed plugin is loaded from its entry, with that entry's grant and no other.
		if at := slices.IndexFunc(all, func(p Plugin) bool { return p.listedIn != file }); file.OnlyListedPlugins && at >= 0 {
			manifest, _ := plugin.Inspect(all[at].Module)
			return nil, forbiddenBy(file, "plugins that it does not load itself, such as %q", manifest.Name)
		}
	}
	return all, nil
}

// checkActions refuses a rule for an action that does not exist, which would never match.
func (files policyFiles) checkActions(known *registry) error {
	for _, file := range files {
		for name, line := range file.ActionNames() {
			if _, err := known.find(name); err != nil && name != searchAction {
				return invalidSettings("%s, line %d: there is no action %q.", file.Path, line, name).WithFix("%s", actionabi.AsError(err, "").Fix)
			}
		}
	}
	return nil
}

// checkModel refuses a provider whose server a file does not list.
func (files policyFiles) checkModel(provider actionabi.Provider, listedIn *policyfile.File) error {
	address := actionabi.URL{Href: "an address that it does not tell"}
	if remote, tells := provider.(interface{ BaseURL() string }); tells {
		address, _ = weburl.Parse(remote.BaseURL())
	}
	for _, file := range files.enforced() {
		if !provider.Spec().Scripted && file != listedIn && !file.AllowsModelHost(address) {
			return actionabi.Errorf(actionabi.Denied, "%s does not allow the provider %s, at %s.", file.Path, provider.Spec().Name, address.Href).
				WithFix("Use a model on a host that its key models lists.")
		}
	}
	return nil
}

// openAuditLogs opens each log that a file or the operator names. Their records carry a hash of all that decides.
func (files policyFiles) openAuditLogs(s settings) (logs []*audit.Log, err error) {
	paths, parts := []string{s.auditLog}, []string{fmt.Sprintf("%q %q", s.allow, s.allowPrivate)}
	for _, file := range files {
		paths, parts = append(paths, file.Audit), append(parts, file.Hash)
	}
	slices.Sort(paths)
	if paths = slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return path == "" }); len(paths) == 0 {
		return nil, nil
	}
	for _, each := range s.plugins {
		parts = append(parts, plugin.Digest(each.Module)+string(each.Settings))
	}
	sum := sha256.Sum256([]byte(strings.Join(parts, "\n")))
	for _, path := range paths {
		log, err := audit.Open(path, hex.EncodeToString(sum[:]))
		if err != nil {
			return logs, err
		}
		logs = append(logs, log)
	}
	return logs, nil
}
