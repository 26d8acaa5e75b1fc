package devtap

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
)

// claimKey marks a call that the driver makes for us, to show which of its sessions is meant. Chromium ignores it.
const claimKey = "bridleClaim"

// Session is one that the driver has attached, and whose calls and events no longer pass through it.
type Session struct {
	tap *Tap
	// The tap's lock guards these.
	id       string
	closed   bool
	handlers map[string][]func(map[string]any)
}

// Take takes over the driver's session that send belongs to. It returns nil if that is not on this pipe.
func (t *Tap) Take(send func(method string, arguments map[string]any) (any, error)) *Session {
	if t == nil {
		return nil
	}
	s, claim := &Session{tap: t, handlers: map[string][]func(map[string]any){}}, "claim "+rand.Text()
	t.mu.Lock()
	t.sessions[claim] = s
	t.mu.Unlock()
	_, _ = send("Target.getTargetInfo", map[string]any{claimKey: claim}) // only its passing matters
	t.mu.Lock()
	defer t.mu.Unlock()
	if delete(t.sessions, claim); s.id == "" {
		return nil
	}
	return s
}

func (t *Tap) noteClaim(message []byte) {
	var sent struct {
		Params    map[string]string
		SessionID string
	}
	if !bytes.Contains(message, []byte(`"`+claimKey+`":`)) || json.Unmarshal(message[:len(message)-1], &sent) != nil || sent.SessionID == "" {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if s := t.sessions[sent.Params[claimKey]]; s != nil && s.id == "" {
		s.id, t.sessions[sent.SessionID] = sent.SessionID, s
	}
}

// Post sends a call without waiting. Calls reach the browser in the order in which they are
// posted. answer is called once, and must not block.
func (s *Session) Post(method string, arguments map[string]any, answer func(json.RawMessage, error)) {
	t := s.tap
	t.mu.Lock()
	t.calls = (t.calls + 1) % firstID
	id, closed := firstID+t.calls, t.closed || s.closed
	message, err := json.Marshal(struct {
		ID        int            `json:"id"`
		Method    string         `json:"method"`
		Params    map[string]any `json:"params,omitempty"`
		SessionID string         `json:"sessionId"`
	}{id, method, arguments, s.id})
	if closed {
		err = ErrClosed
	}
	if err == nil {
		t.waiting[id] = call{s, method, answer}
	}
	t.mu.Unlock()
	if err != nil {
		answer(nil, err)
	} else {
		t.write(append(message, 0))
	}
}

// Send returns a call's result as a [json.RawMessage].
func (s *Session) Send(method string, arguments map[string]any) (result any, err error) {
	done := make(chan struct{})
	s.Post(method, arguments, func(given json.RawMessage, failure error) {
		result, err = given, failure
		close(done)
	})
	<-done
	return result, err
}

// On adds a func(map[string]any) for an event. It runs before any later message is read, so it must not wait for a call.
func (s *Session) On(event string, handler any) {
	s.tap.mu.Lock()
	defer s.tap.mu.Unlock()
	s.handlers[event] = append(s.handlers[event], handler.(func(map[string]any)))
}

func (s *Session) tell(event string, encoded json.RawMessage) {
	s.tap.mu.Lock()
	handlers := s.handlers[event]
	s.tap.mu.Unlock()
	var fields map[string]any
	if handlers != nil && json.Unmarshal(encoded, &fields) == nil {
		for _, handle := range handlers {
			handle(fields)
		}
	}
}

// Close is for when the driver reports that the session has ended. The browser answers none of its calls then.
func (s *Session) Close() {
	s.tap.mu.Lock()
	defer s.tap.mu.Unlock()
	s.closed = true
	delete(s.tap.sessions, s.id)
	s.tap.fail(s)
}
