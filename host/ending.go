package host

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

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
	announcement = regexp.MustCompile(`(?m)^\s*- (status|alert)\b[^:\n]*:\s*(?:- [^:\n]*: )?"?(.+)$`)
	mainHeading  = regexp.MustCompile(`(?m)^\s*- (heading) "(.+?)" .*\[level=1\]`)
	clauseEnd    = regexp.MustCompile(`[.,:;!?]["\s]`)
	// particulars are the words that differ from one run to the next, and what stands between words.
	particulars = regexp.MustCompile(`\S*[^\pL\pM\s’'.,!?"-]\S*|[.,!?"]`)
	longWord    = regexp.MustCompile(`\pL{4,}|[^\x00-\x7f\PL]{2,}`)
	figure      = regexp.MustCompile(`[\pL\pN-]*\pN(?:[.,:/-]?[\pL\pN])*`)
)

// addEnding closes the steps of a run that a model has ended with a message.
func (rec *recorder) addEnding(ctx context.Context, message string) {
	add := func(action string, positional string, args map[string]any) {
		rec.steps = append(rec.steps, flow.Step{Action: action, Args: args, Positional: []string{positional}})
	}
	for _, args := range rec.confirmation(ctx) {
		add(steps.Expect, "text", args)
	}
	if rec.task.Condition != "" {
		add(steps.Assert, "assertion", map[string]any{"assertion": nameWords(rec.task.Condition, rec.passwords)})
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

// confirmation is the arguments of checks that the page responds to the last change as it has now.
func (rec *recorder) confirmation(ctx context.Context) (checks []map[string]any) {
	page := cmp.Or(rec.lastChange.Page, &actionabi.PageState{})
	news, _, _ := strings.Cut(page.Snapshot+page.Changes, "\nRemoved:")
	found := announcement.FindStringSubmatch(news)
	if found == nil && rec.submitted() {
		found = mainHeading.FindStringSubmatch(news)
	}
	if found == nil {
		return nil
	}
	window, role := rec.session.window, found[1]
	whole, _ := window.Text(ctx, nil) // what cannot be read is not checked
	whole = strings.Join(strings.Fields(whole), " ")
	// "Order 12 placed" and "Order 12 failed" differ only after the number.
	for _, words := range particulars.Split(clauseEnd.Split(found[2], 2)[0], -1) {
		words = strings.Trim(words, " -")
		first, _ := utf8.DecodeRuneInString(words)
		isName := checks != nil && unicode.IsUpper(first)
		if words == "" || isName || !strings.Contains(whole, words) {
			continue
		}
		check := map[string]any{"text": rec.withVariables(words)}
		// "Saved" is no news on a page that has a link to "Saved items".
		if strings.Count(whole, words) > 1 {
			target := strings.Replace(role, "heading", "css=h1", 1)
			if _, err := window.Resolve(ctx, "target", target); err == nil {
				check["target"] = target
			}
		}
		checks = append(checks, check)
	}
	return checks
}

// sourcesOf finds where the page shows what a message tells: its figures or, if the page has
// none of those, its words. What the task already said is no news.
func (rec *recorder) sourcesOf(ctx context.Context, message string) []*actionabi.Element {
	look := func(factsOf func(string) []string, most int) []*actionabi.Element {
		known := factsOf(strings.ToLower(rec.task.Task))
		facts := slices.DeleteFunc(factsOf(strings.ToLower(message)), func(fact string) bool { return slices.Contains(known, fact) })
		elements, _ := rec.session.window.Showing(ctx, append([]string{}, facts[:min(len(facts), mostFacts)]...), most, rec.hint()+"\n"+message) // without them the flow has no answer
		return elements
	}
	if elements := look(func(text string) []string { return figure.FindAllString(text, -1) }, mostAnswers); elements != nil {
		return elements
	}
	return look(func(text string) []string { return longWord.FindAllString(text, -1) }, 1)
}
