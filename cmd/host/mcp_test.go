package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	_ "image/jpeg"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// mcpClient is the SDK's client, talking to the real binary.
type mcpClient struct {
	*process
	session *sdk.ClientSession
	used    map[string]bool
}

func startMCP(t *testing.T, args ...string) *mcpClient {
	t.Helper()
	return prepare(t, args...).connect()
}

func (p *process) connect() *mcpClient {
	p.t.Helper()
	return p.connectWith(nil, "")
}

func (p *process) connectWith(options *sdk.ClientOptions, protocol string) *mcpClient {
	t := p.t
	t.Helper()
	p.Stdout = nil
	t.Setenv("BRIDLE_HEADLESS", "true") // the tests may run at a desktop
	in, inErr := p.StdinPipe()
	out, outErr := p.StdoutPipe()
	if inErr != nil || outErr != nil {
		t.Fatal(inErr, outErr)
	}
	p.start()
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, options).
		Connect(t.Context(), &sdk.IOTransport{Reader: out, Writer: in}, &sdk.ClientSessionOptions{ProtocolVersion: protocol})
	if err != nil {
		t.Fatalf("%v\n%s", err, &p.stderr)
	}
	p.stdin = in
	t.Cleanup(func() {
		in.Close()
		if p.ProcessState == nil {
			p.expect(0)
		}
	})
	return &mcpClient{p, session, map[string]bool{}}
}

func (c *mcpClient) call(tool, args string) (*sdk.CallToolResult, error) {
	return c.session.CallTool(c.t.Context(), &sdk.CallToolParams{Name: "browser_" + tool, Arguments: json.RawMessage(args)})
}

// use calls a tool and checks its reply, which must be an error just if the first want is one.
func (c *mcpClient) use(tool, args string, wants ...string) *sdk.CallToolResult {
	c.t.Helper()
	c.used["browser_"+tool] = true
	result, err := c.call(tool, args)
	if err != nil {
		c.t.Fatalf("%s %s: %v\n%s", tool, args, err, &c.stderr)
	}
	if result.IsError != (len(wants) > 0 && strings.HasPrefix(wants[0], "Error [")) {
		c.t.Errorf("%s %s: isError is %v:\n%s", tool, args, result.IsError, textOf(result))
	}
	contains(c.t, textOf(result), wants...)
	return result
}

func (c *mcpClient) open(url string, wants ...string) {
	c.t.Helper()
	c.use("navigate", fmt.Sprintf(`{"url": %q}`, url), wants...)
}

func textOf(result *sdk.CallToolResult) string { return result.Content[0].(*sdk.TextContent).Text }

const workbench = `<title>Workbench</title>
<script>const say = text => log.append(Object.assign(document.createElement("p"), {textContent: text}))</script>
<button onclick="say('click, shift ' + event.shiftKey)" ondblclick="say('double click')" oncontextmenu="say('right click'); return false">Press</button>
<button onmouseenter="say('hovered')">Near</button>
<button onclick="say('answer: ' + prompt('Who?'))">Ask</button>
<form onsubmit="say('searched ' + this.q.value); return false">
  <input name="q" aria-label="Query" oninput="say('typed ' + this.value)" onkeydown="if (event.key == 'Escape') say('escaped')">
</form>
<input aria-label="Name" id="who"> <input type="checkbox" aria-label="Gift" id="gift"> <input type="checkbox" aria-label="News" id="news" checked>
<input type="radio" aria-label="Post" id="post"> <input type="range" aria-label="Volume" id="volume">
<select aria-label="Colour" id="colour" onchange="say('chose ' + this.value)"><option>Red<option>Green<option>Blue</select>
<input type="file" aria-label="Receipt" onchange="say('got ' + this.files[0].name)" oncancel="say('no file')">
<span id="card" draggable="true" ondragstart="event.dataTransfer.setData('text', 'card')">Card</span>
<span id="tray" ondragover="return false" ondrop="say('dropped ' + event.dataTransfer.getData('text') + event.dataTransfer.files.length); return false">Tray</span>
<ul><li>Apple<li>Pear</ul>
<div id="log" style="columns: 4"></div>
<p style="margin-top: 5000px">The far end</p>`

