package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"os"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/providers/chat"
	"github.com/bridle/bridle/builtin/providers/vendors"
	"github.com/bridle/bridle/cmd/host/quick"
	"github.com/bridle/bridle/host"
	"github.com/bridle/bridle/host/api"
)

const (
	defaultServePort = 8787
	// lingering is how long a private host outlasts its last session, so that the next starts quickly.
	lingering = 2 * time.Minute
)

type serveSettings struct {
	maxSessions int
	idleSeconds float64
}

func (s *settings) serveFlags(f *pflag.FlagSet) {
	f.Func("max-sessions", fmt.Sprintf("keep at most `N` sessions open (default %d)", api.DefaultMaxSessions), into(&s.maxSessions, wholeNumber(1, math.MaxInt32)))
	f.Func("idle-seconds", fmt.Sprintf("close a session after `N` seconds unused (default %g)", api.DefaultIdle.Seconds()), into(&s.idleSeconds, positive))
}

func (a *app) serveCommand() *cobra.Command {
	flags := a.settings.flags
	var socket string
	command := a.withSettings(cobra.Command{Use: "serve", Short: "Serve the HTTP API and the live page", Args: cobra.NoArgs},
		func(ctx context.Context, _ []string) error {
			if socket != "" {
				return a.servePrivately(ctx, socket)
			}
			return a.serve(ctx)
		}, flags.port, flags.listen, flags.serve, flags.model, flags.search, flags.plugins)
	command.Flags().StringVar(&socket, "socket", "", "serve only yourself, on the Unix socket at this `PATH`, and end when idle")
	return command
}

func (a *app) serve(ctx context.Context) (err error) {
	listener, err := a.settings.listen(defaultServePort)
	if err != nil {
		return err
	}
	defer listener.Close()
	server, err := a.newServer(api.Config{Token: listener.token, Hosts: listener.hosts})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Close()) }()

	fmt.Fprintln(a.stdout, listener.url())
	// Standard error is often kept in a log, where the token does not belong.
	if terminalOf(a.console.out) != nil {
		fmt.Fprintf(a.console, "The live page is at %s/#token=%s\nPress Ctrl-C to stop.\n", listener.url(), listener.token)
	} else {
		fmt.Fprintf(a.console, "Requests need the token in BRIDLE_TOKEN or, without that, in %s.\n", tokenFile())
	}
	return serveUntil(ctx, listener, server)
}

// servePrivately prints a line once it is listening.
func (a *app) servePrivately(ctx context.Context, socket string) (err error) {
	server, err := a.newServer(api.Config{Private: true})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Close()) }()
	listener, err := listenPrivately(socket)
	if err != nil {
		return badUsage("The socket cannot be made: %w.", err).WithFix("Use a new path of under 100 bytes; for bridle do, set XDG_RUNTIME_DIR to a shorter one.")
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	// Without this second socket, calls only take the slower way.
	if beside, err := listenPrivately(socket + quick.Suffix); err == nil {
		defer beside.Close()
		go answerQuickCalls(ctx, beside, server, namesOf(a.settings.hostFlags()))
	}
	go func() {
		limit := min(lingering, cmp.Or(a.settings.idle(), lingering))
		for ctx.Err() == nil && server.Unused() < limit {
			time.Sleep(limit / 8)
		}
		stop()
	}()
	fmt.Fprintln(a.stdout, listener.Addr().(*net.UnixAddr).Name)
	return serveUntil(ctx, listener, server)
}

func (s *settings) idle() time.Duration { return time.Duration(s.idleSeconds * float64(time.Second)) }

func (a *app) newServer(config api.Config) (*api.Server, error) {
	s := a.settings
	plugins, err := s.choosePlugins()
	if err != nil {
		return nil, err
	}
	options, err := a.hostOptions()
	if err != nil {
		return nil, err
	}
	models, err := s.everyModel(plugins)
	if err != nil {
		return nil, err
	}
	config.Version, config.MaxSessions, config.Idle, config.ProviderWithKey = version(), s.maxSessions, s.idle(), providerWithKey
	return api.New(config, append(append(options, models...), plugins.option(), s.searchOption(), host.WithEarlyStart(), host.WithSpareSession())...)
}

// everyModel gives a server its own model, if it has one, and every vendor for requests to name.
func (s *settings) everyModel(plugins pluginSet) (options []host.Option, err error) {
	own := cmp.Or(s.task.Model, vendorWithKey())
	if options = []host.Option{host.WithOnlyNamedModel()}; own != "" {
		options, err = s.modelOptions(plugins)
	}
	for _, provider := range vendors.FromEnvironment(os.Getenv) {
		if provider.Spec().Name != vendorOf(own) {
			options = append(options, host.WithProviders(provider))
		}
	}
	return options, err
}

// providerWithKey sends a request's key only to the address that the operator has for that vendor.
func providerWithKey(model, key string) (actionabi.Provider, error) {
	if provider, known := vendors.New(vendorOf(model), key, "", os.Getenv); known {
		return provider, nil
	}
	if config := chat.OpenRouter(key); providerName(model) == config.Name {
		return chat.New(config), nil
	}
	return nil, badUsage("An apiKey is for a model of anthropic, openai, gemini or openrouter, and %.80q is none.", model).WithFix("Leave the key out, or name such a model.")
}
