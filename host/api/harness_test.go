package api_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"iter"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/bridle/bridle/host"
	"github.com/bridle/bridle/host/api"
	"github.com/bridle/bridle/internal/testsite"
)

const token = "a-token-for-these-tests"

type object = map[string]any

// client talks to a server of its own, whose browser reaches only a site of its own.
type client struct {
	*testing.T
	url  string
	site *testsite.Site
}

func serve(t *testing.T, config api.Config, options ...host.Option) client {
	t.Helper()
	config.Token = token
	server, err := api.New(config, append([]host.Option{host.WithAllowedHosts("127.0.0.1", "localhost"), host.WithOutputDir(t.TempDir())}, options...)...)
	if err != nil {
		t.Fatal(err)
	}
	listening := httptest.NewServer(server)
	t.Cleanup(func() {
		_ = server.Close()
		listening.Close()
	})
	return client{t, listening.URL, testsite.Start(t)}
}

// send takes a line such as "GET /v1/tasks". A body that is a string goes as it is.
func (c client) send(line string, body any, headers ...string) *http.Response {
	c.Helper()
	method, path, _ := strings.Cut(line, " ")
	encoded, _ := json.Marshal(body)
	if text, isText := body.(string); isText || body == nil {
		encoded = []byte(text)
	}
	request, _ := http.NewRequestWithContext(c.Context(), method, c.url+path, bytes.NewReader(encoded))
	request.Header.Set("Authorization", "Bearer "+token)
	for at := 0; at < len(headers); at += 2 {
		if request.Header.Set(headers[at], headers[at+1]); headers[at] == "Host" {
			request.Host = headers[at+1]
		}
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		c.Fatal(err)
	}
	return response
}

// want returns the body of a response that has a status.
func (c client) want(status int, line string, body any, headers ...string) string {
	c.Helper()
	response := c.send(line, body, headers...)
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	if response.StatusCode != status {
		c.Fatalf("%s: status %d, want %d: %.1000s", line, response.StatusCode, status, text)
	}
	return string(text)
}

func as[T any](t testing.TB, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %.500s", err, text)
	}
	return value
}

// open returns the path of a new session that shows a page.
func (c client) open(request object, url string) string {
	c.Helper()
	path := "/v1/sessions/" + as[api.SessionInfo](c, c.want(201, "POST /v1/sessions", request)).ID
	c.want(200, "POST "+path+"/actions/goto", object{"url": url})
	return path
}

type event struct {
	ID                      int
	Kind, TaskID, RequestID string
	Prompt                  api.Prompt
	line                    string
}

func (c client) events(path string, headers ...string) iter.Seq[event] {
	response := c.send("GET "+path, nil, headers...)
	c.Cleanup(func() { _ = response.Body.Close() })
	lines := bufio.NewScanner(response.Body)
	lines.Buffer(nil, 8<<20)
	return func(yield func(event) bool) {
		for lines.Scan() {
			if data, isData := strings.CutPrefix(lines.Text(), "data: "); isData {
				next := as[event](c, data)
				if next.line = data; !yield(next) {
					return
				}
			}
		}
	}
}

func (c client) await(events iter.Seq[event], kind string) event {
	c.Helper()
	for each := range events {
		if each.Kind == kind {
			return each
		}
	}
	c.Fatalf("the stream ended with no %s", kind)
	return event{}
}

func (c client) holds(text string, wants ...string) {
	c.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			c.Errorf("%q is missing from %.2000s", want, text)
		}
	}
}
