package host

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/actions"
	"github.com/bridle/bridle/builtin/actions/steps"
	"github.com/bridle/bridle/builtin/policies/policyfile"
	"github.com/bridle/bridle/builtin/providers/flow"
	"github.com/bridle/bridle/internal/browser"
	"github.com/bridle/bridle/internal/secrets"
	"github.com/bridle/bridle/internal/weburl"
)

// recorder turns the calls that succeed into steps that will work on another day.
type recorder struct {
	session *Session
	task    Task
	steps   []flow.Step
	// passwords are those that were typed outright, by the names that stand for them.
	passwords map[string]string
	// problem is why the steps would not replay, if they would not.
	problem *actionabi.Error
	// lastChange is the latest call that could change the page, and its reply.
	lastCall   actionabi.Call
	lastChange actionabi.Reply
}

func newRecorder(s *Session, task Task) *recorder {
	return &recorder{session: s, task: task, passwords: map[string]string{}}
}

// keptReadings are the read-only actions that are a part of what a run does.
var keptReadings = []string{"pdf", "tracing", "video", "wait", "wait-for", "check-that", steps.Expect, steps.Answer, steps.Assert, steps.Query}

// recordedAsItsCalls reports whether an action gives way to those that it makes, which need
// no model and hold no refs.
func (r *registered) recordedAsItsCalls() bool {
	return r.builtIn && (r.spec.Name == "run-code" || (r.step && !r.spec.ReadOnly))
}

// prepare works out a call's step while its elements are still there. It returns what to
// call once the action has succeeded.
func (rec *recorder) prepare(ctx context.Context, entry *registered, call actionabi.Call, written map[string]any) func(actionabi.Reply) {
	spec := entry.spec
	kept := !(spec.ReadOnly || actions.IsReading(written)) || !entry.builtIn || slices.Contains(keptReadings, spec.Name) || written["filename"] != nil
	if !kept || entry.recordedAsItsCalls() {
		return func(actionabi.Reply) {}
	}
	step, err := rec.stepFor(ctx, entry, call, written)
	return func(reply actionabi.Reply) {
		rec.steps, rec.problem = append(rec.steps, step), cmp.Or(rec.problem, actionabi.AsError(err, actionabi.ActionFailed))
		if !spec.ReadOnly {
			rec.lastCall, rec.lastChange = call, reply
		}
	}
}

func (rec *recorder) stepFor(ctx context.Context, entry *registered, call actionabi.Call, written map[string]any) (step flow.Step, err error) {
	s, spec := rec.session, entry.spec
	args := eachString(written, "", func(_, text string) string { return rec.asVariable(s.host.secrets.Redact(text)) }).(map[string]any)
	step = flow.Step{Action: spec.Name, Args: args, Positional: spec.Positional}
	field := call.Element("target")
	switch address, _ := args["url"].(string); {
	case spec.Name == "goto":
		args["url"] = rec.onSameSite(address)
	case spec.Name == "mousemove":
		there, err := s.window.Resolve(ctx, "target", fmt.Sprintf("%v,%v", args["x"], args["y"]))
		if err != nil {
			return step, err
		}
		call.Targets, step = []actionabi.Target{there}, flow.Step{Action: "hover", Args: map[string]any{}, Positional: []string{"target"}}
	case spec.Name == "type" && field == nil:
		field, _ = s.window.Focused(ctx)
	}
	if value, _ := args["value"].(string); field != nil && field.InputType == "password" && value != "" && !isPlaceholder(value) {
		args["value"] = rec.namePassword(value)
	}
	for _, target := range call.Targets {
		// A ref that names nothing is about to be refused.
		if target.Element == nil {
			continue
		}
		reading := entry.builtIn && spec.ReadOnly
		lasting, err := rec.address(ctx, target.Element, reading)
		if step.Args[target.Argument] = lasting; lasting == "" {
			delete(step.Args, target.Argument)
		}
		if err != nil {
			return step, err
		}
	}
	return step, nil
}

var quotedText = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// address is a lasting target, with variables where it has their values.
func (rec *recorder) address(ctx context.Context, element *actionabi.Element, reading bool) (string, error) {
	s := rec.session
	target, err := s.window.Address(ctx, element, browser.Purpose{Reading: reading, Hint: rec.hint(), Variables: slices.Collect(maps.Values(rec.task.Variables))})
	target = rec.withVariablesInQuotes(target)
	if err == nil && !s.mayKeep(ctx, target) {
		return "", actionabi.Errorf(actionabi.Denied, "An output policy hides the text that names the element %s.", element.Ref).WithFix("Pass that text as a variable.")
	}
	return target, err
}

