package host

import (
	"context"
	"crypto/rand"
	"maps"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/browser"
	"github.com/bridle/bridle/internal/locatecache"
	"github.com/bridle/bridle/internal/plugin"
)

// Session is one browser context, with tabs and cookies that no other session sees. It is
// safe for concurrent use, and does one thing at a time.
type Session struct {
	host     *Host
	window   *browser.Window
	plugins  *plugin.Scope
	options  SessionOptions
	policies policySet
	// emitting keeps events in order, since a page raises questions at any time. stepNumber is that of the running task.
	emitting   sync.Mutex
	stepNumber atomic.Int64
	// handover carries a person's wish to take over to a running task.
	handover chan *Control
	// turn is held by the running call. Unlike a mutex, it can be waited for under a context.
	turn    chan struct{}
	life    context.Context
	end     context.CancelFunc
	running *run
	// recorder is set while the running task is recorded, or mended.
	recorder    *recorder
	locateCache atomic.Pointer[locatecache.Cache]
	// innerCalls counts what the outermost running action has asked of the dispatcher.
	innerCalls int
	// startOrigin is that of the running task's start URL.
	startOrigin actionabi.URL
	// id names the session in the audit log, and fence is the number in its markers.
	id, fence string
	client    atomic.Pointer[string]

	// callContext is that of the running call, for the questions that a page raises meanwhile.
	callContext           atomic.Pointer[context.Context]
	prompting, consenting sync.Mutex
	consent               consent
	// prompts counts those that have been put to a person.
	prompts atomic.Int64
	camera  camera
}

// SessionOptions set one session apart from the host's others. None can widen what policy allows.
type SessionOptions struct {
	Listeners []Listener
	Browser   BrowserOptions
	// Allow, if set, narrows the session to those of these hosts that the policies allow too.
	Allow []string
	// Folder, if set, names a folder within the output folder. The session saves its files
	// there, and can read no others.
	Folder string
	// SharedFiles lets a session with a Folder read any file that policy allows, except in the folders beside its own.
	SharedFiles bool
	// Model and Providers come before the host's.
	Model     string
	Providers []actionabi.Provider
	// Frames has a task's events carry pictures of the page, for a report or a live view. Those
	// of other calls do so while somebody uses [Session.Watch].
	Frames bool
}

// NewSession returns a session, which must be closed. It takes no time: its context opens
// with its first action.
func (h *Host) NewSession(listeners ...Listener) *Session {
	s, _ := h.OpenSession(SessionOptions{Listeners: listeners}) // only options can be at fault, and the host's have been checked
	return s
}

// OpenSession is [Host.NewSession] with options.
func (h *Host) OpenSession(options SessionOptions) (_ *Session, err error) {
	s := h.newSession(options)
	if options.Folder != "" && !filepath.IsLocal(options.Folder) {
		return nil, invalidSettings("The session's folder %q is not within the output folder.", options.Folder).WithFix("Give a plain name.")
	}
	if s.policies, err = h.policies.narrowedTo(options.Allow); err != nil {
		return nil, err
	}
	if options.Model != "" {
		if _, err := s.chooseModel(Task{}); err != nil {
			return nil, err
		}
	}
	s.window, err = h.newWindow(browser.WindowOptions{
		OutputDir: s.OutputDir(), OwnFilesOnly: options.Folder != "" && !options.SharedFiles, HideSiblings: options.Folder != "", Budget: h.settings.replyBudget,
		Ask: s.decide, AskUser: s.askUser, Secrets: h.secrets, Reveal: s.reveal, Upstream: h.upstream, Clearance: s.clearance(),
	}, options)
	if err != nil {
		return nil, err
	}
	s.life, s.end = context.WithCancel(context.Background())
	h.mu.Lock()
	defer h.mu.Unlock()
	h.sessions[s] = true
	return s, nil
}

// newSession returns as much of a session as deciding needs.
func (h *Host) newSession(options SessionOptions) *Session {
	s := &Session{
		host: h, options: options, policies: h.policies, turn: make(chan struct{}, 1), handover: make(chan *Control),
		id: rand.Text()[:12], fence: strings.ToLower(rand.Text()[:10]),
	}
	s.plugins, s.consent.hosts = plugin.NewScope(s.decide), map[string]bool{}
	s.SetClient("go")
	return s
}

// ID is the session's name in the audit log.
func (s *Session) ID() string { return s.id }

// OutputDir is the absolute path of the folder for the session's files.
func (s *Session) OutputDir() string {
	return filepath.Join(s.host.settings.outputDir, s.options.Folder)
}

var errSessionClosed = actionabi.Errorf(actionabi.BrowserUnavailable, "The session has been closed.").WithFix("Open a new one.")

// SetClient names, for the audit log, the program that uses the session. The default is "go".
func (s *Session) SetClient(name string) { s.client.Store(&name) }

// takeTurn waits for the session to be free. The context that it returns also ends when
// the session closes.
func (s *Session) takeTurn(ctx context.Context) (_ context.Context, release func(), err *actionabi.Error) {
	if s.life.Err() != nil {
		return nil, nil, errSessionClosed
	}
	select {
	case s.turn <- struct{}{}:
	case <-s.life.Done():
		return nil, nil, errSessionClosed
	case <-ctx.Done():
		return nil, nil, actionabi.AsError(ctx.Err(), actionabi.Cancelled)
	}
	ctx, cancel := context.WithCancel(s.plugins.Attach(ctx))
	stop := context.AfterFunc(s.life, cancel)
	s.callContext.Store(&ctx)
	s.consenting.Lock()
	maps.DeleteFunc(s.consent.hosts, func(_ string, yes bool) bool { return !yes })
	s.consenting.Unlock()
	return ctx, func() {
		s.callContext.Store(nil)
		stop()
		cancel()
		<-s.turn
	}, nil
}

// Do runs one action, waits for what it sets off, and says what changed. args is anything
// that marshals to a JSON object, or nil. The error, if any, is also the reply's Error, and
// the session stays usable after it.
func (s *Session) Do(ctx context.Context, action string, args any) (actionabi.Reply, error) {
	ctx, release, failure := s.takeTurn(ctx)
	if failure != nil {
		return actionabi.Reply{Error: failure}, failure
	}
	defer release()
	return dispatcher{session: s}.Do(ctx, action, args)
}

// Close cancels whatever the session is doing, gives its downloads five seconds to finish,
// and discards its tabs, cookies and plugin instances.
func (s *Session) Close() error {
	s.end()
	err := s.window.Close()
	if err != nil {
		s.host.settings.logger.Error("a session did not close cleanly", "error", err)
	}
	s.plugins.Close()
	s.host.mu.Lock()
	defer s.host.mu.Unlock()
	delete(s.host.sessions, s)
	return err
}

// show emits an event of the running call, with a picture of the page if one is due.
func (s *Session) show(ctx context.Context, event Event) error {
	s.addFrame(ctx, &event)
	return s.emit(event)
}

// emit tells every listener, and returns the first error of any.
func (s *Session) emit(event Event) (first error) {
	s.emitting.Lock()
	defer s.emitting.Unlock()
	event.Time, event.Step = time.Now(), int(s.stepNumber.Load())
	for _, listener := range s.options.Listeners {
		if err := listener(event); err != nil {
			s.host.settings.logger.Warn("a listener failed", "event", event.Kind, "error", err)
			if first == nil {
				first = err
			}
		}
	}
	return first
}
