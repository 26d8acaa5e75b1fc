package mcp

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/bridle/bridle/host"
	"github.com/bridle/bridle/internal/chatmock"
	"github.com/bridle/bridle/internal/testsite"
)

const (
	token      = "a-token-for-the-tests"
	initialize = `{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "raw", "version": "1"}}}`
	ping       = `{"jsonrpc": "2.0", "id": 2, "method": "ping"}`
)

// transportTo is given nothing but an address.
func transportTo(address, path string) sdk.Transport {
	endpoint := address + path + "?token=" + token
	if path == "/sse" {
		return &sdk.SSEClientTransport{Endpoint: endpoint}
	}
	return &sdk.StreamableClientTransport{Endpoint: endpoint}
}

// send makes a request whose body stays open until ctx is done. headers are names and values in turn.
func send(ctx context.Context, t *testing.T, method, url, body string, headers ...string) answer {
	t.Helper()
	request, _ := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	for ; len(headers) > 0; headers = headers[2:] {
		request.Header.Set(headers[0], headers[1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { response.Body.Close() })
	return answer{response.StatusCode, response.Header.Get(sessionHeader), response.Body}
}

type answer struct {
	status  int
	session string
	body    io.Reader
}

func (a answer) text() string {
	body, _ := io.ReadAll(a.body)
	return string(body)
}

func (d *door) count() (clients, browsers int) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	for _, v := range d.visitors {
		if v.client.hasBrowser() {
			browsers++
		}
	}
	return len(d.visitors), browsers
}

func (d *door) await(t *testing.T, clients, browsers int) {
	t.Helper()
	await(t, fmt.Sprintf("there were %d clients and %d browsers", clients, browsers), func() bool {
		gotClients, gotBrowsers := d.count()
		return gotClients == clients && gotBrowsers == browsers
	})
}

func TestEveryRequestIsGuarded(t *testing.T) {
	address := listen(t, newServer(t, Options{}).Handler(token, "desk.test"))
	bearer := []string{"Authorization", "Bearer " + token}
	session := send(t.Context(), t, "POST", address+"/mcp", initialize, bearer...).session
	stream := bufio.NewReader(send(t.Context(), t, "GET", address+"/sse", "", bearer...).body)
	_, _ = stream.ReadString('\n')
	line, _ := stream.ReadString('\n')
	messages := strings.TrimSpace(strings.TrimPrefix(line, "data:"))
	if strings.Contains(messages, token) {
		t.Errorf("a token that came in a header went into the address %s", messages)
	}

	for _, route := range [][3]string{{"POST", "/mcp", ping}, {"GET", "/mcp"}, {"GET", "/sse"}, {"POST", messages, ping}, {"DELETE", "/mcp"}} {
		for _, c := range []struct {
			want    int
			headers []string
		}{
			{401, nil},
			{401, []string{"Authorization", "Bearer " + token + "x"}},
			{401, []string{"Connection", "Upgrade", "Upgrade", "websocket"}},
			{403, append([]string{"Host", "other.test"}, bearer...)},
			{403, append([]string{"Origin", "http://other.test"}, bearer...)},
			{403, append([]string{"Origin", "http://127.0.0.1:1"}, bearer...)},
			{403, append([]string{"Origin", "null"}, bearer...)},
			{200, append([]string{"Host", "desk.test"}, bearer...)},
		} {
			got := send(t.Context(), t, route[0], address+route[1], route[2], append(c.headers, sessionHeader, session)...).status
			if got != c.want && (c.want != 200 || got/100 != 2) {
				t.Errorf("%s %s with %v: status %d, want %d", route[0], route[1], c.headers, got, c.want)
			}
		}
	}
	if got := send(t.Context(), t, "POST", listen(t, newServer(t, Options{}).Handler(""))+"/mcp?token=", initialize).status; got != 401 {
		t.Errorf("a server without a token answered with %d", got)
	}
}

func TestTwentyClientsSeeNothingOfEachOther(t *testing.T) {
	const clients = 20
	marks := regexp.MustCompile(`mark\d\d`)
	site := testsite.Start(t)
	page := site.Page("/", `<body><script>
		const mark = location.hash.slice(1), channel = new BroadcastChannel("all")
		channel.onmessage = event => document.body.append("heard " + event.data)
		document.title = localStorage[mark] = mark
		document.cookie = mark + "=1"
		document.body.append(Object.assign(document.createElement("button"), {textContent: mark, onclick: () => {
			console.log("pressed " + mark); channel.postMessage(mark); fetch("/echo?v=" + mark)
		}}))</script>`)
	server := withModel(t, Options{Caps: []string{"storage"}}, func(request chatmock.Request) chatmock.Reply {
		return chatmock.Call("click", jsonOf("target", marks.FindString(request.LastText()))).And("done", `{"success": true, "message": "Pressed."}`)
	})
	address := listen(t, server.Handler(token))

	var mutex sync.Mutex
	var seen [clients]string
	note := func(index int, text string) {
		mutex.Lock()
		defer mutex.Unlock()
		seen[index] += text + "\n"
	}
	var users [clients]*user
	for index := range users {
		users[index] = dial(t, transportTo(address, []string{"/mcp", "/sse"}[index%2]), &sdk.ClientOptions{
			ProgressNotificationHandler: func(_ context.Context, request *sdk.ProgressNotificationClientRequest) {
				note(index, request.Params.Message)
			},
		})
	}
	// Each phase is over for all before the next, so whatever could leak is there to be seen.
	phase := func(run func(u *user, mark string) string) {
		var group sync.WaitGroup
		for index, u := range users {
			group.Go(func() { note(index, run(u, fmt.Sprintf("mark%02d", index))) })
		}
		group.Wait()
	}
	phase(func(u *user, mark string) string { return u.open(page+"#"+mark, mark) })
	phase(func(u *user, _ string) string { return textOf(u.delegate(t.Context(), `{"task": "Press the button"}`)) })
	phase(func(u *user, mark string) string {
		return u.use("tabs", `{"action": "list"}`, mark) + u.use("snapshot", `{}`, mark) + u.use("cookie_list", `{}`, mark) +
			u.use("localstorage_list", `{}`, mark) + u.use("console_messages", `{"all": true}`, "pressed "+mark) + u.use("network_requests", `{}`, "v="+mark)
	})

	for index := range users {
		own := fmt.Sprintf("mark%02d", index)
		var text string
		await(t, "progress reached "+own, func() bool {
			mutex.Lock()
			defer mutex.Unlock()
			text = seen[index]
			return strings.Contains(text, `Step 1: click button "`+own)
		})
		if other := marks.FindString(strings.ReplaceAll(text, own, "")); other != "" {
			t.Errorf("%s saw %s:\n%s", own, other, text)
		}
	}
}

func TestClientsShareTheWorkingFolderButNotTheirFiles(t *testing.T) {
	page := testsite.Start(t).Page("/", `<input type="file" aria-label="Receipt">`)
	t.Chdir(t.TempDir())
	address := listen(t, newServer(t, Options{Caps: []string{"storage"}}, host.WithOutputDir(".")).Handler(token))
	owner, other := dial(t, transportTo(address, "/mcp"), nil), dial(t, transportTo(address, "/mcp"), nil)
	owner.open(page)
	other.open(page)
	owner.use("storage_state", `{"filename": "state.json"}`)
	saved, _ := filepath.Glob("clients/*/state.json")
	if len(saved) != 1 || os.WriteFile("receipt.txt", []byte("paid"), 0o600) != nil || os.Symlink(saved[0], "link.json") != nil {
		t.Fatalf("the saved files are %v", saved)
	}
	owner.use("set_storage_state", `{"filename": "state.json"}`)
	for _, path := range []string{saved[0], "link.json"} {
		other.use("set_storage_state", jsonOf("filename", path), "Error [denied]")
		other.use("file_upload", fmt.Sprintf(`{"target": "Receipt", "paths": [%q]}`, path), "Error [denied]")
	}
	other.use("file_upload", `{"target": "Receipt", "paths": ["receipt.txt"]}`, "receipt.txt")
}

func TestBrowserClosesWhenItsClientLeaves(t *testing.T) {
	site := testsite.Start(t)
	page := site.Page("/", "<h1>Home</h1>")
	d := newServer(t, Options{}).newDoor()
	d.grace = time.Millisecond
	address := listen(t, d)
	for _, path := range []string{"/mcp", "/sse"} {
		u := dial(t, transportTo(address, path), nil)
		u.open(page)
		d.await(t, 1, 1)
		u.Close()
		d.await(t, 0, 0)
	}

	// Some clients only drop their stream. They may come back, and are then told.
	session := send(t.Context(), t, "POST", address+"/mcp", initialize).session
	call := func(name, args string) answer {
		return send(t.Context(), t, "POST", address+"/mcp",
			fmt.Sprintf(`{"jsonrpc": "2.0", "id": 3, "method": "tools/call", "params": {"name": %q, "arguments": %s}}`, name, args), sessionHeader, session)
	}
	listening, drop := context.WithCancel(t.Context())
	send(listening, t, "GET", address+"/mcp", "", sessionHeader, session)
	call("browser_navigate", jsonOf("url", page)).text()
	d.await(t, 1, 1)
	drop()
	d.await(t, 1, 0)
	if text := call("browser_snapshot", `{}`).text(); !strings.Contains(text, "earlier browser was closed") || strings.Contains(text, "Home") {
		t.Errorf("the client was told %s", text)
	}
}

func TestIdleBrowserIsClosed(t *testing.T) {
	page := testsite.Start(t).Page("/", "<h1>Home</h1>")
	client := newServer(t, Options{IdleTimeout: time.Millisecond}).NewClient()
	defer client.Close()
	// The call takes longer than the timeout, which must not end it.
	if result := client.Call(t.Context(), "browser_navigate", []byte(jsonOf("url", page))); !strings.Contains(result.Text, "Home") {
		t.Fatal(result.Text)
	}
	await(t, "the browser closed", func() bool { return !client.hasBrowser() })
	if result := client.Call(t.Context(), "browser_snapshot", nil); result.Error != nil || !strings.Contains(result.Text, "earlier browser was closed") {
		t.Error(result.Text)
	}
}

func TestClientsAreLimited(t *testing.T) {
	d := newServer(t, Options{Tools: []string{"close"}}).newDoor()
	d.grace = time.Hour
	address := listen(t, d) + "/mcp"
	// What opens no session takes no place.
	for _, body := range []string{ping, "{", ""} {
		send(t.Context(), t, "POST", address, body).text()
	}
	send(t.Context(), t, "GET", address, "").text()
	d.await(t, 0, 0)

	var sessions []string
	for range MaxClients {
		opened := send(t.Context(), t, "POST", address, initialize)
		opened.text()
		sessions = append(sessions, opened.session)
	}
	if refused := send(t.Context(), t, "POST", address, initialize); refused.status != 503 || !strings.Contains(refused.text(), "100 clients") {
		t.Errorf("one more client got %d", refused.status)
	}

	// A silent client without a browser gives way, and one that is listening does not.
	send(t.Context(), t, "GET", address, "", sessionHeader, sessions[0])
	d.mutex.Lock()
	d.grace = 0
	d.mutex.Unlock()
	admitted := send(t.Context(), t, "POST", address, initialize).status
	kept, forgotten := send(t.Context(), t, "POST", address, ping, sessionHeader, sessions[0]).status, send(t.Context(), t, "POST", address, ping, sessionHeader, sessions[1]).status
	if admitted != 200 || kept != 200 || forgotten != 404 {
		t.Errorf("the statuses are %d, %d and %d", admitted, kept, forgotten)
	}
}

func TestSessionlessCallGetsNoBrowser(t *testing.T) {
	d := newServer(t, Options{}).newDoor()
	address := listen(t, d) + "/mcp"
	const meta = `"_meta": {"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {},
		"io.modelcontextprotocol/clientInfo": {"name": "raw", "version": "1"}}`
	for method, params := range map[string]string{"server/discover": meta, "tools/call": meta + `, "name": "browser_snapshot"`} {
		text := send(t.Context(), t, "POST", address, fmt.Sprintf(`{"jsonrpc": "2.0", "id": 1, "method": %q, "params": {%s}}`, method, params),
			"Mcp-Protocol-Version", firstSessionlessVersion, "Mcp-Method", method, "Mcp-Name", "browser_snapshot").text()
		if !regexp.MustCompile(`"supported(Versions)?":\["2025-11-25"`).MatchString(text) {
			t.Errorf("%s was not told which versions to use: %s", method, text)
		}
	}
	d.await(t, 0, 0)
}
