package host_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/host"
	"github.com/bridle/bridle/internal/testsite"
)

const working = `<button onclick="this.after('Works')">Go</button>`

func TestMistakenCallsAreTypedAndHarmless(t *testing.T) {
	v := visit(t, newHost(t)).open(working)
	v.fails(actionabi.UnknownAction, "klick", nil).shows("click")
	v.fails(actionabi.InvalidArguments, "click", nil).shows(`needs the argument "target"`, "click {target: string")
	v.fails(actionabi.InvalidArguments, "click", args{"ref": "e1"}).shows(`no argument "ref"`)
	v.fails(actionabi.InvalidArguments, "click", args{"target": "Go", "Target": "Other"})
	v.fails(actionabi.InvalidArguments, "click", args{"target": "Go", "button": "fourth"}).shows("left|right|middle")
	v.fails(actionabi.InvalidArguments, "click", args{"target": []string{"Go"}})
	v.fails(actionabi.InvalidArguments, "click", []string{"Go"}).fails(actionabi.InvalidArguments, "click", func() {})
	v.fails(actionabi.InvalidArguments, "wait", args{"seconds": 31}).shows("31 is greater than 30")
	v.fails(actionabi.InvalidArguments, "goto", args{"url": "shop"})
	v.fails(actionabi.LimitReached, "fill", args{"target": "Go", "value": strings.Repeat("x", 1<<20)})
	v.do("click", args{"target": "Go", "button": nil}).shows("Works").do("resize", json.RawMessage(`{"width": "800", "height": 600.0}`)).shows("800 by 600")
}

func TestAPageStuckInALoop(t *testing.T) {
	play(t, map[string]scenario{
		"from a click": {`<button onclick="for (;;);">Hang</button>` + working, func(v *visitor) {
			v.fails(actionabi.PageStuck, "click", on("Hang")).click("Go").shows("Works")
		}},
		"restarted by a timer": {`<button onclick="setInterval(() => { for (;;); })">Hang</button>` + working, func(v *visitor) {
			v.fails(actionabi.PageStuck, "click", on("Hang")).do("text", nil).shows("Hang", "Scripts are off").do("reload", nil).click("Go").shows("Works")
		}},
		"while loading": {"", func(v *visitor) {
			v.fails(actionabi.PageStuck, "goto", args{"url": v.site.Page("/hang", "<script>for (;;);</script>")}).open(working).click("Go").shows("Works")
		}},
		"unnoticed, before leaving": {`<script>setTimeout(() => { for (;;); }, 1100)</script>`, func(v *visitor) {
			time.Sleep(1300 * time.Millisecond)
			v.do("goto", args{"url": v.site.Page("/next", working)}).click("Go").shows("Works")
		}},
		"in a popup": {`<a target=_blank href=OTHER/hang>Open</a>` + working, func(v *visitor) {
			v.site.Page("/hang", "<script>for (;;);</script>")
			v.try("click", on("Open")).do("tab-select", args{"index": 0}).click("Go").shows("Works")
		}},
		"in another site's frame": {"", func(v *visitor) {
			v.site.Page("/hang", "<p>Advert</p><script>for (;;);</script>")
			v.try("goto", args{"url": v.site.Page("/start", working+"<iframe src=OTHER/hang></iframe>")}).click("Go").shows("Works")
		}},
	})
}

func TestAStuckSessionDelaysNoOther(t *testing.T) {
	h := newHost(t)
	stuck, other := visit(t, h).open(`<button onclick="hit('hanging'); for (;;);">Hang</button>`), visit(t, h).open(working)
	var group sync.WaitGroup
	freed := make(chan struct{})
	group.Go(func() {
		stuck.try("click", on("Hang"))
		close(freed)
	})
	for len(stuck.site.Hits()) == 0 {
		time.Sleep(5 * time.Millisecond)
	}
	other.click("Go").shows("Works")
	select {
	case <-freed:
		t.Error("the other session's click had to wait for the stuck one")
	default:
	}
	group.Wait()
}

// descendants returns the processes below one whose command lines have a word.
func descendants(pid int, word string) (found []int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for _, field := range strings.Fields(string(children)) {
			child, _ := strconv.Atoi(field)
			if command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", child)); strings.Contains(string(command), word) {
				found = append(found, child)
			}
			found = append(found, descendants(child, word)...)
		}
	}
	return found
}

