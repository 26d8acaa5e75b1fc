package host_test

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/providers/flow"
	"github.com/bridle/bridle/host"
)

// share runs scenarios on one host.
func share(t *testing.T, h *host.Host, scenarios map[string]func(v *visitor)) {
	for name, steps := range scenarios {
		t.Run(name, func(t *testing.T) { steps(visit(t, h)) })
	}
}

func op(name string, more args) args {
	all := args{"op": name}
	for key, value := range more {
		all[key] = value
	}
	return all
}

func (v *visitor) evaluates(expression, want string) *visitor {
	v.Helper()
	if v.do("eval", args{"expression": expression}); v.reply.Text != want {
		v.Errorf("%s is %s, want %s", expression, v.reply.Text, want)
	}
	return v
}

// savedPath is that of the file which the latest action saved, privately and in the output folder.
func (v *visitor) savedPath() string {
	v.Helper()
	var file struct{ Path string }
	_ = json.Unmarshal(v.reply.Data, &file)
	if info, err := os.Stat(file.Path); err != nil || info.Mode().Perm() != 0o600 || filepath.Dir(file.Path) != v.session.OutputDir() {
		v.Fatalf("%q is no private file of the output folder: %v, %v\n%s", file.Path, info, err, v.reply)
	}
	return file.Path
}

func (v *visitor) savedText() string { v.Helper(); return readFile(v.T, v.savedPath()) }

// ownFile puts a file where the session may read it.
func (v *visitor) ownFile(name, content string) string {
	if err := os.WriteFile(filepath.Join(v.session.OutputDir(), name), []byte(content), 0o600); err != nil {
		v.Fatal(err)
	}
	return name
}

func (v *visitor) pictured(format string, width, height int) image.Image {
	v.Helper()
	picture, got, err := image.Decode(bytes.NewReader(v.reply.Images[0].Data))
	if err != nil || got != format || v.reply.Images[0].MediaType != "image/"+format {
		v.Fatalf("got a %s, want a %s: %v", got, format, err)
	}
	if size := picture.Bounds().Size(); size.X != width || max(size.Y-height, height-size.Y) > 1 {
		v.Errorf("the picture is %v, want %d by %d", size, width, height)
	}
	return picture
}

// showsHeader has /header answer with a header of its request.
func (v *visitor) showsHeader() {
	v.site.HandleFunc("/header", func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintf(w, "<%s>", r.Header.Get(r.FormValue("name")))
	})
}

func fetched(address string) string {
	return fmt.Sprintf("fetch(%q).then(async r => r.status + ' ' + await r.text(), () => 'failed')", address)
}

const responsive = `<meta name=viewport content="width=device-width"><button onclick="hit(event.isTrusted)">Go</button>`

func TestEmulation(t *testing.T) {
	share(t, newHost(t), map[string]func(*visitor){
		"a device lasts across sites, tabs, pictures and resizing": func(v *visitor) {
			v.showsHeader()
			const traits, phone = "[innerWidth, devicePixelRatio, navigator.maxTouchPoints, /iPhone/.test(navigator.userAgent)]", "[393,3,1,true]"
			v.open(responsive).do("emulate", args{"device": "iphone 15"}).shows("393 by 659").evaluates(traits, phone).click("Go").got("true")
			v.do("screenshot", nil).pictured("png", 393, 659)
			v.do("screenshot", args{"scale": "device"}).pictured("png", 1179, 1977)
			v.evaluates(traits, phone).do("goto", args{"url": v.site.OtherURL + "/start"}).evaluates(traits, phone)
			v.do("tab-new", args{"url": v.site.URL + "/header?name=User-Agent"}).shows("iPhone")
			v.do("tab-close", nil).do("resize", args{"width": 500, "height": 400}).evaluates(traits, "[500,3,1,true]")
			v.do("emulate", args{"device": "default"}).do("reload", nil).evaluates(traits, "[1280,1,0,false]").do("screenshot", nil).pictured("png", 1280, 720)
			v.fails(actionabi.InvalidArguments, "emulate", args{"device": "iPhone 99"}).shows("iPhone 12").fails(actionabi.InvalidArguments, "emulate", nil)
		},
		"a page that a phone zooms out": func(v *visitor) {
			v.do("emulate", args{"device": "Pixel 7"}).open(`<p style=height:3000px></p><button onclick=hit(1) style="margin-left:700px;width:100px;height:50px;background:red;border:0" aria-label=Go></button>`)
			if r, g, _, _ := v.click("Go").got("1").do("screenshot", on("Go")).pictured("png", 100, 50).At(3, 3).RGBA(); r < 0xf000 || g > 0x1000 {
				v.Error("the picture is not of the button")
			}
		},
		"media features and being offline": func(v *visitor) {
			const features = `['(prefers-color-scheme: dark)', '(prefers-reduced-motion: reduce)', '(forced-colors: active)', '(prefers-contrast: more)', 'print'].map(q => +matchMedia(q).matches).join('')`
			v.open(`<style>p { display: none } @media (prefers-color-scheme: dark) { p { display: block } }</style><h1>Sky</h1><p>Night</p>`)
			v.do("emulate", args{"colorScheme": "dark"}).shows("Night").evaluates(features, `"10000"`)
			v.do("emulate", args{"reducedMotion": "reduce", "forcedColors": "active", "contrast": "more", "media": "print"}).do("tab-new", nil).evaluates(features, `"11111"`)
			v.do("emulate", args{"colorScheme": "default", "media": "default"}).do("tab-close", nil).evaluates(features, `"01110"`)
			v.do("emulate", args{"offline": true}).evaluates("navigator.onLine", "false").evaluates(fetched("/echo"), `"failed"`).fails(actionabi.NavigationFailed, "reload", nil)
			v.do("emulate", args{"offline": false}).do("goto", args{"url": v.site.URL + "/start"}).evaluates(fetched("/echo?v=up"), `"200 up"`)
		},
	})
}

