package host

import (
	"time"

	"github.com/bridle/bridle/actionabi"
)

// EventKind says what an [Event] reports, and so which of its fields are set.
type EventKind string

// The kinds of event.
const (
	// TaskStarted has Task.
	TaskStarted EventKind = "task_started"
	// ModelAsked has Step. ModelReplied adds Elapsed, and Turn or Error.
	ModelAsked   EventKind = "model_asked"
	ModelReplied EventKind = "model_replied"
	// ActionStarting has Call. Policies have allowed it, and nothing has been done yet.
	ActionStarting EventKind = "action_starting"
	// ActionEnded has Call, Reply and Elapsed. It is sent for refused calls too.
	ActionEnded EventKind = "action_ended"
	// Decided has Decision. It is sent when a policy denies or asks; an action that starts was allowed.
	Decided EventKind = "decided"
	// TaskEnded has Result.
	TaskEnded EventKind = "task_ended"
)

// Event is one entry of a session's event stream. Listeners must not change what it points to.
type Event struct {
	Kind EventKind `json:"kind"`
	Time time.Time `json:"time"`
	// Step counts model turns from 1. It is 0 outside a run and for the start page.
	Step int `json:"step,omitempty"`
	// Depth is 0 for a model's or caller's action, and more for one that an action made.
	Depth int `json:"depth,omitempty"`
	// Parent names the action that made this call, or is [Person].
	Parent  string                `json:"parent,omitempty"`
	Elapsed time.Duration         `json:"elapsedNs,omitempty"`
	Task    *Task                 `json:"task,omitempty"`
	Turn    *actionabi.ModelReply `json:"turn,omitempty"`
	// Call has what is typed into a password field masked.
	Call     *actionabi.Call  `json:"call,omitempty"`
	Reply    *actionabi.Reply `json:"reply,omitempty"`
	Result   *Result          `json:"result,omitempty"`
	Error    *actionabi.Error `json:"error,omitempty"`
	Decision *Decision        `json:"decision,omitempty"`
	// Frame is set only in a session with [SessionOptions.Frames]. It is not in the event's JSON.
	Frame *Frame `json:"-"`
	// Scrolled, in [ActionEnded], is the page once the action had scrolled to its target.
	Scrolled *Frame `json:"-"`
}

// Decision is a policy's refusal of something, or its demand for approval and the outcome.
type Decision struct {
	Ruling
	Question actionabi.QuestionKind `json:"question"`
	Action   string                 `json:"action,omitempty"`
	// Subject is the element and arguments, the address, the host or the file.
	Subject  string `json:"subject,omitempty"`
	Approved bool   `json:"approved,omitempty"`
}

// Listener receives a session's events, one at a time and in order, and holds the session
// up until it returns. It must not call the session. An error from [ActionStarting] stops
// that action, so a listener can insist on recording intent first; other errors are logged.
type Listener func(Event) error
