package mcp

import (
	"context"
	"crypto/rand"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/bridle/bridle/actionabi"
)

// From this version on, the protocol has no sessions, and a server sends no requests. It answers
// a call with the form that it needs filled, and the client repeats the call with the answer.
const firstSessionlessVersion = "2026-07-28"

const formID = "prompt"

// calls runs tool calls apart from their requests. One that needs a person is parked and then
// resumed, because running it again would repeat its earlier steps, and could apply the
// answer to another element.
type calls struct {
	client *Client

	mutex sync.Mutex
	// parked holds the calls that wait for an answer, by their request state.
	parked map[string]*runningCall
}

type runningCall struct {
	cancel context.CancelFunc
	forms  chan pendingForm
	result chan Result
	// progress goes to whichever request is waiting, and reported counts what has gone.
	progress chan string
	reported float64
	// answer is that of the last form that went to the client.
	answer chan<- *sdk.ElicitResult
}

// pendingForm has a channel of its own, so that a late answer reaches no later form.
type pendingForm struct {
	form   *sdk.ElicitParams
	answer chan *sdk.ElicitResult
}

// serve starts or resumes a call, and returns its result or its next form.
func (c *calls) serve(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
	var call *runningCall
	if request.Params.RequestState == "" {
		c.withdrawForms()
		call = c.start(ctx, request)
	} else if call = c.resume(request.Params); call == nil {
		return onTheWire(failed(actionabi.Errorf(actionabi.Denied, "This answer is to a question that has been answered or withdrawn.").
			WithFix("Call the tool afresh."))), nil
	}
	defer context.AfterFunc(ctx, call.cancel)()
	for {
		select {
		case message := <-call.progress:
			call.notify(ctx, request, message)
		case result := <-call.result:
			for len(call.progress) > 0 {
				call.notify(ctx, request, <-call.progress)
			}
			return onTheWire(result), nil
		case pending := <-call.forms:
			state := rand.Text()
			c.mutex.Lock()
			c.parked[state], call.answer = call, pending.answer
			c.mutex.Unlock()
			return &sdk.CallToolResult{InputRequests: sdk.InputRequestMap{formID: pending.form}, RequestState: state}, nil
		}
	}
}

func (c *calls) start(ctx context.Context, request *sdk.CallToolRequest) *runningCall {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	call := &runningCall{cancel: cancel, forms: make(chan pendingForm), result: make(chan Result, 1), progress: make(chan string, 100)}
	if showsForms(request.ClientCapabilities()) {
		show := elicitor(call.showByRoundTrip)
		if request.ProtocolVersion() < firstSessionlessVersion {
			show = request.Session.Elicit
		}
		ctx = context.WithValue(ctx, elicitorKey{}, show)
	}
	if info := request.ClientInfo(); info != nil && info.Name != "" {
		c.client.setName(info.Name)
	}
	go func() {
		defer cancel()
		call.result <- c.client.call(ctx, request.Params.Name, request.Params.Arguments, call.report)
	}()
	return call
}

// report drops what a slow client has no room for, so that it cannot hold up the task.
func (r *runningCall) report(message string) {
	select {
	case r.progress <- message:
	default:
	}
}

func (r *runningCall) notify(ctx context.Context, request *sdk.CallToolRequest, message string) {
	if token := request.Params.GetProgressToken(); token != nil {
		r.reported++
		// The task goes on without a client that has stopped listening.
		_ = request.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{ProgressToken: token, Progress: r.reported, Message: message})
	}
}

func onTheWire(result Result) *sdk.CallToolResult {
	sent := &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: result.Text}}, IsError: result.Error != nil}
	for _, image := range result.Images {
		sent.Content = append(sent.Content, &sdk.ImageContent{MIMEType: image.MediaType, Data: image.Data})
	}
	if result.Task != nil {
		sent.StructuredContent = result.Task
	}
	return sent
}

// resume gives a parked call its answer. It returns nil if there is no such call.
func (c *calls) resume(params *sdk.CallToolParamsRaw) *runningCall {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	call := c.parked[params.RequestState]
	if call != nil {
		delete(c.parked, params.RequestState)
		answer, _ := params.InputResponses[formID].(*sdk.ElicitResult) // none declines
		call.answer <- answer
	}
	return call
}

// withdrawForms cancels the parked calls. A client need never come back to one, and it
// would hold up the session.
func (c *calls) withdrawForms() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, call := range c.parked {
		call.cancel()
	}
	clear(c.parked)
}

func (r *runningCall) showByRoundTrip(ctx context.Context, form *sdk.ElicitParams) (*sdk.ElicitResult, error) {
	pending := pendingForm{form, make(chan *sdk.ElicitResult, 1)}
	select {
	case r.forms <- pending:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	select {
	case answer := <-pending.answer:
		return answer, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
