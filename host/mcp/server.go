// Package mcp offers bridle's actions as tools, under the names and arguments of Playwright
// MCP or bx-playwright. A [Server] serves them by the Model Context Protocol, and a [Client]
// runs the same tools within a Go program.
package mcp

import (
	"context"
	"errors"
	"io"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/host"
)

// Options choose a server's tools. The zero value gives Playwright MCP's default ones.
type Options struct {
	// Tools names a set, "playwright" or "basic", or single tools, or both. A set includes the
	// tools of added actions, and browser_agent.
	Tools []string
	// Caps adds groups of Playwright MCP's tools: vision, network, storage, pdf, tracing,
	// video, or devtools for the last two.
	Caps []string
	// Agent, if set, adds browser_agent. It holds the settings of each task, and the most steps that one may ask for.
	Agent *host.Task
	// IdleTimeout, if set, closes a client's browser when no tool has run for so long.
	IdleTimeout time.Duration
	// Version is what clients are told.
	Version string
}

// Server is a host and the tools that it offers. It is safe for concurrent use.
type Server struct {
	host    *host.Host
	options Options
	tools   []tool
	life    context.Context
	end     context.CancelFunc
}

// New returns a server, which must be closed, on a host of its own. No browser starts until
// a tool needs one. Prompts go to the client by elicitation, unless an option names another asker.
func New(options Options, hostOptions ...host.Option) (*Server, error) {
	bridle, err := host.New(append([]host.Option{host.WithActions(ownActions()...), host.WithAsker(elicit)}, hostOptions...)...)
	if err != nil {
		return nil, err
	}
	s := &Server{host: bridle, options: options}
	if s.tools, err = chooseTools(bridle, options); err != nil {
		return nil, errors.Join(err, bridle.Close())
	}
	s.life, s.end = context.WithCancel(context.Background())
	return s, nil
}

// Check returns the error with which [New] would refuse a host's options, such as for an
// action that has the name of a default tool.
func Check(hostOptions ...host.Option) error {
	s, err := New(Options{}, hostOptions...)
	if err != nil {
		return err
	}
	return s.Close()
}

// Close cancels every client's calls, and closes the browser.
func (s *Server) Close() error {
	s.end()
	return s.host.Close()
}

// Tools returns the definitions that clients are sent.
func (s *Server) Tools() []Tool {
	tools := make([]Tool, len(s.tools))
	for index, tool := range s.tools {
		tools[index] = tool.Tool
	}
	return tools
}

// Instructions tell a model how to read the tools' replies. They belong in its system prompt.
func (s *Server) Instructions() string {
	usage := playwrightInstructions
	if isBasic(s.options.Tools) {
		usage = basicInstructions
	}
	return strings.TrimSpace(usage + " " + host.FenceNotice + "\n" + s.host.SecretsNotice())
}

// Serve answers one client, a message a line, until in ends or ctx is done. Neither is an
// error, and either cancels the calls that are under way.
func (s *Server) Serve(ctx context.Context, in io.ReadCloser, out io.WriteCloser) error {
	client := s.NewClient()
	defer client.Close()
	// The SDK waits for running calls when it is stopped, and does not cancel them.
	defer context.AfterFunc(ctx, client.Close)()
	if err := s.protocolServer(client, sdk.ServerOptions{}).Run(ctx, &sdk.IOTransport{Reader: in, Writer: out}); err != nil && ctx.Err() == nil {
		return actionabi.Errorf(actionabi.ActionFailed, "The connection to the MCP client failed: %w.", err).
			WithFix("Start bridle from an MCP client, which sends one JSON-RPC message a line.")
	}
	return nil
}

// protocolServer speaks for one client alone, so no message can reach another.
func (s *Server) protocolServer(client *Client, options sdk.ServerOptions) *sdk.Server {
	options.Instructions, options.Capabilities = s.Instructions(), &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}}
	server := sdk.NewServer(&sdk.Implementation{Name: "bridle", Version: s.options.Version}, &options)
	calls := &calls{client: client, parked: map[string]*runningCall{}}
	for _, tool := range s.tools {
		server.AddTool(&sdk.Tool{
			Name: tool.Name, Description: tool.Description, InputSchema: tool.InputSchema,
			Annotations: &sdk.ToolAnnotations{ReadOnlyHint: tool.Annotations.ReadOnlyHint},
		}, calls.serve)
	}
	return server
}
