package host

import (
	"context"
	"fmt"
	"slices"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/policies/policyfile"
)

// scriptsPolicy shuts off scripts where they could read a secret or get round an action rule.
type scriptsPolicy struct {
	files policyFiles
	// guarded says why scripts need a file's grant whatever the files' own rules, if they do.
	guarded string
}

func newScriptsPolicy(s settings, files policyFiles) scriptsPolicy {
	scripts := scriptsPolicy{files: files.enforced()}
	for _, policy := range s.policies {
		if spec := policy.Spec(); slices.Contains(spec.Questions, actionabi.AboutAction) {
			scripts.guarded = "a script could get round the policy " + spec.Name
		}
	}
	if len(s.secrets) > 0 {
		scripts.guarded = "the session has secrets"
	}
	return scripts
}

func (scriptsPolicy) Spec() actionabi.PolicySpec {
	return actionabi.PolicySpec{Name: "scripts", Questions: []actionabi.QuestionKind{actionabi.AboutAction}}
}

// hostWideActions count as scripts, but work on whole hosts and check each for themselves.
var hostWideActions = []string{"mock", "cookies", "storage-state", "tracing"}

func (p scriptsPolicy) Decide(_ context.Context, question actionabi.Question) (actionabi.Answer, error) {
	call := question.Action
	// Mocks and sign-ins are set up before the first page opens.
	if !call.RunsScript || (call.Page.Href == "about:blank" && slices.Contains(hostWideActions, call.Action) && !p.isShutOff()) {
		return actionabi.Answer{Verdict: actionabi.Allow}, nil
	}
	answer := p.answerFor(call.Page)
	for _, target := range call.Targets {
		if target.Element != nil && answer.Verdict == actionabi.Allow {
			answer = p.answerFor(target.Element.Frame)
		}
	}
	return answer, nil
}

func (p scriptsPolicy) answerFor(place actionabi.URL) actionabi.Answer {
	why := p.refusal(func(file *policyfile.File) (allowed, stated bool) { return file.AllowsScripts(place) })
	if why == "" {
		return actionabi.Answer{Verdict: actionabi.Allow}
	}
	return actionabi.Answer{
		Verdict: actionabi.Deny, Reason: fmt.Sprintf("Scripts may not run on %.200s, because %s.", place.Href, why),
		Fix: "Use the other actions, or have the operator list the host under scripts in a policy file.",
	}
}

// refusal says why scripts may not run at a place of which each file has its say, or is "" if they may.
func (p scriptsPolicy) refusal(say func(*policyfile.File) (allowed, stated bool)) string {
	why := p.guarded
	// Each file must allow it for itself, so that none can widen another.
	for _, file := range p.files {
		switch allowed, stated := say(file); {
		case allowed && stated:
			why = ""
		case stated || file.HasActionRules:
			return file.Path + " does not list it under scripts"
		}
	}
	return why
}

// isLimited reports whether there is any place at which scripts may not run.
func (p scriptsPolicy) isLimited() bool { return p.refusesIf(false) }

// isShutOff reports whether there is none at which they may.
func (p scriptsPolicy) isShutOff() bool { return p.refusesIf(true) }

func (p scriptsPolicy) refusesIf(listed bool) bool {
	return p.refusal(func(file *policyfile.File) (allowed, stated bool) {
		_, stated = file.AllowsScripts(actionabi.URL{})
		return listed, stated
	}) != ""
}