func TestEveryMCPTool(t *testing.T) {
	site := serve(t, map[string]string{"/": workbench, "/second": "<h1>Second</h1>"})
	c := startMCP(t, "mcp", "--allow=127.0.0.1")
	writeFile(t, filepath.Join(c.Dir, "receipt.txt"), "paid")

	c.open(site.URL, `button "Press" [ref=`)
	c.use("snapshot", `{}`, `textbox "Query"`)
	c.use("click", `{"target": "button \"Press\"", "element": "the first button", "modifiers": ["Shift"], "button": null}`, "click, shift true")
	c.use("click", `{"target": "button \"Press\"", "doubleClick": true}`, "double click")
	c.use("click", `{"target": "button \"Press\"", "doubleClick": false, "button": "right"}`, "right click")
	c.use("click", `{"target": "e99999"}`, "Error [", " Fix: ")
	c.use("hover", `{"target": "Near"}`, "hovered")

	c.use("type", `{"target": "Query", "text": "tea"}`, "typed tea")
	c.use("type", `{"target": "Query", "text": "po", "slowly": true}`, "typed teap", "typed teapo")
	c.use("type", `{"target": "Query", "text": "t", "slowly": true, "submit": true}`, "typed teapot", "searched teapot")
	c.use("type", `{"target": "Query", "text": "kettle", "submit": true}`, "typed kettle", "searched kettle")
	c.use("press_key", `{"key": "Escape"}`, "escaped")
	c.use("select_option", `{"target": "Colour", "values": ["Green"]}`, "chose Green")
	c.use("fill_form", `{"fields": [
		{"target": "Name", "name": "Name", "type": "textbox", "value": "Ada"},
		{"target": "Gift", "type": "checkbox", "value": "true"}, {"target": "News", "type": "checkbox", "value": "false"},
		{"target": "Post", "type": "radio", "value": "true"}, {"target": "Volume", "type": "slider", "value": "7"},
		{"target": "Colour", "type": "combobox", "value": "Blue"}]}`, "chose Blue")
	c.use("fill_form", `{"fields": [{"target": "Name", "type": "textbox", "value": "Bo"}, {"target": "Gift", "type": "checkbox", "value": "maybe"}]}`,
		"Error [invalid_arguments]", "maybe")
	c.use("evaluate", `{"function": "() => [who.value, gift.checked, news.checked, post.checked, volume.value].join()"}`, "Ada,true,false,true,7")
	c.use("fill_form", `{"fields": [{"target": "Query", "type": "textbox", "value": "cup"}, {"target": "#absent", "type": "textbox", "value": "x"}]}`,
		"Error [target_not_found]", "step 2 of 2", "typed cup")
	c.use("drag", `{"startTarget": "#card", "startElement": "card", "endTarget": "#tray", "endElement": "tray"}`, "dropped")
	c.use("drop", `{"target": "#tray", "element": "tray", "paths": ["receipt.txt"], "data": {"text/plain": "note"}}`, "dropped note1")
	c.use("click", `{"target": "Receipt"}`, "File chooser")
	c.use("file_upload", `{}`, "no file")
	c.use("click", `{"target": "Receipt"}`, "File chooser")
	c.use("file_upload", `{"paths": ["receipt.txt"]}`, "got receipt.txt")

	c.use("click", `{"target": "Ask"}`, `prompt "Who?"`)
	c.use("handle_dialog", `{"accept": true, "promptText": "Ada"}`, "answer: Ada")
	c.use("click", `{"target": "Ask"}`, `prompt "Who?"`)
	c.use("handle_dialog", `{"accept": false, "promptText": "Ada"}`, "answer: null")

	c.use("find", `{"text": "far end"}`, "The far end")
	c.use("text", `{}`, "Pear", "The far end")
	c.use("extract", `{"selector": "li"}`, "Apple", "Pear")
	c.use("evaluate", `{"function": "() => { setTimeout(() => log.append('Late' + 'comer'), 1500) }"}`)
	c.use("wait_for", `{"text": "Latecomer"}`, "Latecomer")
	c.use("wait_for", `{"time": 0.01}`)
	c.use("run_code_unsafe", `{"code": "async page => 'titled ' + await page.title()"}`, "titled Workbench")
	writeFile(t, filepath.Join(c.Dir, "script.js"), "async page => 'filed ' + await page.title()")
	c.use("run_code_unsafe", `{"filename": "script.js"}`, "filed Workbench")
	c.use("snapshot", `{"boxes": true, "depth": 9, "filename": "page.yml"}`, "page.yml")
	contains(t, readText(t, filepath.Join(c.Dir, "bridle-output", "page.yml")), `button "Press"`, "[box=")

	const media = `{"function": "['(prefers-color-scheme: dark)', '(prefers-contrast: more)'].map(query => matchMedia(query).matches).join()"}`
	c.use("emulate_media", `{"colorScheme": "dark", "contrast": "more"}`)
	c.use("evaluate", media, "true,true")
	c.use("emulate_media", `{"colorScheme": null}`)
	c.use("evaluate", media, "false,true")
	c.use("evaluate", `{"function": "async () => { console.warn('Low on tea'); await (await fetch('/second')).text() }"}`)
	c.use("console_messages", `{"level": "warning"}`, "Low on tea")
	listed := regexp.MustCompile(`(?m)^(\d+)\..*/second`).FindStringSubmatch(textOf(c.use("network_requests", `{"static": false, "filter": "second"}`)))
	if listed == nil {
		t.Fatal("the request is not listed")
	}
	c.use("network_request", `{"index": `+listed[1]+`, "part": "response-body"}`, "<h1>Second</h1>")

	c.use("resize", `{"width": 640, "height": 480}`)
	c.use("scroll", `{"dy": 300}`)
	c.use("evaluate", `{"function": "innerWidth + ' wide at ' + scrollY"}`, "640 wide at 300")
	shot := c.use("take_screenshot", `{"type": "jpeg", "scale": "css"}`, "page.jpeg").Content[1].(*sdk.ImageContent)
	if size, format, err := image.DecodeConfig(bytes.NewReader(shot.Data)); err != nil || size.Width != 640 || format != "jpeg" || shot.MIMEType != "image/jpeg" {
		t.Errorf("the screenshot is a %s of %+v, sent as %s (%v)", format, size, shot.MIMEType, err)
	}

	c.use("tabs", fmt.Sprintf(`{"action": "new", "url": %q}`, site.URL+"/second"), `heading "Second"`)
	c.use("tabs", `{"action": "list", "index": 0, "url": ""}`, "Workbench", "/second")
	c.use("tabs", `{"action": "select", "index": 0}`, "Title: Workbench")
	if text := textOf(c.use("tabs", `{"action": "close", "index": 1}`)); strings.Contains(text, "1: ") {
		t.Errorf("the tab is still there:\n%s", text)
	}
	c.open(site.URL+"/second", `heading "Second"`)
	c.use("navigate_back", `{}`, "Title: Workbench")

	c.use("evaluate", `{"function": "document.cookie = 'kept=yes'"}`)
	c.use("close", `{}`, "Closed")
	c.open(site.URL)
	c.use("evaluate", `{"function": "'cookies: <' + document.cookie + '>'"}`, "cookies: <>")

	for tool, err := range c.session.Tools(t.Context(), nil) {
		if err != nil || !c.used[tool.Name] {
			t.Errorf("%+v was not tried (%v)", tool, err)
		}
	}
}

