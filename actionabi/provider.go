package actionabi

import (
	"context"
	"encoding/json"
)

// Provider decides what to do next, usually by asking a model. One value serves every
// session of a host, so Generate must be safe for concurrent use; what it needs to
// remember about a run goes in [Message.Opaque].
type Provider interface {
	Spec() ProviderSpec
	// Generate returns the next turn. After a [BadModelReply] error the loop asks again,
	// after [ContextFull] it starts afresh from a summary, and any other error ends the run.
	// The reply's Usage is counted even beside an error.
	Generate(ctx context.Context, request ModelRequest) (ModelReply, error)
}

// ProviderSpec describes a provider.
type ProviderSpec struct {
	// Name is what comes before the slash in "chat/qwen3".
	Name string `json:"name"`
	// Scripted marks a provider that follows a finite script in place of a model. Its runs
	// have no default step limit, may repeat themselves and are never summarised.
	Scripted bool `json:"scripted,omitempty"`
	// DefaultModel is the model of a task that names only the provider.
	DefaultModel string `json:"defaultModel,omitempty"`
	// ModelPrefixes begin the ids that need no provider's name, such as "claude-".
	ModelPrefixes []string `json:"modelPrefixes,omitempty"`
	// TextOnly marks a provider whose models cannot see. They are sent no images.
	TextOnly bool `json:"textOnly,omitempty"`
	// ComputerUse marks a provider that honours [ModelRequest.Computer].
	ComputerUse bool `json:"computerUse,omitempty"`
	// Coordinates are those in which its models give places in a picture.
	Coordinates Coordinates `json:"coordinates,omitzero"`
}

// Coordinates say how a model gives places in a picture. The zero value is pixels, with x
// first. The host converts every point in a call, so a provider passes the numbers on.
type Coordinates struct {
	// Scale, if set, is the number at the far edge of each axis, such as 1000.
	Scale int `json:"scale,omitempty"`
	// YFirst is set where a box is [top, left, bottom, right]. Points are always x, y.
	YFirst bool `json:"yFirst,omitempty"`
}

// ModelRequest is a conversation so far. Within a run System, Tools and Computer never change, and
// Messages only grows, until the loop starts afresh from a summary.
type ModelRequest struct {
	// Model is what comes after the provider's name and the slash.
	Model    string    `json:"model,omitempty"`
	System   string    `json:"system"`
	Tools    []Tool    `json:"tools"`
	Messages []Message `json:"messages"`
	// Computer asks for the vendor's own computer-use tools, besides Tools.
	Computer *Computer `json:"computer,omitempty"`
}

// Computer is the screen of a run in the mode cua. The provider turns each use of its
// vendor's tools into one or more calls of the built-in actions, with points as targets such
// as "120,340". Each user's message then has a picture of the screen as its one image.
type Computer struct {
	// Width and Height are those of the first picture, in pixels.
	Width  int `json:"width"`
	Height int `json:"height"`
	// Excluded are the actions that the task does not allow. Calls of them fail.
	Excluded []string `json:"excluded,omitempty"`
}

// Tool is an action as a model sees it.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema"`
	// Positional is the action's [ActionSpec.Positional].
	Positional []string `json:"positional,omitempty"`
}

// Role says who wrote a message.
type Role string

// The two sides of a conversation.
const (
	User      Role = "user"
	Assistant Role = "assistant"
)

// Message is one turn. An assistant's has Text, Calls and Opaque. A user's has one of
// Results for each call of the turn before, in order, and then any Text and Images.
type Message struct {
	Role    Role         `json:"role"`
	Results []ToolResult `json:"results,omitempty"`
	Text    string       `json:"text,omitempty"`
	Images  []Image      `json:"images,omitempty"`
	Calls   []ToolCall   `json:"calls,omitempty"`
	// URL, in a user's message, is the address of the current tab.
	URL string `json:"url,omitempty"`
	// Opaque is the provider's own, such as signed reasoning. The host hands it back
	// unchanged in every later request. It must be valid UTF-8.
	Opaque string `json:"opaque,omitempty"`
}

// ToolCall is a model's request to run an action.
type ToolCall struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Arguments is JSON text as the model wrote it, which may be malformed.
	Arguments string `json:"arguments"`
	// Confirm is a vendor's reason why a person must approve the call. The host asks before
	// it runs anything of the turn, and a no ends the run, so a turn in a history had its yes.
	Confirm string `json:"confirm,omitempty"`
}

// ToolResult answers one [ToolCall].
type ToolResult struct {
	CallID string `json:"callId"`
	// Text is the whole reply as a model reads it, with any error.
	Text   string          `json:"text"`
	Images []Image         `json:"images,omitempty"`
	Data   json.RawMessage `json:"data,omitempty"`
	Error  *Error          `json:"error,omitempty"`
}

// ModelReply is a provider's turn.
type ModelReply struct {
	Message Message `json:"message"`
	Ending  Ending  `json:"ending"`
	Usage   Usage   `json:"usage"`
}

// Ending says how a reply ended. Calls run only after a [Finished] one.
type Ending string

// The ways in which a reply can end.
const (
	Finished Ending = "finished"
	CutShort Ending = "cut_short"
	Refused  Ending = "refused"
)

// Usage counts tokens. Input includes CachedInput, and Output includes Reasoning.
type Usage struct {
	InputTokens       int `json:"inputTokens"`
	CachedInputTokens int `json:"cachedInputTokens"`
	OutputTokens      int `json:"outputTokens"`
	ReasoningTokens   int `json:"reasoningTokens"`
}

// Plus returns the sum of two counts.
func (u Usage) Plus(other Usage) Usage {
	return Usage{
		InputTokens:       u.InputTokens + other.InputTokens,
		CachedInputTokens: u.CachedInputTokens + other.CachedInputTokens,
		OutputTokens:      u.OutputTokens + other.OutputTokens,
		ReasoningTokens:   u.ReasoningTokens + other.ReasoningTokens,
	}
}

// Total is input plus output.
func (u Usage) Total() int { return u.InputTokens + u.OutputTokens }
