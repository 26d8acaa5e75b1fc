package api

import (
	"cmp"
	"context"
	"crypto/rand"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/providers/caller"
	"github.com/bridle/bridle/host"
	"github.com/bridle/bridle/host/report"
)

// SessionRequest opens a session. Nothing in it can widen the server's policy.
type SessionRequest struct {
	ID    string `json:"id,omitempty" jsonschema:"Up to 64 letters, digits, hyphens and underscores. Default: a random one"`
	Model string `json:"model,omitempty" jsonschema:"The model of its steps and tasks, in place of the server's. The provider caller is the client's own"`
	Access
}

// Access is what a session and a task both may ask for.
type Access struct {
	host.BrowserOptions
	Allow  []string      `json:"allow,omitempty" jsonschema:"Narrows the session to those of these hosts that the server allows too"`
	APIKey string        `json:"apiKey,omitempty" jsonschema:"A key for the model's vendor, in place of the server's"`
	Caller caller.Config `json:"caller,omitzero" jsonschema:"What the client's own model can do"`
	Ask    bool          `json:"ask,omitempty" jsonschema:"Wait for the client to answer approvals and questions. Otherwise they are refused"`
}

// SessionInfo describes an open session.
type SessionInfo struct {
	ID      string    `json:"id"`
	Created time.Time `json:"created"`
	// URL and Title are those of its latest reply.
	URL   string `json:"url,omitempty"`
	Title string `json:"title,omitempty"`
	// Task is the id of the one that is running.
	Task string `json:"task,omitempty"`
	// Controlled is set while a person has taken over.
	Controlled bool `json:"controlled,omitempty"`
	// Prompts counts the approvals and questions that wait.
	Prompts int `json:"prompts,omitempty"`
}

// session is a host's session, and what its clients share.
type session struct {
	*host.Session
	server    *Server
	model     string
	events    *stream
	questions questions
	// recording is the running task's recorder, and calls has what happens outside tasks.
	recording atomic.Pointer[report.Recorder]
	calls     report.Recorder
	// turn is held by the running action or task, so that each event is known to be its own.
	turn chan struct{}
	life context.Context
	end  context.CancelFunc

	mu   sync.Mutex
	info SessionInfo
	// users counts the calls, tasks and controls that keep it from being idle.
	users int
	idle  *time.Timer
	// asks is set while the client answers prompts, and approvers counts the streams that do.
	asks      bool
	approvers int
	// claimed is set from when somebody asks for the control until they hand it back.
	claimed bool
	control *hold
}

var sessionID = regexp.MustCompile(`^[\w-]{1,64}$`)

// ValidSessionID reports whether a client may give a session this id.
func ValidSessionID(id string) bool { return sessionID.MatchString(id) }

func newID() string { return strings.ToLower(rand.Text()[:16]) }

func (s *Server) sessionRoutes() {
	handleJSON(s, route{pattern: "POST /v1/sessions", name: "openSession", summary: "Open a browser context with tabs and cookies of its own", status: http.StatusCreated},
		func(_ *http.Request, request SessionRequest) (SessionInfo, error) {
			opened, err := s.openSession(request)
			if err != nil {
				return SessionInfo{}, err
			}
			return opened.describe(), nil
		})
	handleJSON(s, route{pattern: "GET /v1/sessions", name: "listSessions", summary: "List the open sessions, oldest first"},
		func(*http.Request, none) ([]SessionInfo, error) {
			s.mu.Lock()
			open := slices.Collect(maps.Values(s.sessions))
			s.mu.Unlock()
			list := []SessionInfo{}
			for _, each := range open {
				list = append(list, each.describe())
			}
			slices.SortFunc(list, func(one, other SessionInfo) int { return one.Created.Compare(other.Created) })
			return list, nil
		})
	inSession(s, route{pattern: "GET /v1/sessions/{session}", name: "getSession", summary: "Describe a session"},
		func(_ *http.Request, in *session, _ none) (SessionInfo, error) { return in.describe(), nil })
	inSession(s, route{pattern: "DELETE /v1/sessions/{session}", name: "closeSession", summary: "Cancel what a session is doing, and close it"},
		func(_ *http.Request, in *session, _ none) (none, error) {
			s.closeSession(in)
			return none{}, nil
		})
}

// inSession is [handleJSON] for a path that names a session.
func inSession[In, Out any](s *Server, r route, serve func(*http.Request, *session, In) (Out, error)) {
	handleJSON(s, r, func(request *http.Request, in In) (out Out, err error) {
		found, err := s.session(request.PathValue("session"))
		if err != nil {
			return out, err
		}
		return serve(request, found, in)
	})
}