func TestSeveralStepsLoseNothingThatTheFirstSetOff(t *testing.T) {
	site := serve(t, map[string]string{"/": `
		<script>function typed() { note.textContent = "Draft saved"; setTimeout(() => note.textContent = "", 200); fetch(elsewhere).catch(() => {}) }</script>
		<form onsubmit="alert('Sent'); return false"><input aria-label="Query" oninput="typed()"></form><p id="note" role="status"></p>`})
	c := startMCP(t, "mcp", "--allow", strings.TrimPrefix(site.URL, "http://"))
	c.open(site.URL)
	c.use("evaluate", fmt.Sprintf(`{"function": "elsewhere = '%s'"}`, serve(t, nil).URL))
	reply := textOf(c.use("type", `{"target": "Query", "text": "a", "submit": true}`, "Blocked: ", `alert "Sent"`))
	// While a dialog is open the page cannot be read, so its news waits for the next reply.
	contains(t, reply+textOf(c.use("handle_dialog", `{"accept": true, "promptText": ""}`)), "Draft saved")
}

func TestSeveralStepsShareOneBudget(t *testing.T) {
	site := serve(t, map[string]string{"/": `
		<script>const flood = word => { for (let i = 0; i < 300; i++) log.insertAdjacentHTML("beforeend", "<button>" + word + i + "</button>") }</script>
		<form onsubmit="flood('sent'); return false"><input aria-label="Query" oninput="flood('typed')"></form><div id="log"></div>`})
	c := startMCP(t, "mcp", "--allow=127.0.0.1", "--reply-budget", "2000")
	c.open(site.URL)
	if text := textOf(c.use("type", `{"target": "Query", "text": "a", "submit": true}`, "typed0")); len([]rune(text)) > 2500 {
		t.Errorf("the reply has %d characters", len([]rune(text)))
	}
}

func TestManualsClientEntryWorks(t *testing.T) {
	var entry struct {
		McpServers map[string]struct{ Args []string }
	}
	if err := json.Unmarshal([]byte(example(t, "mcp.md", "json")), &entry); err != nil {
		t.Fatal(err)
	}
	site := serve(t, map[string]string{"/": "<h1>Home</h1>"})
	startMCP(t, entry.McpServers["bridle"].Args...).open(strings.Replace(site.URL, "127.0.0.1", "localhost", 1), `heading "Home"`)
}