func TestMocks(t *testing.T) {
	share(t, newHost(t), map[string]func(*visitor){
		"answer, change headers and go": func(v *visitor) {
			v.showsHeader()
			v.do("mock", op("add", args{"pattern": "**/{echo,other}*", "body": "old"})).do("mock", op("add", args{"pattern": "**/echo*", "status": 418, "body": "tea"}))
			v.open(`<a href=/page>More</a>`).evaluates(fetched("/echo"), `"418 tea"`).evaluates(fetched("/other"), `"200 old"`)
			v.do("mock", op("add", args{"pattern": "**/header*", "headers": "X-Team: blue: navy", "removeHeaders": "Accept-Language"}))
			v.do("eval", args{"expression": fetched("/header?name=X-Team")}).shows("blue: navy")
			v.do("mock", op("add", args{"pattern": v.site.URL + "/page", "body": "<h1>Made up</h1>", "contentType": "text/html"})).do("tab-new", args{"url": v.site.URL + "/start"}).click("More").shows(`heading "Made up"`)
			v.do("mock", op("list", nil)).shows("Mocks: 4.", `2. **/echo*: answers 418 with "tea".`, "x-team")
			v.do("mock", op("remove", args{"pattern": "**/echo*"})).shows("removed: 1").evaluates(fetched("/echo"), `"200 old"`)
			v.do("mock", op("remove", nil)).shows("removed: 3").evaluates(fetched("/echo?v=real"), `"200 real"`)
		},
		"bad input": func(v *visitor) {
			for _, bad := range []args{nil, {"pattern": "**/{a"}, {"pattern": "a}"}, {"pattern": "{a,{b}}"}, {"pattern": `a\`}, {"pattern": "http://a/{b/../c}"}, {"pattern": "*", "headers": "none"}, {"pattern": "*", "headers": "A: b\r\nC: d"}, {"pattern": "*", "status": 99}} {
				v.fails(actionabi.InvalidArguments, "mock", op("add", bad))
			}
		},
	})
	t.Run("no way round the host rules", func(t *testing.T) {
		v := visit(t, newHost(t, rules(t, "deny: [localhost]")))
		v.site.Page("/start", `<a href=OTHER/away>Away</a><script src=OTHER/code.js></script><script src=/code.js></script><iframe src=OTHER/away></iframe>`)
		v.do("mock", op("add", args{"pattern": "**/away", "body": "Arrived"})).do("mock", op("add", args{"pattern": "**/code.js", "body": "hit(new URL(document.currentScript.src).hostname)", "contentType": "text/javascript"}))
		v.do("goto", args{"url": v.site.URL + "/start"}).shows("Blocked").lacks("Arrived").got("127.0.0.1").fails(actionabi.Denied, "click", on("Away")).lacks("Arrived")
	})
}

func TestLogs(t *testing.T) {
	share(t, newHost(t), map[string]func(*visitor){
		"console": func(v *visitor) {
			v.open(`<script>console.log('first', {a: 1}); console.debug('fine print'); console.warn('careful\n[ERROR] forged')</script><button onclick="broken()">Go</button>`).click("Go")
			v.do("console", nil).shows("Total messages: 4 (Errors: 1, Warnings: 1)", "[LOG] first {a: 1} @ "+v.site.URL+"/start:2", "careful\n  [ERROR]", "ReferenceError: broken is not defined").lacks("fine print")
			v.do("console", args{"level": "debug"}).shows("fine print").do("console", args{"level": "error"}).shows("broken").lacks("careful")
			v.do("goto", args{"url": v.site.Page("/next", `<script>console.info('second')</script>`)}).do("console", nil).shows("second").lacks("first", "broken")
			v.do("console", args{"all": true}).shows("first", "second", "broken")
			v.do("eval", args{"expression": "for (let i = 0; i < 500; i++) console.log('line', i, 'x'.repeat(100))"}).do("console", nil).shows("For more, use offset").lacks("line 0 ")
			if text := v.do("console", args{"filename": "all.log"}).savedText(); !strings.Contains(text, "line 499 ") || strings.Count(text, "\n") > 201 {
				v.Errorf("the file has %d lines", strings.Count(text, "\n"))
			}
		},
		"network": func(v *visitor) {
			v.site.HandleFunc("/bytes", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte{0, 255, 1}) })
			v.site.Handle("/moved", http.RedirectHandler("/echo?v=landed", http.StatusSeeOther))
			v.open(`<form method=post action=/moved><input name=q value=tea><button>Send</button></form><button onclick="(async () => {
				await (await fetch('/echo?v=pong&type=application/json', {method: 'POST', body: 'ping', headers: {Authorization: 'Bearer abc'}})).text();
				await (await fetch('/bytes')).arrayBuffer(); await fetch('/missing'); await (await fetch('/echo?v=last')).blob() })()">Go</button>`).click("Go")
			v.do("network", nil).shows("2. [POST] "+v.site.URL+"/echo?v=pong&type=application/json => [200] OK", "/missing => [404]", "1 static").lacks("/start =>", "Earlier")
			v.do("network", args{"static": true, "filter": "start$"}).shows("1. [GET]").lacks("POST")
			v.do("network", args{"index": 2}).shows("authorization: Bearer abc", "content-type: application/json").lacks("ping")
			v.do("network", args{"index": 2, "part": "request-body"}).matches("^ping\n").do("network", args{"index": 2, "part": "response-body"}).matches("^pong\n")
			v.do("network", args{"index": 5, "part": "request-body"}).shows("No body").fails(actionabi.ActionFailed, "network", args{"index": 5, "part": "response-body"})
			v.do("network", args{"index": 2, "part": "response-headers"}).shows("content-length: 4").lacks("authorization")
			if got := v.do("network", args{"index": 3, "part": "response-body", "filename": "b.bin"}).savedText(); got != "\x00\xff\x01" {
				v.Errorf("the body is %q", got)
			}
			v.click("Send").do("network", args{"static": true}).shows("6. [POST] "+v.site.URL+"/moved => [303]", "7. [GET]").lacks("pong")
			v.do("network", args{"index": 6, "part": "request-body"}).shows("q=tea").do("network", args{"all": true}).shows("pong")
			v.fails(actionabi.InvalidArguments, "network", args{"index": 99}).fails(actionabi.InvalidArguments, "network", args{"filter": "("}).fails(actionabi.InvalidArguments, "network", args{"part": "request-body"})
		},
		"the network log is bounded": func(v *visitor) {
			v.open(``).do("eval", args{"expression": "async () => { for (let i = 0; i < 60; i++) await fetch('/echo', {headers: Array.from({length: 25}, (_, n) => ['h' + n, 'x'.repeat(3900)])}) }"})
			v.do("network", nil).shows("61. [GET]", "Earlier requests").lacks("\n10. [GET]")
		},
	})
}

