package host

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/policies/refvalidation"
	"github.com/bridle/bridle/builtin/policies/uploadroots"
	"github.com/bridle/bridle/builtin/policies/urlallowlist"
	"github.com/bridle/bridle/internal/plugin"
)

// policySet lists the policies that answer each kind of question.
type policySet struct {
	byKind map[actionabi.QuestionKind][]namedPolicy
	// judgesElements is set when some policy may care which element an input works.
	judgesElements bool
	scripts        scriptsPolicy
	// addedForNetwork names the Go and WASM policies that judge connections.
	addedForNetwork []string
}

type namedPolicy struct {
	actionabi.Policy
	name string
	// trial is set for one whose refusals are only logged.
	trial bool
}

var questionKinds = []actionabi.QuestionKind{
	actionabi.AboutAction, actionabi.AboutNavigation, actionabi.AboutConnection, actionabi.AboutFile, actionabi.AboutOutput,
}

func newPolicySet(s settings, files policyFiles) (set policySet, err error) {
	hosts := urlallowlist.Config{Allow: s.allow, Private: s.allowPrivate}
	for _, file := range files {
		// What a file calls private must not be added to the operator's own list of hosts.
		if hosts.MayBePrivate = append(hosts.MayBePrivate, file.MayBePrivate...); s.allow == nil {
			hosts.Private = slices.Concat(hosts.Private, file.Private)
		} else {
			hosts.MayBePrivate = append(hosts.MayBePrivate, file.Private...)
		}
	}
	allowlist, err := urlallowlist.New(hosts)
	if err != nil {
		return set, err
	}
	// A folder that cannot be named permits no uploads.
	workDir, _ := os.Getwd()
	homeDir, _ := os.UserHomeDir()
	uploads := uploadroots.New(uploadroots.Config{OutputDir: realPath(s.outputDir), WorkDir: realPath(workDir), HomeDir: realPath(homeDir)})

	set.byKind = map[actionabi.QuestionKind][]namedPolicy{}
	add := func(policy actionabi.Policy, trial bool) {
		spec := policy.Spec()
		for _, kind := range spec.Questions {
			set.byKind[kind] = append(set.byKind[kind], namedPolicy{policy, spec.Name, trial})
		}
	}
	add(refvalidation.New(), false)
	// A file's refusal comes first, since the flag that a default rule would suggest cannot lift it.
	for _, file := range files {
		add(file, !file.Enforce)
		set.judgesElements = set.judgesElements || file.HasActionRules
	}
	add(allowlist, false)
	add(uploads, false)
	set.scripts = newScriptsPolicy(s, files)
	add(set.scripts, false)
	for _, policy := range s.policies {
		spec := policy.Spec()
		if len(spec.Questions) == 0 {
			return set, invalidSettings("The policy %q lists no questions, so it would never be asked.", spec.Name).WithFix("List some of %v.", questionKinds)
		}
		if at := slices.IndexFunc(spec.Questions, func(kind actionabi.QuestionKind) bool { return !slices.Contains(questionKinds, kind) }); at >= 0 {
			return set, invalidSettings("The policy %q lists the unknown question %q.", spec.Name, spec.Questions[at]).WithFix("List some of %v.", questionKinds)
		}
		add(policy, false)
		if slices.Contains(spec.Questions, actionabi.AboutConnection) {
			set.addedForNetwork = append(set.addedForNetwork, spec.Name)
		}
		set.judgesElements = set.judgesElements || slices.Contains(spec.Questions, actionabi.AboutAction)
	}
	return set, nil
}

// narrowedTo adds a session's own list of hosts, if it has one.
func (set policySet) narrowedTo(allow []string) (policySet, error) {
	if len(allow) == 0 {
		return set, nil
	}
	// Whether a host may be private is for the host's own rules to say.
	list, err := urlallowlist.New(urlallowlist.Config{Allow: allow, MayBePrivate: allow})
	if err != nil {
		return set, err
	}
	set.byKind = maps.Clone(set.byKind)
	for _, kind := range list.Spec().Questions {
		set.byKind[kind] = append(slices.Clone(set.byKind[kind]), namedPolicy{Policy: list, name: "the session's own list of hosts"})
	}
	return set, nil
}

