package mcp

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/host"
)

// Client is one user of a server's tools, with tabs and cookies that no other sees. It is safe
// for concurrent use, and runs one tool at a time.
type Client struct {
	server *Server
	// folder is the client's own within the output folder, if it has one.
	folder string
	life   context.Context
	end    context.CancelFunc
	// turn is held by the running tool.
	turn chan struct{}
	// closing keeps a browser from opening until the last has let go of its profile.
	closing sync.Mutex

	mutex   sync.Mutex
	name    string
	session *host.Session
	// report takes the progress of the running tool, and is nil when there is none.
	report func(string)
	idle   *time.Timer
	// expired is set when the browser has been closed without the client's asking.
	expired bool
}

// Result is a tool's answer. A failure is a result too, for the model to read.
type Result struct {
	Text   string
	Images []actionabi.Image
	// Error is also at the start of Text.
	Error *actionabi.Error
	// Task is set by browser_agent.
	Task *host.Result
}

// NewClient returns a client, which must be closed. Its browser opens with its first tool.
func (s *Server) NewClient() *Client {
	c := &Client{server: s, name: "mcp", turn: make(chan struct{}, 1)}
	c.life, c.end = context.WithCancel(s.life)
	return c
}

// Call runs a tool. args is a JSON object, or empty.
func (c *Client) Call(ctx context.Context, name string, args json.RawMessage) Result {
	return c.call(ctx, name, args, func(string) {})
}

func (c *Client) call(ctx context.Context, name string, raw json.RawMessage, report func(string)) Result {
	at := slices.IndexFunc(c.server.tools, func(tool tool) bool { return tool.Name == name })
	if at < 0 {
		return failed(actionabi.Errorf(actionabi.UnknownAction, "There is no tool %.60q.", name).WithFix("Use one of %s.", namesOf(c.server.tools)))
	}
	tool := c.server.tools[at]
	args, failure := tool.parse(raw)
	if failure != nil {
		return failed(failure)
	}
	// Closing does not wait its turn, so that it can end a tool that is running.
	if tool.run == nil {
		c.closeBrowser(false)
		return Result{Text: "Closed."}
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.life, cancel)()
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return failed(ctx.Err())
	}
	session, expired, err := c.begin(report)
	if err != nil {
		return failed(err)
	}
	defer c.finish()
	result := tool.run(ctx, session, args)
	if expired {
		result.Text += "\nThe earlier browser was closed while it was not in use, so its tabs and refs are gone."
	}
	return result
}

func (c *Client) begin(report func(string)) (_ *host.Session, expired bool, err error) {
	c.closing.Lock()
	defer c.closing.Unlock()
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.life.Err() != nil {
		return nil, false, actionabi.Errorf(actionabi.BrowserUnavailable, "The client has been closed.").WithFix("Open a new one.")
	}
	if c.session == nil {
		options := host.SessionOptions{Listeners: []host.Listener{c.listen}, Folder: c.folder, SharedFiles: true}
		if c.session, err = c.server.host.OpenSession(options); err != nil {
			return nil, false, err
		}
		c.session.SetClient(c.name)
	}
	if c.idle != nil {
		c.idle.Stop()
	}
	c.report, c.expired, expired = report, false, c.expired
	return c.session, expired, nil
}

func (c *Client) finish() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.report = nil
	if timeout := c.server.options.IdleTimeout; timeout > 0 && c.session != nil {
		c.idle = time.AfterFunc(timeout, c.expire)
	}
}

func (c *Client) listen(event host.Event) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if message := progressOf(event); message != "" && c.report != nil {
		c.report(message)
	}
	return nil
}

// setName names the client in the audit log.
func (c *Client) setName(name string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.name = name
}

func (c *Client) hasBrowser() bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.session != nil
}

// expire closes the browser, unless a tool is running.
func (c *Client) expire() {
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
		c.abandon()
	default:
	}
}

// abandon closes the browser of a client that may yet come back.
func (c *Client) abandon() { c.closeBrowser(true) }

func (c *Client) closeBrowser(unasked bool) {
	c.closing.Lock()
	defer c.closing.Unlock()
	c.mutex.Lock()
	session := c.session
	c.session, c.expired = nil, unasked && (c.expired || session != nil)
	if c.idle != nil {
		c.idle.Stop()
	}
	c.mutex.Unlock()
	if session != nil {
		_ = session.Close() // it is of no more use either way
	}
}

// Close cancels the client's calls, and discards its tabs and cookies.
func (c *Client) Close() {
	c.end()
	c.closeBrowser(false)
}

// failed is for a failure in which no page had a say.
func failed(err error) Result {
	failure := actionabi.AsError(err, actionabi.ActionFailed)
	return Result{Text: failure.Error(), Error: failure}
}

func fenced(session *host.Session, reply actionabi.Reply) Result {
	return Result{Text: session.Fence(reply), Images: reply.Images, Error: reply.Error}
}