// afterKilling opens a page in a new host, and kills those of that host's processes that have a word.
func afterKilling(t *testing.T, browser, word string) *visitor {
	others := descendants(os.Getpid(), "run-driver")
	v := visit(t, newHost(t, host.WithBrowser(browser))).open(working)
	for _, driver := range descendants(os.Getpid(), "run-driver") {
		if slices.Contains(others, driver) {
			continue
		}
		victims := descendants(driver, word)
		if word == "run-driver" {
			victims = []int{driver}
		}
		for _, pid := range victims {
			if process, err := os.FindProcess(pid); err == nil {
				_ = process.Kill()
			}
		}
	}
	return v
}

func TestCrashes(t *testing.T) {
	for _, browser := range testsite.Browsers(t) {
		t.Run(browser+"/tab", func(t *testing.T) {
			v := afterKilling(t, browser, "--type=renderer")
			v.fails(actionabi.TabCrashed, "click", on(v.ref("Go"))).fails(actionabi.TabCrashed, "snapshot", nil).do("tab-list", nil)
			v.do("reload", nil).click("Go").shows("Works").do("tab-list", nil).lacks("\n1:")
		})
		for name, word := range map[string]string{"browser": "--remote-debugging-pipe", "driver": "run-driver"} {
			t.Run(browser+"/"+name, func(t *testing.T) {
				v := afterKilling(t, browser, word)
				if v.try("click", on("Go")); v.reply.Error == nil {
					t.Fatalf("a click in a dead browser succeeded:\n%s", v.reply)
				}
				v.do("goto", args{"url": v.site.URL + "/start"}).click("Go").shows("Works")
				if !strings.Contains(strings.Join(v.replies, ""), "started again") {
					t.Errorf("no reply told of the restart:\n%s", strings.Join(v.replies, "\n\n"))
				}
			})
		}
	}
}

func TestCancellingACallLeavesTheSessionUsable(t *testing.T) {
	v := visit(t, newHost(t)).open(working)
	for action, arguments := range map[string]args{
		"goto": {"url": v.site.URL + "/echo?ms=60000"}, "wait": {"seconds": 30}, "eval": {"expression": "new Promise(() => {})"},
	} {
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(200*time.Millisecond, cancel)
		if _, err := v.session.Do(ctx, action, arguments); !actionabi.IsType(err, actionabi.Cancelled) {
			t.Errorf("%s gave %v", action, err)
		}
		v.click("Go").shows("Works")
	}
}

func TestClosing(t *testing.T) {
	h := newHost(t)
	v := visit(t, h).open(working)
	time.AfterFunc(100*time.Millisecond, func() { _ = v.session.Close() })
	v.fails(actionabi.Cancelled, "wait", args{"seconds": 30}).fails(actionabi.BrowserUnavailable, "snapshot", nil)
	_ = h.Close()
	visit(t, h).fails(actionabi.BrowserUnavailable, "snapshot", nil)
}

func TestSessionsShareNothing(t *testing.T) {
	h := newHost(t)
	first := visit(t, h).open(`<p id=o></p><script>o.textContent = 'Visits:' + document.cookie + localStorage.length; document.cookie = 'a=1'; localStorage.a = 1</script>`)
	first.do("reload", nil).shows("Visits:a=11")
	visit(t, h).do("goto", args{"url": first.site.URL + "/start"}).shows("Visits:0")
}

func TestBadSettingsAreRefused(t *testing.T) {
	named := func(name string) actionabi.Action {
		return actionabi.Define[struct{}](actionabi.ActionSpec{Name: name}, nil)
	}
	for name, option := range map[string]host.Option{
		"browser": host.WithBrowser("/no/such/browser"), "viewport": host.WithViewport(0, 720), "budget": host.WithReplyBudget(10),
		"rule": host.WithAllowedHosts("shop.*"), "taken name": host.WithActions(named("click")), "bad name": host.WithActions(named("My Action")),
		"deaf policy": host.WithPolicies(policy{}), "unknown question": host.WithPolicies(policy{kind: "actions"}),
	} {
		if _, err := host.New(option); !actionabi.IsType(err, actionabi.InvalidSettings) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
