package host

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/audit"
)

// consent is what a person has said of hosts, and where the session is heading. s.consenting guards it.
type consent struct {
	// hosts holds a yes for the session, or a no until the next call, by host, port and the policies that asked.
	hosts map[string]bool
	// heading is the host and port of the latest tab's navigation.
	heading string
}

// decide is the one gate: it asks the policies and, if they say so, a person, and records
// the decision. It returns the refusal, if any, and may be called from any goroutine.
func (s *Session) decide(ctx context.Context, question actionabi.Question) error {
	question = s.host.withoutSecrets(question)
	return s.conclude(question, s.policies.consult(s.plugins.Attach(ctx), question, false))
}

func (s *Session) conclude(question actionabi.Question, rulings []Ruling) error {
	ruling := strictest(rulings)
	if to := question.Navigation; to != nil && !to.Subframe {
		s.consenting.Lock()
		s.consent.heading = hostOf(question)
		s.consenting.Unlock()
	}
	var refusal *actionabi.Error
	switch ruling.Verdict {
	case actionabi.Deny:
		refusal = ruling.refusal()
	case actionabi.Ask:
		refusal = s.seekApproval(question, rulings)
	}

	for _, other := range rulings {
		if other.Trial && other.Verdict != actionabi.Allow {
			s.host.settings.logger.Warn("a policy on trial would not allow this", "policy", other.Policy, "verdict", other.Verdict, "reason", other.Reason)
			if err := s.record(question, other, false); err != nil {
				return err
			}
		}
	}
	if err := s.record(question, ruling, ruling.Verdict == actionabi.Ask && refusal == nil); err != nil {
		return err
	}
	if ruling.Verdict != actionabi.Allow && ruling.errorType == "" {
		what, redact := subjectOf(question), s.host.secrets.Redact
		ruling.Reason, ruling.Fix = redact(ruling.Reason), redact(ruling.Fix)
		_ = s.emit(Event{Kind: Decided, Decision: &Decision{Ruling: ruling, Question: question.Kind, Action: what.Action, Subject: redact(what.Target), Approved: refusal == nil}})
	}
	if refusal != nil {
		return refusal
	}
	return nil
}

// hostOf is where a navigation or connection leads, or "" for any other question.
func hostOf(question actionabi.Question) string {
	switch {
	case question.Navigation != nil:
		return net.JoinHostPort(question.Navigation.URL.Host, strconv.Itoa(question.Navigation.URL.Port))
	case question.Connection != nil:
		return strings.TrimSpace(question.Connection.Plugin + " " + net.JoinHostPort(question.Connection.Host, strconv.Itoa(question.Connection.Port)))
	}
	return ""
}

// seekApproval returns the refusal, unless a person says yes. That covers one action or
// file, or a host for the rest of the session.
func (s *Session) seekApproval(question actionabi.Question, rulings []Ruling) *actionabi.Error {
	refusal, host := strictest(rulings).refusal(), hostOf(question)
	// A yes to one policy must not answer for another, whose reason the person has not seen.
	subject := host
	for _, ruling := range rulings {
		if ruling.Verdict == actionabi.Ask && !ruling.Trial {
			subject += "\n" + ruling.Policy
		}
	}
	recall := func() (yes, known, heading bool) {
		s.consenting.Lock()
		defer s.consenting.Unlock()
		yes, known = s.consent.hosts[subject]
		return yes, known, host == s.consent.heading
	}
	// A page must not be able to pester a person with its frames and requests.
	yes, known, heading := recall()
	unprompted := (question.Navigation != nil && question.Navigation.Subframe) || (question.Connection != nil && question.Connection.Plugin == "" && !heading)
	if !known && !unprompted {
		s.prompting.Lock()
		defer s.prompting.Unlock()
		if yes, known, _ = recall(); !known {
			answer, err := s.prompt(Prompt{Approval: true, Text: approvalText(question, rulings)})
			if errors.Is(err, ErrNobodyToAsk) {
				refusal.Message += " That needs approval, and nobody can be asked."
				return refusal
			}
			if yes, known = err == nil && answer.Accepted, true; host != "" {
				s.consenting.Lock()
				s.consent.hosts[subject] = yes
				s.consenting.Unlock()
			}
		}
	}
	switch {
	case yes:
		return nil
	case known:
		refusal.Message += " The user did not approve it."
		refusal.Fix = "Do not try it again; go on without it, or end the task."
	}
	return refusal
}

func approvalText(question actionabi.Question, rulings []Ruling) string {
	what := subjectOf(question)
	text := map[actionabi.QuestionKind]string{
		actionabi.AboutAction:     fmt.Sprintf("Allow this one %s? %s on %.300s", what.Action, what.Target, what.Page),
		actionabi.AboutNavigation: fmt.Sprintf("Allow %s for the rest of this session? It would open %.300s", hostOf(question), what.Target),
		actionabi.AboutConnection: fmt.Sprintf("Allow connections to %s for the rest of this session?", what.Target),
		actionabi.AboutFile:       fmt.Sprintf("Allow this one %s? %q, for %.300s", what.Action, what.Target, what.Page),
	}[question.Kind]
	for _, ruling := range rulings {
		if ruling.Verdict == actionabi.Ask && !ruling.Trial {
			text += "\n" + ruling.refusal().Message
		}
	}
	return text
}

// subjectOf says what a question is about, as a person and the audit log are told.
func subjectOf(question actionabi.Question) audit.Record {
	record := audit.Record{Kind: question.Kind}
	switch q := question; {
	case q.Action != nil:
		record.Action, record.Parent, record.Page = q.Action.Action, q.Action.Parent, q.Action.Page.Href
		for _, target := range q.Action.Targets {
			if target.Element != nil {
				record.Target += target.Element.String() + " "
			}
		}
		record.Target += string(masked(*q.Action).Args)
	case q.Navigation != nil:
		record.Target = q.Navigation.URL.Href
	case q.Connection != nil:
		record.Parent = q.Connection.Plugin
		record.Target = strings.TrimSpace(net.JoinHostPort(q.Connection.Host, strconv.Itoa(q.Connection.Port)) + " " + q.Connection.Address)
	case q.File != nil:
		record.Action, record.Target, record.Page = string(q.File.Direction), q.File.Path, q.File.URL.Href
	case q.Output != nil:
		record.Action, record.Page = q.Output.Action, q.Output.Page.Href
	}
	return record
}

// record writes a decision to each audit log. What cannot be recorded is not done.
func (s *Session) record(question actionabi.Question, ruling Ruling, approved bool) error {
	if len(s.host.auditLogs) == 0 {
		return nil
	}
	record, redact := subjectOf(question), s.host.secrets.Redact
	record.Session, record.Client = s.id, *s.client.Load()
	record.Target, record.Page, record.Reason = redact(record.Target), redact(record.Page), redact(ruling.Reason)
	record.Verdict, record.Policy, record.Trial, record.Approved = ruling.Verdict, ruling.Policy, ruling.Trial, approved
	for _, log := range s.host.auditLogs {
		if err := log.Write(record); err != nil {
			failure := actionabi.AsError(err, actionabi.Denied)
			return actionabi.Errorf(actionabi.Denied, "Nothing is done that cannot be recorded. %s", failure.Message).WithFix("%s", failure.Fix)
		}
	}
	return nil
}
