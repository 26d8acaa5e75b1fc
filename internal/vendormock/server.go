// Package vendormock serves Anthropic's, OpenAI's and Gemini's APIs to tests, from one kind of
// script. A request that breaks the vendor's rules, or edits a conversation's past, fails the
// test and is refused in the vendor's own words.
package vendormock

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

// Key is the API key that every mock expects.
const Key = "sk-mock-secret"

// Vendor is one API.
type Vendor interface {
	// read checks a request and records it in the exchange. It panics with a refusal.
	read(x *exchange, r *http.Request, body object)
	// write is the body of a reply of status 200.
	write(x *exchange, reply Reply) object
	// fail gives the status and body of a failure.
	fail(header http.Header, reply Reply, detail string) (int, object)
	// basePath is what a client's base URL has after the host.
	basePath() string
}

// Server is a running mock.
type Server struct {
	// URL is the base URL to give the provider.
	URL string

	t      testing.TB
	vendor Vendor
	script Script

	mu       sync.Mutex
	requests []Request
	memory   memory
}

// Start serves on loopback until the test ends.
func Start(t testing.TB, vendor Vendor, script Script) *Server {
	s := &Server{t: t, vendor: vendor, script: script, memory: newMemory()}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(server.Close)
	s.URL = server.URL + vendor.basePath()
	return s
}

// Requests returns the requests that the script has answered.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// admit records a request, and shows it to the script.
func (s *Server) admit(request Request) Reply {
	request.Index = len(s.requests)
	s.requests = append(s.requests, request)
	return s.script(request)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	data, err := io.ReadAll(r.Body)
	if err != nil {
		return // the client gave up
	}
	s.mu.Lock()
	defer s.mu.Unlock()

	x := newExchange(&s.memory, len(data))
	refused := s.read(x, r, data)
	reply := Reply{Failure: refused.failure}
	switch refused.failure {
	case "":
		reply = s.admit(x.Request)
	case badRequest:
		s.t.Errorf("vendormock: %s", refused.detail)
	}

	w.Header().Set("Content-Type", "application/json")
	switch {
	case reply.Body != "":
		_, _ = io.WriteString(w, reply.Body)
	case reply.Failure != "":
		status, body := s.vendor.fail(w.Header(), reply, refused.detail)
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(body)
	default:
		x.remember()
		_ = json.NewEncoder(w).Encode(s.vendor.write(x, reply))
	}
}

func (s *Server) read(x *exchange, r *http.Request, data []byte) (refused refusal) {
	defer func() {
		if cause := recover(); cause != nil {
			refused = cause.(refusal)
		}
	}()
	var body object
	require(r.Method == http.MethodPost && r.Header.Get("Content-Type") == "application/json", "The request must be a POST of JSON.")
	require(json.Unmarshal(data, &body) == nil, "The body is not a JSON object.")
	s.vendor.read(x, r, body)
	x.finish()
	return refusal{}
}
