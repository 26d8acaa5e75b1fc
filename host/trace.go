package host

import (
	"encoding/json"
	"io"
	"maps"
	"slices"

	"github.com/bridle/bridle/actionabi"
)

const traceVersion = 1

// Trace returns a listener that writes each event as a line of JSON. It leaves out pictures,
// providers' private state, the values of variables, and the arguments of a model's calls,
// which appear with passwords masked when they run. An action whose line cannot be written is not done.
func Trace(out io.Writer) Listener {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	return func(event Event) error {
		line := struct {
			Version int `json:"version"`
			Event
			Variables []string `json:"variables,omitempty"`
			Pictures  int      `json:"pictures,omitempty"`
		}{Version: traceVersion, Event: event}
		if event.Task != nil {
			line.Task, line.Variables = new(*event.Task), slices.Sorted(maps.Keys(event.Task.Variables))
			line.Task.Variables = nil
		}
		if event.Turn != nil {
			line.Turn = new(*event.Turn)
			line.Turn.Message = actionabi.Message{Role: actionabi.Assistant, Text: event.Turn.Message.Text}
			for _, call := range event.Turn.Message.Calls {
				line.Turn.Message.Calls = append(line.Turn.Message.Calls, actionabi.ToolCall{ID: call.ID, Name: call.Name, Confirm: call.Confirm})
			}
		}
		if event.Reply != nil {
			line.Reply, line.Pictures = new(*event.Reply), len(event.Reply.Images)
			line.Reply.Images = nil
		}
		return encoder.Encode(line)
	}
}