func TestCookiesAndStorage(t *testing.T) {
	h := newHost(t)
	share(t, h, map[string]func(*visitor){
		"cookies": func(v *visitor) {
			v.showsHeader()
			v.fails(actionabi.InvalidArguments, "cookies", op("set", args{"name": "a", "value": "1"})).do("cookies", op("list", nil)).shows("No cookies")
			v.open(``).do("cookies", op("set", args{"name": "a", "value": "1", "httpOnly": true, "sameSite": "Strict"})).do("cookies", op("set", args{"name": "b", "value": "", "path": "/deep"}))
			v.do("cookies", op("set", args{"name": "a", "value": "2", "domain": "localhost"})).do("eval", args{"expression": fetched("/header?name=Cookie")}).shows("<a=1>").evaluates("document.cookie", `""`)
			v.do("cookies", op("get", args{"name": "a"})).shows("a=1 (domain: 127.0.0.1, path: /, httpOnly: true, secure: false, sameSite: Strict)", "a=2").lacks("b=")
			v.do("cookies", op("list", args{"domain": "local"})).shows("a=2").lacks("a=1").do("cookies", op("list", args{"path": "/de"})).shows("b=").lacks("a=")
			for _, bad := range []args{{"value": "x;y"}, {"value": "1", "sameSite": "None"}, {"value": strings.Repeat("x", 5000)}, {"value": "1", "expires": -5}, {"value": "1", "domain": "http://localhost"}, {}} {
				bad["name"] = "c"
				v.fails(actionabi.InvalidArguments, "cookies", op("set", bad))
			}
			v.do("cookies", op("clear", args{"domain": "host"})).shows("removed: 0").do("cookies", op("delete", args{"name": "a"})).shows("removed: 2")
			v.do("cookies", op("clear", nil)).shows("removed: 1").do("cookies", op("list", nil)).shows("No cookies")
		},
		"storage": func(v *visitor) {
			v.fails(actionabi.ActionFailed, "storage", op("list", nil)).open(`<script>localStorage.setItem('getItem', 'own')</script>`)
			v.do("storage", op("set", args{"key": "k", "value": "é\n"})).do("storage", op("set", args{"key": "k", "value": "brief", "session": true}))
			v.evaluates("[localStorage.k, sessionStorage.k]", `["é\n","brief"]`).do("storage", op("list", nil)).shows("getItem=own\nk=é").do("storage", op("get", args{"key": "none"})).shows("No items")
			v.do("storage", op("delete", args{"key": "k"})).shows("removed: 1").do("storage", op("clear", nil)).evaluates("[localStorage.length, sessionStorage.length]", "[0,1]")
			v.fails(actionabi.InvalidArguments, "storage", op("set", args{"key": "k"}))
		},
		"a saved state signs another session in": func(v *visitor) {
			v.open(``).do("eval", args{"expression": "document.cookie = 'who=ann'; localStorage.token = '<t>'"})
			state := v.do("storage-state", op("save", nil)).lacks("Tabs:").savedText()
			other := visit(v.T, h)
			other.do("goto", args{"url": v.site.URL + "/start"}).do("eval", args{"expression": "document.cookie = 'old=1'; localStorage.old = 1"})
			const kept = "[document.cookie, {...localStorage}]"
			for _, bad := range []string{"", "[]", `{"a": 1}`, `{"origins": [{"origin": "about:blank"}]}`, `{"cookies": [{"name": "a;", "value": "1", "domain": "localhost", "path": "/"}]}`, "\xff"} {
				other.fails(actionabi.InvalidArguments, "storage-state", op("load", args{"filename": v.ownFile("bad.json", bad)}))
			}
			other.evaluates(kept, `["old=1",{"old":"1"}]`).fails(actionabi.Denied, "storage-state", op("load", args{"filename": tempFile(v.T, "outside.json", state)}))
			other.do("storage-state", op("load", args{"filename": v.ownFile("edited.json", "\ufeff"+strings.ReplaceAll(state, "\n", "\r\n"))})).do("reload", nil).evaluates(kept, `["who=ann",{"token":"<t>"}]`)
		},
	})
}

