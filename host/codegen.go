package host

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/providers/flow"
	"github.com/bridle/bridle/internal/browser"
	"github.com/bridle/bridle/internal/plugin"
	"github.com/bridle/bridle/internal/secrets"
	"github.com/bridle/bridle/internal/weburl"
)

// Codegen opens a task's StartURL and records what a person does in the browser, which needs
// [WithWindow], until they close it or ctx ends. It returns the flow's file, with the task's Task
// and Variables used as in [Task.Record]. If a step has to be left out, there is an error too.
func (s *Session) Codegen(ctx context.Context, task Task) (string, error) {
	if s.policies.judgesElements {
		return "", invalidSettings("A policy has rules for actions, which cannot be held to what a person does with their own mouse and keyboard.").
			WithFix("Record without that policy, if you may: it still judges every replay.")
	}
	if task.StartURL == "" {
		return "", invalidSettings("There is no address to start at.").WithFix("Give a start URL.")
	}
	ctx, release, failure := s.takeTurn(ctx)
	if failure != nil {
		return "", failure
	}
	defer release()
	task.Task = s.host.secrets.Redact(task.Task)
	r, rec := s.newRun(task), newRecorder(s, task)
	if err := r.checkVariables(); err != nil {
		return "", err
	}
	s.running = r
	defer func() { s.running, s.startOrigin = nil, actionabi.URL{} }()

	recording, err := s.window.Record(ctx, browser.Purpose{Hint: rec.hint(), Variables: slices.Collect(maps.Values(task.Variables))})
	if err != nil {
		return "", err
	}
	// Watching begins first, because a person need not wait for the page to finish loading.
	address := weburl.MissingScheme(secrets.FillVariables(task.StartURL, task.Variables)) + task.StartURL
	s.startOrigin, _ = weburl.Parse(secrets.FillVariables(address, task.Variables))
	_, unopened := r.inner().Do(ctx, "goto", map[string]string{"url": address})
	if slices.ContainsFunc([]actionabi.ErrorType{actionabi.Denied, actionabi.NavigationFailed, actionabi.InvalidArguments}, func(kind actionabi.ErrorType) bool { return actionabi.IsType(unopened, kind) }) {
		return "", unopened
	}
	moves := recording.Run(ctx)
	if len(moves) > 0 && moves[0].Action == "goto" {
		moves = moves[1:]
	}
	for _, move := range moves {
		rec.addMove(context.WithoutCancel(ctx), move)
	}
	if len(rec.steps) == 0 {
		return "", cmp.Or(rec.problem, actionabi.Errorf(actionabi.ActionFailed, "Nothing was done in the browser, so there is no flow.").WithFix("Use the page before you close the window."))
	}
	text, err := flow.Write(rec.header(), rec.steps)
	if err == nil && rec.problem != nil {
		err = rec.problem
	}
	return text, err
}

// addMove adds a person's move, with names in place of variables, secrets and passwords.
func (rec *recorder) addMove(ctx context.Context, move browser.Move) {
	s := rec.session
	spec := s.host.actions.byName[move.Action].spec
	args := eachString(move.Args, "", func(key, text string) string {
		switch text = s.host.secrets.Redact(text); {
		case slices.Contains(spec.Targets, key):
			return rec.withVariablesInQuotes(text)
		case key == "url" && move.Action == "goto":
			return pathOnSite(rec.asVariable(text), s.startOrigin.Href, move.Page)
		case key != "value" && key != "url" && key != "":
			return text
		}
		if text = rec.asVariable(text); move.Password && text != "" && !rec.isName(text) {
			return rec.namePassword(text)
		}
		return text
	}).(map[string]any)
	if choices, _ := args["value"].([]any); len(choices) == 1 {
		args["value"] = choices[0]
	}
	for _, argument := range spec.Targets {
		if target, given := args[argument].(string); given && !s.mayKeep(ctx, target) {
			rec.problem = cmp.Or(rec.problem, actionabi.Errorf(actionabi.Denied, "A %s after step %d is left out, because an output policy hides the text that names its element.", move.Action, len(rec.steps)).
				WithFix("Add the step by hand, or pass that text as a variable."))
			return
		}
	}
	rec.steps = append(rec.steps, flow.Step{Action: spec.Name, Args: args, Positional: spec.Positional})
}

// isName reports whether a text stands for a variable or a secret, and does not only look so.
func (rec *recorder) isName(text string) bool {
	return isPlaceholder(text) && rec.session.hasValueFor(rec.task, text[1:len(text)-1])
}

// PlaywrightCodegen is [Session.Codegen] by Playwright's own recorder, which writes a program in
// one of its languages. Its browser is outside every policy, so a host that has any refuses.
func (h *Host) PlaywrightCodegen(ctx context.Context, language, address string) (string, error) {
	s := h.settings
	byPlugin := slices.ContainsFunc(h.plugins, func(p *plugin.Plugin) bool { return len(p.Policies) > 0 })
	if len(h.files)+len(s.allow)+len(s.policies)+len(h.auditLogs) > 0 || byPlugin || h.secrets != nil || s.proxyServer != "" {
		return "", invalidSettings("Playwright's own recorder has a browser outside bridle's policy, and a policy, a list of hosts, an audit log, a proxy or secrets are set.").
			WithFix("Record a flow, and make a Playwright test of it with bridle export.")
	}
	executable, err := browser.FindExecutable(s.browser, true)
	if err != nil {
		return "", err
	}
	s.logger.Warn("this is Playwright's own recorder: no policy applies to its browser, and it writes passwords as they are typed")
	return browser.PlaywrightCodegen(ctx, executable, language, address, s.logger)
}
