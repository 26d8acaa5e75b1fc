package host

import (
	"log/slog"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/policies/policyfile"
)

// Option changes how [New] sets up a host.
type Option func(*settings)

type settings struct {
	browserSettings
	actions          []actionabi.Action
	providers        []actionabi.Provider
	policies         []actionabi.Policy
	plugins          []Plugin
	model            string
	onlyNamedModel   bool
	policyFiles      []string
	organisationFile string
	secrets          []Secret
	asker            Asker
	auditLog         string
	proxyServer      string
	allow            []string
	allowPrivate     []string
	search           SearchService
	outputDir        string
	replyBudget      int
	logger           *slog.Logger
}

func defaultSettings() settings {
	return settings{organisationFile: policyfile.OrganisationPath(), outputDir: "bridle-output", replyBudget: 12000, logger: slog.New(slog.DiscardHandler)}
}

// WithActions adds actions to the built-in ones. No two may share a name.
func WithActions(actions ...actionabi.Action) Option {
	return func(s *settings) { s.actions = append(s.actions, actions...) }
}

// WithProviders adds providers for tasks to name. A host has none of its own.
func WithProviders(providers ...actionabi.Provider) Option {
	return func(s *settings) { s.providers = append(s.providers, providers...) }
}

// WithPolicies adds policies to the default rules. They can only narrow what is allowed.
func WithPolicies(policies ...actionabi.Policy) Option {
	return func(s *settings) { s.policies = append(s.policies, policies...) }
}

// WithPolicyFiles adds policy files to the organisation's, which applies wherever it exists.
func WithPolicyFiles(paths ...string) Option {
	return func(s *settings) { s.policyFiles = append(s.policyFiles, paths...) }
}

// WithSecrets gives every session values that can be typed into pages, and that are redacted from all else.
func WithSecrets(secrets ...Secret) Option {
	return func(s *settings) { s.secrets = append(s.secrets, secrets...) }
}

// WithAsker answers policies that ask, and the ask-user action. Without one they are refused.
func WithAsker(asker Asker) Option {
	return func(s *settings) { s.asker = asker }
}

// WithAuditLog records every decision in a file, besides any that a policy file names.
func WithAuditLog(path string) Option {
	return func(s *settings) { s.auditLog = path }
}

// WithProxyServer sends the connections of the browser and of plugins through a company's
// proxy, once they have been checked. By default HTTPS_PROXY, HTTP_PROXY and NO_PROXY apply.
func WithProxyServer(address string) Option {
	return func(s *settings) { s.proxyServer = address }
}

// WithPlugins loads WebAssembly plugins, whose actions, providers and policies join the others.
func WithPlugins(plugins ...Plugin) Option {
	return func(s *settings) { s.plugins = append(s.plugins, plugins...) }
}

// WithModel sets the model of tasks that name none, and of steps and actions outside a
// task. Without it, that is the default of the first provider that has one.
func WithModel(model string) Option {
	return func(s *settings) { s.model = model }
}

// WithOnlyNamedModel keeps the host from choosing a provider that nobody has named, such as
// that of a plugin which happens to be installed.
func WithOnlyNamedModel() Option {
	return func(s *settings) { s.onlyNamedModel = true }
}

// WithAllowedHosts limits the browser to these hosts, which may be private ones. A rule is
// a host with an optional scheme and port, such as "shop.example.com", "*.example.org" or
// "localhost:3000". Without any, every public host is allowed.
func WithAllowedHosts(rules ...string) Option {
	return func(s *settings) { s.allow = append(s.allow, rules...) }
}

// WithPrivateHosts lets the browser reach these private or loopback hosts, without
// narrowing the rest. The rule "*" stands for all of them.
func WithPrivateHosts(rules ...string) Option {
	return func(s *settings) { s.allowPrivate = append(s.allowPrivate, rules...) }
}

// WithSearch gives the host the search action, for tasks that set UseSearch.
func WithSearch(service SearchService) Option {
	return func(s *settings) { s.search = service }
}

// WithOutputDir sets where downloads and saved screenshots go. The default is
// bridle-output in the working folder. It is made when the first file is written.
func WithOutputDir(dir string) Option {
	return func(s *settings) { s.outputDir = dir }
}

// WithReplyBudget sets how many characters of a page one reply may hold, from 2,000 to
// 1,000,000. The default is 12,000.
func WithReplyBudget(characters int) Option {
	return func(s *settings) { s.replyBudget = characters }
}

// WithLogger receives notes on set-up and on the browser's health. By default they are dropped.
func WithLogger(logger *slog.Logger) Option {
	return func(s *settings) { s.logger = logger }
}