func TestAScriptRuleForOneHostReachesNoOther(t *testing.T) {
	const signIn = `<form onsubmit="console.log('sent', p.value, btoa(p.value)); fetch('/in/' + encodeURIComponent(p.value) + '?token=t0ken', {method: 'POST', body: p.value, headers: {Authorization: 'Bearer t0ken', 'X-Key': 't0ken'}}); return false">
		<input type=password aria-label=Password id=p><button>In</button></form><script>document.cookie = 'sid=' + location.hostname; localStorage.sid = location.hostname</script>`
	share(t, newHost(t, rules(t, "scripts: [127.0.0.1]")), map[string]func(*visitor){
		"cookies and storage": func(v *visitor) {
			v.do("cookies", op("set", args{"name": "early", "value": "1", "domain": "127.0.0.1"})).open(signIn).do("goto", args{"url": v.site.OtherURL + "/start"})
			for _, action := range []string{"cookies", "storage", "mock"} {
				v.fails(actionabi.Denied, action, op("list", nil))
			}
			v.do("go-back", nil).do("cookies", op("list", nil)).shows("sid=127.0.0.1").lacks("localhost").fails(actionabi.Denied, "cookies", op("set", args{"name": "sid", "value": "x", "domain": "LOCALHOST"}))
			if state := v.do("storage-state", op("save", nil)).savedText(); strings.Contains(state, "localhost") || !strings.Contains(state, `"value": "127.0.0.1"`) {
				v.Errorf("the state is %s", state)
			}
			planted := fmt.Sprintf(`{"cookies": [{"name": "sid", "value": "planted", "domain": "localhost", "path": "/"}], "origins": [{"origin": %q, "localStorage": [{"name": "sid", "value": "planted"}]}]}`, v.site.OtherURL)
			v.do("cookies", op("clear", nil)).shows("removed: 2").do("storage-state", op("load", args{"filename": v.ownFile("planted.json", planted)})).shows("except for 2")
			v.site.Page("/show", `<script>document.write(document.cookie, ' and ', localStorage.sid)</script>`)
			v.do("goto", args{"url": v.site.OtherURL + "/show"}).shows("sid=localhost and localhost")
		},
		"mocks": func(v *visitor) {
			v.do("mock", op("add", args{"pattern": "**/echo**", "body": "hit('mocked')", "contentType": "text/javascript"}))
			v.open(`<script src="` + v.site.URL + `/echo?type=text/javascript&v=hit(1)"></script><script src="OTHER/echo?type=text/javascript&v=hit(2)"></script>`).shows("A mock was not applied")
			v.do("goto", args{"url": v.site.OtherURL + "/start"})
			if got := strings.Join(v.site.Hits(), " "); strings.Count(got, "mocked") != 1 || strings.Count(got, "1") != 1 || strings.Count(got, "2") != 2 {
				v.Errorf("the pages ran %s", got)
			}
		},
		"logs": func(v *visitor) {
			v.site.Page("/start", signIn)
			v.do("goto", args{"url": v.site.OtherURL + "/start"}).fill("Password", "hunter 2&2").click("In").fill("Password", "")
			v.do("type", args{"target": "Password", "value": "swordfis"}).do("press", args{"key": "h"}).click("In")
			hidden := []string{"hunter", "aHVudGVy", "swordfis", "t0ken", "sid="}
			v.do("console", nil).shows("sent •••••• ••••••").lacks(hidden...).do("network", nil).shows("/in/••••••?token=••••••").lacks(hidden...)
			v.do("network", args{"filter": "hunter|t0ken"}).shows("No requests").do("network", args{"index": 2}).shows("authorization: ••••••", "content-type: text/plain").lacks(hidden...)
			if strings.Contains(string(v.reply.Data), "t0ken") {
				v.Errorf("the data is %s", v.reply.Data)
			}
			v.fails(actionabi.Denied, "network", args{"index": 2, "part": "request-body"}).fails(actionabi.Denied, "network", args{"index": 2, "part": "response-body"})
		},
		"traces": func(v *visitor) {
			v.do("tracing", op("start", nil)).open(signIn).do("tracing", op("stop", nil)).savedPath()
			v.do("tracing", op("start", nil)).do("goto", args{"url": v.site.OtherURL + "/start"}).do("go-back", nil).fails(actionabi.Denied, "tracing", op("stop", nil)).shows(v.site.OtherURL)
			v.do("tracing", op("start", nil)).do("cookies", op("list", nil)).shows("is withheld").fails(actionabi.Denied, "tracing", op("stop", nil))
		},
	})
}

