package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bridle/bridle/host"
	"github.com/bridle/bridle/internal/chatmock"
)

// awaitMCPAddress returns what a server prints once it is listening, and has the server end with the test.
func (p *process) awaitMCPAddress() string {
	p.t.Helper()
	if !eventually(func() bool {
		return strings.Contains(p.stderr.String(), "/sse in place of /mcp") && strings.HasSuffix(p.stdout.String(), "\n")
	}) {
		p.t.Fatalf("no address was printed:\n%s", &p.stderr)
	}
	p.t.Cleanup(func() {
		p.signal(os.Interrupt)
		p.expect(0)
	})
	return strings.TrimSpace(p.stdout.String())
}

func TestOfficialMCPClientsOnEveryTransport(t *testing.T) {
	site := serve(t, map[string]string{"/": `<button onclick="log.textContent = 'Rung ' + ++this.value">Ring</button><p id="log"></p>`})
	model := chatmock.Start(t, func(request chatmock.Request) chatmock.Reply {
		if request.Turn() == 0 {
			return chatmock.Call("click", `{"target": "Ring"}`)
		}
		return chatmock.Done(fmt.Sprint("Twice: ", strings.Contains(request.LastText(), "Rung 2")))
	})
	args := withModel(model, "mcp", "--headless", "--allow-private=127.0.0.1", "--output-dir", t.TempDir())
	server := prepare(t, append(args, "--port", "0")...)
	address := server.start().awaitMCPAddress()
	token := strings.TrimSpace(readText(t, tokenFile()))
	if printed := server.stdout.String() + server.stderr.String(); !strings.HasPrefix(address, "http://127.0.0.1:") || strings.Contains(printed, token) {
		t.Errorf("with no terminal, the server printed:\n%s", printed)
	}
	response, err := http.Post(address, "application/json", nil)
	if err != nil || response.StatusCode != http.StatusUnauthorized {
		t.Fatalf("without the token, the answer is %+v (%v)", response, err)
	}
	response.Body.Close()

	const peers = "../../host/mcp/testdata/peers/"
	for client, command := range map[string][]string{
		"TypeScript 1": {"node", peers + "client.mjs", "1"},
		"TypeScript 2": {"node", peers + "client.mjs", "2"},
		"Python":       {"../../.tools/python/bin/python", peers + "client.py"},
	} {
		for _, transport := range [][]string{
			append([]string{"stdio", bridleBinary}, args...),
			{"http", address + "?token=" + token},
			{"sse", strings.TrimSuffix(address, "mcp") + "sse?token=" + token},
		} {
			t.Run(client+" on "+transport[0], func(t *testing.T) {
				var complaints output
				run := exec.CommandContext(t.Context(), command[0], slices.Concat(command[1:], []string{site.URL}, transport)...)
				run.Stderr = &complaints
				printed, err := run.Output()
				var seen struct {
					Protocol, Opened, Clicked, Picture string
					Tools, Progress                    []string
					Refused                            bool
					Task                               host.Result
				}
				if err != nil || json.Unmarshal(printed, &seen) != nil {
					t.Fatalf("%v (`make test` installs the clients)\n%s%s", err, printed, &complaints)
				}
				contains(t, seen.Opened, `button "Ring"`)
				contains(t, seen.Clicked, "Rung 1")
				if len(seen.Tools) != 29 || !seen.Refused || seen.Picture != "image/png" || seen.Task.AgentResult.Message != "Twice: true" ||
					!slices.Contains(seen.Progress, `Step 1: click button "Ring"`) {
					t.Errorf("the client saw %s", printed)
				}
				// The first generation knows no later version, and does not tell which it uses.
				if sessionless := seen.Protocol == "2026-07-28"; sessionless != (transport[0] == "stdio" && client != "TypeScript 1") {
					t.Errorf("the protocol is %q", seen.Protocol)
				}
			})
		}
	}
}

func (p *process) printedTools() (names []string) {
	p.t.Helper()
	var printed struct{ Tools []struct{ Name string } }
	if err := json.Unmarshal([]byte(p.start().expect(0).stdout.String()), &printed); err != nil {
		p.t.Fatal(err)
	}
	for _, tool := range printed.Tools {
		names = append(names, strings.TrimPrefix(tool.Name, "browser_"))
	}
	return names
}

func TestMCPFlagsChooseTools(t *testing.T) {
	got := prepare(t, "mcp", "--print-tools", "--tools", "navigate, browser_click", "--tools=close", "--caps=pdf,tracing").printedTools()
	if want := "pdf_save start_tracing stop_tracing navigate close click"; strings.Join(got, " ") != want {
		t.Errorf("the tools are %v", got)
	}
	for line, want := range map[string]string{
		"--tools clack": `no tool "clack"`, "--tools click,": "empty entry", "--caps testing": "vision", "--tools agent": "--model",
		"--host localhost": "Add --port", "--idle-timeout soon": "whole number", "--port 70000": "65535", "--model chat/small": "--model-url",
	} {
		contains(t, bridle(t, 2, append([]string{"mcp"}, strings.Fields(line)...)...).stderr.String(), want)
	}
}

func TestOnlyANamedModelAddsTheAgent(t *testing.T) {
	for variables, want := range map[string]bool{"": false, "BRIDLE_MODEL=anthropic": true} {
		p := prepare(t, "mcp", "--print-tools")
		p.Env = append(append(os.Environ(), "ANTHROPIC_API_KEY=never-sent"), strings.Fields(variables)...)
		if got := slices.Contains(p.printedTools(), "agent"); got != want {
			t.Errorf("with a key and %q, browser_agent is listed: %v", variables, got)
		}
	}
}

func TestPortInTheSettingsLeavesMCPOnStandardInput(t *testing.T) {
	p := prepare(t, "mcp")
	p.Env = append(os.Environ(), "BRIDLE_PORT=0")
	p.connect().use("close", `{}`, "Closed.")
}

func TestPlaywrightMCPCommandLinesWork(t *testing.T) {
	site := serve(t, map[string]string{"/": `<meta name="viewport" content="width=device-width"><h1>Home</h1>`})
	browser, err := exec.LookPath("chromium-headless-shell")
	if err != nil {
		t.Fatal(err)
	}
	state := tempFile(t, "state.json", `{"cookies": [{"name": "user", "value": "ada", "domain": "127.0.0.1", "path": "/", "expires": -1}], "origins": []}`)
	output := t.TempDir()
	c := startMCP(t, "mcp", "--headless", "--isolated", "--no-sandbox", "--executable-path", browser, "--storage-state="+state, "--device", "iPhone 15",
		"--allowed-origins", "http://127.0.0.1:*;http://localhost:*", "--blocked-origins", "http://localhost:*", "--output-dir", output, "--caps=vision,pdf")
	c.open(site.URL, `heading "Home"`)
	c.use("evaluate", `{"function": "() => [document.cookie, innerWidth, navigator.userAgent].join()"}`, "user=ada,393,", "iPhone")
	c.use("take_screenshot", `{}`, filepath.Join(output, "page.png"))
	c.open(strings.Replace(site.URL, "127.0.0.1", "localhost", 1), "Error [denied]")

	c = startMCP(t, "mcp", "--headless", "--allow-private", "--user-data-dir", t.TempDir(), "--viewport-size", "800x600")
	c.open(site.URL)
	c.use("evaluate", `{"function": "() => localStorage.kept = innerWidth + ' wide'"}`)
	c.use("close", `{}`)
	c.open(site.URL)
	c.use("evaluate", `{"function": "() => localStorage.kept"}`, "800 wide")
}
