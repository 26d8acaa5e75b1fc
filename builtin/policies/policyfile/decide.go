package policyfile

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/policies/urlallowlist"
)

var _ actionabi.Policy = (*File)(nil)

// Spec names the policy by its path, and lists only the questions that it has rules for.
func (f *File) Spec() actionabi.PolicySpec {
	spec := actionabi.PolicySpec{Name: f.Path}
	if f.HasActionRules || f.deny.stated() {
		spec.Questions = append(spec.Questions, actionabi.AboutAction)
	}
	if f.allow.stated() || f.deny.stated() || f.resources.stated() {
		spec.Questions = append(spec.Questions, actionabi.AboutNavigation, actionabi.AboutFile)
	}
	if f.allow.stated() || f.deny.stated() {
		spec.Questions = append(spec.Questions, actionabi.AboutConnection)
	}
	return spec
}

// Decide gives the file's own verdict, whatever Enforce says. It allows what it has no rule for.
func (f *File) Decide(_ context.Context, question actionabi.Question) (actionabi.Answer, error) {
	var objection *actionabi.Answer
	switch {
	case question.Action != nil:
		objection = f.action(question.Action)
	case question.Navigation != nil:
		objection = f.navigation(question.Navigation.URL)
	case question.Connection != nil:
		objection = f.connection(question.Connection)
	case question.File != nil && question.File.Direction == actionabi.Download:
		objection = f.download(question.File.URL)
	case question.File != nil:
		objection = f.denied(originOf(question.File.URL))
	case question.Output == nil:
		return actionabi.Answer{}, actionabi.Errorf(actionabi.InvalidArguments, "The question is empty.").WithFix("Set the field that its kind names.")
	}
	if objection != nil {
		return *objection, nil
	}
	return actionabi.Answer{Verdict: actionabi.Allow}, nil
}

// AllowsScripts reports whether "scripts" lists the page, and whether the file has that key.
func (f *File) AllowsScripts(page actionabi.URL) (allowed, stated bool) {
	return f.scripts.covers(page), f.scripts.stated()
}

// AllowsModelHost reports whether "models" lists the address or is absent.
func (f *File) AllowsModelHost(url actionabi.URL) bool {
	return !f.models.stated() || f.models.covers(url)
}

func (f *File) refusal(line int, what, change string) *actionabi.Answer {
	if f.lineless {
		return &actionabi.Answer{Verdict: actionabi.Deny, Reason: what + ".", Fix: "Do without it, or have the operator take it out of " + f.Path + "."}
	}
	return &actionabi.Answer{
		Verdict: actionabi.Deny,
		Reason:  fmt.Sprintf("%s (%s, line %d).", what, f.Path, line),
		Fix:     fmt.Sprintf("Do without it, or have the policy's owner %s.", change),
	}
}

func hostPort(to actionabi.URL) string { return net.JoinHostPort(to.Host, strconv.Itoa(to.Port)) }

// denied applies "deny". An IPv4 address and its IPv6-mapped form reach one machine, so a
// rule for either holds for both.
func (f *File) denied(to actionabi.URL) *actionabi.Answer {
	if to.Host == "" {
		return nil
	}
	spellings := []string{to.Host}
	if address, err := netip.ParseAddr(to.Host); err == nil {
		spellings = []string{address.WithZone("").Unmap().String(), netip.AddrFrom16(address.As16()).String()}
	}
	for _, host := range spellings {
		if line, found := f.deny.Find(to.Scheme, host, to.Port); found {
			return f.refusal(line, hostPort(to)+" is a denied host", "take it out of deny")
		}
	}
	return nil
}

// admits applies "allow" and "private".
func (f *File) admits(to actionabi.URL) bool {
	return !f.allow.stated() || f.allow.covers(to) || f.private.covers(to) || (f.anyPrivate && urlallowlist.IsPrivateHost(to.Host))
}

func (f *File) navigation(to actionabi.URL) *actionabi.Answer {
	switch to.Scheme {
	case "about", "data":
		// These reach no host, and the default policy says where they may be opened.
		return nil
	case "blob":
		return f.denied(originOf(to))
	}
	if answer := f.denied(to); answer != nil {
		return answer
	}
	if line, found := f.resources.Find(to.Scheme, to.Host, to.Port); found && !f.allow.covers(to) {
		return f.refusal(line, "Pages may load from "+hostPort(to)+", but not go there", "move it from resources to allow")
	}
	if !f.admits(to) {
		return f.unlisted(to, "allow")
	}
	return nil
}

func (f *File) unlisted(to actionabi.URL, keys string) *actionabi.Answer {
	what := hostPort(to)
	if to.Host == "" {
		what = "An address without a host"
	}
	return f.refusal(f.allow.line, what+" is not among the allowed hosts", "add the host to "+keys)
}

func (f *File) download(from actionabi.URL) *actionabi.Answer {
	if from.Scheme == "blob" {
		return nil
	}
	return f.navigation(from)
}

func (f *File) connection(question *actionabi.ConnectionQuestion) *actionabi.Answer {
	to := actionabi.URL{Host: question.Host, Port: question.Port}
	if answer := f.denied(to); answer != nil {
		return answer
	}
	if answer := f.denied(actionabi.URL{Host: question.Address, Port: question.Port}); answer != nil {
		answer.Reason = fmt.Sprintf("%s has the address %s. %s", question.Host, question.Address, answer.Reason)
		return answer
	}
	if question.Plugin == "" && !f.admits(to) && !f.resources.covers(to) {
		return f.unlisted(to, "allow or resources")
	}
	return nil
}

func (f *File) action(call *actionabi.ActionQuestion) *actionabi.Answer {
	if answer := f.onDeniedHost(call); answer != nil {
		return answer
	}
	var asking *actionabi.Answer
	for i := range f.actions {
		rule := &f.actions[i]
		element, matched := rule.matches(call)
		if !matched {
			continue
		}
		what := call.Action
		if element != nil {
			what += fmt.Sprintf(" on %s %.100q", element.Role, asSeen(element.Name))
		}
		const change = "change that rule under actions"
		if rule.verdict == actionabi.Deny {
			return f.refusal(rule.line, "A rule denies "+what, change)
		}
		if rule.verdict == actionabi.Ask && asking == nil {
			asking = f.refusal(rule.line, "A rule wants approval for "+what, change)
			asking.Verdict = actionabi.Ask
		}
	}
	return asking
}

// onDeniedHost refuses all that can be done in a denied page or frame, except leaving it.
func (f *File) onDeniedHost(call *actionabi.ActionQuestion) *actionabi.Answer {
	leaving := []string{"goto", "go-back", "go-forward", "tab-new", "tab-select", "tab-close", "tab-list", "dialog-dismiss", "done"}
	if slices.Contains(leaving, call.Action) {
		return nil
	}
	answer := f.denied(originOf(call.Page))
	for _, target := range call.Targets {
		if answer == nil && target.Element != nil {
			answer = f.denied(originOf(target.Element.Frame))
		}
	}
	return answer
}