func TestCookiesOfOtherHostsStayOutOfReach(t *testing.T) {
	// These names are only written in cookies.
	state := `{"cookies": [{"name": "wide", "value": "1", "domain": ".shop.test", "path": "/"}, {"name": "own", "value": "1", "domain": "shop.test", "path": "/"},
		{"name": "family", "value": "1", "domain": ".family.test", "path": "/"}, {"name": "unlisted", "value": "1", "domain": "bank.test", "path": "/"}]}`
	h := newHost(t, host.WithAllowedHosts("*.shop.test", "*.family.test"), rules(t, `scripts: [shop.test, "*.family.test", bank.test]`), host.WithStorageState(tempFile(t, "state.json", state), false))
	visit(t, h).do("cookies", op("list", nil)).shows("own=", "family=").lacks("wide=", "unlisted=").fails(actionabi.Denied, "cookies", op("set", args{"name": "a", "value": "1", "domain": ".shop.test"}))
}

func TestReadingIntoFilesAndOtherArguments(t *testing.T) {
	share(t, newHost(t), map[string]func(*visitor){
		"a result goes to a file whole": func(v *visitor) {
			v.open(`<script>for (let i = 0; i < 900; i++) document.write('<p>Line ' + i + ' of many lines</p>')</script>`)
			for action, given := range map[string]args{"snapshot": {}, "text": {}, "find": {"text": "of many"}, "eval": {"expression": "document.body.innerText"}} {
				given["filename"] = "../out.txt"
				if text := v.do(action, given).lacks("Line 5").savedText(); !strings.Contains(text, "Line 0 ") || !strings.Contains(text, "Line 899 ") {
					v.Errorf("%s saved %d bytes, ending in %q", action, len(text), text[max(0, len(text)-100):])
				}
			}
			if files, _ := filepath.Glob(filepath.Join(v.session.OutputDir(), "*out*")); len(files) != 4 {
				v.Errorf("the files are %q", files)
			}
			v.do("text", nil).shows("For more")
		},
		"depth and boxes": func(v *visitor) {
			v.site.Page("/inner", `<body style=margin:0><button style="width:30px;height:20px;display:block">In</button>`)
			v.open(`<nav aria-label=Top><ul><li>Deep <button>down</button></ul></nav><iframe src=OTHER/inner style="position:fixed;left:100px;top:200px;border:0"></iframe>`)
			v.do("snapshot", args{"depth": 1}).shows("navigation", "list").lacks("down").do("snapshot", args{"boxes": true}).matches(`button "In" \[ref=e\d+\] \[box=100,200,30,20\]`)
		},
		"pictures": func(v *visitor) {
			v.open(`<body style=margin:0><p style=height:1000px;margin:0>Tall`).do("screenshot", args{"type": "jpeg", "fullPage": true}).pictured("jpeg", 1280, 1000)
			if v.do("screenshot", args{"filename": "a.webp"}).pictured("webp", 1280, 720); filepath.Base(v.savedPath()) != "a.webp" {
				v.Error(v.reply)
			}
		},
		"a held click, a cancelled chooser and code from a file": func(v *visitor) {
			v.open(`<button onmousedown="down = event.timeStamp" onclick="hit(event.timeStamp - down > 100)">Hold</button><input type=file aria-label=File oncancel="hit('cancel')">`)
			v.do("click", args{"target": "Hold", "delay": 150}).click("File").shows("File chooser").do("upload", nil).got("true", "cancel").fails(actionabi.WrongElement, "upload", nil)
			v.do("run-code", args{"path": v.ownFile("title.js", "\ufeffasync page => page.title()\r\n")}).shows(`"Test"`).fails(actionabi.Denied, "run-code", args{"path": tempFile(v.T, "a.js", "1")})
		},
	})
}

