// Package host embeds bridle in a Go program.
//
// A [Host] holds a browser and a set of actions, providers and policies. Each [Session] is
// a separate browser context in it, which runs whole tasks ([Session.Run]) or single
// actions ([Session.Do]). Every effect on the browser passes one dispatcher, whoever asks.
package host

import (
	"context"
	"errors"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"sync"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/actions"
	"github.com/bridle/bridle/builtin/actions/steps"
	"github.com/bridle/bridle/builtin/policies/policyfile"
	"github.com/bridle/bridle/internal/audit"
	"github.com/bridle/bridle/internal/browser"
	"github.com/bridle/bridle/internal/egress"
	"github.com/bridle/bridle/internal/plugin"
	"github.com/bridle/bridle/internal/secrets"
)

// Host is safe for concurrent use. Hosts share nothing, so a process may have several.
type Host struct {
	settings  settings
	actions   *registry
	providers providerList
	policies  policySet
	plugins   []*plugin.Plugin
	engine    *browser.Engine
	files     policyFiles
	// secrets is nil where there are none.
	secrets   *secrets.Set
	auditLogs []*audit.Log
	upstream  func(scheme, host string, port int) *url.URL
	// listedIn holds the policy file, if any, that loads each plugin's provider.
	listedIn map[string]*policyfile.File

	mu       sync.Mutex
	sessions map[*Session]bool
}

func settingsFrom(options []Option) settings {
	s := defaultSettings()
	for _, option := range options {
		option(&s)
	}
	return s
}

func invalidSettings(format string, args ...any) *actionabi.Error {
	return actionabi.Errorf(actionabi.InvalidSettings, format, args...)
}

// New returns a host with the built-in actions and the default rules. A plugin that does not
// load is an error. The browser starts when a session first needs it.
func New(options ...Option) (*Host, error) {
	s := settingsFrom(options)
	if s.replyBudget < 2000 || s.replyBudget > 1_000_000 {
		return nil, invalidSettings("A reply budget of %d is out of range.", s.replyBudget).WithFix("Keep it between 2000 and 1000000 characters.")
	}
	var err error
	if s.outputDir, err = filepath.Abs(s.outputDir); err != nil {
		return nil, invalidSettings("The output folder has no full path: %w.", err).WithFix("Give an absolute path with --output-dir.")
	}
	h := &Host{
		settings: s, sessions: map[*Session]bool{}, listedIn: map[string]*policyfile.File{},
	}
	if err := h.startEngine(); err != nil {
		return nil, err
	}
	if err := h.assemble(s); err != nil {
		_ = h.Close()
		return nil, err
	}
	return h, nil
}

// assemble takes in every action, policy and provider by one path, whoever wrote it.
func (h *Host) assemble(s settings) (err error) {
	if err := h.readRules(&s); err != nil {
		return err
	}
	if h.plugins, err = loadPlugins(s, h.upstream); err != nil {
		return err
	}
	for index, p := range h.plugins {
		for _, spec := range p.Manifest.Providers {
			h.listedIn[spec.Name] = s.plugins[index].listedIn
		}
	}
	builtIn := actions.All()
	if s.search != (SearchService{}) {
		search, err := newSearch(s.search)
		if err != nil {
			return err
		}
		builtIn = append(builtIn, search)
	}
	builtIn = s.addPlugins(h.plugins, builtIn)
	if h.actions, err = newRegistry(builtIn, steps.All(), s.actions); err != nil {
		return err
	}
	if err := h.files.checkActions(h.actions); err != nil {
		return err
	}
	if h.policies, err = newPolicySet(s, h.files); err != nil {
		return err
	}
	for _, provider := range s.providers {
		if name := provider.Spec().Name; h.providers.named(name) != nil {
			return invalidSettings("Two providers are named %q.", name).WithFix("Rename one, or leave it out.")
		}
		h.providers = append(h.providers, provider)
	}
	if err := h.admitBrowser(); err != nil {
		return err
	}
	if s.model != "" {
		_, err = h.chooseModel(nil, "", s.model)
	}
	return err
}

// readRules takes in the policy files, and what they govern: plugins, the proxy and the audit log.
func (h *Host) readRules(s *settings) (err error) {
	if h.files, err = loadPolicyFiles(*s); err != nil {
		return err
	}
	if s.plugins, err = h.files.plugins(s.plugins); err != nil {
		return err
	}
	if h.upstream, err = egress.UpstreamFrom(s.proxyServer); err != nil {
		return err
	}
	for _, file := range h.files.enforced() {
		if file.NoProxy && h.upstream != nil {
			return forbiddenBy(file, "proxies, and --proxy-server, HTTPS_PROXY or HTTP_PROXY names one")
		}
	}
	if len(s.secrets) > 0 {
		if h.secrets, err = secrets.NewSet(s.secrets); err != nil {
			return err
		}
	}
	h.auditLogs, err = h.files.openAuditLogs(*s)
	return err
}

// decideAlone is for a question that cannot be traced to its session. No approval counts for it.
func (h *Host) decideAlone(question actionabi.Question) error {
	s := h.newSession(SessionOptions{})
	defer s.plugins.Close()
	return s.decide(context.Background(), question)
}

// Actions describes every action, the built-in ones first.
func (h *Host) Actions() []actionabi.ActionSpec { return h.actions.specs(false) }

// BuiltIn reports whether an action is bridle's own, and not a plugin's or a program's of that name.
func (h *Host) BuiltIn(action string) bool {
	entry := h.actions.byName[action]
	return entry != nil && entry.builtIn
}

// Steps describes the steps that flows and [Session.Do] have besides, and that models are not offered.
func (h *Host) Steps() []actionabi.ActionSpec { return h.actions.specs(true) }

// OutputDir is the absolute path of the folder for downloads and other saved files.
func (h *Host) OutputDir() string { return h.settings.outputDir }

// Close ends every session and the browser.
func (h *Host) Close() error {
	h.mu.Lock()
	sessions := slices.Collect(maps.Keys(h.sessions))
	h.mu.Unlock()

	var group sync.WaitGroup
	for _, session := range sessions {
		group.Go(func() { _ = session.Close() })
	}
	group.Wait()
	h.engine.Close()
	for _, p := range h.plugins {
		p.Close()
	}
	var err error
	for _, log := range h.auditLogs {
		err = errors.Join(err, log.Close())
	}
	return err
}
