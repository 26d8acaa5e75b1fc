package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bridle/bridle/internal/chatmock"
)

func TestTheManualsTaskFileRuns(t *testing.T) {
	shop := serve(t, map[string]string{"/pricing": "<p>Team: $12 a month"})
	model := chatmock.Start(t, chatmock.Sequence(
		chatmock.Call("done", `{"success": true, "message": "It is $12.", "output": {"price": "12"}}`),
		chatmock.Call("done", `{"success": true, "message": "It is $12.", "output": {"price": 12}}`)))
	model.RequireKey("from-the-environment")
	text := strings.Replace(example(t, "tasks.md", "yaml"), "shop.example.com", strings.TrimPrefix(shop.URL, "http://"), 1)
	file := writeFile(t, filepath.Join(t.TempDir(), "task.yaml"), "\ufeff"+strings.ReplaceAll(text, "\n", "\r\n"))
	args := []string{"run", "--file", file, "--model", "chat/m", "--model-url", model.URL}
	contains(t, bridle(t, 2, args...).stderr.String(), "MY_MODEL_KEY")

	t.Setenv("MY_MODEL_KEY", "from-the-environment")
	if got := bridle(t, 0, args...).stdout.String(); got != "{\n  \"price\": 12\n}\n" {
		t.Errorf("got %q", got)
	}
	first := model.Requests()[0]
	if contains(t, first.UserText(), "%plan%", "Team: $12"); first.HasTool("click") {
		t.Error("click was offered")
	}
}

func TestTaskFiles(t *testing.T) {
	read := func(text string) (taskFile, error) {
		return readTaskFile(writeFile(t, filepath.Join(t.TempDir(), "task.yaml"), text))
	}
	for _, text := range []string{
		"task: 1984\nmaxSteps: 7\nvariables: {zip: 01234}\nsystemPrompt:\n",
		`{"Task": "1984", "MAXSTEPS": "7", "variables": "{\"zip\": \"01234\"}"}`,
		"blocks:\n  a: {type: starter, inputs: {x: 1}}\n  b:\n    type: stagehand_agent\n    inputs: {task: '1984', maxSteps: 7, variables: [{cells: {Key: zip, Value: 01234}}]}",
	} {
		if file, err := read(text); err != nil || file.task.Task != "1984" || file.task.MaxSteps != 7 || file.task.Variables["zip"] != "01234" {
			t.Errorf("%s gave %+v, %v", text, file, err)
		}
	}
	for text, words := range map[string]string{
		"": "empty", "task: a\nmaxStep: 3": "maxStep", "task: a\nTASK: b": "twice", "maxSteps: many": "maxSteps", "apiKey: {{KEY}}": "quotes", "- task: a": "mapping", "task: a\nrecord: true": "--record",
		"a: {inputs: {task: a}}\nb: {inputs: {task: b}}": "2 stagehand_agent blocks",
	} {
		if _, err := read(text); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%q gave %v, want %q", text, err, words)
		}
	}
}

func TestASchemaFileMeansWhatItsJSONWould(t *testing.T) {
	const want = `{"properties":{"2024":{"enum":["2024-01-31",null,"😀"],"maxLength":10,"type":["string","null"]}}}`
	for _, text := range []string{
		"properties:\n  2024: {type: [string, null], maxLength: 10, enum: [2024-01-31, null, 😀]}",
		strings.Replace(want, "😀", `\ud83d\ude00`, 1),
	} {
		if got, err := readSchemaFile(writeFile(t, filepath.Join(t.TempDir(), "schema"), text)); string(got) != want {
			t.Errorf("%s gave %s, %v", text, got, err)
		}
	}
}

func TestRecordReplayAndMend(t *testing.T) {
	page := func(button string) *site {
		return serve(t, map[string]string{"/": `<input id=n aria-label=Name><button onclick="o.value = 'Saved 1 name: ' + n.value">` + button + `</button><output id=o></output>`})
	}
	model := chatmock.Start(t, func(request chatmock.Request) chatmock.Reply {
		switch {
		case !request.HasTool("done"):
			return chatmock.Call("click", `{"target": "Keep"}`)
		case request.Turn() == 0:
			return chatmock.Call("fill", `{"target": "Name", "value": "%name%"}`).And("click", `{"target": "Save"}`)
		}
		return chatmock.Done("Saved 1 name.")
	})
	folder, withModel := t.TempDir(), []string{"--model", "chat/m", "--model-url", model.URL}
	file, trace, renamed := filepath.Join(folder, "flows", "save.yaml"), filepath.Join(folder, "trace.jsonl"), page("Keep").URL
	bridle(t, 0, append([]string{"run", "Save a name", "--url", page("Save").URL, "--var", "name=Ada", "--record", file, "--trace", trace}, withModel...)...)

	replay := []string{"run", "--flow", file, "--var", "name=Grace", "--url", renamed}
	contains(t, bridle(t, 1, replay...).stderr.String(), "Step 2")
	bridle(t, 1, append(replay, append(withModel, "--mend=false")...)...)
	contains(t, bridle(t, 0, append(replay, withModel...)...).stderr.String(), `- click: button "Save"`, `+ click: button "Keep"`)
	contains(t, bridle(t, 0, replay...).stdout.String(), "Saved 1 name: Grace")
	if count := len(model.Requests()); count != 3 {
		t.Errorf("the model was asked %d times", count)
	}

	events, _ := os.ReadFile(trace)
	contains(t, string(events), `"kind":"task_ended"`)
	contains(t, bridle(t, 2, append([]string{"run", "Save", "--record", trace}, withModel...)...).stderr.String(), "is not a flow")
}

func TestTheKeyThatIsSetPicksTheVendor(t *testing.T) {
	isolate(t)
	for _, each := range [][2]string{{"", ""}, {"GOOGLE_GENERATIVE_AI_API_KEY", "gemini"}, {"OPENAI_API_KEY", "openai"}, {"ANTHROPIC_API_KEY", "anthropic"}} {
		if each[0] != "" {
			t.Setenv(each[0], "key")
		}
		if got := vendorWithKey(); got != each[1] {
			t.Errorf("with %s it is %q", each[0], got)
		}
	}
	for model, want := range map[string]string{"claude-x": "anthropic", "Google/x": "gemini", "gpt-9": "openai", "openrouter/anthropic/claude-x": "", "qwen3": ""} {
		if got := vendorOf(model); got != want {
			t.Errorf("%s is %q's", model, got)
		}
	}
}
