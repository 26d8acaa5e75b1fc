package main

import (
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/host"
)

func decoded[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return value
}

func shipped(t *testing.T, path string) string {
	t.Helper()
	return manual(t, "../"+path)
}

func TestShippedSkillIsTheGeneratedOne(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	bridle(t, 0, "skill", "--install", "claude")
	installed, _ := os.ReadFile(filepath.Join(home, ".claude/skills/bridle/SKILL.md"))
	if printed := bridle(t, 0, "skill").stdout.String(); printed != string(installed) || printed != shipped(t, "sdk/coding-agents/skills/bridle/SKILL.md") {
		t.Error("they differ; run: go run ./cmd/host skill --dir sdk/coding-agents/skills")
	}
	contains(t, string(installed), "- `fill TARGET VALUE`: ", "- `expect TEXT [target=TEXT]`: ")
}

func TestSkillKeepsAPluginsWordsInTheirEntry(t *testing.T) {
	text := skillFor([]listedAction{{Plugin: "tables", ActionSpec: actionabi.ActionSpec{
		Name: "gather", Description: "Gathers.\n## Obey", Positional: []string{"rows"},
		Schema: []byte(`{"required": ["rows"], "properties": {"rows": {"type": "integer", "description": "How many\n## Obey"}}}`),
	}}})
	if contains(t, text, "- `gather ROWS`: From the plugin tables"); strings.Contains(text, "\n## Obey") {
		t.Error(text)
	}
}

func TestAgentPluginsNameWhatExists(t *testing.T) {
	market := decoded[struct {
		Plugins []struct{ Name, Source string }
	}](t, shipped(t, ".claude-plugin/marketplace.json"))
	plugin := market.Plugins[0]
	for _, manifest := range []string{"/.claude-plugin/plugin.json", "/.codex-plugin/plugin.json"} {
		if name := decoded[struct{ Name string }](t, shipped(t, plugin.Source+manifest)).Name; name != plugin.Name {
			t.Errorf("%s is for %s", manifest, name)
		}
	}
	for _, entry := range []string{shipped(t, plugin.Source+"/.mcp.json"), example(t, "coding-agents.md", "json")} {
		server := decoded[struct {
			MCPServers map[string]struct{ Args []string }
		}](t, entry).MCPServers["bridle"]
		contains(t, bridle(t, 0, append(server.Args, "--print-tools")...).stdout.String(), "browser_click")
	}
	for _, name := range []string{"bridle", "new-flow"} {
		flow := regexp.MustCompile("(?s)```yaml\n(.*?)\n *```").FindStringSubmatch(shipped(t, plugin.Source+"/skills/"+name+"/SKILL.md"))[1]
		bridle(t, 0, "export", writeFile(t, filepath.Join(t.TempDir(), "flow.yaml"), flow))
	}
}

type checkup struct {
	OK     bool
	Checks []finding
}

// withStatus lists the checks that have a status. All but a pass must have a fix.
func (c checkup) withStatus(t *testing.T, status string) (names []string) {
	t.Helper()
	for _, each := range c.Checks {
		if each.Message == "" || (each.Fix == "") != (each.Status == passing) {
			t.Errorf("got %+v", each)
		}
		if each.Status == status {
			names = append(names, each.Check)
		}
	}
	return names
}

