package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bridle/bridle/actionabi"
)

// isolate hides the user's own settings and keys, and returns where the default file goes.
func isolate(t *testing.T) (configFile string) {
	t.Helper()
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if strings.HasPrefix(name, "BRIDLE_") || strings.HasSuffix(name, "_API_KEY") || strings.HasSuffix(name, "_BASE_URL") || name == "ANTHROPIC_AUTH_TOKEN" {
			t.Setenv(name, "") // so that it is put back
			os.Unsetenv(name)
		}
	}
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	return filepath.Join(os.Getenv("XDG_CONFIG_HOME"), "bridle", "config.yaml")
}

func writeFile(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

// sources are a file's text, variables as NAME=VALUE, and a command line.
type sources struct{ file, variables, flags string }

func (from sources) load(t *testing.T) (*settings, error) {
	t.Helper()
	if path := isolate(t); from.file != "" {
		writeFile(t, path, from.file)
	}
	for variable := range strings.FieldsSeq(from.variables) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	s := newSettings()
	if err := s.flags.all.Parse(strings.Fields(from.flags)); err != nil {
		return nil, err
	}
	return s, s.load()
}

func (from sources) mustLoad(t *testing.T) *settings {
	t.Helper()
	s, err := from.load(t)
	if err != nil {
		t.Fatalf("%+v: %v", from, err)
	}
	return s
}

func TestFlagsBeatVariablesWhichBeatTheFile(t *testing.T) {
	s := sources{
		file:      "max-steps: 1\nmax-tokens: 1\ncontext-tokens: 1\nmodel: chat/a\nallow: [a.example, b.example]\njson: true",
		variables: "BRIDLE_MAX_STEPS=2 BRIDLE_MAX_TOKENS=2 BRIDLE_ALLOW=c.example BRIDLE_MODEL= BRIDLE_UNRELATED=1",
		flags:     "--max-steps 3 --json=false",
	}.mustLoad(t)
	if task := s.task; task.MaxSteps != 3 || task.MaxTokens != 2 || task.ContextTokens != 1 || task.Model != "chat/a" || s.json {
		t.Errorf("the task is %+v, and json is %v", task, s.json)
	}
	if !slices.Equal(s.allow, []string{"c.example"}) {
		t.Errorf("allow is %v", s.allow)
	}
}

func TestHostLists(t *testing.T) {
	for from, want := range map[sources]string{
		{}: "|",
		{flags: "--allow a,b --allow=c", file: "allow: d"}:        "a b c|",
		{flags: "--allow-private"}:                                "|*",
		{flags: "--allow-private=a:1,b"}:                          "|a:1 b",
		{file: "allow: a, b\nallow-private: true"}:                "a b|*",
		{file: "allow-private: []"}:                               "|",
		{file: "allow-private: no"}:                               "|",
		{variables: "BRIDLE_ALLOW_PRIVATE=1"}:                     "|*",
		{file: "allow-private: a", flags: "--allow-private=no"}:   "|",
		{file: "\ufeff# hosts\r\n\r\nallow:\r\n  - a\r\n---\r\n"}: "a|",
		{file: "# nothing yet\n"}:                                 "|",
	} {
		s := from.mustLoad(t)
		if got := strings.Join(s.allow, " ") + "|" + strings.Join(s.allowPrivate, " "); got != want {
			t.Errorf("%+v: got %q, want %q", from, got, want)
		}
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	for from, want := range map[sources]string{
		{file: "allow: []"}:                               "allow in ",
		{file: "allow:"}:                                  "allow in ",
		{file: `allow: ""`}:                               "allow in ",
		{file: "allow: [~]"}:                              "allow in ",
		{file: "allow: {a: b}"}:                           "allow in ",
		{file: "json: true\n---\nallow: a"}:               "first YAML document",
		{variables: "BRIDLE_ALLOW="}:                      "BRIDLE_ALLOW",
		{flags: "--allow="}:                               "--allow",
		{flags: "--allow=a,,b"}:                           "--allow",
		{file: "alow: [a]"}:                               "alow in ",
		{file: "model-key: k"}:                            "model-key in ",
		{file: "config: other.yaml"}:                      "config in ",
		{file: "max-steps: many", flags: "--max-steps 3"}: "max-steps in ",
		{file: "max-steps: 0"}:                            "max-steps in ",
		{file: "max-steps: 1\nmax-steps: 2"}:              "max-steps",
		{file: "max-seconds: NaN"}:                        "max-seconds in ",
		{file: "model: [a, b]"}:                           "model in ",
		{file: "headed: perhaps"}:                         "true or false",
		{file: "- a list"}:                                "does not hold YAML settings",
		{variables: "BRIDLE_VIEWPORT_SIZE=800"}:           "BRIDLE_VIEWPORT_SIZE",
		{variables: "BRIDLE_LOG_LEVEL=loud"}:              "BRIDLE_LOG_LEVEL",
		{variables: "BRIDLE_CONFIG=missing.yaml"}:         "missing.yaml",
		{flags: "--config missing.yaml"}:                  "missing.yaml",
	} {
		if _, err := from.load(t); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: the error lacks %q: %v", from, want, err)
		}
	}
}

func TestNothingIsReadFromTheWorkingFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, path := range []string{"config.yaml", "bridle.yaml", "bridle/config.yaml", ".config/bridle/config.yaml"} {
		writeFile(t, path, "model: chat/planted")
	}
	for _, variables := range []string{"", "XDG_CONFIG_HOME=.", "XDG_CONFIG_HOME= HOME=."} {
		if s := (sources{variables: variables}).mustLoad(t); s.task.Model != "" {
			t.Errorf("with %q the model is %s", variables, s.task.Model)
		}
	}
}

