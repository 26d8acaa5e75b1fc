package main

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestMCPAddressAtATerminalIsReadyToPaste(t *testing.T) {
	p := prepare(t, "mcp", "--port", "0")
	t.Setenv("BRIDLE_TOKEN", "needs & escaping + more")
	screen, device := terminal(t)
	p.Stdout = device
	go func() { _, _ = io.Copy(&p.stdout, screen) }()
	address := p.start().awaitMCPAddress()
	for _, transport := range []sdk.Transport{
		&sdk.StreamableClientTransport{Endpoint: address},
		&sdk.SSEClientTransport{Endpoint: strings.Replace(address, "/mcp", "/sse", 1)},
	} {
		session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
		if err != nil {
			t.Fatalf("%s: %v", address, err)
		}
		session.Close()
	}
}

func TestMCPAsksForAWindowWhereThereIsADisplay(t *testing.T) {
	for _, c := range []struct {
		display, flag string
		window        bool
	}{{"none", "", true}, {"none", "--headless", false}, {"", "", false}} {
		// This browser only notes how it was started, so no display is used.
		browser := filepath.Join(t.TempDir(), "browser")
		if err := os.WriteFile(browser, []byte("#!/bin/sh\necho \"$@\" >\"$0.args\"\nexit 1\n"), 0o700); err != nil {
			t.Fatal(err)
		}
		p := prepare(t, append([]string{"mcp", "--executable-path", browser}, strings.Fields(c.flag)...)...)
		p.Env = append(os.Environ(), "DISPLAY="+c.display, "WAYLAND_DISPLAY=", "BRIDLE_HEADLESS=")
		p.connect().open("about:blank", "Error [browser_unavailable]")
		if args := readText(t, browser+".args"); strings.Contains(args, "--headless") == c.window {
			t.Errorf("%+v: the browser was started with %s", c, args)
		}
	}
}