func TestDrop(t *testing.T) {
	const zone = `<div role=region aria-label=Zone style=height:80px ondragover="event.preventDefault()" ondrop="const d = event.dataTransfer; hit([event.isTrusted, event.defaultPrevented, d.getData('text/x-note'), ...[...d.files].map(f => f.name + f.size)])">Here</div>`
	play(t, map[string]scenario{"drop": {"", func(v *visitor) {
		v.site.Page("/inner", zone)
		file := v.ownFile("note.txt", "abc")
		v.open(`<main>` + zone + `</main><p>Plain</p><textarea aria-label=Text></textarea><input type=file aria-label=File onchange=hit(files.length)><iframe title=Far src=OTHER/inner></iframe>
			<p ondragover="event.preventDefault()" ondrop="event.stopPropagation()">Careless</p><p ondragover="event.preventDefault()" ondrop="event.stopImmediatePropagation()">Reckless</p>`)
		v.do("drop", args{"target": "main >> Zone", "paths": file, "data": args{"text/x-note": "hi"}}).lacks("Tabs:").do("drop", args{"target": `iframe "Far" >> Here`, "paths": file})
		v.do("drop", args{"target": "File", "paths": file}).got("true,false,hi,note.txt3", "true,false,,note.txt3", "1")
		v.do("drop", args{"target": "Text", "data": args{"text/plain": "dropped"}}).shows("dropped")
		v.fails(actionabi.WrongElement, "drop", args{"target": "Plain", "paths": file}).fails(actionabi.InvalidArguments, "drop", on("Plain"))
		v.do("drop", args{"target": "Careless", "paths": file}).lacks("Tabs:")
		v.fails(actionabi.Denied, "drop", args{"target": "File", "paths": tempFile(v.T, "outside.txt", "x")})
		// The browser tries to open what this one lets fall.
		v.do("drop", args{"target": "Reckless", "paths": file}).do("tab-list", nil).lacks("file:").do("text", nil).lacks("abc")
	}}})
	v := visit(t, newHost(t, rules(t, "actions: [{action: upload, verdict: deny}]"))).open(zone)
	v.fails(actionabi.Denied, "drop", args{"target": "Zone", "paths": v.ownFile("a.txt", "a")}).got()
}