func (rec *recorder) withVariablesInQuotes(target string) string {
	return quotedText.ReplaceAllStringFunc(target, func(quoted string) string {
		var text string
		if json.Unmarshal([]byte(quoted), &text) != nil {
			return quoted
		}
		return browser.Quote(rec.withVariables(text))
	})
}

// hint is the task, with what its variables stand for.
func (rec *recorder) hint() string {
	return rec.task.Task + "\n" + strings.Join(slices.Collect(maps.Values(rec.task.Variables)), "\n")
}

// mayKeep reports whether a page's text holds no secret, and the output policies leave it as it is.
func (s *Session) mayKeep(ctx context.Context, text string) bool {
	return s.screen(ctx, "record", actionabi.Reply{Outcome: actionabi.Outcome{Text: text}}).Text == text
}

// onSameSite keeps a flow on whichever server it is replayed on.
func (rec *recorder) onSameSite(address string) string {
	return pathOnSite(address, rec.session.startOrigin.Href, rec.session.window.PageOf(nil).Href)
}

// pathOnSite shortens an address to its path if it, and the page that it is opened from, are on the start's site.
func pathOnSite(address, start, here string) string {
	origin := weburl.Origin(start)
	if path, ours := strings.CutPrefix(address, origin+"/"); ours && origin != "" && weburl.Origin(here) == origin && !strings.HasPrefix(path, "/") {
		return "/" + path
	}
	return address
}

// asVariable returns the name of the variable whose value a text is, or else the text.
func (rec *recorder) asVariable(text string) string {
	for _, name := range slices.Sorted(maps.Keys(rec.task.Variables)) {
		if text != "" && rec.task.Variables[name] == text {
			return "%" + name + "%"
		}
	}
	return text
}

// withVariables also names those that are whole words of a text, and too long to be there by chance.
func (rec *recorder) withVariables(text string) string {
	if named := rec.asVariable(text); named != text {
		return named
	}
	names := maps.Clone(rec.task.Variables)
	maps.DeleteFunc(names, func(_, value string) bool { return len(value) < 3 })
	return nameWords(text, names)
}

var placeholder = regexp.MustCompile(`^%[\w:-]+%`)

// nameWords puts %name% wherever its value stands as whole words, the longest value first.
func nameWords(text string, values map[string]string) string {
	names := slices.SortedFunc(maps.Keys(values), func(one, other string) int {
		return cmp.Or(len(values[other])-len(values[one]), strings.Compare(one, other))
	})
	inWord := func(character rune, _ int) bool { return unicode.IsLetter(character) || unicode.IsNumber(character) }
	var named strings.Builder
	for at := 0; at < len(text); {
		rest := text[at:]
		found := slices.IndexFunc(names, func(name string) bool {
			after, begins := strings.CutPrefix(rest, values[name])
			return begins && !inWord(utf8.DecodeLastRuneInString(text[:at])) && !inWord(utf8.DecodeRuneInString(after))
		})
		length := max(1, len(placeholder.FindString(rest)))
		if found < 0 {
			named.WriteString(rest[:length])
		} else {
			length = len(values[names[found]])
			named.WriteString("%" + names[found] + "%")
		}
		at += length
	}
	return named.String()
}

// namePassword keeps a password out of a file that people commit.
func (rec *recorder) namePassword(value string) string {
	for number := 1; ; number++ {
		name := "password"
		if number > 1 {
			name += strconv.Itoa(number)
		}
		if known, taken := rec.passwords[name]; known == value || (!taken && !rec.session.hasValueFor(rec.task, name)) {
			rec.passwords[name] = value
			return "%" + name + "%"
		}
	}
}

// header lists the variables and secrets that the steps use.
func (rec *recorder) header() flow.Header {
	header := flow.Header{Task: rec.task.Task, StartURL: rec.session.host.secrets.Redact(rec.task.StartURL)}
	written := header.StartURL
	for _, step := range rec.steps {
		written += step.String()
	}
	header.Task, header.Variables = nameWords(header.Task, rec.passwords), slices.Collect(maps.Keys(rec.passwords))
	for name := range rec.task.Variables {
		if strings.Contains(written, "%"+name+"%") {
			header.Variables = append(header.Variables, name)
		}
	}
	header.Variables = append(header.Variables, rec.session.host.secrets.Uses(written)...)
	slices.Sort(header.Variables)
	return header
}

func isPlaceholder(text string) bool {
	return strings.HasPrefix(text, "%") && strings.HasSuffix(text, "%") && secrets.ValidName(strings.TrimSuffix(strings.Trim(text, "%"), ":totp"))
}

// submitted reports whether the latest change was the kind that a page confirms with a new heading.
func (rec *recorder) submitted() bool {
	target := rec.lastCall.Element("target")
	return rec.lastCall.Action == "press" || (policyfile.Plain(rec.lastCall.Action) == "click" && target != nil && target.Role == "button")
}
