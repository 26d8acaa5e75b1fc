package mcp

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/bridle/bridle/internal/testsite"
)

const pad = `<body style="margin: 0; height: 3000px; user-select: none">
	<div id="pad" style="width: 300px; height: 300px"></div>
	<div style="position: fixed; left: 400px; top: 0; width: 200px; height: 200px; overflow: auto" id="box"><p style="height: 900px">Box</p></div>
	<script>
	const seen = []
	for (const type of ["mousedown", "mouseup", "dblclick"]) pad.addEventListener(type, e => seen.push(type + e.button + "@" + e.clientX + "," + e.clientY))
	const taken = () => "<" + seen.splice(0).join(" ") + ">"
	</script>`

func TestEveryToolOfTheGroups(t *testing.T) {
	site := testsite.Start(t)
	site.HandleFunc("/headers", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "added=%s kept=%s one=%s two=%s.", r.Header.Get("X-Added"), r.Header.Get("X-Kept"), r.Header.Get("X-One"), r.Header.Get("X-Two"))
	})
	server := newServer(t, Options{Caps: allCaps})
	u := connect(t, server, nil)
	u.open(site.Page("/", pad))
	expectFile := func(text, extension, start string) {
		t.Helper()
		path := regexp.MustCompile(regexp.QuoteMeta(server.host.OutputDir()) + `\S+\.` + extension).FindString(text)
		if data, err := os.ReadFile(path); err != nil || !strings.HasPrefix(string(data), start) {
			t.Errorf("there is no %s file that starts with %q (%v) in:\n%s", extension, start, err, text)
		}
	}

	u.use("start_tracing", `{}`)
	u.use("start_video", `{"filename": "film.webm", "size": {"width": 320, "height": 200}, "fps": 5}`)
	u.use("mouse_click_xy", `{"x": 10, "y": 20, "clickCount": 2, "delay": 5}`)
	u.evaluate("taken()", "<mousedown0@10,20 mouseup0@10,20 mousedown0@10,20 mouseup0@10,20 dblclick0@10,20>")
	expectFile(u.use("stop_video", `{}`, "film"), "webm", "\x1a\x45\xdf\xa3")
	expectFile(u.use("stop_tracing", `{}`), "zip", "PK")
	expectFile(u.use("pdf_save", `{"filename": "page.pdf"}`), "pdf", "%PDF")

	u.use("mouse_drag_xy", `{"startX": 5, "startY": 6, "endX": 105, "endY": 206}`)
	u.use("mouse_move_xy", `{"x": 30, "y": 40}`)
	u.use("mouse_down", `{"button": "middle"}`)
	u.use("mouse_up", `{"button": "middle"}`)
	u.evaluate("taken()", "<mousedown0@5,6 mouseup0@105,206 mousedown1@30,40 mouseup1@30,40>")
	u.use("mouse_wheel", `{}`)
	u.use("mouse_move_xy", `{"x": 450, "y": 40}`)
	u.use("mouse_wheel", `{"deltaY": 120}`)
	u.evaluate("'page ' + scrollY + ', box ' + box.scrollTop", "page 0, box 120")

	const get = `async () => fetch("%s", {headers: {"X-Kept": "k", "X-One": "1", "X-Two": "2"}}).then(async r => r.status + " " + await r.text(), () => "failed")`
	u.use("route", `{"pattern": "**/echo*", "status": 201, "body": "mocked", "contentType": "text/plain"}`)
	u.use("route", `{"pattern": "**/headers", "headers": ["X-Added: yes"], "removeHeaders": "X-One, X-Two"}`)
	u.evaluate(fmt.Sprintf(get, "/echo?v=real"), "201 mocked")
	u.evaluate(fmt.Sprintf(get, "/headers"), "added=yes kept=k one= two=.")
	u.use("unroute", `{"pattern": "**/headers"}`)
	u.use("route_list", `{}`, "**/echo*", "!**/headers")
	u.use("unroute", `{}`)
	u.use("network_state_set", `{"state": "offline"}`)
	u.evaluate(fmt.Sprintf(get, "/echo?v=real"), "failed")
	u.use("network_state_set", `{"state": "online"}`)
	u.evaluate(fmt.Sprintf(get, "/echo?v=real"), "200 real")

	u.use("cookie_set", `{"name": "shown", "value": "one"}`)
	u.use("cookie_set", `{"name": "hidden", "value": "two", "httpOnly": true, "sameSite": "Strict", "domain": "127.0.0.1", "path": "/", "expires": 4000000000}`)
	u.evaluate("document.cookie", "shown=one", "!hidden")
	u.use("cookie_get", `{"name": "hidden"}`, "two", "Strict", "!shown")
	u.use("cookie_delete", `{"name": "shown"}`)
	u.use("cookie_list", `{"domain": "127.0.0.1"}`, "hidden", "!shown")
	for _, kind := range []string{"localstorage", "sessionstorage"} {
		u.use(kind+"_list", `{}`, "!kept")
		u.use(kind+"_set", `{"key": "kept", "value": "in `+kind+`"}`)
		u.use(kind+"_set", `{"key": "passing", "value": ""}`)
		u.use(kind+"_delete", `{"key": "passing"}`)
		u.use(kind+"_get", `{"key": "kept"}`, "in "+kind)
		u.use(kind+"_list", `{}`, "kept", "!passing")
	}
	u.evaluate("localStorage.kept + ', ' + sessionStorage.kept", "in localstorage, in sessionstorage")
	expectFile(u.use("storage_state", `{"filename": "state.json"}`), "json", "{")
	for _, tool := range []string{"cookie_clear", "localstorage_clear", "sessionstorage_clear"} {
		u.use(tool, `{}`)
	}
	u.use("cookie_list", `{}`, "!hidden")
	u.evaluate("'items: ' + (localStorage.length + sessionStorage.length)", "items: 0")
	u.use("set_storage_state", jsonOf("filename", filepath.Join(server.host.OutputDir(), "state.json")))
	u.use("cookie_list", `{}`, "hidden")
	u.use("localstorage_get", `{"key": "kept"}`, "in localstorage")

	u.expectAllUsed(defaultRows)
}
