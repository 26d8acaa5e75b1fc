package host_test

import (
	"encoding/json"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/bridle/bridle/host"
)

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func blocksOf(t *testing.T, page, language string) (blocks []string) {
	for _, found := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(readFile(t, page), -1) {
		blocks = append(blocks, found[1])
	}
	if blocks == nil {
		t.Fatalf("%s has no %s example", page, language)
	}
	return blocks
}

func squeeze(code string) string { return strings.Join(strings.Fields(code), " ") }

func TestTheManualsGoIsThatOfTheExamples(t *testing.T) {
	for _, block := range blocksOf(t, "../docs/go.md", "go") {
		if !strings.Contains(squeeze(readFile(t, "example_test.go")), squeeze(block)) {
			t.Errorf("no example runs this:\n%s", block)
		}
	}
}

func TestTheManualsRepliesAreReal(t *testing.T) {
	v := visit(t, newHost(t)).open(blocksOf(t, "../docs/replies.md", "html")[0]).click(`listitem "Tea" >> button`)
	for index, want := range blocksOf(t, "../docs/replies.md", "text") {
		if got := strings.ReplaceAll(v.replies[index], v.site.URL+"/start", "https://shop.test/") + "\n"; got != want {
			t.Errorf("got:\n%s\nwant:\n%s", got, want)
		}
	}
}

func TestTheManualListsEveryActionAndArgument(t *testing.T) {
	manual, h := readFile(t, "../docs/actions.md")+readFile(t, "../docs/browser-actions.md")+regexp.MustCompile(`(?m)^\|[^|]*`).ReplaceAllString(readFile(t, "../docs/steps.md"), ""), newHost(t, host.WithSearch(host.SearchService{BraveKey: "key"}))
	for _, spec := range append(h.Actions(), h.Steps()...) {
		if spec.Name == "expect" || spec.Name == "answer" {
			continue // they are in flows.md, with their forms
		}
		var schema struct {
			Properties map[string]any
			Required   []string
		}
		_ = json.Unmarshal(spec.Schema, &schema)
		names := slices.Clone(spec.Positional)
		for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
		for index, name := range names {
			if !slices.Contains(schema.Required, name) {
				names[index] += "?"
			}
		}
		if row := regexp.MustCompile("(?m)^\\| [^|]*`" + spec.Name + "`[^|]*\\|([^|]*)\\|").FindStringSubmatch(manual); row == nil || strings.TrimSpace(row[1]) != strings.Join(names, ", ") {
			t.Errorf("%s should be listed with %q, and is listed with %q", spec.Name, strings.Join(names, ", "), row)
		}
	}
}
