package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/bridle/bridle/host"
	"github.com/bridle/bridle/host/mcp"
)

// defaultMCPIdle applies on a port, where a client can vanish without a word.
const defaultMCPIdle = time.Hour

type mcpSettings struct {
	tools, caps []string
	// idleTimeout is nil until it is given.
	idleTimeout *time.Duration
}

func (s *settings) mcpFlags(f *pflag.FlagSet) {
	f.Func("tools", "serve these `NAMES`: the set playwright or basic, or single tools, joined by commas (default playwright)", appendNames(&s.tools))
	f.Func("caps", "add these `GROUPS` of tools: vision, network, storage, pdf, tracing, video or devtools", appendNames(&s.caps))
	f.Func("idle-timeout", "close a client's browser after `MS` milliseconds unused; 0 is never (default: an hour with --port, else never)", func(value string) error {
		milliseconds, err := wholeNumber(0, math.MaxInt32)(value)
		s.idleTimeout = new(time.Duration(milliseconds) * time.Millisecond)
		return err
	})
}

func appendNames(names *[]string) func(string) error {
	return func(list string) error {
		for name := range strings.SplitSeq(list, ",") {
			if err := appendText(names)(name); err != nil {
				return errors.New("it has an empty entry")
			}
		}
		return nil
	}
}

func (a *app) mcpCommand() *cobra.Command {
	flags := a.settings.flags
	var printTools bool
	command := a.withSettings(cobra.Command{
		Use: "mcp", Short: "Serve the browser's tools to MCP clients, on standard input and output or on a port", Args: cobra.NoArgs,
		Example: "  bridle mcp --allow-private --caps vision,pdf\n  bridle mcp --headless --port 8931",
	}, func(ctx context.Context, _ []string) error { return a.serveMCP(ctx, printTools) }, flags.mcp, flags.port, flags.listen, flags.model, flags.plugins)
	command.Flags().BoolVar(&printTools, "print-tools", false, "print the tools' definitions as JSON, and exit")
	for _, name := range []string{"mode", "system-prompt", "max-steps", "max-seconds", "max-tokens", "exclude-tools"} {
		command.Flags().AddFlag(flags.task.Lookup(name))
	}
	return command
}

func (a *app) serveMCP(ctx context.Context, printTools bool) (err error) {
	s := a.settings
	// A port in the settings is another command's, and must not take standard input from a client.
	onPort := s.onCommandLine("port")
	if name := s.firstOnCommandLine(s.flags.listen); name != "" && !onPort {
		return badUsage("--%s applies only to a server on a port.", name).WithFix("Add --port, or drop it.")
	}
	server, err := a.newMCPServer(onPort)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Close()) }()
	switch {
	case printTools:
		return a.printJSON(map[string]any{"tools": server.Tools()})
	case !onPort:
		return server.Serve(ctx, a.stdin, a.stdout)
	}

	listener, err := s.listen(0)
	if err != nil {
		return err
	}
	defer listener.Close()
	a.announceMCP(listener)
	return serveUntil(ctx, listener, server.Handler(listener.token, listener.hosts...))
}

func (a *app) newMCPServer(onPort bool) (*mcp.Server, error) {
	s := a.settings
	s.prefersWindow = true
	plugins, err := s.choosePlugins()
	if err != nil {
		return nil, err
	}
	model, named, err := s.modelForActions(plugins)
	if err != nil {
		return nil, err
	}
	hostOptions, err := a.hostOptions()
	if err != nil {
		return nil, err
	}

	options := mcp.Options{Tools: s.tools, Caps: s.caps, Version: version()}
	// A vendor's key is often there for the client itself, and is no leave to spend it.
	if named {
		options.Agent = &host.Task{
			Mode: s.task.Mode, SystemPrompt: s.task.SystemPrompt, ExcludeTools: s.task.ExcludeTools,
			MaxSteps: s.task.MaxSteps, MaxSeconds: s.task.MaxSeconds, MaxTokens: s.task.MaxTokens,
		}
	}
	if s.idleTimeout != nil {
		options.IdleTimeout = *s.idleTimeout
	} else if onPort {
		options.IdleTimeout = defaultMCPIdle
	}
	return mcp.New(options, append(append(hostOptions, plugins.option()), model...)...)
}

// announceMCP shows the token only at a terminal, since other output is often kept in a log.
func (a *app) announceMCP(listener listening) {
	address := listener.url() + "/mcp"
	if terminalOf(a.stdout) != nil {
		fmt.Fprintln(a.stdout, address+"?token="+url.QueryEscape(listener.token))
	} else {
		fmt.Fprintln(a.stdout, address)
		fmt.Fprintf(a.console, "Add ?token=TOKEN to the address, or send it as a bearer token. It is in BRIDLE_TOKEN or, without that, in %s.\n", tokenFile())
	}
	fmt.Fprintln(a.console, "Give your MCP client that address. One that speaks only SSE needs /sse in place of /mcp.")
}
