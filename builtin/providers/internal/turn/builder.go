package turn

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/bridle/bridle/actionabi"
)

// Use is one use of a tool, in the vendor's terms.
type Use struct {
	// ID is the vendor's, and may be empty.
	ID   string `json:"id,omitempty"`
	Name string `json:"name"`
	// Native is set for the vendor's own computer-use tools.
	Native bool `json:"native,omitempty"`
	// Confirm is the vendor's reason why a person must approve it, and Checks is what the
	// vendor wants back afterwards.
	Confirm string          `json:"confirm,omitempty"`
	Checks  json.RawMessage `json:"checks,omitempty"`
}

// memo is what an assistant message's Opaque holds.
type memo struct {
	Provider string            `json:"provider"`
	Output   []json.RawMessage `json:"output"`
	Groups   []group           `json:"groups,omitempty"`
}

// group ties a use to the next Calls of the message's calls.
type group struct {
	Use
	Calls int `json:"calls"`
	// Problem is why the use could not be turned into calls.
	Problem *actionabi.Error `json:"problem,omitempty"`
}

// Builder makes a reply from a vendor's output.
type Builder struct {
	memo  memo
	ids   CallIDs
	texts []string
	calls []actionabi.ToolCall
}

// NewBuilder begins the named provider's reply to a history.
func NewBuilder(provider string, history []actionabi.Message) *Builder {
	return &Builder{memo: memo{Provider: provider}, ids: CallIDsOf(history)}
}

// Keep adds a piece of output that every later request sends back.
func (b *Builder) Keep(raw string) { b.memo.Output = append(b.memo.Output, json.RawMessage(raw)) }

// Say adds to the message's text.
func (b *Builder) Say(text string) { b.texts = append(b.texts, text) }

// Function adds a use of one of our own tools.
func (b *Builder) Function(use Use, arguments string) {
	b.add(group{Use: use}, actionabi.ToolCall{Name: use.Name, Arguments: cmp.Or(arguments, "{}")})
}

// Native adds a use of the vendor's tools with the calls that carry it out. One with a problem
// becomes a call that no action can answer, so that the host stops the turn there.
func (b *Builder) Native(use Use, calls []actionabi.ToolCall, problem *actionabi.Error) {
	use.Native = true
	if problem != nil {
		calls = []actionabi.ToolCall{{Name: "unusable:" + use.Name, Arguments: "{}"}}
	}
	b.add(group{Use: use, Problem: problem}, calls...)
}

func (b *Builder) add(g group, calls ...actionabi.ToolCall) {
	g.Calls, calls[0].Confirm = len(calls), g.Confirm
	b.memo.Groups = append(b.memo.Groups, g)
	for _, call := range calls {
		call.ID = b.ids.Claim(g.ID)
		b.calls = append(b.calls, call)
	}
}

// Reply ends the reply.
func (b *Builder) Reply(ending actionabi.Ending, usage actionabi.Usage) (actionabi.ModelReply, error) {
	for _, g := range b.memo.Groups {
		// Keeping it would mean asking a person to approve what will not run.
		if g.Confirm != "" && ending == actionabi.CutShort {
			return actionabi.ModelReply{Usage: usage}, actionabi.Errorf(actionabi.BadModelReply, "The model's reply was cut short at a call that needs approval.").
				WithFix("If it keeps happening, lower the effort or try another model.")
		}
	}
	opaque, err := json.Marshal(b.memo)
	message := actionabi.Message{Role: actionabi.Assistant, Text: strings.TrimSpace(strings.Join(b.texts, "")), Calls: b.calls, Opaque: string(opaque)}
	return actionabi.ModelReply{Message: message, Ending: ending, Usage: usage}, err
}
