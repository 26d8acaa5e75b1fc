package testsite

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

// RunningBrowser stands for one that a person has started with a debugging port.
type RunningBrowser struct {
	// Endpoint is its http address, Socket its WebSocket's, and Profile its folder.
	Endpoint, Socket, Profile string
}

// StartBrowser runs full Chromium, which can look up no name, until the test ends.
func StartBrowser(t testing.TB) *RunningBrowser {
	profile, err := os.MkdirTemp("", "bridle-test-")
	if err != nil {
		t.Fatal(err)
	}
	command := exec.Command("chromium", "--headless", "--no-sandbox", "--remote-debugging-port=0", "--user-data-dir="+profile, "--window-size=900,700",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost", "--no-proxy-server", "--disable-background-networking", "about:blank")
	log, err := command.StderrPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = command.Process.Signal(syscall.SIGTERM)
		_ = command.Wait()
		_ = os.RemoveAll(profile)
	})
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if socket, found := strings.CutPrefix(lines.Text(), "DevTools listening on "); found {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			address, _ := url.Parse(socket)
			return &RunningBrowser{Endpoint: "http://" + address.Host, Socket: socket, Profile: profile}
		}
	}
	t.Fatal("Chromium ended before it listened")
	return nil
}

func (b *RunningBrowser) ask(t testing.TB, method, path string, reply any) {
	t.Helper()
	request, _ := http.NewRequestWithContext(t.Context(), method, b.Endpoint+path, nil)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if err := json.NewDecoder(response.Body).Decode(reply); err != nil {
		t.Fatal(err)
	}
}

// Open opens a tab, as the person would.
func (b *RunningBrowser) Open(t testing.TB, address string) {
	t.Helper()
	b.ask(t, http.MethodPut, "/json/new?"+url.QueryEscape(address), new(any))
}

// Tabs returns the addresses of all tabs.
func (b *RunningBrowser) Tabs(t testing.TB) (addresses []string) {
	t.Helper()
	var targets []struct{ Type, URL string }
	b.ask(t, http.MethodGet, "/json/list", &targets)
	for _, target := range targets {
		if target.Type == "page" {
			addresses = append(addresses, target.URL)
		}
	}
	return addresses
}