// realPath resolves the links in as much of a path as exists.
func realPath(path string) string {
	if path == "" || path == filepath.Dir(path) {
		return path
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return filepath.Join(realPath(filepath.Dir(path)), filepath.Base(path))
}

// Ruling is one policy's answer to a question.
type Ruling struct {
	Policy  string            `json:"policy"`
	Verdict actionabi.Verdict `json:"verdict"`
	Reason  string            `json:"reason,omitempty"`
	Fix     string            `json:"fix,omitempty"`
	// Trial is set when the policy's file is not enforced, so that its verdict does not count.
	Trial bool `json:"trial,omitempty"`

	errorType actionabi.ErrorType
}

func (r Ruling) refusal() *actionabi.Error {
	refusal := &actionabi.Error{
		Type:    cmp.Or(r.errorType, actionabi.Denied),
		Message: cmp.Or(r.Reason, "This is not allowed."),
		Fix:     cmp.Or(r.Fix, "Do it another way, or ask the operator to change the policy."),
	}
	if r.errorType == "" {
		refusal.Message += " (Policy: " + r.Policy + ".)"
	}
	return refusal
}

// rule returns a policy's answer, and what it amounts to. It fails closed.
func (p namedPolicy) rule(ctx context.Context, question actionabi.Question) (Ruling, actionabi.Answer) {
	answer, err := survive("It", actionabi.Denied, func() (actionabi.Answer, error) { return p.Decide(ctx, question) })
	ruling := Ruling{Policy: p.name, Verdict: answer.Verdict, Reason: answer.Reason, Fix: answer.Fix, Trial: p.trial, errorType: answer.ErrorType}
	switch {
	case err != nil:
		ruling.fail("It failed: " + actionabi.AsError(err, actionabi.Denied).Message)
	case answer.Verdict != actionabi.Allow && answer.Verdict != actionabi.Ask && answer.Verdict != actionabi.Deny:
		ruling.fail(`It gave the verdict "` + string(answer.Verdict) + `".`)
	}
	return ruling, answer
}

func (r *Ruling) fail(what string) {
	r.Verdict, r.errorType = actionabi.Deny, ""
	r.Reason, r.Fix = "A policy gave no usable verdict. "+what, "Mend the policy: one that gives no verdict denies."
}

// strictest returns the ruling that decides, which allows if there is none to refuse.
func strictest(rulings []Ruling) Ruling {
	for _, verdict := range []actionabi.Verdict{actionabi.Deny, actionabi.Ask} {
		if at := slices.IndexFunc(rulings, func(r Ruling) bool { return r.Verdict == verdict && !r.Trial }); at >= 0 {
			return rulings[at]
		}
	}
	return Ruling{Verdict: actionabi.Allow}
}

// consult asks each policy in turn: all of them, or until one denies.
func (set policySet) consult(ctx context.Context, question actionabi.Question, all bool) (rulings []Ruling) {
	for _, policy := range set.byKind[question.Kind] {
		ruling, _ := policy.rule(ctx, question)
		if rulings = append(rulings, ruling); !all && ruling.Verdict == actionabi.Deny && !ruling.Trial {
			break
		}
	}
	return rulings
}

// Explain returns the outcome of a question, and every policy's part in it. It asks no
// person, writes no audit record and starts no browser.
func (h *Host) Explain(ctx context.Context, question actionabi.Question) (actionabi.Verdict, []Ruling) {
	scope := plugin.NewScope(nil)
	defer scope.Close()
	rulings := h.policies.consult(scope.Attach(ctx), question, true)
	return strictest(rulings).Verdict, rulings
}
