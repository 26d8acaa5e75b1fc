// Package export writes a flow as a test for @playwright/test.
package export

import (
	"cmp"
	_ "embed"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/weburl"
)

// Test is a flow whose arguments have been checked against their schemas.
type Test struct {
	Title, StartURL string
	// Variables are those without which it does not start.
	Variables []string
	Steps     []Step
}

// Step is an action and its arguments.
type Step struct {
	// Place is the file and line, for messages.
	Place  string
	Action string
	Args   map[string]any
}

// writer holds a test while it is written.
type writer struct {
	Test
	lines []string
	// first is the index of the current step's first line, and cause that of the latest step
	// before it that could open a dialog or a file chooser.
	first, cause int
	// args are those of the current step that nothing has read yet.
	args map[string]any
	// variables maps each environment variable to the flow's name for it.
	variables map[string]string
	choosers  int
	failure   *actionabi.Error
}

// Write returns the test's source, which is both JavaScript and TypeScript.
func Write(test Test) (string, error) {
	w := &writer{Test: test, variables: map[string]string{}}
	if w.open(); w.failure != nil {
		return "", refusal("The start URL cannot be exported: %s", w.failure.Message).WithFix("%s", w.failure.Fix)
	}
	for _, step := range test.Steps {
		if w.step(step); w.failure != nil {
			return "", refusal("%s: The step %s cannot be exported. %s", step.Place, step.Action, w.failure.Message).WithFix("%s", w.failure.Fix)
		}
	}
	if mentions(strings.Join(w.lines, "\n"), `tabs\.`) {
		w.lines = slices.Insert(w.lines, 0, "const tabs = await watchTabs(page);")
	}
	body := "  " + strings.Join(w.lines, "\n  ")
	return fmt.Sprintf("import { test, expect } from '@playwright/test';\n\ntest(%s, async ({ page }) => {\n%s\n});\n%s",
		quote(cmp.Or(strings.Join(strings.Fields(test.Title), " "), "flow")), body, helpersFor(body)), nil
}

func refusal(format string, args ...any) *actionabi.Error {
	return actionabi.Errorf(actionabi.InvalidSettings, format, args...)
}

// refuse keeps the first reason that the current step cannot be exported.
func (w *writer) refuse(fix, format string, args ...any) {
	w.failure = cmp.Or(w.failure, refusal(format, args...).WithFix("%s", fix))
}

// open goes to the start URL or, for a flow with none, to the baseURL of Playwright's configuration.
func (w *writer) open() {
	switch address := strings.TrimSpace(w.StartURL); {
	case strings.HasPrefix(address, "%"):
		w.do("page.goto(%s)", w.text(address))
	case address != "":
		w.do("page.goto(%s)", w.text(weburl.MissingScheme(address)+address))
	case !w.beginsElsewhere():
		w.do("page.goto('')")
	}
}

func (w *writer) beginsElsewhere() bool {
	for _, step := range w.Steps {
		if address, _ := step.Args["url"].(string); step.Action == "goto" || step.Action == "tab-new" {
			return !strings.HasPrefix(address, "/")
		} else if !slices.Contains(preparations, step.Action) {
			break
		}
	}
	return false
}

// preparations are the actions that need no page.
var preparations = []string{"resize", "emulate", "mock"}

func (w *writer) step(step Step) {
	w.args = maps.Clone(step.Args)
	w.first = len(w.lines)
	w.translate(step.Action)
	for _, name := range slices.Sorted(maps.Keys(w.args)) {
		w.refuse("Leave it out.", "A Playwright test has nothing for its argument %s here.", name)
	}
	if step.Action != "wait" && !strings.HasPrefix(step.Action, "dialog-") {
		w.cause = w.first
	}
}

func (w *writer) line(format string, args ...any) {
	w.lines = append(w.lines, fmt.Sprintf(format, args...))
}

func (w *writer) do(format string, args ...any) { w.line("await "+format+";", args...) }

// act is for what may open or close a tab.
func (w *writer) act(format string, args ...any) {
	w.line("page = await tabs.after("+format+");", args...)
}

// beforeCause adds a line that must be in place before the step that sets off the current one.
func (w *writer) beforeCause(format string, args ...any) {
	w.lines = slices.Insert(w.lines, w.cause, fmt.Sprintf(format, args...))
	w.first, w.cause = w.first+1, w.cause+1
}

// take returns an argument, or nil, and marks it as exported.
func (w *writer) take(name string) any {
	defer delete(w.args, name)
	return w.args[name]
}

func (w *writer) takeText(name string) string {
	text, _ := w.take(name).(string)
	return text
}

//go:embed helpers.js
var helpers string

var (
	helperName    = regexp.MustCompile(`(?m)^export (?:async )?function (\w+)`)
	stringLiteral = regexp.MustCompile(`'(?:[^'\\\n]|\\.)*'|(?m)^\s*//.*`)
)

// mentions reports whether code has a name outside its strings and comments.
func mentions(code, pattern string) bool {
	return regexp.MustCompile(`(^|[^\w.])` + pattern).MatchString(stringLiteral.ReplaceAllString(code, ""))
}

// helpersFor returns the functions of helpers.js that some code needs. Each calls only those below it.
func helpersFor(code string) (needed string) {
	for block := range strings.SplitSeq(strings.TrimSpace(strings.ReplaceAll(helpers, "\r\n", "\n")), "\n\n") {
		if name := helperName.FindStringSubmatch(block); name != nil && mentions(code+needed, name[1]+`\(`) {
			needed += "\n" + strings.Replace(block, name[0], strings.TrimPrefix(name[0], "export "), 1) + "\n"
		}
	}
	return needed
}