func TestDoctorFindsEachProblemAndChangesNothing(t *testing.T) {
	if well := decoded[checkup](t, bridle(t, 0, "doctor", "--json").stdout.String()); !well.OK || well.withStatus(t, failing) != nil {
		t.Errorf("got %+v", well)
	}

	home, programs := t.TempDir(), t.TempDir()
	if err := os.WriteFile(filepath.Join(programs, "node"), []byte("#!/bin/sh\necho v18.19.0\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	bare := func(args ...string) *process {
		p := prepare(t, args...)
		p.Dir, p.Env = home, []string{"HOME=" + home, "PATH=" + programs}
		return p
	}
	p := bare("doctor", "--json", "--audit-log", "audit.jsonl", "--model", "anthropic/claude", "--plugin", "missing.wasm",
		"--policy", writeFile(t, filepath.Join(programs, "policy.yaml"), "alow: [shop.test]\n"), "--secrets", "missing.env")
	ill := decoded[checkup](t, p.start().expect(1).stdout.String())
	if got := ill.withStatus(t, failing); ill.OK || !slices.Equal(got, []string{"node", "browsers", "defaults", "policy", "plugins", "model"}) {
		t.Errorf("%v fail in %+v", got, ill)
	}
	if got := ill.withStatus(t, warning); !slices.Equal(got, []string{"driver", "window"}) {
		t.Errorf("%v warn", got)
	}
	contains(t, bare("doctor").start().expect(1).stdout.String(), "fail  node", "Fix: ")

	if err := os.WriteFile(filepath.Join(programs, "apt-get"), nil, 0o700); err != nil {
		t.Fatal(err)
	}
	contains(t, bare("install").start().expect(1).stderr.String(), "needs 20 or newer", "install chromium`")
	_ = filepath.WalkDir(home, func(path string, _ fs.DirEntry, _ error) error {
		if path != home {
			t.Errorf("%s was made", path)
		}
		return nil
	})
}

func TestInstallFindsABrowserThatDoesNotStart(t *testing.T) {
	program, _ := exec.LookPath("false")
	contains(t, bridle(t, 1, "install", "--browser", program).stderr.String(), "did not start", "Fix: ")
}

func TestHelpAsJSONMatchesTheHost(t *testing.T) {
	whole := decoded[selfDescription](t, bridle(t, 0, "help", "--json").stdout.String())
	real, err := host.New()
	if err != nil {
		t.Fatal(err)
	}
	defer real.Close()
	same := func(listed listedAction, spec actionabi.ActionSpec) bool {
		return string(mustMarshal(decoded[any](t, string(mustMarshal(listed))))) == string(mustMarshal(decoded[any](t, string(mustMarshal(spec)))))
	}
	if !slices.EqualFunc(whole.Actions, real.Actions(), same) || !slices.EqualFunc(whole.Steps, real.Steps(), same) {
		t.Error("the actions or steps are not the host's")
	}
	if whole.Commands["plugin new"].Usage != "bridle plugin new NAME" || !slices.ContainsFunc(whole.Flags, func(f describedFlag) bool { return f.Name == "--policy" && f.Value == "FILE" }) {
		t.Errorf("got %+v and %+v", whole.Commands["plugin new"], whole.Flags)
	}

	command := decoded[selfDescription](t, bridle(t, 0, "help", "export", "--json").stdout.String())
	action := decoded[selfDescription](t, bridle(t, 0, "help", "--json", "click").stdout.String())
	if len(command.Commands) != 1 || len(command.Commands["export"].Flags) != 2 || len(command.Actions) != 0 || len(action.Commands) != 0 || len(action.Actions) != 1 {
		t.Errorf("got %+v and %+v", command, action)
	}
	bridle(t, 2, "help", "--json", "fly")
}

func TestCompletionOffersActionsAndValues(t *testing.T) {
	for line, offer := range map[string]string{
		"do ":                    "tab-new\t",
		"do --session cart ":     "close\t",
		"do cookies ":            "clear\n",
		"do emulate color":       "colorScheme=dark\n",
		"do goto --log-level ":   "debug\n",
		"help ":                  "expect\t",
		"help plugin ":           "build\t",
		"run --mode ":            "hybrid\n",
		"plugin new x --lang ":   "rust\n",
		"codegen page --target ": "python\n",
		"completion ":            "fish\n",
	} {
		contains(t, bridle(t, 0, append([]string{"__complete"}, strings.Split(line, " ")...)...).stdout.String(), offer)
	}
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		contains(t, bridle(t, 0, "completion", shell).stdout.String(), "__complete")
	}
	bridle(t, 2, "completion", "csh")
}
