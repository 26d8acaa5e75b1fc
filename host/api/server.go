// Package api serves a host over HTTP: sessions, actions, steps, tasks and their events.
// docs/http.md is its manual, and GET /v1/openapi.json its description.
package api

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/host"
	"github.com/bridle/bridle/internal/guard"
)

// Defaults for a [Config].
const (
	DefaultMaxSessions = 50
	DefaultIdle        = 30 * time.Minute
)

// Config says whom a server answers, and how much it keeps open.
type Config struct {
	// Token must come with every request. Hosts are the names that the server answers to, besides those of loopback.
	Token string
	Hosts []string
	// Private is for a socket that only the operator can reach. It needs no token, and its
	// sessions use the working and output folders as the operator's own runs do.
	Private bool
	// Version is the program's, for the OpenAPI document.
	Version string
	// ProviderWithKey returns the provider of a model, with a request's own key. Without it, apiKey is refused.
	ProviderWithKey func(model, key string) (actionabi.Provider, error)
	MaxSessions     int
	// Idle is how long a session may go unused before it is closed.
	Idle time.Duration
}

// Server is an [http.Handler]. It must be closed.
type Server struct {
	config Config
	host   *host.Host
	rules  guard.Rules
	mux    *http.ServeMux
	routes []route
	// life ends at Close. working counts the tasks that have not ended.
	life    context.Context
	end     context.CancelFunc
	working sync.WaitGroup

	mu       sync.Mutex
	sessions map[string]*session
	tasks    []*task
	// emptySince is when the last session closed.
	emptySince time.Time
}

// New returns a server with a host of its own, made from the options.
func New(config Config, options ...host.Option) (*Server, error) {
	if config.Token == "" && !config.Private {
		return nil, actionabi.Errorf(actionabi.InvalidSettings, "The server has no token.").WithFix("Set one that cannot be guessed.")
	}
	bridle, err := host.New(append([]host.Option{host.WithAsker(ask)}, options...)...)
	if err != nil {
		return nil, err
	}
	config.MaxSessions, config.Idle = cmp.Or(config.MaxSessions, DefaultMaxSessions), cmp.Or(config.Idle, DefaultIdle)
	s := &Server{
		config: config, host: bridle, rules: guard.Rules{Token: config.Token, Hosts: config.Hosts},
		mux: http.NewServeMux(), sessions: map[string]*session{}, emptySince: time.Now(),
	}
	s.life, s.end = context.WithCancel(context.Background())
	s.sessionRoutes()
	s.actionRoutes()
	s.taskRoutes()
	s.eventRoutes()
	s.questionRoutes()
	s.controlRoutes()
	s.fileRoutes()
	s.liveRoutes()
	s.describeRoutes()
	return s, nil
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	s.mux.ServeHTTP(w, r)
}

// Unused is how long the server has had no session.
func (s *Server) Unused() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.sessions) > 0 {
		return 0
	}
	return time.Since(s.emptySince)
}

// Close cancels every task, and closes every session and the browser.
func (s *Server) Close() error {
	s.mu.Lock()
	s.end()
	open := slices.Collect(maps.Values(s.sessions))
	s.mu.Unlock()
	var closing sync.WaitGroup
	for _, each := range open {
		closing.Go(func() { s.closeSession(each) })
	}
	closing.Wait()
	s.working.Wait()
	return s.host.Close()
}
