package turn

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/bridle/bridle/actionabi"
)

// Turn is a message in the vendor's terms. An assistant's has the Output that was kept, or
// else only Text. A user's has Answers, and then any Text and Images.
type Turn struct {
	Role    actionabi.Role
	Output  []json.RawMessage
	Answers []Answer
	Text    string
	Images  []actionabi.Image
	URL     string
}

// Answer is the outcome of one [Use].
type Answer struct {
	Use
	// Text and Images are those of its calls, up to the first that failed.
	Text   string
	Images []actionabi.Image
	// Data is that of its last call.
	Data json.RawMessage
	// Error is nil only if every call succeeded.
	Error *actionabi.Error
}

// History regroups messages for the named provider. Calls that something else wrote lack the
// vendor's signatures, so they and their results are told as text.
func History(provider string, messages []actionabi.Message) []Turn {
	turns := make([]Turn, len(messages))
	var awaited []group
	for index, message := range messages {
		next := Turn{Role: message.Role, Text: message.Text, Images: message.Images, URL: message.URL}
		var kept memo
		switch {
		case message.Role != actionabi.Assistant:
			next.answer(awaited, message.Results)
			awaited = nil
		case json.Unmarshal([]byte(message.Opaque), &kept) == nil && kept.Provider == provider:
			next.Output, awaited = kept.Output, kept.Groups
		default:
			for _, call := range message.Calls {
				next.Text += "\nI called " + call.Name + " with " + call.Arguments
			}
		}
		if next.Text = strings.TrimSpace(next.Text); next.Output == nil && next.Answers == nil && len(next.Images) == 0 {
			next.Text = NotBlank(next.Text)
		}
		turns[index] = next
	}
	return turns
}

func (t *Turn) answer(groups []group, results []actionabi.ToolResult) {
	for _, g := range groups {
		count := min(max(g.Calls, 0), len(results))
		t.Answers, results = append(t.Answers, g.answer(results[:count])), results[count:]
	}
	for _, stray := range slices.Backward(results) {
		t.Text, t.Images = stray.Text+"\n"+t.Text, slices.Concat(stray.Images, t.Images)
	}
}

func (g group) answer(results []actionabi.ToolResult) Answer {
	answer := Answer{Use: g.Use}
	var texts []string
	for _, result := range results {
		texts, answer.Images = append(texts, result.Text), append(answer.Images, result.Images...)
		if answer.Data, answer.Error = result.Data, result.Error; answer.Error != nil {
			break
		}
	}
	if g.Problem != nil && (answer.Error == nil || answer.Error.Type != actionabi.NotExecuted) {
		texts, answer.Error = []string{g.Problem.Error()}, g.Problem
	}
	answer.Text = NotBlank(strings.Join(texts, "\n"))
	return answer
}
