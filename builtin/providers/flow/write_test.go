package flow_test

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/bridle/bridle/builtin/providers/flow"
)

func click(target string) flow.Step {
	return flow.Step{Action: "click", Args: map[string]any{"target": target}, Positional: []string{"target"}}
}

func TestWhatIsWrittenReadsBackTheSame(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := strings.Split("a|Pay| |#|: |,|\"|'|\\|\n|\t|%name%|{|}|[|]|&|*|!|- |null|~|007|1e3|true|é|\u00a0|\u2028|\x00|>>|`|---|<<", "|")
	for range 2000 {
		text := ""
		for range 1 + random.IntN(4) {
			text += pieces[random.IntN(len(pieces))]
		}
		fill := flow.Step{Action: "fill", Args: map[string]any{"target": "a", "value": text}, Positional: []string{"target", "value"}}
		file, err := flow.Write(flow.Header{Task: text, Variables: []string{"name"}}, []flow.Step{click(text), fill})
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		quoted, _ := json.Marshal(text)
		calls, err := site{}.run(file)
		wantCalls(t, calls[:min(2, len(calls))], err, `click {"target":`+string(quoted)+`}`, `fill {"target":"a","value":`+string(quoted)+`}`)
		if parsed, _ := flow.Parse("", []byte(file)); parsed.Task != text || parsed.Variables[0] != "name" {
			t.Fatalf("%q came back from\n%s", parsed.Task, file)
		}
	}
}

func TestMendingChangesOnlyTheStepsLines(t *testing.T) {
	const before = "# Buys tea\nversion: 1\nsteps:\n    - go-back\n\n    # The basket\n    - click:\n        target: Old  # was Buy\n\n    - click:   'Kept'\n    - click: Gone\ntask: Tea\n"
	const after = "# Buys tea\nversion: 1\nsteps:\n    - go-back\n\n    # The basket\n    # was Buy\n    - click: Menu\n    - click: New\n\n    - click:   'Kept'\ntask: Tea\n"
	for _, ending := range []string{"\n", "\r\n"} {
		parsed, err := flow.Parse("buy.yaml", []byte(strings.ReplaceAll(before, "\n", ending)))
		if err != nil {
			t.Fatal(err)
		}
		got, err := parsed.Mended(map[int][]flow.Step{2: {click("Menu"), click("New")}, 4: nil})
		if err != nil || got != strings.ReplaceAll(after, "\n", ending) {
			t.Errorf("got %v and\n%s", err, got)
		}
	}
}

func TestAFlowThatCannotBeSplicedIsWrittenAnew(t *testing.T) {
	for _, source := range []string{`{"version": 1, "steps": [{"click": "Old"}, {"click": "Old"}]}`, steps("click: &it Old", "click: *it")} {
		parsed, err := flow.Parse("buy.yaml", []byte(source))
		if err != nil {
			t.Fatal(err)
		}
		mended, err := parsed.Mended(map[int][]flow.Step{1: {click("New")}})
		if err != nil {
			t.Fatal(err)
		}
		calls, err := site{}.run(mended)
		wantCalls(t, calls, err, `click {"target":"New"}`, `click {"target":"Old"}`, `done {"message":"All 2 steps of the flow ran.","success":true}`)
	}
}
