// Package report gathers a run from its events, and shows it as one HTML file that needs no
// network. The live page of bridle serve shows the same [View] with the same script.
package report

import (
	"encoding/json"
	"time"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/host"
)

// View is a run as its page shows it. page/types.d.ts has the same shape.
type View struct {
	// Revision grows with every change.
	Revision  int    `json:"revision"`
	Task      string `json:"task,omitempty"`
	StartURL  string `json:"startUrl,omitempty"`
	Model     string `json:"model,omitempty"`
	Condition string `json:"condition,omitempty"`
	// Replay is set when a flow decides the steps.
	Replay bool `json:"replay,omitempty"`
	// Variables are their names alone.
	Variables []string   `json:"variables,omitempty"`
	Started   time.Time  `json:"started,omitzero"`
	Usage     host.Usage `json:"usage"`
	// Thinking is set while a model is being waited for.
	Thinking bool     `json:"thinking,omitempty"`
	Outcome  *Outcome `json:"outcome,omitempty"`
	Entries  []Entry  `json:"entries"`
	// Omitted is how many entries a long run has lost. They are those that follow the id OmittedAfter.
	Omitted      int `json:"omitted,omitempty"`
	OmittedAfter int `json:"omittedAfter,omitempty"`
}

// Outcome is how a run ended.
type Outcome struct {
	Success    bool             `json:"success"`
	StopReason host.StopReason  `json:"stopReason"`
	Message    string           `json:"message,omitempty"`
	Error      *actionabi.Error `json:"error,omitempty"`
	// Output is the structured output, as JSON text.
	Output string      `json:"output,omitempty"`
	Files  []string    `json:"files,omitempty"`
	Mends  []host.Mend `json:"mends,omitempty"`
}

// Entry is one thing that happened.
type Entry struct {
	// ID counts from 1.
	ID   int    `json:"id"`
	Kind string `json:"kind" jsonschema:"thought, action, verdict, person or end"`
	Step int    `json:"step,omitempty"`
	// Level is how many running actions this lies within.
	Level     int   `json:"level,omitempty"`
	ElapsedMs int64 `json:"elapsedMs"`
	Running   bool  `json:"running,omitempty"`
	// Text is what a model said, or an action's own result.
	Text   string           `json:"text,omitempty"`
	Tokens int              `json:"tokens,omitempty"`
	Error  *actionabi.Error `json:"error,omitempty"`

	Action string `json:"action,omitempty"`
	// Args are the call's elements, and then its other arguments.
	Args     []Argument           `json:"args,omitempty"`
	Page     *actionabi.PageState `json:"page,omitempty"`
	Before   *Shot                `json:"before,omitempty"`
	After    *Shot                `json:"after,omitempty"`
	Decision *host.Decision       `json:"decision,omitempty"`

	// revision is that of its latest change, and size about what it takes up.
	revision, size int
}

// Argument is one of a call's, as text.
type Argument struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	// Role is set for an element, whose name is then the Value.
	Role string `json:"role,omitempty"`
}

// Shot is a [host.Frame] that names its picture, and the page that it shows.
type Shot struct {
	// Picture is for [Recorder.Picture]. It is empty if a policy withheld it.
	Picture string    `json:"picture,omitempty"`
	Width   float64   `json:"width,omitempty"`
	Height  float64   `json:"height,omitempty"`
	Target  *host.Box `json:"target,omitempty"`
	URL     string    `json:"url,omitempty"`
	Title   string    `json:"title,omitempty"`
}

func (e Entry) measured() int {
	encoded, _ := json.Marshal(e) // it is plain data
	return len(encoded)
}
