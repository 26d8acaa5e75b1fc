package mcp

import (
	"encoding/json"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/bridle/bridle/host"
)

// playwrightTools asks the real Playwright MCP, which needs no browser for that.
func playwrightTools(t *testing.T, args ...string) []*sdk.Tool {
	t.Helper()
	command := exec.Command("node", append([]string{peerFile(t, "@playwright/mcp/cli.js")}, args...)...)
	command.Dir = t.TempDir()
	return dial(t, &sdk.CommandTransport{Command: command}, nil).tools()
}

func schemasOf(t *testing.T, tools []*sdk.Tool) map[string]*jsonschema.Schema {
	t.Helper()
	schemas := map[string]*jsonschema.Schema{}
	for _, tool := range tools {
		var schema jsonschema.Schema
		encoded, _ := json.Marshal(tool.InputSchema)
		if err := json.Unmarshal(encoded, &schema); err != nil {
			t.Fatal(err)
		}
		schemas[plainName(tool.Name)] = &schema
	}
	return schemas
}

// expectSuperset fails for any argument, type or choice of theirs that ours lacks, or anything more that ours demands.
func expectSuperset(t *testing.T, path string, ours, theirs *jsonschema.Schema) {
	t.Helper()
	if ours == nil {
		t.Errorf("%s is missing", path)
		return
	}
	// Their numbers include counts, indexes and sizes, which are whole here.
	if ours.Type != theirs.Type && (ours.Type != "integer" || theirs.Type != "number") || len(ours.AnyOf) != len(theirs.AnyOf) {
		t.Errorf("%s is of type %q, and theirs of %q", path, ours.Type, theirs.Type)
		return
	}
	for _, choice := range theirs.Enum {
		if ours.Enum != nil && !slices.Contains(ours.Enum, choice) {
			t.Errorf("%s cannot be %v", path, choice)
		}
	}
	for _, name := range ours.Required {
		if !slices.Contains(theirs.Required, name) || theirs.Properties[name].Default != nil {
			t.Errorf("%s demands %s", path, name)
		}
	}
	for name, property := range theirs.Properties {
		expectSuperset(t, path+"."+name, ours.Properties[name], property)
	}
	for index, option := range theirs.AnyOf {
		expectSuperset(t, path, ours.AnyOf[index], option)
	}
	if theirs.Items != nil {
		expectSuperset(t, path+"[]", ours.Items, theirs.Items)
	}
}

func expectSameTools(t *testing.T, ourTools, theirTools []*sdk.Tool, lacking ...string) {
	t.Helper()
	ours, theirs := schemasOf(t, ourTools), schemasOf(t, theirTools)
	for name, schema := range theirs {
		if !slices.Contains(lacking, name) {
			expectSuperset(t, name, ours[name], schema)
		}
	}
	for name := range ours {
		if theirs[name] == nil && !slices.Contains([]string{"text", "extract", "scroll"}, name) {
			t.Errorf("%s is not a tool of theirs", name)
		}
	}
}

func TestDefaultToolsAreThoseOfPlaywrightMCP(t *testing.T) {
	theirs := playwrightTools(t)
	if len(theirs) != 25 {
		t.Errorf("Playwright MCP has %d tools", len(theirs))
	}
	expectSameTools(t, connect(t, newServer(t, Options{}), nil).tools(), theirs)

	size := func(tools []*sdk.Tool) int {
		encoded, _ := json.Marshal(tools)
		return len(encoded)
	}
	for name, options := range map[string]Options{"default": {}, "with the agent": {Agent: &host.Task{}}} {
		ours := size(connect(t, newServer(t, options), nil).tools())
		t.Logf("%s: %d bytes, and theirs %d", name, ours, size(theirs))
		if ours > min(size(theirs), 21_000) {
			t.Errorf("%s: the list has %d bytes, and theirs %d", name, ours, size(theirs))
		}
	}
}

func TestGroupsAreThoseOfPlaywrightMCP(t *testing.T) {
	ours := connect(t, newServer(t, Options{Caps: allCaps}), nil).tools()
	// The rest of devtools is for a person who is debugging a test, or decorates a video.
	lacking := strings.Fields("start_recording stop_recording highlight hide_highlight annotate resume video_chapter video_show_actions video_hide_actions")
	expectSameTools(t, ours, playwrightTools(t, "--caps", strings.Join(allCaps, ",")), lacking...)
}
