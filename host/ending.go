package host

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/actions/steps"
	"github.com/bridle/bridle/builtin/providers/flow"
	"github.com/bridle/bridle/internal/answerschema"
)

// A model's claim and answer are true of one day only. A recorded flow ends with steps that
// check and read the page afresh in their place.

const (
	mostFacts   = 30
	mostAnswers = 5
)

var (
	announcement = regexp.MustCompile(`(?m)^\s*- (?:status|alert)\b[^:\n]*:\s*(?:- [^:\n]*: )?"?(.+)$`)
	mainHeading  = regexp.MustCompile(`(?m)^\s*- heading "(.+?)" .*\[level=1\]`)
	// opening is a sentence up to where its particulars begin.
	opening = regexp.MustCompile(`^\pL[\pL ’'-]*\pL`)
	figure  = regexp.MustCompile(`[\pL\pN-]*\pN(?:[.,:/-]?[\pL\pN])*`)
)

// addEnding closes the steps of a run that a model has ended with a message.
func (rec *recorder) addEnding(ctx context.Context, message string) {
	add := func(action string, positional string, args map[string]any) {
		rec.steps = append(rec.steps, flow.Step{Action: action, Args: args, Positional: []string{positional}})
	}
	if words := rec.confirmation(ctx); words != "" {
		add(steps.Expect, "text", map[string]any{"text": rec.withVariables(words)})
	}
	if rec.task.Condition != "" {
		add(steps.Assert, "assertion", map[string]any{"assertion": rec.task.Condition})
	}
	if answerschema.Given(rec.task.OutputSchema) {
		add(steps.Query, "demand", map[string]any{"demand": "What this task asks for: " + rec.header().Task, "schema": rec.task.OutputSchema})
		return
	}
	if slices.ContainsFunc(rec.steps, func(step flow.Step) bool { return step.Action == steps.Answer }) {
		return
	}
	var answered []string
	for _, element := range rec.sourcesOf(ctx, message) {
		if target, err := rec.address(ctx, element, true); err == nil && !slices.Contains(answered, target) {
			answered = append(answered, target)
			args := map[string]any{}
			if target != "" {
				args["target"] = target
			}
			add(steps.Answer, "target", args)
		}
	}
}

// confirmation is how the page's response to the last change began, if that is still there.
func (rec *recorder) confirmation(ctx context.Context) string {
	page := rec.lastChange.Page
	if page == nil {
		return ""
	}
	news, _, _ := strings.Cut(page.Snapshot+page.Changes, "\nRemoved:")
	found := announcement.FindStringSubmatch(news)
	if found == nil && rec.submitted() {
		found = mainHeading.FindStringSubmatch(news)
	}
	if found == nil {
		return ""
	}
	words := opening.FindString(found[1])
	if text, err := rec.session.window.Text(ctx, nil); err != nil || !strings.Contains(strings.Join(strings.Fields(text), " "), words) {
		return ""
	}
	return words
}

// sourcesOf finds where the page shows what a message tells: its figures or, if the page has
// none of those, its words. What the task already said is no news.
func (rec *recorder) sourcesOf(ctx context.Context, message string) []*actionabi.Element {
	message, task := strings.ToLower(message), strings.ToLower(rec.task.Task)
	look := func(facts []string, shortest, most int) []*actionabi.Element {
		facts = slices.DeleteFunc(facts, func(fact string) bool { return len(fact) < shortest || strings.Contains(task, fact) })
		elements, _ := rec.session.window.Showing(ctx, append([]string{}, facts[:min(len(facts), mostFacts)]...), most) // without them the flow has no answer
		return elements
	}
	if elements := look(figure.FindAllString(message, -1), 1, mostAnswers); elements != nil {
		return elements
	}
	return look(strings.FieldsFunc(message, func(character rune) bool { return !unicode.IsLetter(character) }), 4, 1)
}
