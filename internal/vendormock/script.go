package vendormock

import (
	"encoding/json"
	"image"
	"slices"
	"strings"
)

// Script answers each request that kept the rules, retries included. Calls do not overlap.
type Script func(Request) Reply

// Sequence gives the replies in order, and then repeats the last.
func Sequence(replies ...Reply) Script {
	return func(request Request) Reply { return replies[min(request.Index, len(replies)-1)] }
}

// Args are a call's arguments.
type Args = map[string]any

// Request is a request in no vendor's terms.
type Request struct {
	// Index counts from 0 the requests that the script has answered.
	Index int
	// Turn counts the model's turns so far. It is 0 when a conversation starts.
	Turn                  int
	Model, System, Effort string
	// Tools holds each function's schema by its name.
	Tools map[string]json.RawMessage
	// Computer is set if the vendor's own tools are offered, less the Disabled members.
	Computer bool
	Disabled []string
	// Results, Text and Images are what has come since the model's last turn. Images includes those of Results.
	Results []Result
	Text    string
	Images  []image.Image
	// InputTokens includes CachedTokens.
	InputTokens, CachedTokens int
}

// Result answers one call.
type Result struct {
	Text string
	// Failed is the wire's mark of an error. OpenAI's APIs have none.
	Failed bool
	// Acknowledged is set if it acknowledges a safety check.
	Acknowledged bool
}

// Said is all the text that is new to the model.
func (r Request) Said() string {
	var texts []string
	for _, result := range r.Results {
		texts = append(texts, result.Text)
	}
	return strings.Join(append(texts, r.Text), "\n")
}

// Reply is what a script answers. The zero Reply is an empty message.
type Reply struct {
	Text   string
	Calls  []Call
	Ending Ending
	// Failure, if set, is sent in place of a message, with RetryAfter in seconds if that is set.
	Failure    Failure
	RetryAfter string
	// Body, if set, is sent as it is with status 200.
	Body string
}

// Call is a use of a tool.
type Call struct {
	Name string
	Args Args
	// Native marks one of the vendor's computer-use actions. For OpenAI, those of a reply that
	// follow one another make one batch.
	Native bool
	// Safety, if set, is the message of a safety check.
	Safety string
}

// Function is a call of a tool that the request declares.
func Function(name string, args Args) Call { return Call{Name: name, Args: args} }

// Native is a use of the vendor's computer-use tools.
func Native(name string, args Args) Call { return Call{Name: name, Args: args, Native: true} }

// Calls is a reply that makes calls.
func Calls(calls ...Call) Reply { return Reply{Calls: slices.Clone(calls)} }

// Done is a reply that calls the done action with success.
func Done(message string) Reply {
	return Calls(Function("done", Args{"success": true, "message": message}))
}

// Ending is how a reply of status 200 ends. The zero value is a normal ending.
type Ending string

// The other endings.
const (
	// CutOff is the output limit, reached within the last call or, with none, while reasoning.
	CutOff  Ending = "cut off"
	Refusal Ending = "refusal"
	// Broken is a failure of a schema, of a call's syntax or of the server.
	Broken  Ending = "broken"
	Unknown Ending = "unknown"
	// Paused asks the client to go on, which only Anthropic and Gemini do.
	Paused Ending = "paused"
)

// Failure is an error that each vendor words in its own way.
type Failure string

// The failures that a script may send.
const (
	RateLimited Failure = "rate limited"
	Overloaded  Failure = "overloaded"
	QuotaSpent  Failure = "quota spent"
	TooLong     Failure = "too long"
	BadKey      Failure = "bad key"
	NoSuchModel Failure = "no such model"
	badRequest  Failure = "bad request"
)

// Every reply of status 200 from a vendor's mock costs OutputTokens, which include ReasoningTokens.
const (
	OutputTokens    = 30
	ReasoningTokens = 20
)
