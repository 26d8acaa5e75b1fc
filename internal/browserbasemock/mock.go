// Package browserbasemock serves Browserbase's sessions API by its documented rules, in front of
// a real local browser. Like sessions that are kept alive, its own end only when released.
package browserbasemock

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"
)

// The one account.
const (
	Key     = "bb_test_4f1c9a7e"
	Project = "project-1"
)

// Mock is safe for concurrent use.
type Mock struct {
	URL string
	// SigningKey is the secret in every connectUrl.
	SigningKey string

	mu      sync.Mutex
	running map[string]bool
	// failures are statuses to answer with first.
	failures []int
	requests int
	onCreate func()
}

// Start serves until the test ends. socket is the browser's DevTools WebSocket; with "", connections are refused.
func Start(t testing.TB, socket string) *Mock {
	m := &Mock{SigningKey: rand.Text(), running: map[string]bool{}}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/sessions", m.api(m.create))
	mux.HandleFunc("POST /v1/sessions/{id}", m.api(m.release))
	mux.HandleFunc("GET /connect/{id}/{key}", func(w http.ResponseWriter, r *http.Request) {
		m.mu.Lock()
		running := m.running[r.PathValue("id")]
		m.mu.Unlock()
		if !running || r.PathValue("key") != m.SigningKey || socket == "" {
			http.Error(w, "no such session", http.StatusGone)
			return
		}
		browser, _ := url.Parse("http" + strings.TrimPrefix(socket, "ws"))
		(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.Out.URL, r.Out.Host = browser, "" }}).ServeHTTP(w, r)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	m.URL = server.URL
	return m
}

// request has every documented field of both calls.
type request struct {
	ProjectID, Status, Region string
	Timeout                   *int
	KeepAlive                 bool
	Proxies, UserMetadata     any
	BrowserSettings           struct {
		Viewport                struct{ Width, Height int }
		Context                 any
		BlockAds, SolveCaptchas bool
		AllowedDomains          []string
	}
}

func (m *Mock) api(handle func(*http.Request, request) (int, any)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.requests++
		var body request
		decoder := json.NewDecoder(r.Body)
		decoder.DisallowUnknownFields()
		var status int
		var reply any
		switch key := r.Header.Get("X-BB-API-Key"); {
		case len(m.failures) > 0:
			status, reply, m.failures = m.failures[0], "try later", m.failures[1:]
			w.Header().Set("Retry-After", "0")
		case key != Key:
			status, reply = http.StatusUnauthorized, "unknown key "+key
		case r.Header.Get("Content-Type") != "application/json" || decoder.Decode(&body) != nil:
			status, reply = http.StatusBadRequest, "bad body"
		case body.ProjectID != "" && body.ProjectID != Project:
			status, reply = http.StatusForbidden, "not this key's project"
		default:
			status, reply = handle(r, body)
		}
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(reply)
	}
}

func (m *Mock) create(_ *http.Request, body request) (int, any) {
	if body.Status != "" || body.Timeout != nil && (*body.Timeout < 60 || *body.Timeout > 21600) {
		return http.StatusBadRequest, "bad field"
	}
	id := fmt.Sprint("session-", len(m.running)+1)
	if m.running[id] = true; m.onCreate != nil {
		m.onCreate()
	}
	return http.StatusCreated, map[string]string{
		"id": id, "status": "RUNNING", "signingKey": m.SigningKey, "connectUrl": "ws" + strings.TrimPrefix(m.URL, "http") + "/connect/" + id + "/" + m.SigningKey,
	}
}

func (m *Mock) release(r *http.Request, body request) (int, any) {
	id := r.PathValue("id")
	if _, exists := m.running[id]; !exists {
		return http.StatusNotFound, "no such session"
	}
	if body.Status != "REQUEST_RELEASE" {
		return http.StatusBadRequest, "bad status"
	}
	m.running[id] = false
	return http.StatusOK, map[string]string{"id": id, "status": "COMPLETED"}
}

// FailNext answers the next requests with these statuses.
func (m *Mock) FailNext(statuses ...int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.failures = statuses
}

// OnCreate has do called once a session exists, before its creator is told.
func (m *Mock) OnCreate(do func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.onCreate = do
}

// Counts say what has happened so far.
type Counts struct{ Requests, Created, Running int }

// Expect fails the test unless the counts are these.
func (m *Mock) Expect(t testing.TB, want Counts) {
	t.Helper()
	m.mu.Lock()
	defer m.mu.Unlock()
	got := Counts{Requests: m.requests, Created: len(m.running)}
	for _, running := range m.running {
		if running {
			got.Running++
		}
	}
	if got != want {
		t.Errorf("Browserbase counts %+v, want %+v", got, want)
	}
}
