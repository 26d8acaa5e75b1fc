package devtap

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
)

// ends are what the browser and the driver would hold.
type ends struct {
	browserSends, driverSends io.Writer
	browserGets, driverGets   *bufio.Reader
}

func tapped(t *testing.T) (*Tap, ends) {
	var readers [4]*io.PipeReader
	var writers [4]*io.PipeWriter
	for index := range readers {
		readers[index], writers[index] = io.Pipe()
		t.Cleanup(func() { _ = writers[index].Close() })
	}
	tap := newTap(writers[0], writers[1], readers[2], readers[3], func() {})
	tap.release = func() {}
	t.Cleanup(tap.Close)
	return tap, ends{writers[2], writers[3], bufio.NewReader(readers[0]), bufio.NewReader(readers[1])}
}

func (e ends) take(tap *Tap) *Session {
	return tap.Take(func(method string, arguments map[string]any) (any, error) {
		encoded, _ := json.Marshal(arguments)
		fmt.Fprintf(e.driverSends, `{"id":1,"method":%q,"params":%s,"sessionId":"OURS"}`+"\x00", method, encoded)
		return e.browserGets.ReadString(0)
	})
}

func TestEachMessageGoesToItsOwner(t *testing.T) {
	tap, e := tapped(t)
	told := make(chan any, 1)
	e.take(tap).On("Page.said", func(fields map[string]any) { told <- fields["text"] })
	drivers := []string{
		`{"id":1,"result":{},"sessionId":"OURS"}`,
		`{"method":"Page.said","params":{"text":"theirs"},"sessionId":"THEIRS"}`,
		`{"method":"Target.detachedFromTarget","params":{"a":1,"sessionId":"OURS"}}`,
		`{"method":"Page.said","params":{"text":"\",\"sessionId\":\"OURS\"}"}}`,
	}
	// The driver reads nothing meanwhile, which must not hold up our event.
	fmt.Fprint(e.browserSends, strings.Join(append(drivers, `{"method":"Page.said","params":{"text":"ours"},"sessionId":"OURS"}`, ""), "\x00"))
	if got := <-told; got != "ours" {
		t.Errorf("the session was told %q", got)
	}
	for _, want := range drivers {
		if got, _ := e.driverGets.ReadString(0); got != want+"\x00" {
			t.Errorf("the driver got %q, want %q", got, want)
		}
	}
}

func TestCallsAreAnsweredOrFail(t *testing.T) {
	tap, e := tapped(t)
	session := e.take(tap)
	go func() {
		for _, answer := range []string{`"result":{"value":7}`, `"error":{"message":"No"}`} {
			call, _ := e.browserGets.ReadString(0)
			id, _ := idOf([]byte(call))
			fmt.Fprintf(e.browserSends, `{"id":%d,%s}`+"\x00", id, answer)
		}
		_, _ = e.browserGets.ReadString(0)
		session.Close()
	}()
	if result, err := session.Send("A.b", nil); err != nil || string(result.(json.RawMessage)) != `{"value":7}` {
		t.Errorf("got %s, %v", result, err)
	}
	if _, err := session.Send("A.b", nil); err == nil || err.Error() != "Protocol error (A.b): No" {
		t.Errorf("got %v", err)
	}
	for range 2 {
		if _, err := session.Send("A.b", nil); !errors.Is(err, ErrClosed) {
			t.Errorf("got %v", err)
		}
	}
	if tap.Take(func(string, map[string]any) (any, error) { return nil, nil }) != nil {
		t.Error("a session of another pipe was taken")
	}
}