func (s *Server) session(id string) (*session, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if found := s.sessions[id]; found != nil {
		return found, nil
	}
	return nil, actionabi.Errorf(NotFound, "There is no session %.64q; one closes after %s unused.", id, s.config.Idle).WithFix("Open one with POST /v1/sessions.")
}

func (s *Server) openSession(request SessionRequest) (_ *session, err error) {
	opened := &session{server: s, model: request.Model, turn: make(chan struct{}, 1), events: newStream(), asks: request.Ask, info: SessionInfo{ID: cmp.Or(request.ID, newID()), Created: time.Now()}}
	if !ValidSessionID(opened.info.ID) {
		return nil, badRequest("%.80q cannot be a session's id.", request.ID).WithFix("Use up to 64 letters, digits, hyphens and underscores.")
	}
	options := host.SessionOptions{Listeners: []host.Listener{opened.record, opened.note}, Frames: true, Browser: request.BrowserOptions, Allow: request.Allow, Model: request.Model}
	if options.Providers, err = opened.providers(request.Model, request.Access); err != nil {
		return nil, err
	}
	// A later session of the same name must not find this one's files.
	if !s.config.Private {
		options.Folder = "session-" + newID()
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.life.Err() != nil:
		return nil, actionabi.Errorf(actionabi.BrowserUnavailable, "The server is stopping.").WithFix("Try again once it has been started.")
	case s.sessions[opened.info.ID] != nil:
		return nil, actionabi.Errorf(Conflict, "The session %s is open already.", opened.info.ID).WithFix("Use it, close it, or choose another id.")
	case len(s.sessions) >= s.config.MaxSessions:
		return nil, actionabi.Errorf(Busy, "The server has %d sessions open, which is its limit.", len(s.sessions)).WithFix("Close one, wait for a task to end, or raise --max-sessions.")
	}
	if opened.Session, err = s.host.OpenSession(options); err != nil {
		return nil, err
	}
	opened.SetClient(map[bool]string{true: "cli", false: "http"}[s.config.Private])
	opened.life, opened.end = context.WithCancel(context.WithValue(s.life, sessionKey{}, opened))
	opened.idle = time.AfterFunc(s.config.Idle, func() { s.closeSession(opened) })
	s.sessions[opened.info.ID] = opened
	return opened, nil
}

// providers are those that a request brings for its model: the client itself, or a vendor's with its key.
func (in *session) providers(model string, access Access) ([]actionabi.Provider, error) {
	name, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(model)), "/")
	withKey := in.server.config.ProviderWithKey
	switch {
	case name == "caller":
		return []actionabi.Provider{caller.New(in.askCaller, access.Caller)}, nil
	case access.APIKey == "":
		return nil, nil
	case withKey == nil || model == "":
		return nil, badRequest("An apiKey needs the model or provider that it is for, on a server that takes keys.").WithFix(`Add "model", or leave the key out.`)
	}
	provider, err := withKey(model, access.APIKey)
	return []actionabi.Provider{provider}, err
}

// unlist frees a session's id, and its place among those that may be open.
func (s *Server) unlist(closing *session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sessions[closing.info.ID] == closing {
		delete(s.sessions, closing.info.ID)
		s.emptySince = time.Now()
	}
	closing.idle.Stop()
}

func (s *Server) closeSession(closing *session) {
	s.unlist(closing)
	closing.end()
	closing.handBack()
	_ = closing.Close() // it has nothing to report
	// What was running has its last events first.
	closing.turn <- struct{}{}
	closing.events.close()
	<-closing.turn
}

func (in *session) describe() SessionInfo {
	prompts, _ := in.questions.prompts.list() // it cannot fail
	in.mu.Lock()
	defer in.mu.Unlock()
	in.info.Prompts = len(prompts)
	return in.info
}

func (in *session) change(change func()) {
	in.mu.Lock()
	defer in.mu.Unlock()
	change()
}

// use keeps the session from being closed as idle, until the function that it returns is called.
func (in *session) use() (done func()) {
	in.change(func() {
		in.users++
		in.idle.Stop()
	})
	return func() {
		in.change(func() {
			if in.users--; in.users == 0 && in.life.Err() == nil {
				in.idle.Reset(in.server.config.Idle)
			}
		})
	}
}

// exclusively runs one call at a time, until it or the session is cancelled. With ask, the client answers its prompts.
func (in *session) exclusively(ctx context.Context, ask bool, call func(context.Context)) error {
	defer in.use()()
	joint, cancel := context.WithCancel(in.life)
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	select {
	case in.turn <- struct{}{}:
		defer func() { <-in.turn }()
	case <-joint.Done():
		return joint.Err()
	}
	var always bool
	in.change(func() { always, in.asks = in.asks, in.asks || ask })
	defer in.change(func() { in.asks = always })
	call(joint)
	return nil
}
