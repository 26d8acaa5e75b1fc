package mcp

import (
	"context"
	"crypto/rand"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/guard"
)

// MaxClients is how many clients a [Server.Handler] serves at once.
const MaxClients = 100

const (
	sessionHeader = "Mcp-Session-Id"
	// reconnectGrace is how long a client whose stream has ended may take to come back.
	reconnectGrace = 20 * time.Second
	// pingInterval is well within the five minutes after which the official clients give up on a silent stream.
	pingInterval = 30 * time.Second
)

// Handler serves Streamable HTTP at /mcp, and the older HTTP with SSE at /sse. Each client
// has its own browser, and its own folder within the output folder. A request must carry the
// token, come from no other site's page, and be addressed to loopback or one of hosts.
func (s *Server) Handler(token string, hosts ...string) http.Handler {
	return guard.Rules{Token: token, Hosts: hosts}.Protect(s.newDoor())
}

// door tells clients apart by the ID that it gives each.
type door struct {
	*http.ServeMux
	server     *Server
	streamable http.Handler
	grace      time.Duration

	mutex    sync.Mutex
	visitors map[string]*visitor
}

// visitor is a client over HTTP.
type visitor struct {
	id       string
	client   *Client
	protocol *sdk.Server

	// The door's mutex guards the rest. messages takes the POSTs of a client of /sse.
	messages http.Handler
	// requests counts those that are open, and lastSeen is when the latest ended.
	requests int
	lastSeen time.Time
	// listens is set once the client has opened a stream, which it keeps for as long as it is there.
	listens bool
	absence *time.Timer
}

type visitorKey struct{}

func (s *Server) newDoor() *door {
	d := &door{ServeMux: http.NewServeMux(), server: s, grace: reconnectGrace, visitors: map[string]*visitor{}}
	d.streamable = sdk.NewStreamableHTTPHandler(
		func(r *http.Request) *sdk.Server { return r.Context().Value(visitorKey{}).(*visitor).protocol },
		// The guard checks the Host header, and knows the operator's other names.
		&sdk.StreamableHTTPOptions{DisableLocalhostProtection: true})
	d.HandleFunc("/mcp", d.serveStreamable)
	d.HandleFunc("GET /sse", d.serveEvents)
	d.HandleFunc("POST /sse", d.serveMessage)
	return d
}

func (d *door) serveStreamable(w http.ResponseWriter, r *http.Request) {
	id := r.Header.Get(sessionHeader)
	var v *visitor
	if id == "" {
		v = d.admit(w)
	} else {
		v = d.find(w, id)
	}
	if v == nil {
		return
	}
	defer d.release(v)
	switch r.Method {
	case http.MethodGet:
		defer d.keepAlive(v)()
	case http.MethodDelete:
		// The SDK would wait for running calls.
		v.client.Close()
	}
	d.streamable.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), visitorKey{}, v)))
	if r.Method == http.MethodDelete || id == "" && w.Header().Get(sessionHeader) == "" {
		d.dismiss(v)
	}
}

func (d *door) serveEvents(w http.ResponseWriter, r *http.Request) {
	v := d.admit(w)
	if v == nil {
		return
	}
	defer d.dismiss(v)
	// A client that was given only an address has no other way to send the token.
	query := url.Values{"sessionid": {v.id}}
	if token := r.URL.Query().Get("token"); token != "" {
		query.Set("token", token)
	}
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-store")
	transport := &sdk.SSEServerTransport{Endpoint: r.URL.EscapedPath() + "?" + query.Encode(), Response: w}
	d.mutex.Lock()
	v.messages = transport
	d.mutex.Unlock()
	if _, err := v.protocol.Connect(r.Context(), transport, nil); err != nil {
		return // the client has gone
	}
	defer d.keepAlive(v)()
	select {
	case <-r.Context().Done():
	case <-v.client.life.Done():
	}
}

func (d *door) serveMessage(w http.ResponseWriter, r *http.Request) {
	v := d.find(w, r.URL.Query().Get("sessionid"))
	if v == nil {
		return
	}
	defer d.release(v)
	d.mutex.Lock()
	messages := v.messages
	d.mutex.Unlock()
	if messages == nil {
		guard.Refuse(w, http.StatusNotFound, errNoSession)
		return
	}
	messages.ServeHTTP(w, r)
}

var errNoSession = actionabi.Errorf(actionabi.InvalidArguments, "The request names no session that is open.").WithFix("Connect afresh.")

// admit starts a new client's first request, or refuses it and returns nil.
func (d *door) admit(w http.ResponseWriter) *visitor {
	v := &visitor{id: rand.Text(), client: d.server.NewClient(), requests: 1}
	v.client.folder = filepath.Join("clients", strings.ToLower(rand.Text()[:12]))
	v.protocol = d.server.protocolServer(v.client, sdk.ServerOptions{
		GetSessionID: func() string { return v.id },
		// Without sessions, nothing in a request tells one client from another, and all would share a browser.
		SupportedProtocolVersions: slices.DeleteFunc(sdk.SupportedProtocolVersions(), func(version string) bool { return version >= firstSessionlessVersion }),
	})

	d.mutex.Lock()
	defer d.mutex.Unlock()
	if len(d.visitors) >= MaxClients && !d.makeRoom() {
		v.client.Close()
		guard.Refuse(w, http.StatusServiceUnavailable, actionabi.Errorf(actionabi.LimitReached, "This server has %d clients already.", MaxClients).
			WithFix("Disconnect one, or start another server."))
		return nil
	}
	d.visitors[v.id] = v
	return v
}

// makeRoom forgets the client that has been silent longest, of those that have nothing to
// lose. Many never say that they are leaving. The caller holds the mutex.
func (d *door) makeRoom() bool {
	var oldest *visitor
	for _, v := range d.visitors {
		if v.requests == 0 && time.Since(v.lastSeen) >= d.grace && !v.client.hasBrowser() && (oldest == nil || v.lastSeen.Before(oldest.lastSeen)) {
			oldest = v
		}
	}
	if oldest != nil {
		delete(d.visitors, oldest.id)
		go d.dismiss(oldest)
	}
	return oldest != nil
}

// find starts a request of a known client, or refuses it and returns nil.
func (d *door) find(w http.ResponseWriter, id string) *visitor {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	v := d.visitors[id]
	if v == nil {
		guard.Refuse(w, http.StatusNotFound, errNoSession)
		return nil
	}
	if v.requests++; v.absence != nil {
		v.absence.Stop()
	}
	return v
}

// release ends a request.
func (d *door) release(v *visitor) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	v.lastSeen = time.Now()
	if v.requests--; v.requests == 0 && v.listens {
		v.absence = time.AfterFunc(d.grace, v.client.abandon)
	}
}

func (d *door) dismiss(v *visitor) {
	d.mutex.Lock()
	delete(d.visitors, v.id)
	d.mutex.Unlock()
	v.client.Close()
	for session := range v.protocol.Sessions() {
		_ = session.Close() // nobody is left to tell
	}
}

// keepAlive pings a client on its stream until stop is called.
func (d *door) keepAlive(v *visitor) (stop func()) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	v.listens = true
	ctx, stop := context.WithCancel(v.client.life)
	go func() {
		for ticks := time.Tick(pingInterval); ; {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
			}
			for session := range v.protocol.Sessions() {
				wait, cancel := context.WithTimeout(ctx, pingInterval)
				_ = session.Ping(wait, nil) // a dead connection ends the stream by itself
				cancel()
			}
		}
	}()
	return stop
}
