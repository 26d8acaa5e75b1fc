package main

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/bridle/bridle/internal/chatmock"
	"github.com/bridle/bridle/internal/testsite"
)

type callArgs = map[string]any

// reader stands in for a model: it knows its route, and sees only what bridle tells it.
type reader struct {
	t    *testing.T
	seen []string
}

// capture returns a pattern's group, from the latest reply that matches it.
func (r *reader) capture(pattern string) string {
	for _, text := range slices.Backward(r.seen) {
		if found := regexp.MustCompile(pattern).FindStringSubmatch(text); found != nil {
			return found[1]
		}
	}
	r.t.Errorf("nothing matches %s; the last reply was:\n%s", pattern, r.seen[len(r.seen)-1])
	return "missing"
}

func (r *reader) ref(line string) string {
	return r.capture(regexp.QuoteMeta(line) + `.*?\[ref=(e\d+)\]`)
}

// solve runs bridle on a site with a turn for each step, and returns the run's message.
func solve(t *testing.T, browser, url string, steps ...func(*reader) chatmock.Reply) string {
	r := &reader{t: t}
	model := chatmock.Start(t, func(request chatmock.Request) chatmock.Reply {
		r.seen = append(r.seen, request.LastText())
		if strings.Contains(request.LastText(), "Error [") || request.Turn() >= len(steps) {
			t.Errorf("turn %d was told:\n%s", request.Turn(), request.LastText())
			return chatmock.Call("done", callArgs{"success": false, "message": "Lost."})
		}
		return steps[request.Turn()](r)
	})
	return bridle(t, 0, withModel(model, "run", "Follow the route", "--url", url, "--allow", "127.0.0.1", "--browser", browser, "--json")...).result().AgentResult.Message
}

func TestAnAnswerFarDownThePythonManual(t *testing.T) {
	for _, browser := range testsite.Browsers(t) {
		t.Run(browser, func(t *testing.T) {
			answer := solve(t, browser, testsite.PythonDocs(t),
				func(r *reader) chatmock.Reply {
					return chatmock.Call("fill", callArgs{"target": r.ref(`textbox "Quick search"`), "value": "removesuffix"}).And("press", callArgs{"key": "Enter"})
				},
				func(r *reader) chatmock.Reply {
					return chatmock.Call("click", callArgs{"target": r.ref(`link "Built-in Types"`)})
				},
				func(r *reader) chatmock.Reply {
					r.capture(`URL: .*(stdtypes\.html)`)
					return chatmock.Call("find", callArgs{"text": "lowest limit that can be"})
				},
				func(r *reader) chatmock.Reply {
					return chatmock.Done(r.capture(`lowest limit that can be configured is (\d+) digits`))
				},
			)
			if answer != "640" {
				t.Errorf("the answer was %q", answer)
			}
		})
	}
}

func TestTodoMVC(t *testing.T) {
	for _, browser := range testsite.Browsers(t) {
		t.Run(browser, func(t *testing.T) {
			answer := solve(t, browser, testsite.TodoMVC(t),
				func(r *reader) (turn chatmock.Reply) {
					for _, title := range []string{"Buy milk", "Walk the dog", "Pay rent"} {
						turn = turn.And("fill", callArgs{"target": r.ref(`textbox "What needs to be done?"`), "value": title}).And("press", callArgs{"key": "Enter"})
					}
					return turn
				},
				func(r *reader) chatmock.Reply {
					return chatmock.Call("dblclick", callArgs{"target": r.capture(`generic \[ref=(e\d+)\]: Walk the dog`)})
				},
				func(r *reader) chatmock.Reply {
					return chatmock.Call("fill", callArgs{"target": r.capture(`textbox \[active\] \[ref=(e\d+)\]: Walk the dog`), "value": "Walk the cat"}).
						And("press", callArgs{"key": "Enter"}).And("check", callArgs{"target": `listitem "Buy milk" >> checkbox`})
				},
				func(r *reader) chatmock.Reply {
					r.capture(`(2 items left)`)
					return chatmock.Call("click", callArgs{"target": r.ref(`link "Active"`)})
				},
				func(*reader) chatmock.Reply { return chatmock.Call("text", callArgs{"target": "#todo-list"}) },
				func(r *reader) chatmock.Reply {
					return chatmock.Done(r.capture(`(?s)^<untrusted-\w+>\n(.*?)\nNothing on the page changed`))
				},
			)
			if answer != "Walk the cat\nPay rent" {
				t.Errorf("the active todos were %q", answer)
			}
		})
	}
}