func TestAVendorsKeyGoesOnlyToThatVendor(t *testing.T) {
	const vendors = "OPENAI_API_KEY=openai OPENROUTER_API_KEY=router"
	for _, c := range []struct {
		from        sources
		server, key string
	}{
		{sources{"", vendors, "--model openrouter/a/b"}, "https://openrouter.ai", "router"},
		{sources{"model-url: http://other.example", vendors, "--model openrouter/a/b"}, "https://openrouter.ai", "router"},
		{sources{"", vendors + " BRIDLE_MODEL_KEY=own", "--model openrouter/a/b"}, "https://openrouter.ai", "own"},
		{sources{"", vendors, "--model chat/a --model-url https://api.openai.com/v1"}, "https://api.openai.com", "openai"},
		{sources{"", vendors, "--model chat/a --model-url http://api.openai.com/v1"}, "http://api.openai.com", ""},
		{sources{"", vendors, "--model chat/a --model-url https://api.openai.com.other.example/v1"}, "https://api.openai.com.other", ""},
		{sources{"", vendors + " BRIDLE_MODEL_KEY=own", "--model chat/a --model-url http://other.example"}, "http://other.example", "own"},
		{sources{"", vendors, "--model ollama/a --model-url http://other.example"}, "http://other.example", ""},
	} {
		config, err := c.from.mustLoad(t).chatConfig()
		if err != nil || !strings.HasPrefix(config.BaseURL, c.server) || config.APIKey != c.key {
			t.Errorf("%+v: got %+v, %v", c.from, config, err)
		}
	}
}

func TestBadModels(t *testing.T) {
	for flags, want := range map[string]string{
		"--model qwen3":                             "not a known provider",
		"--model ollama/":                           "not a known provider",
		"--model chat/a":                            "--model-url",
		"--model openrouter/a":                      "OPENROUTER_API_KEY",
		"--model chat/a --model-url localhost:8080": "http or https",
		"--model openrouter/a --model-url http://other.example": "does not apply",
	} {
		_, err := sources{flags: flags}.mustLoad(t).chatConfig()
		if !actionabi.IsType(err, actionabi.InvalidSettings) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: the error lacks %q: %v", flags, want, err)
		}
	}
}

func TestStartURLGetsAScheme(t *testing.T) {
	for address, want := range map[string]string{
		"example.com":                      "https://example.com/",
		"example.com:8443/a?next=http://b": "https://example.com:8443/a?next=http://b",
		"LocalHost:3000":                   "http://localhost:3000/",
		"app.localhost":                    "http://app.localhost/",
		"127.0.0.1:8080/x":                 "http://127.0.0.1:8080/x",
		"[::1]:8080":                       "http://[::1]:8080/",
		"https://localhost":                "https://localhost/",
		"about:blank":                      "about:blank",
		"two words":                        "",
		"http://":                          "",
	} {
		var job job
		if err := job.startAt(address, ""); job.task.StartURL != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %q, %v; want %q", address, job.task.StartURL, err, want)
		}
	}
}
