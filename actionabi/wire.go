package actionabi

import "encoding/json"

// Method says what a [Request] or a [HostRequest] asks, and so which of its fields are set.
type Method string

// What the host asks of a plugin.
const (
	// Describe is answered with Manifest. Only the tool that builds a plugin asks it.
	Describe Method = "describe"
	// Configure has Settings, and is the first request to each instance. Its answer is empty, or
	// has a Manifest with the specs of Providers as the settings make them.
	Configure Method = "configure"
	// RunAction has Name and Call, and is answered with Outcome.
	RunAction Method = "run"
	// Generate has Name and Model, and is answered with Turn.
	Generate Method = "generate"
	// Decide has Name and Question, and is answered with Answer.
	Decide Method = "decide"
)

// Request is a message from the host to a plugin.
type Request struct {
	Method Method `json:"method"`
	// Name is that of the plugin's action, provider or policy.
	Name     string          `json:"name,omitempty"`
	Settings json.RawMessage `json:"settings,omitempty"`
	Call     *Call           `json:"call,omitempty"`
	Model    *ModelRequest   `json:"model,omitempty"`
	Question *Question       `json:"question,omitempty"`
}

// Response is a plugin's answer to a [Request]: Error, or the field that its method names.
// A failed action may have an Outcome too, for what it did get done, and a failed provider
// a Turn, for its Usage.
type Response struct {
	Error    *Error      `json:"error,omitempty"`
	Manifest *Manifest   `json:"manifest,omitempty"`
	Outcome  *Outcome    `json:"outcome,omitempty"`
	Turn     *ModelReply `json:"turn,omitempty"`
	Answer   *Answer     `json:"answer,omitempty"`
}

// What a plugin asks of the host, each under a capability.
const (
	// DoAction has Action and Args, and is answered with Reply, even beside an Error.
	DoAction Method = "action"
	// SendHTTP has HTTP, and is answered with HTTP.
	SendHTTP Method = "http"
	// AskModel has Model, and is answered with Turn.
	AskModel Method = "model"
	// StoreGet has Key, and is answered with Value if there is one.
	StoreGet Method = "store.get"
	// StoreSet has Key and Value. With no Value, or null, it deletes the key.
	StoreSet Method = "store.set"
	// StoreKeys is answered with Keys, in order.
	StoreKeys Method = "store.keys"
)

// HostRequest is a message from a plugin to the host, sent while it handles a [Request].
type HostRequest struct {
	Method Method          `json:"method"`
	Action string          `json:"action,omitempty"`
	Args   json.RawMessage `json:"args,omitempty"`
	HTTP   *HTTPRequest    `json:"http,omitempty"`
	Model  *ModelRequest   `json:"model,omitempty"`
	Key    string          `json:"key,omitempty"`
	Value  json.RawMessage `json:"value,omitempty"`
}

// HostResponse is the host's answer to a [HostRequest].
type HostResponse struct {
	Error *Error          `json:"error,omitempty"`
	Reply *Reply          `json:"reply,omitempty"`
	HTTP  *HTTPResponse   `json:"http,omitempty"`
	Turn  *ModelReply     `json:"turn,omitempty"`
	Value json.RawMessage `json:"value,omitempty"`
	Keys  []string        `json:"keys,omitempty"`
}

// HTTPRequest is a request that the host makes for a plugin. Body is base64 in JSON.
type HTTPRequest struct {
	// Method is GET if it is empty.
	Method  string            `json:"method,omitempty"`
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers,omitempty"`
	Body    []byte            `json:"body,omitempty"`
	// Credential names one of the manifest's for the host to add.
	Credential string `json:"credential,omitempty"`
}

// HTTPResponse is a server's answer, whatever its status. Header names are in lower case.
type HTTPResponse struct {
	Status int `json:"status"`
	// URL is where the answer came from, if the request was redirected.
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	Body    []byte            `json:"body,omitempty"`
}
