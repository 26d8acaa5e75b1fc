package api

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/bridle/bridle/host"
)

const (
	// mostEventBytes of a session are kept, the oldest going first.
	mostEventBytes = 4 << 20
	// heartbeat keeps proxies from closing a stream that is quiet.
	heartbeat = 20 * time.Second
)

// stream is a session's events, numbered from 1.
type stream struct {
	mu      sync.Mutex
	entries []entry
	size    int
	lastID  int
	closed  bool
	// changed is closed and replaced at each new event.
	changed chan struct{}
}

type entry struct {
	id         int
	kind, task string
	data       []byte
}

func newStream() *stream { return &stream{changed: make(chan struct{})} }

// add takes a JSON object that has a kind, and puts the event's id and its task's before its fields.
func (s *stream) add(kind, task string, object []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastID++
	data := fmt.Appendf(nil, `{"id":%d,`, s.lastID)
	if task != "" {
		data = fmt.Appendf(data, `"taskId":%q,`, task)
	}
	data = append(data, bytes.TrimSpace(object)[1:]...)
	s.entries, s.size = append(s.entries, entry{s.lastID, kind, task, data}), s.size+len(data)
	for s.size > mostEventBytes && len(s.entries) > 1 {
		s.size, s.entries[0], s.entries = s.size-len(s.entries[0].data), entry{}, s.entries[1:]
	}
	s.wake()
}

func (s *stream) wake() {
	close(s.changed)
	s.changed = make(chan struct{})
}

func (s *stream) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	s.wake()
}

func (s *stream) latest() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lastID
}

// after returns the events that follow an id, and how many of those have been dropped.
func (s *stream) after(id int) (entries []entry, dropped int, closed bool, changed <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	first := s.lastID - len(s.entries)
	return append([]entry{}, s.entries[min(len(s.entries), max(0, id-first)):]...), max(0, first-id), s.closed, s.changed
}

// note is the session's [host.Listener].
func (in *session) note(event host.Event) error {
	var line bytes.Buffer
	if err := host.Trace(&line)(event); err != nil {
		return err
	}
	if reply := event.Reply; reply != nil && reply.Page != nil {
		in.change(func() {
			if in.info.URL = reply.Page.URL; event.Depth == 0 {
				in.info.Title = reply.Page.Title
			}
		})
	}
	in.events.add(string(event.Kind), in.describe().Task, line.Bytes())
	return nil
}

// announce adds an event of the server's own.
func (in *session) announce(kind string, fields map[string]any) {
	fields["kind"], fields["time"] = kind, time.Now()
	object, _ := json.Marshal(fields) // they are plain data
	in.events.add(kind, in.describe().Task, object)
}

func (s *Server) eventRoutes() {
	query := map[string]string{
		"after":    "The id of the last event that the client has, as Last-Event-ID also gives it; -1 for new events only",
		"approver": "Have approvals and questions wait for an answer while this stream is open",
	}
	s.handle(route{pattern: "GET /v1/sessions/{session}/events", name: "followSession", summary: "Follow a session's events until it closes", query: query, gives: "text/event-stream"},
		func(w http.ResponseWriter, request *http.Request) error {
			in, err := s.session(request.PathValue("session"))
			if err != nil {
				return err
			}
			return in.follow(w, request, nil)
		})
	s.handle(route{pattern: "GET /v1/tasks/{task}/events", name: "followTask", summary: "Follow a task's events until it ends", query: query, gives: "text/event-stream"},
		func(w http.ResponseWriter, request *http.Request) error {
			t, err := s.task(request.PathValue("task"))
			if err != nil {
				return err
			}
			return t.in.follow(w, request, t)
		})
}

// follow sends the events of the session, or those of one task, as they come.
func (in *session) follow(w http.ResponseWriter, request *http.Request, only *task) error {
	last, err := strconv.Atoi(cmp.Or(request.Header.Get("Last-Event-ID"), request.URL.Query().Get("after"), "0"))
	if last == -1 {
		last = in.events.latest()
	}
	if err != nil || last < 0 {
		return badRequest("The id to resume after is not a whole number.").WithFix("Give the id of the last event that you have.")
	}
	if isSet(request, "approver") {
		in.change(func() { in.approvers++ })
		defer in.change(func() { in.approvers-- })
	}
	var taskID string
	var taskEnded <-chan struct{}
	if only != nil {
		taskID, taskEnded = only.describe().ID, only.ended
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for ended := false; ; {
		entries, dropped, closed, changed := in.events.after(last)
		if last += dropped; dropped > 0 {
			fmt.Fprintf(w, "id: %d\nevent: gap\ndata: {\"id\":%[1]d,\"kind\":\"gap\",\"dropped\":%d}\n\n", last, dropped)
		}
		for _, each := range entries {
			if last = each.id; only == nil || each.task == taskID {
				fmt.Fprintf(w, "id: %d\nevent: %s\ndata: %s\n\n", each.id, each.kind, each.data)
			}
		}
		// A task's stream ends only once its result can be read.
		if http.NewResponseController(w).Flush() != nil || ended || (closed && only == nil) {
			return nil
		}
		select {
		case <-changed:
		case <-taskEnded:
			ended = true
		case <-time.After(heartbeat):
			fmt.Fprint(w, ":\n\n")
		case <-request.Context().Done():
			return nil
		}
	}
}