func traceEvents(t *testing.T, path string) string {
	archive, err := zip.OpenReader(path)
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	events, _ := fs.ReadFile(archive, "trace.trace")
	requests, _ := fs.ReadFile(archive, "trace.network")
	return string(events) + string(requests)
}

// playback is the size of a video, and the colour at its centre at its start and at its end, as the browser plays it.
const playback = `async () => {
	const video = Object.assign(document.createElement('video'), {src: '/film'}), canvas = new OffscreenCanvas(1, 1).getContext('2d');
	const next = name => new Promise((resolve, reject) => { video.addEventListener(name, resolve); video.onerror = () => reject(video.error.message) });
	const colourAt = async time => {
		video.currentTime = time; await next('seeked'); canvas.drawImage(video, 150, 150, 1, 1, 0, 0, 1, 1);
		return [...canvas.getImageData(0, 0, 1, 1).data.slice(0, 3)].map(level => +(level > 127)).join('');
	};
	await next('loadeddata');
	return [video.videoWidth, video.videoHeight, await colourAt(0), await colourAt(video.duration)].join(' ');
}`

func TestRecordings(t *testing.T) {
	const page = `<body bgcolor=red><button onclick="document.body.bgColor = 'blue'; o.textContent = 'Af' + 'ter'; hit(1)">Go</button><span id=o></span>`
	plays := func(v *visitor, path, want string) {
		v.Helper()
		v.site.HandleFunc("/film", func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, path) })
		v.do("goto", args{"url": v.site.URL + "/echo"}).evaluates(playback, want)
	}
	play(t, map[string]scenario{"video and PDF": {page, func(v *visitor) {
		if text := v.do("pdf", args{"filename": "report"}).savedText(); !strings.HasPrefix(text, "%PDF-") || !strings.HasSuffix(v.savedPath(), ".pdf") {
			v.Errorf("%s begins with %.20q", v.savedPath(), text)
		}
		v.fails(actionabi.ActionFailed, "video", op("stop", nil)).do("video", op("start", args{"width": 641, "height": 360, "cursor": true})).fails(actionabi.ActionFailed, "video", op("start", nil))
		plays(v, v.click("Go").do("video", op("stop", nil)).savedPath(), `"640 360 100 001"`)
	}}})

	m := &model{t: t}
	h := newHost(t, host.WithProviders(m))
	share(t, h, map[string]func(*visitor){
		"closing finishes them": func(v *visitor) {
			v.open(page).do("tracing", op("start", args{"filename": "left"})).do("video", op("start", args{"filename": "left"})).click("Go")
			if err := v.session.Close(); err != nil {
				v.Fatal(err)
			}
			events := traceEvents(v.T, filepath.Join(v.session.OutputDir(), "left.zip"))
			for _, want := range []string{`click button \"Go\"`, `"After"`, "/hit?v=1", "screencast-frame"} {
				if !strings.Contains(events, want) {
					v.Errorf("the trace lacks %s", want)
				}
			}
			plays(visit(v.T, h), filepath.Join(v.session.OutputDir(), "left.webm"), `"1280 720 100 001"`)
		},
		"a task lists its files, and its flow has what it changed and saved": func(v *visitor) {
			m.script = inTurn(calls(`tracing {"op": "start"}`, `cookies {"op": "set", "name": "who", "value": "Ann Lee"}`, `cookies {"op": "list"}`, `console {}`, `pdf {}`, `text {"filename": "page.txt"}`), calls(succeed))
			task := host.Task{Task: "Save it", StartURL: v.site.Page("/start", page), Record: true, Variables: map[string]string{"name": "Ann Lee"}}
			result := runIn(v.T, h, task)
			if len(result.Files) != 3 || !strings.HasSuffix(result.Files[2], "trace.zip") || result.Flow.Error != nil {
				v.Fatalf("got %+v", result)
			}
			if text := result.Flow.Text; strings.Count(text, "cookies") != 1 || strings.Contains(text, "console") || strings.Contains(text, "Ann Lee") {
				v.Errorf("the flow is:\n%s", text)
			}
			recorded, err := flow.Parse("flow.yaml", []byte(result.Flow.Text))
			if err != nil {
				v.Fatal(err)
			}
			if result, err = v.session.Run(v.Context(), host.Task{Flow: recorded, Variables: map[string]string{"name": "Bob"}}); err != nil || len(result.Files) != 3 {
				v.Errorf("the replay gave %v and %q", err, result.Files)
			}
			v.evaluates("document.cookie", `"who=Bob"`)
		},
	})
}

