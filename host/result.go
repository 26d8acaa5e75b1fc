package host

import (
	"encoding/json"

	"github.com/bridle/bridle/actionabi"
)

// Result is how a task went.
type Result struct {
	AgentResult AgentResult `json:"agentResult"`
	// StructuredOutput is {} unless the run succeeded with an output schema, or with a flow's query.
	StructuredOutput json.RawMessage `json:"structuredOutput"`
	// Files are the absolute paths of the run's downloads, and of the files that its actions saved.
	Files      []string   `json:"files"`
	StopReason StopReason `json:"stopReason"`
	Usage      Usage      `json:"usage"`
	// Flow is set for a run that was recorded, or in which a flow was mended.
	Flow *FlowResult `json:"flow,omitempty"`
	// Error is why the run stopped short of done, or the denial or lost download that kept
	// it from succeeding.
	Error *actionabi.Error `json:"error,omitempty"`
}

// failure is the result's error or, for a task that the model gave up on, its account of why.
func (r Result) failure() error {
	switch {
	case r.Error != nil:
		return r.Error
	case !r.AgentResult.Success:
		return actionabi.Errorf(actionabi.ActionFailed, "The model could not do it: %.500q.", r.AgentResult.Message).WithFix("Check the page, or reword the goal.")
	}
	return nil
}

// FlowResult is a flow that a run has recorded or mended.
type FlowResult struct {
	// Text is its file. It is empty if the run did not succeed, or if there is an Error.
	Text  string `json:"text,omitempty"`
	Mends []Mend `json:"mends,omitempty"`
	// Error is why a run that succeeded left no flow that would replay it.
	Error *actionabi.Error `json:"error,omitempty"`
}

// Mend is a step, counted from 1, that a model stood in for.
type Mend struct {
	Step   int    `json:"step"`
	Line   int    `json:"line"`
	Reason string `json:"reason"`
	// Was is the step as the flow had it, and Now the steps in its place.
	Was string   `json:"was"`
	Now []string `json:"now"`
}

// AgentResult is the agent's own account of a run.
type AgentResult struct {
	// Success needs Completed, the model's claim of success, and no [Result.Error].
	Success bool `json:"success"`
	// Completed means that done was called.
	Completed bool           `json:"completed"`
	Message   string         `json:"message"`
	Actions   []ActionRecord `json:"actions"`
}

// ActionRecord is one action of a run.
type ActionRecord struct {
	Type   string          `json:"type"`
	Params json.RawMessage `json:"params"`
	Result ActionResult    `json:"result"`
}

// ActionResult is an action's reply without the page's content.
type ActionResult struct {
	Success bool             `json:"success"`
	Message string           `json:"message,omitempty"`
	URL     string           `json:"url,omitempty"`
	Error   *actionabi.Error `json:"error,omitempty"`
}

// Usage is what a run spent.
type Usage struct {
	actionabi.Usage
	Steps int `json:"steps"`
	// ModelCalls counts requests to a model. A flow's own steps are none.
	ModelCalls int   `json:"modelCalls"`
	ModelMs    int64 `json:"modelMs"`
	ElapsedMs  int64 `json:"elapsedMs"`
}

func (u *Usage) add(spent Usage) {
	u.Usage, u.Steps, u.ModelCalls, u.ModelMs = u.Plus(spent.Usage), u.Steps+spent.Steps, u.ModelCalls+spent.ModelCalls, u.ModelMs+spent.ModelMs
}

// StopReason says why a run ended.
type StopReason string

// The reasons for which a run ends.
const (
	StopDone      StopReason = "done"
	StopMaxSteps  StopReason = "max_steps"
	StopTimeout   StopReason = "timeout"
	StopMaxTokens StopReason = "max_tokens"
	StopCircles   StopReason = "circles"
	StopCancelled StopReason = "cancelled"
	StopDenied    StopReason = "denied"
	StopError     StopReason = "error"
)
