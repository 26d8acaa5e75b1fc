package actions

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/browser"
)

const (
	// scriptImages is how many of a script's latest screenshots its reply holds.
	scriptImages = 4
	// largestScriptFile leaves room, within the limit on arguments, for the code to be escaped.
	largestScriptFile = 256 << 10
	// scriptActions are those that a script's page stands for. It can ask for no other, such as a plugin's.
	scriptActions = `goto go-back go-forward reload wait tab-list resize click dblclick hover drag fill type press select check uncheck
		upload scroll keydown keyup mousemove mousedown mouseup text screenshot eval`
)

type runCodeArgs struct {
	Code string `json:"code,omitempty" arg:"positional" help:"async page => { … }"`
	Path string `json:"path,omitempty" help:"In place of code: a file that holds it"`
}

func runCode() actionabi.Action {
	return define(spec{Name: "run-code", RunsScript: true, Description: "Run a function with the common Playwright page and locator calls, and return its result as JSON."},
		func(ctx context.Context, args runCodeArgs, u use) (outcome, error) {
			if (args.Code == "") == (args.Path == "") {
				return outcome{}, actionabi.Errorf(actionabi.InvalidArguments, "run-code takes either code or a path.").WithFix("Give one of them.")
			}
			if args.Path != "" {
				return runFile(ctx, args.Path, u)
			}
			box, err := u.window.OpenScriptBox(ctx)
			if err != nil {
				return outcome{}, err
			}
			defer box.Close()
			run := scriptRun{use: u}
			value, err := run.serve(ctx, box, args)
			return run.outcome(value), err
		})
}

// runFile has the dispatcher run a file's code, so that the policies and the audit log see it.
func runFile(ctx context.Context, path string, u use) (outcome, error) {
	code, err := u.window.ReadText(ctx, path, largestScriptFile)
	if err != nil {
		return outcome{}, err
	}
	reply, err := u.Do(ctx, "run-code", runCodeArgs{Code: code})
	return reply.Outcome, err
}

// scriptRun is what one script has done so far.
type scriptRun struct {
	use
	// failures has an entry for each call, which is nil if it worked.
	failures []*actionabi.Error
	console  strings.Builder
	images   []actionabi.Image
}

// scriptAnswer is what a script learns of a reply.
type scriptAnswer struct {
	Call  int              `json:"call"`
	Data  json.RawMessage  `json:"data,omitempty"`
	URL   string           `json:"url,omitempty"`
	Error *actionabi.Error `json:"error,omitempty"`
}

// serve answers a script's calls, one at a time, until it ends.
func (r *scriptRun) serve(ctx context.Context, box *browser.ScriptBox, args runCodeArgs) (json.RawMessage, error) {
	for outgoing := any(args); ; {
		message, err := box.Exchange(ctx, outgoing)
		if err != nil {
			return nil, err
		}
		switch message.Kind {
		case "call":
			if outgoing, err = r.dispatch(ctx, message); err != nil {
				return nil, err
			}
		case "log":
			if outgoing = nil; r.console.Len() < r.window.ResultBudget() {
				r.console.WriteString("\n" + message.Text)
			}
		default:
			return r.ending(message)
		}
	}
}

// dispatch fails only for what a script may not catch.
func (r *scriptRun) dispatch(ctx context.Context, message browser.ScriptMessage) (scriptAnswer, error) {
	if !slices.Contains(strings.Fields(scriptActions), message.Action) {
		return scriptAnswer{}, actionabi.Errorf(actionabi.ScriptFailed, "A script cannot call the action %q.", short(message.Action)).WithFix("Use the calls of its page.")
	}
	reply, err := r.Do(ctx, message.Action, message.Args)
	if actionabi.IsType(err, actionabi.LimitReached) {
		return scriptAnswer{}, err
	}
	r.failures = append(r.failures, reply.Error)
	r.images = append(r.images, reply.Images...)
	r.images = r.images[max(0, len(r.images)-scriptImages):]
	answer := scriptAnswer{Call: len(r.failures), Error: reply.Error}
	if message.Action == "eval" {
		answer.Data = reply.Data
	}
	if reply.Page != nil {
		answer.URL = reply.Page.URL
	}
	return answer, nil
}

// ending reports an action's failure from the host's own record, so that a script cannot forge a denial.
func (r *scriptRun) ending(message browser.ScriptMessage) (json.RawMessage, error) {
	switch {
	case message.Kind == "result" && json.Valid([]byte(message.Text)):
		return json.RawMessage(message.Text), nil
	case 0 < message.Call && message.Call <= len(r.failures) && r.failures[message.Call-1] != nil:
		return nil, r.failures[message.Call-1]
	case message.Kind == "timeout":
		return nil, actionabi.Errorf(actionabi.Timeout, "%s.", message.Text).WithFix("Check the page, or give the call a longer timeout.")
	}
	return nil, actionabi.Errorf(actionabi.ScriptFailed, "The script failed: %s.", strings.TrimSuffix(message.Text, ".")).
		WithFix("Correct it, in the form async page => { … }. What it did before it failed stays done.")
}

// outcome gives the console a third of the reply, and the value the rest.
func (r *scriptRun) outcome(value json.RawMessage) outcome {
	budget, console := r.window.ResultBudget()-100, ""
	if r.console.Len() > 0 {
		console = "\nConsole:" + within(r.console.String(), budget/3)
	}
	text := within(string(value), budget-len([]rune(console))) + console
	return outcome{Text: strings.TrimSpace(text), Data: value, Images: r.images}
}

func within(text string, budget int) string {
	if characters := []rune(text); len(characters) > budget {
		return fmt.Sprintf("%s…\n(%d of %d characters.)", string(characters[:budget]), budget, len(characters))
	}
	return text
}
