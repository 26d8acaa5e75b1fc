package main

import (
	"encoding/json"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/bridle/bridle/internal/shop"
)

func TestDoReadsArguments(t *testing.T) {
	for line, want := range map[string]string{
		"click|e5":                             `{"target":"e5"}`,
		"click|text=Pay|right|--modifiers|Alt": `{"button":"right","modifiers":["Alt"],"target":"text=Pay"}`,
		"fill|value=a=b|e3":                    `{"target":"e3","value":"a=b"}`,
		"fill|e3|--|--json":                    `{"target":"e3","value":"--json"}`,
		"fill|e3|[1]":                          `{"target":"e3","value":"[1]"}`,
		"fill|e3|":                             `{"target":"e3","value":""}`,
		"--json|scroll|-300":                   `{"dy":"-300"}`,
		"screenshot|--full-page|--json":        `{"fullPage":"true"}`,
		"upload|e1|a.txt|b.txt":                `{"paths":["a.txt","b.txt"],"target":"e1"}`,
		"upload|a.txt":                         `{"paths":["a.txt"]}`,
		`extract|li|fields={"name":"h2"}`:      `{"fields":{"name":"h2"},"selector":"li"}`,
		"fill|e3|green|tea":                    `"tea" is one more`,
		"click|e5|--force":                     "no argument --force",
		"click|target=e5|--target|e6":          "given twice",
		"--target|e5|click":                    "after its name",
	} {
		flags := pflag.NewFlagSet("", pflag.ContinueOnError)
		flags.Bool("json", false, "")
		parsed, err := splitDoLine(strings.Split(line, "|"), flags, flags, builtInSpec)
		var got []byte
		if err == nil {
			var args map[string]any
			args, err = parsed.arguments(builtInSpec(parsed.action))
			got, _ = json.Marshal(args)
		}
		if string(got) != want && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s gave %s, %v", line, got, err)
		}
	}
}

// inShell runs scripts in one folder, with the command on the path and background hosts of the test's own.
func inShell(t *testing.T, variables ...string) (run func(status int, script string) string, sockets func() []string) {
	isolate(t)
	runtime, err := os.MkdirTemp("", "b") // a socket's path must be short
	if err != nil {
		t.Fatal(err)
	}
	folder := t.TempDir()
	run = func(status int, script string) string {
		t.Helper()
		shell := exec.Command("sh", "-ec", script)
		shell.Dir, shell.Env = folder, append(append(os.Environ(), "PATH="+sharedFolder+":"+os.Getenv("PATH"), "XDG_RUNTIME_DIR="+runtime), variables...)
		out, err := shell.CombinedOutput()
		if shell.ProcessState.ExitCode() != status {
			t.Fatalf("%s: %v, want status %d\n%s", script, err, status, out)
		}
		return string(out)
	}
	sockets = func() []string {
		found, _ := filepath.Glob(filepath.Join(runtime, "bridle", "run", "*.sock"))
		return found
	}
	t.Cleanup(func() {
		if run(0, "bridle sessions --close-all"); !eventually(func() bool { return sockets() == nil }) {
			t.Error("a host did not end when it was idle")
		}
		_ = os.RemoveAll(runtime)
	})
	return run, sockets
}

func TestTheManualsShellRuns(t *testing.T) {
	store := httptest.NewServer(shop.New())
	defer store.Close()
	run, _ := inShell(t, "SHOP="+strings.TrimPrefix(store.URL, "http://"), "BRIDLE_IDLE_SECONDS=6")
	contains(t, run(0, example(t, "shell.md", "sh")), `"text": "Desk lamp added to your cart."`, "Closed the session default.")
}

func TestShellSessionsKeepTheirOwnPagesAndRules(t *testing.T) {
	page := serve(t, map[string]string{"/one": "<title>One</title><button>Go</button>", "/two": "<title>Two</title>"})
	run, sockets := inShell(t, "PAGE="+page.URL, "BRIDLE_IDLE_SECONDS=6")
	contains(t, run(2, "bridle do goto $PAGE/one --policy missing.yaml"), "missing.yaml")
	contains(t, run(3, "bridle do goto $PAGE/one"), "--allow-private")
	run(0, "bridle do goto $PAGE/one --allow 127.0.0.1 & bridle do -s b goto $PAGE/two --allow 127.0.0.1; wait $!")
	contains(t, run(0, "bridle sessions; bridle do click Go"), "default", "One", "Two", "Clicked")
	contains(t, run(1, "bridle do --session b click Go"), "target_not_found")
	contains(t, run(2, "bridle do click Go --allow-private"), "opened without")
	for _, socket := range sockets() {
		if info, err := os.Stat(socket); err == nil && info.Mode().Perm() != 0o600 {
			t.Errorf("the socket has the mode %v", info.Mode())
		}
	}

	if !eventually(func() bool { return sockets() == nil }) {
		t.Fatal("a host did not end when it was idle")
	}
	contains(t, run(1, "bridle do click Go"), "has ended")
	run(3, "bridle do goto "+strings.Replace(page.URL, "127.0.0.1", "localhost", 1))
	contains(t, run(0, "bridle do goto $PAGE/two"), "Title: Two")
}

func TestTheManualsRequestsRun(t *testing.T) {
	server := prepare(t, "serve", "--port", "0", "--allow", "127.0.0.1").start()
	kept := filepath.Join(os.Getenv("XDG_CONFIG_HOME"), "bridle", "token")
	if !eventually(func() bool { return strings.HasSuffix(server.stdout.String(), "\n") }) {
		t.Fatalf("it did not start: %s", &server.stderr)
	}
	token, _ := os.ReadFile(kept)
	run, _ := inShell(t, "BRIDLE="+strings.TrimSpace(server.stdout.String()), "BRIDLE_TOKEN="+strings.TrimSpace(string(token)), "SHOP="+serve(t, map[string]string{"/": "<h1>Tea</h1>"}).URL)
	contains(t, run(0, example(t, "http.md", "sh")), `"status":"succeeded"`, `"message":"Tea"`)
	server.signal(os.Interrupt)
	if server.expect(0); strings.Contains(server.stderr.String(), strings.TrimSpace(string(token))) {
		t.Error("the token was logged")
	}
}
