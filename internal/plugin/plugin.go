// Package plugin makes a WebAssembly module into actions, providers and policies that the
// rest of the host cannot tell from built-in ones, and holds it to its grant.
package plugin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/url"
	"strings"
	"sync"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/sandbox"
)

// Options are a module and what its operator allows it.
type Options struct {
	Module []byte
	// SHA256, if set, is the digest that the module must have.
	SHA256    string
	Grant     actionabi.Grant
	Settings  json.RawMessage
	StoreFile string
	Logger    *slog.Logger
	// Upstream is the company's proxy, as the browser's own proxy has it.
	Upstream func(scheme, host string, port int) *url.URL
	// CheckSettings, if set, returns settings in the form that fits a manifest's schema.
	CheckSettings func(actionabi.Manifest, json.RawMessage) (json.RawMessage, error)
	// HostRules makes a policy that allows navigation and connections to the hosts of some
	// allowlist rules alone. Without it the plugin has no HTTP.
	HostRules func(rules []string) (actionabi.Policy, error)
}

// Plugin is a loaded module. It is safe for concurrent use. Its parts must be called with a
// context from [Scope.Attach].
type Plugin struct {
	Manifest  actionabi.Manifest
	Actions   []actionabi.Action
	Providers []actionabi.Provider
	Policies  []actionabi.Policy

	module   *sandbox.Module
	settings json.RawMessage
	grant    actionabi.Grant
	web      *web
	store    *store

	// running is held for reading by each call, so that Close frees no code that is in use.
	running sync.RWMutex
	// spare proved at start-up that the plugin takes its settings, and goes to the first session that needs one.
	spare chan *sandbox.Instance
}

// Load checks, compiles and configures a plugin. Whatever is wrong with it is [actionabi.InvalidSettings].
func Load(ctx context.Context, options Options) (*Plugin, error) {
	if options.SHA256 != "" {
		if digest := Digest(options.Module); !strings.EqualFold(digest, options.SHA256) {
			return nil, actionabi.Errorf(actionabi.InvalidSettings, "A plugin has changed since it was approved: its SHA-256 is %s, not %.64s.", digest, options.SHA256).
				WithFix("If you trust the new file, add or pin it again. Otherwise remove it.")
		}
	}
	checked, manifest, err := inspect(options.Module)
	if err != nil {
		return nil, err
	}
	p := &Plugin{Manifest: manifest, grant: options.Grant, settings: options.Settings, store: &store{file: options.StoreFile}, spare: make(chan *sandbox.Instance, 1)}
	if options.CheckSettings != nil {
		if p.settings, err = options.CheckSettings(manifest, options.Settings); err != nil {
			return nil, err
		}
	}
	if len(p.settings) == 0 {
		p.settings = json.RawMessage("{}")
	}
	if p.web, err = newWeb(manifest, options); err != nil {
		return nil, err
	}
	logger := cmp.Or(options.Logger, slog.New(slog.DiscardHandler)).With("plugin", manifest.Name)
	if p.module, err = sandbox.Compile(ctx, checked, logger); err != nil {
		return nil, unloadable(err)
	}
	instance, configured, err := p.start(ctx)
	if err != nil {
		p.module.Close()
		failure := actionabi.AsError(p.explain(err), actionabi.PluginFailed)
		return nil, actionabi.Errorf(actionabi.InvalidSettings, "%s", failure.Message).WithFix("%s", failure.Fix)
	}
	p.spare <- instance
	if err := p.adapt(configured.Providers); err != nil {
		p.Close()
		return nil, actionabi.Errorf(actionabi.InvalidSettings, "The plugin %s cannot be used with its settings: %w.", manifest.Name, err).WithFix("Correct them, or tell its author.")
	}
	return p, nil
}

func (p *Plugin) instantiate(ctx context.Context) (*sandbox.Instance, error) {
	select {
	case instance := <-p.spare:
		return instance, nil
	default:
		instance, _, err := p.start(ctx)
		return instance, err
	}
}

// start makes an instance and configures it. The manifest is what it then says of itself.
func (p *Plugin) start(ctx context.Context) (*sandbox.Instance, actionabi.Manifest, error) {
	instance, err := p.module.Instantiate(ctx)
	if err != nil {
		return nil, actionabi.Manifest{}, err
	}
	response, err := exchange(ctx, instance, actionabi.Request{Method: actionabi.Configure, Settings: p.settings}, withoutCapabilities)
	if refusal := response.Error; err == nil && refusal != nil {
		err = actionabi.Errorf(actionabi.PluginFailed, "The plugin %s refused its settings: %.500s", p.Manifest.Name, refusal.Message).
			WithFix("%.500s", cmp.Or(refusal.Fix, "See its settings with bridle plugin inspect."))
	}
	if err != nil {
		instance.Close()
		return nil, actionabi.Manifest{}, err
	}
	return instance, valueOf(response.Manifest), nil
}

// explain puts the plugin's name to what the sandbox says of it.
func (p *Plugin) explain(err error) error {
	var typed *actionabi.Error
	if errors.As(err, &typed) || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return actionabi.Errorf(actionabi.PluginFailed, "The plugin %s %w.", p.Manifest.Name, err).
		WithFix("Go on without it, and tell its author. --log-level debug shows what it logged.")
}

// Close waits for running calls, and frees the plugin. Its scopes must be closed first.
func (p *Plugin) Close() {
	p.running.Lock()
	defer p.running.Unlock()
	if p.module != nil {
		p.module.Close()
		p.web.close()
		p.module = nil
	}
}
