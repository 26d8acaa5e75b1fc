package main

import (
	"context"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/bridle/bridle/host/mcp"
)

type mcpSettings struct{}

func (s *settings) mcpFlags(*pflag.FlagSet) {}

func (a *app) mcpCommand() *cobra.Command {
	flags := a.settings.flags
	return a.withSettings(cobra.Command{Use: "mcp", Short: "Serve the browser's tools to an MCP client on standard input and output", Args: cobra.NoArgs}, a.serveMCP, flags.mcp, flags.model, flags.plugins)
}

func (a *app) serveMCP(ctx context.Context, _ []string) error {
	options, err := a.optionsWithoutTask()
	if err != nil {
		return err
	}
	return mcp.Serve(ctx, a.stdin, a.stdout, version(), options...)
}
