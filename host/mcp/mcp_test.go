package mcp

import (
	"context"
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/host"
	"github.com/bridle/bridle/internal/wasmtest"
)

// These tests need no browser.

func TestManualListsEveryToolAndArgument(t *testing.T) {
	manual, err := os.ReadFile("../../docs/mcp-tools.md")
	if err != nil {
		t.Fatal(err)
	}
	playwright, basic, _ := strings.Cut(string(manual), "\n## Basic tools\n")
	for section, options := range map[string]Options{playwright: {Caps: allCaps, Agent: &host.Task{}}, basic: {Tools: []string{basicSet}}} {
		listed := map[string][]string{}
		for _, row := range regexp.MustCompile("(?m)^\\| (`browser_[^|]+)\\|([^|]*)\\|").FindAllStringSubmatch(section, -1) {
			for _, name := range regexp.MustCompile(`\w+`).FindAllString(row[1], -1) {
				listed[name] = slices.Sorted(slices.Values(regexp.MustCompile(`[\w?]+`).FindAllString(row[2], -1)))
			}
		}
		for _, tool := range newServer(t, options).Tools() {
			var schema jsonschema.Schema
			if err := json.Unmarshal(tool.InputSchema, &schema); err != nil {
				t.Fatal(err)
			}
			served := slices.Clone(schema.Required)
			for name := range schema.Properties {
				if !slices.Contains(schema.Required, name) && !strings.HasSuffix(strings.ToLower(name), "element") {
					served = append(served, name+"?")
				}
			}
			slices.Sort(served)
			if said, found := listed[tool.Name]; !found || !slices.Equal(served, said) {
				t.Errorf("%s takes %v, and the manual says %v (listed: %v)", tool.Name, served, said, found)
			}
			delete(listed, tool.Name)
		}
		for name := range listed {
			t.Errorf("the manual lists %s, which is not a tool", name)
		}
	}
}

func TestManualsProgramIsTheExample(t *testing.T) {
	manual, _ := os.ReadFile("../../docs/mcp.md")
	example, _ := os.ReadFile("example_test.go")
	code := regexp.MustCompile("(?s)```go\n(.*?)```").FindSubmatch(manual)[1]
	if !strings.Contains(strings.ReplaceAll(string(example), "\n\t", "\n"), string(code)) {
		t.Errorf("example_test.go lacks:\n%s", code)
	}
}

func TestRowsNameOnlyRealActions(t *testing.T) {
	actions := newServer(t, Options{}).host.Actions()
	for _, row := range everyRow(false) {
		for _, name := range row.actions {
			if !slices.ContainsFunc(actions, func(spec actionabi.ActionSpec) bool { return spec.Name == name }) {
				t.Errorf("%s: there is no action %s", row.name, name)
			}
		}
	}
}

func TestDefinitionsAreThoseOnTheWire(t *testing.T) {
	server := newServer(t, Options{Caps: allCaps})
	var sent []Tool
	encoded, _ := json.Marshal(connect(t, server, nil).tools())
	if err := json.Unmarshal(encoded, &sent); err != nil {
		t.Fatal(err)
	}
	canonical := func(tools []Tool) string {
		slices.SortFunc(tools, func(a, b Tool) int { return strings.Compare(a.Name, b.Name) })
		var plain any
		encoded, _ := json.Marshal(tools)
		_ = json.Unmarshal(encoded, &plain)
		encoded, _ = json.Marshal(plain)
		return string(encoded)
	}
	if got, want := canonical(server.Tools()), canonical(sent); got != want {
		t.Errorf("Tools gives\n%s\nand clients get\n%s", got, want)
	}
}

func TestOnlyToolsThatChangeNothingAreReadOnly(t *testing.T) {
	var got []string
	for _, tool := range newServer(t, Options{Caps: []string{"network", "storage"}, Agent: &host.Task{}}).Tools() {
		if tool.Annotations.ReadOnlyHint {
			got = append(got, plainName(tool.Name))
		}
	}
	want := "wait_for snapshot find take_screenshot console_messages network_requests network_request text extract route_list " +
		"cookie_list cookie_get localstorage_list localstorage_get sessionstorage_list sessionstorage_get"
	if strings.Join(got, " ") != want {
		t.Errorf("these are read-only: %v", got)
	}
}

func TestBadArgumentsAreResultsInTheToolsOwnWords(t *testing.T) {
	u := connect(t, newServer(t, Options{Caps: allCaps, Agent: &host.Task{}}), nil)
	for _, c := range []struct{ tool, args, want string }{
		{"evaluate", `{}`, "function"},
		{"evaluate", `{"expression": "1", "function": "1"}`, "expression"},
		{"click", `{"ref": "e1"}`, "Fix: Give target, "},
		{"click", `{"target": "e1", "doubleClick": "yes"}`, "doubleClick"},
		{"click", `["e1"]`, "not a JSON object"},
		{"click", `{"target": null}`, "target"},
		{"tabs", `{"action": "fly"}`, "fly"},
		{"drag", `{"startTarget": "e1"}`, "endTarget"},
		{"wait_for", `{"time": 99}`, "fit: time: maximum: 99 is greater than 30."},
		{"handle_dialog", `{}`, "accept"},
		{"close", `{"all": true}`, "Give no arguments."},
		{"emulate_media", `{"colorScheme": "mauve"}`, "colorScheme"},
		{"network_request", `{}`, "index"},
		{"cookie_get", `{"name": "a", "op": "clear"}`, "op"},
		{"mouse_click_xy", `{"x": -1, "y": 1}`, "minimum"},
		{"agent", `{"task": "Look", "model": "other/large"}`, "model"},
	} {
		u.use(c.tool, c.args, "Error [invalid_arguments]: ", " Fix: ", c.want)
	}
}

