package host

import (
	"context"
	"fmt"
	"slices"

	"github.com/bridle/bridle/actionabi"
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

func (p scriptsPolicy) Decide(_ context.Context, question actionabi.Question) (actionabi.Answer, error) {
	call := question.Action
	if !call.RunsScript {
		return actionabi.Answer{Verdict: actionabi.Allow}, nil
	}
	places := []actionabi.URL{call.Page}
	for _, target := range call.Targets {
		if target.Element != nil {
			places = append(places, target.Element.Frame)
		}
	}
	deny := func(why string, place actionabi.URL) (actionabi.Answer, error) {
		return actionabi.Answer{
			Verdict: actionabi.Deny, Reason: fmt.Sprintf("Scripts may not run on %.200s, because %s.", place.Href, why),
			Fix: "Use the other actions, or have the operator list the host under scripts in a policy file.",
		}, nil
	}
	for _, place := range places {
		granted := false
		// Each file must allow it for itself, so that none can widen another.
		for _, file := range p.files {
			allowed, stated := file.AllowsScripts(place)
			switch {
			case allowed && stated:
				granted = true
			case stated || file.HasActionRules:
				return deny(file.Path+" does not list it under scripts", place)
			}
		}
		if p.guarded != "" && !granted {
			return deny(p.guarded, place)
		}
	}
	return actionabi.Answer{Verdict: actionabi.Allow}, nil
}