func TestWhatCannotBeRedactedIsWithheld(t *testing.T) {
	start := op("start", nil)
	t.Run("secrets", func(t *testing.T) {
		m := &model{t: t, script: inTurn(calls(succeed))}
		v := visit(t, newHost(t, secretFor(), host.WithProviders(m), (&person{answer: host.PromptAnswer{Accepted: true}}).asks()))
		v.open(`<input type=password aria-label=Key id=k><button onclick="console.log(k.value); fetch('/' + encodeURIComponent(k.value))">Log</button><button onclick="o.textContent = k.value">Show</button><p id=o hidden>`)
		v.fails(actionabi.Denied, "video", start).fails(actionabi.Denied, "tracing", start).fill("Key", "%pass%").click("Log").do("pdf", nil)
		for _, log := range []string{"console", "network"} {
			hasNoMarker(t, log, v.do(log, nil).shows("%pass%").reply.String()+string(v.reply.Data)+v.do(log, args{"filename": "log"}).savedText())
		}
		v.click("Show").fails(actionabi.Denied, "pdf", nil).do("emulate", args{"device": "Pixel 7"})
		if r, _, _, _ := v.do("screenshot", args{"target": "Key", "type": "webp", "scale": "device"}).decodedPNG().At(200, 20).RGBA(); r != 0 {
			t.Error("the field is not blacked out")
		}

		_, _ = v.session.Run(t.Context(), host.Task{Task: "Look"})
		for _, tool := range m.requests[0].Tools {
			if strings.Contains(" eval run-code mock cookies storage storage-state tracing video ", " "+tool.Name+" ") {
				t.Errorf("the model is offered %s, which it can never use", tool.Name)
			}
		}
	})

	redacting := func(withholdImages bool) host.Option {
		return host.WithPolicies(policy{actionabi.AboutOutput, func(question actionabi.Question) (actionabi.Answer, error) {
			answer := actionabi.Answer{Verdict: actionabi.Allow, WithholdImages: withholdImages}
			for _, text := range question.Output.Texts {
				answer.Texts = append(answer.Texts, strings.ReplaceAll(text, "card-number", "####"))
			}
			return answer, nil
		}})
	}
	hasNoFiles := func(v *visitor) {
		v.Helper()
		if files, _ := os.ReadDir(v.session.OutputDir()); len(files) > 0 {
			v.Errorf("it saved %v", files)
		}
	}
	t.Run("no pictures", func(t *testing.T) {
		v := visit(t, newHost(t, redacting(true))).open(`<p>Hello`)
		hasNoFiles(v.fails(actionabi.Denied, "video", start).fails(actionabi.Denied, "tracing", start).fails(actionabi.Denied, "pdf", nil).fails(actionabi.Denied, "screenshot", args{"filename": "a.png"}))
	})
	t.Run("redacted text", func(t *testing.T) {
		v := visit(t, newHost(t, redacting(false)))
		v.site.HandleFunc("/card", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, "card-number") })
		v.open(`<button onclick="fetch('/card').then(r => r.text()).then(text => window.card = text)">Fetch</button><button onclick="o.textContent = o.textContent ? '' : card">Show</button><p id=o>`)
		v.do("tracing", start).click("Fetch").fails(actionabi.Denied, "tracing", op("stop", nil))
		v.do("video", start).click("Show").fails(actionabi.Denied, "pdf", nil).click("Show").fails(actionabi.Denied, "video", op("stop", nil))
		hasNoFiles(v)
		v.do("pdf", nil).do("video", start).do("video", op("stop", nil)).click("Show")
		if text := v.do("text", args{"filename": "page.txt"}).savedText(); !strings.Contains(text, "####") {
			t.Errorf("it saved %q", text)
		}
	})
}

func (v *visitor) decodedPNG() image.Image {
	v.Helper()
	picture, format, err := image.Decode(bytes.NewReader(v.reply.Images[0].Data))
	if err != nil || format != "png" || v.reply.Images[0].MediaType != "image/png" {
		v.Fatalf("got a %s: %v", format, err)
	}
	return picture
}

func TestTheManualsFlowOfBrowserActionsRuns(t *testing.T) {
	example, err := flow.Parse("example.yaml", []byte(blocksOf(t, "../docs/browser-actions.md", "yaml")[0]))
	if err != nil {
		t.Fatal(err)
	}
	v := visit(t, newHost(t))
	result, err := v.session.Run(t.Context(), host.Task{Flow: example, StartURL: v.site.Page("/start", `<p id=o></p><script>fetch('/api/orders').then(r => r.text()).then(text => o.textContent = text)</script>`)})
	if err != nil || len(result.Files) != 1 || filepath.Base(result.Files[0]) != "orders.pdf" {
		t.Errorf("got %v and %q", err, result.Files)
	}
}