func greeter(name string) host.Option {
	type args struct {
		Who string `json:"who"`
	}
	spec := actionabi.ActionSpec{Name: name, Description: "Greets.", ReadOnly: true}
	return host.WithActions(actionabi.Define(spec, func(_ context.Context, args args, _ actionabi.Call, _ actionabi.Dispatcher) (actionabi.Outcome, error) {
		return actionabi.Outcome{Text: "Hello, " + args.Who}, nil
	}))
}

func TestAddedActionBecomesATool(t *testing.T) {
	server := newServer(t, Options{}, greeter("say-hello"))
	if tool := server.Tools()[len(defaultRows)]; tool.Name != "browser_say_hello" || tool.Description != "Greets." || !tool.Annotations.ReadOnlyHint {
		t.Fatalf("the tool is %+v", tool)
	}
	u := connect(t, server, nil)
	u.use("say_hello", `{"who": "Ada"}`, "Hello, Ada")
	u.use("say_hello", `{}`, "Error [invalid_arguments]")
}

func TestAddedActionMayNotHideAToolThatIsServed(t *testing.T) {
	if err := Check(greeter("navigate-back")); !actionabi.IsType(err, actionabi.InvalidSettings) || !strings.Contains(err.Error(), "browser_navigate_back") {
		t.Errorf("Check returned %v", err)
	}
	if err := Check(greeter("route")); err != nil {
		t.Errorf("the tool route is not served, and Check returned %v", err)
	}
}

func TestPluginKeepsAnActionThatIsNowBuiltIn(t *testing.T) {
	module := wasmtest.Guest{Manifest: strings.Replace(wasmtest.Manifest, `"work"`, `"cookies"`, 1)}.Bytes()
	server := newServer(t, Options{Caps: []string{"storage"}}, host.WithPlugins(host.Plugin{Module: module}))
	if hasTool(server.tools, "browser_cookie_list") || !hasTool(server.tools, "browser_localstorage_list") {
		t.Errorf("the tools are %s", namesOf(server.tools))
	}
	connect(t, server, nil).use("cookies", `{}`, "Acted.")
}

func TestChoosingTools(t *testing.T) {
	const basic = "visit snapshot click fill select press back text screenshot close"
	for _, c := range []struct {
		tools, caps string
		want        string
	}{
		{"basic", "", basic + " say_hello"},
		{"Basic tabs", "PDF pdf", basic + " pdf_save tabs say_hello"},
		{"browser_navigate click cookie-get", "", "navigate click cookie_get"},
		{"say_hello close", "tracing devtools", "start_tracing stop_tracing start_video stop_video close say_hello"},
		{"playwright basic", "", "cannot be served together"},
		{"clack", "", `There is no tool "clack". Fix: Use playwright, basic, or some of back, click, `},
		{"vision", "", "Give it to --caps"},
		{"agent", "", "needs a model"},
		{"", "testing", "Use devtools, network, pdf, storage, tracing, video, vision."},
	} {
		server, err := New(Options{Tools: strings.Fields(c.tools), Caps: strings.Fields(c.caps)}, greeter("say-hello"))
		if err != nil {
			if !actionabi.IsType(err, actionabi.InvalidSettings) || !strings.Contains(err.Error(), c.want) {
				t.Errorf("%+v: %v", c, err)
			}
			continue
		}
		if got := strings.NewReplacer(toolPrefix, "", ",", "").Replace(namesOf(server.tools)); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
		server.Close()
	}
}

func TestSharedNameMeansTheSetOfTheOtherNames(t *testing.T) {
	for picked, playwrights := range map[string]bool{"click": true, "navigate click": true, "playwright visit": true, "visit click": false} {
		tools := newServer(t, Options{Tools: strings.Fields(picked)}).Tools()
		click := tools[slices.IndexFunc(tools, func(tool Tool) bool { return tool.Name == "browser_click" })]
		if strings.Contains(string(click.InputSchema), "doubleClick") != playwrights {
			t.Errorf("with %s, click takes %s", picked, click.InputSchema)
		}
	}
}

func TestClientRefusesUnknownToolsAndCallsOnceClosed(t *testing.T) {
	client := newServer(t, Options{Tools: []string{"snapshot"}}).NewClient()
	if result := client.Call(t.Context(), "browser_navigate", nil); result.Error == nil || !strings.HasSuffix(result.Text, "Use one of browser_snapshot.") {
		t.Errorf("got %+v", result)
	}
	client.Close()
	if result := client.Call(t.Context(), "browser_snapshot", nil); result.Error == nil || client.hasBrowser() {
		t.Errorf("got %+v", result)
	}
}
