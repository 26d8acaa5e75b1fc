package main

import (
	"bufio"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/host"
	"github.com/bridle/bridle/internal/browserbasemock"
	"github.com/bridle/bridle/internal/testsite"
)

func (from sources) host(t *testing.T, prefersWindow bool) (*host.Host, error) {
	t.Helper()
	a := newApp(nil, nil, &output{})
	a.settings = from.mustLoad(t)
	a.settings.prefersWindow = prefersWindow
	options, err := a.hostOptions()
	if err != nil {
		return nil, err
	}
	h, err := host.New(options...)
	if err == nil {
		t.Cleanup(func() { _ = h.Close() })
	}
	return h, err
}

func TestBrowserFlagsThatRuleEachOtherOut(t *testing.T) {
	for from, want := range map[sources]string{
		{file: example(t, "browser.md", "yaml")}:                "",
		{file: "user-data-dir: p", flags: "--isolated"}:         "",
		{file: "isolated: true", flags: "--user-data-dir p"}:    "",
		{file: "headed: true", flags: "--headless"}:             "",
		{file: "executable-path: /none", flags: "--browser sh"}: "",
		{flags: "--browser sh --executable-path /none"}:         `"/none" was not found`,
		{flags: "--headed --headless"}:                          "Both headed and headless",
		{flags: "--isolated --user-data-dir p"}:                 "--isolated keeps nothing",
		{flags: "--browserbase"}:                                "BROWSERBASE_API_KEY",
	} {
		t.Run(from.flags, func(t *testing.T) {
			if _, err := from.host(t, false); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		})
	}
	for _, from := range []sources{{variables: "BRIDLE_ALLOWED_ORIGINS="}, {flags: "--allowed-origins ;"}, {flags: "--blocked-origins a.test;;b.test"}, {flags: "--base-url http://"}} {
		t.Run("empty", func(t *testing.T) {
			if _, err := from.load(t); err == nil {
				t.Errorf("%+v was taken", from)
			}
		})
	}
}

func TestOriginListsBecomePolicy(t *testing.T) {
	h, err := sources{flags: "--allowed-origins https://ok.test;http://localhost:*;*.wide.test; --blocked-origins https://NO.wide.test;http://localhost:9"}.host(t, false)
	if err != nil {
		t.Fatal(err)
	}
	for address, want := range map[string]actionabi.Verdict{
		"https://ok.test/": actionabi.Allow, "http://localhost:3000/": actionabi.Allow, "https://a.wide.test/": actionabi.Allow,
		"http://ok.test/": actionabi.Deny, "https://no.wide.test/": actionabi.Deny, "http://localhost:9/": actionabi.Deny, "https://other.test/": actionabi.Deny,
	} {
		to, _ := parseAddress(address)
		if got, _ := h.Explain(t.Context(), actionabi.Question{Kind: actionabi.AboutNavigation, Navigation: &actionabi.NavigationQuestion{URL: to}}); got != want {
			t.Errorf("%s: got %s, want %s", address, got, want)
		}
	}
}

func TestAWindowWhereThereIsADisplay(t *testing.T) {
	server := exec.Command("Xvfb", "-displayfd", "1", "-nolisten", "tcp")
	said, err := server.StdoutPipe()
	if err != nil || server.Start() != nil {
		t.Fatal("Xvfb is missing; `make test` installs it")
	}
	defer func() {
		_ = server.Process.Signal(syscall.SIGTERM)
		_ = server.Wait()
	}()
	number, _ := bufio.NewReader(said).ReadString('\n')
	display, site := "DISPLAY=:"+strings.TrimSpace(number), serve(t, map[string]string{"/": `<button onclick="this.after(navigator.userAgent)">Tell</button>`})
	for from, want := range map[sources]string{
		{variables: display}:                      " Chrome/",
		{variables: display, flags: "--headless"}: "HeadlessChrome/",
		{variables: "DISPLAY= WAYLAND_DISPLAY="}:  "HeadlessChrome/",
	} {
		t.Run(from.variables+from.flags, func(t *testing.T) {
			from.flags += " --allow 127.0.0.1"
			h, err := from.host(t, true)
			if err != nil {
				t.Fatal(err)
			}
			session := h.NewSession()
			_, _ = session.Do(t.Context(), "goto", map[string]string{"url": site.URL})
			reply, _ := session.Do(t.Context(), "click", map[string]string{"target": "Tell"})
			contains(t, reply.String(), want)
		})
	}
}

func TestARunStartsFromTheBaseURLAndSavesItsSignIns(t *testing.T) {
	site := serve(t, map[string]string{"/app/in": `<script>localStorage.user = 'ada'</script>`, "/app/who": `<script>fetch('/is-' + localStorage.user)</script>`})
	flags := []string{"--base-url", strings.TrimPrefix(site.URL, "http://") + "/app/", "--storage-state", filepath.Join(t.TempDir(), "state.json")}
	bridle(t, exitSucceeded, append([]string{"run", "--url", "in", "--save-storage-state", "--flow", flowFile(t, "steps:\n- snapshot: {}\n")}, flags...)...)
	bridle(t, exitSucceeded, append([]string{"run", "--flow", flowFile(t, "startUrl: who\nsteps:\n- snapshot: {}\n")}, flags...)...)
	if !site.saw("/is-ada") {
		t.Error("the second run was not signed in")
	}
}

func TestBrowserbaseIsReleasedOnSIGTERM(t *testing.T) {
	mock, site := browserbasemock.Start(t, testsite.StartBrowser(t).Socket), busySite(t)
	task := writeFile(t, filepath.Join(t.TempDir(), "task.yaml"), "task: Press\nbrowserbaseApiKey: "+browserbasemock.Key+"\n")
	flow := flowFile(t, "steps:\n- click: {target: Idle}\n- wait: {text: Never}\n")
	secrets := writeFile(t, filepath.Join(t.TempDir(), "secrets.env"), "PASSWORD=correct-horse\n")
	for round, flags := range [][]string{{"--browserbase"}, {"--file", task}} {
		p := prepare(t, append([]string{"run", "--url", site.URL, "--flow", flow, "--log-level", "debug"}, flags...)...)
		p.Env = append(p.Environ(), "BROWSERBASE_BASE_URL="+mock.URL)
		if round == 0 {
			p.Env = append(p.Env, "BROWSERBASE_API_KEY="+browserbasemock.Key, "BROWSERBASE_PROJECT_ID="+browserbasemock.Project)
		}
		site.visited.Clear()
		awaitPress(t, p.start(), site)
		p.signal(syscall.SIGTERM)
		p.expect(exitFailed)
		mock.Expect(t, browserbasemock.Counts{Requests: 2 * (round + 1), Created: round + 1})
		if all := p.stdout.String() + p.stderr.String(); strings.Contains(all, mock.SigningKey) || strings.Contains(all, browserbasemock.Key) {
			t.Errorf("a secret was printed:\n%s", all)
		}
	}
	refused := prepare(t, "run", "--flow", flow, "--file", task, "--secrets", secrets)
	refused.Env = append(refused.Environ(), "BROWSERBASE_BASE_URL="+mock.URL)
	contains(t, refused.start().expect(exitBadUsage).stderr.String(), "Add --browserbase")
}
