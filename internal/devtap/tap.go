// Package devtap sits on the DevTools pipe between Playwright's driver and the browser. It
// passes their messages on, and serves the sessions that it has been handed itself, which
// spares each of their calls two trips through Node.js.
package devtap

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"sync"
)

// firstID is past any that the driver will reach, and leaves room below the protocol's limit of 31 bits.
const firstID = 1 << 30

// Tap is safe for concurrent use.
type Tap struct {
	toBrowser io.Writer
	writing   sync.Mutex
	// Flag is the browser's argument that has the driver's entry point connect the pipes.
	Flag    string
	release func()

	mu      sync.Mutex
	calls   int
	waiting map[int]call
	// sessions are by their ids, or by their claims until the driver has sent those.
	sessions map[string]*Session
	// forDriver waits to be written, so that a driver that is busy holds up nobody else.
	forDriver []byte
	more      sync.Cond
	closed    bool
}

type call struct {
	session *Session
	method  string
	answer  func(json.RawMessage, error)
}

// ErrClosed answers the calls of a session that has ended.
var ErrClosed = errors.New("the session has been closed")

func newTap(toBrowser, toDriver io.Writer, fromBrowser, fromDriver io.Reader, gone func()) *Tap {
	t := &Tap{toBrowser: toBrowser, waiting: map[int]call{}, sessions: map[string]*Session{}}
	t.more.L = &t.mu
	go eachMessage(fromBrowser, t.route)
	go func() {
		eachMessage(fromDriver, func(message []byte) {
			t.noteClaim(message)
			t.write(message)
		})
		gone()
	}()
	go t.feed(toDriver)
	return t
}

// eachMessage hands on each with the NUL that ends it.
func eachMessage(source io.Reader, handle func([]byte)) {
	for reader := bufio.NewReaderSize(source, 64<<10); ; {
		message, err := reader.ReadBytes(0)
		if err != nil {
			return
		}
		handle(message)
	}
}

func (t *Tap) write(message []byte) {
	t.writing.Lock()
	defer t.writing.Unlock()
	_, _ = t.toBrowser.Write(message) // a browser that has gone is noticed by the driver
}

func (t *Tap) feed(driver io.Writer) {
	for {
		t.mu.Lock()
		for t.forDriver == nil && !t.closed {
			t.more.Wait()
		}
		messages := t.forDriver
		t.forDriver = nil
		t.mu.Unlock()
		if _, err := driver.Write(messages); err != nil || messages == nil {
			return
		}
	}
}

// route reads only the ends of a message, where Chromium writes its id and its session's.
func (t *Tap) route(message []byte) {
	var answered call
	var owner *Session
	t.mu.Lock()
	id, ours := idOf(message)
	if ours {
		answered = t.waiting[id]
		delete(t.waiting, id)
	} else if id == 0 {
		owner = t.sessions[sessionOf(message)]
	}
	if !ours && owner == nil {
		t.forDriver = append(t.forDriver, message...)
		t.more.Signal()
	}
	t.mu.Unlock()
	if owner == nil && answered.answer == nil {
		return
	}

	var parsed struct {
		Method         string
		Params, Result json.RawMessage
		Error          *struct{ Message string }
	}
	err := json.Unmarshal(message[:len(message)-1], &parsed)
	if parsed.Error != nil {
		err = errors.New("Protocol error (" + answered.method + "): " + parsed.Error.Message)
	}
	if owner != nil {
		owner.tell(parsed.Method, parsed.Params)
	} else {
		answered.answer(parsed.Result, err)
	}
}

// idOf returns 0 for an event.
func idOf(message []byte) (id int, ours bool) {
	if rest, isAnswer := bytes.CutPrefix(message, []byte(`{"id":`)); isAnswer {
		digits, _, _ := bytes.Cut(rest, []byte(","))
		id, _ = strconv.Atoi(string(digits))
	}
	return id, id >= firstID
}

func sessionOf(message []byte) string {
	const key, longest = `,"sessionId":"`, 100
	tail, found := bytes.CutSuffix(message[max(0, len(message)-longest):], []byte("\"}\x00"))
	if at := bytes.LastIndex(tail, []byte(key)); found && at >= 0 {
		return string(tail[at+len(key):])
	}
	return ""
}

// Close fails every call, and frees the pipes.
func (t *Tap) Close() {
	t.mu.Lock()
	t.closed = true
	t.fail(nil)
	t.more.Signal()
	t.mu.Unlock()
	t.release()
}

// fail answers the calls of one session or, for nil, of all. It needs the lock.
func (t *Tap) fail(only *Session) {
	for id, waiting := range t.waiting {
		if only == nil || waiting.session == only {
			waiting.answer(nil, ErrClosed)
			delete(t.waiting, id)
		}
	}
}
