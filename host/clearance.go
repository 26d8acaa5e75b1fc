package host

import (
	"context"
	"fmt"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/browser"
)

// clearance lets the browser hold cookies, mocks, logs and saved files to the session's policies.
func (s *Session) clearance() browser.Clearance {
	clearance := browser.Clearance{MayVisit: func(url actionabi.URL) bool {
		question := actionabi.Question{Kind: actionabi.AboutNavigation, Navigation: &actionabi.NavigationQuestion{URL: url}}
		return strictest(s.policies.consult(s.plugins.Attach(s.life), question, false)).Verdict != actionabi.Deny
	}}
	if scripts := s.policies.scripts; scripts.isLimited() {
		clearance.MayScript = func(url actionabi.URL) error {
			if answer := scripts.answerFor(url); answer.Verdict != actionabi.Allow {
				return Ruling{Policy: scripts.Spec().Name, Reason: answer.Reason, Fix: answer.Fix}.refusal()
			}
			return nil
		}
	}
	if len(s.policies.byKind[actionabi.AboutOutput]) > 0 {
		clearance.Review = func(ctx context.Context, action string, content actionabi.Outcome) (actionabi.Outcome, error) {
			// A recording is finished as its session closes, outside any call.
			reply := s.screen(s.plugins.Attach(ctx), action, actionabi.Reply{Outcome: content})
			if reply.Error != nil {
				return actionabi.Outcome{}, reply.Error
			}
			return reply.Outcome, nil
		}
	}
	return clearance
}

// titleOf names a call in a Playwright trace.
func titleOf(call actionabi.Call) string {
	if element := firstElement(&call); element != nil {
		return call.Action + " " + element.String()
	}
	return fmt.Sprintf("%s %.200s", call.Action, call.Args)
}
