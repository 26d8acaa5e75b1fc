package host

import (
	"context"
	"crypto/rand"
	"maps"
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
	host      *Host
	window    *browser.Window
	plugins   *plugin.Scope
	listeners []Listener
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
}

// NewSession returns a session, which must be closed. It takes no time: its context opens
// with its first action.
func (h *Host) NewSession(listeners ...Listener) *Session {
	s := h.newSession(listeners)
	s.life, s.end = context.WithCancel(context.Background())
	s.window = h.engine.NewWindow(browser.WindowOptions{
		Width: h.settings.width, Height: h.settings.height, DeviceScale: h.settings.deviceScale, OutputDir: h.settings.outputDir, Budget: h.settings.replyBudget,
		Ask: s.decide, AskUser: s.askUser, Secrets: h.secrets, Reveal: s.reveal, Upstream: h.upstream,
	})
	h.mu.Lock()
	defer h.mu.Unlock()
	h.sessions[s] = true
	return s
}

// newSession returns as much of a session as deciding needs.
func (h *Host) newSession(listeners []Listener) *Session {
	s := &Session{host: h, listeners: listeners, turn: make(chan struct{}, 1), id: rand.Text()[:12], fence: strings.ToLower(rand.Text()[:10])}
	s.plugins, s.consent.hosts = plugin.NewScope(s.decide), map[string]bool{}
	s.SetClient("go")
	return s
}

// SetClient names, for the audit log, the program that uses the session. The default is "go".
func (s *Session) SetClient(name string) { s.client.Store(&name) }

// takeTurn waits for the session to be free. The context that it returns also ends when
// the session closes.
func (s *Session) takeTurn(ctx context.Context) (_ context.Context, release func(), err *actionabi.Error) {
	if s.life.Err() != nil {
		return nil, nil, actionabi.Errorf(actionabi.BrowserUnavailable, "The session has been closed.").WithFix("Open a new one.")
	}
	select {
	case s.turn <- struct{}{}:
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
	s.window.Close()
	s.plugins.Close()
	s.host.mu.Lock()
	defer s.host.mu.Unlock()
	delete(s.host.sessions, s)
	return nil
}

// emit tells every listener, and returns the first error of any.
func (s *Session) emit(event Event) (first error) {
	event.Time = time.Now()
	if s.running != nil {
		event.Step = s.running.result.Usage.Steps
	}
	for _, listener := range s.listeners {
		if err := listener(event); err != nil {
			s.host.settings.logger.Warn("a listener failed", "event", event.Kind, "error", err)
			if first == nil {
				first = err
			}
		}
	}
	return first
}
