package host

import (
	"encoding/json"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/providers/flow"
)

// Defaults for a [Task]'s limits.
const (
	DefaultMaxSteps      = 20
	DefaultMaxSeconds    = 900
	DefaultContextTokens = 100_000
)

// Mode says how a model sees a page and points at it.
type Mode string

// The modes.
const (
	// DOM is snapshots and refs alone.
	DOM Mode = "dom"
	// Hybrid adds screenshots and points where they help.
	Hybrid Mode = "hybrid"
	// CUA uses the vendor's own computer-use tools.
	CUA Mode = "cua"
)

// Task is a job for the loop.
type Task struct {
	// Task says what to do, in plain language. A scripted provider needs none.
	Task string `json:"task"`
	// StartURL is opened first, and may leave out its scheme. Without it the run starts from
	// the session's current page.
	StartURL string `json:"startUrl,omitempty"`
	// Provider and Model choose who decides. Model may carry the provider, as in
	// "chat/qwen3", or be an id that a provider knows as its own. A provider alone means its
	// default, and neither means the host's model.
	Provider string `json:"provider,omitempty"`
	Model    string `json:"model,omitempty"`
	// Providers are for this task alone, such as one with its own key. They come before the session's and the host's.
	Providers []actionabi.Provider `json:"-"`
	// Mode is [Hybrid] by default.
	Mode Mode `json:"mode,omitempty"`
	// ExcludeTools names actions, or Stagehand's tools, that the model may not call.
	ExcludeTools []string `json:"excludeTools,omitempty"`
	// UseSearch gives the model the search action, for which the host needs [WithSearch].
	UseSearch bool `json:"useSearch,omitempty"`
	// OutputSchema is a JSON Schema. The run succeeds only with an output that fits it.
	OutputSchema json.RawMessage `json:"outputSchema,omitempty"`
	// Condition is asserted on the final page, in plain language, before a success is accepted.
	Condition string `json:"condition,omitempty"`
	// Flow, if set, decides the steps, and gives Task and StartURL where they are empty. The
	// model is then asked only by steps in plain language, and to Mend.
	Flow *flow.Flow `json:"-"`
	// Mend lets the model stand in for a flow's step whose target cannot be acted on.
	Mend bool `json:"mend,omitempty"`
	// Record has the result carry a flow that replays the run.
	Record bool `json:"record,omitempty"`
	// SystemPrompt is added to bridle's own.
	SystemPrompt string `json:"systemPrompt,omitempty"`
	// Variables are filled in for %key% in the arguments of built-in actions. The model sees their names.
	Variables map[string]string `json:"variables,omitempty"`
	// VariableDescriptions tell the model what some of them are for.
	VariableDescriptions map[string]string `json:"variableDescriptions,omitempty"`
	// MaxSteps limits model turns. Zero means [DefaultMaxSteps].
	MaxSteps int `json:"maxSteps,omitempty"`
	// MaxSeconds limits the whole run. Zero means [DefaultMaxSeconds].
	MaxSeconds float64 `json:"maxSeconds,omitempty"`
	// MaxTokens limits input plus output over all turns, and is checked between them. Zero means no limit.
	MaxTokens int `json:"maxTokens,omitempty"`
	// ContextTokens is the size of history at which the loop starts afresh from a summary.
	// Zero means [DefaultContextTokens].
	ContextTokens int `json:"contextTokens,omitempty"`
}
