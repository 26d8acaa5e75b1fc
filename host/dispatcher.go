package host

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/actions"
	"github.com/bridle/bridle/builtin/policies/policyfile"
	"github.com/bridle/bridle/internal/browser"
)

// These bound actions that call actions.
const (
	deepestCall    = 8
	mostInnerCalls = 1000
)

// dispatcher is the one way to the browser. Its caller holds the session's turn.
type dispatcher struct {
	session *Session
	// depth and parent are zero for a model's or a caller's own call.
	depth  int
	parent string
	// run is set for the calls of its provider.
	run *run
	// unrecorded is set where a call is no step of a flow, and checking while a claim of success is checked.
	unrecorded, checking bool
}

// Do implements [actionabi.Dispatcher].
func (d dispatcher) Do(ctx context.Context, action string, args any) (actionabi.Reply, error) {
	var reply actionabi.Reply
	if raw, err := json.Marshal(args); err != nil {
		reply.Error = actionabi.Errorf(actionabi.InvalidArguments, "The arguments of %s are not JSON: %w.", action, err).WithFix("Pass a struct or a map.")
	} else {
		_, reply = d.dispatch(ctx, action, raw)
	}
	if reply.Error != nil {
		return reply, reply.Error
	}
	return reply, nil
}

// dispatch takes a call through every stage, and returns it as it may be shown, with its reply.
func (d dispatcher) dispatch(ctx context.Context, name string, raw []byte) (actionabi.Call, actionabi.Reply) {
	s, began := d.session, time.Now()
	shown := actionabi.Call{Action: name, Args: json.RawMessage("{}")}
	var reply actionabi.Reply

	entry, err := s.host.actions.find(name)
	var args map[string]any
	if err == nil {
		args, err = entry.arguments(raw)
	}
	if err == nil && d.run != nil {
		err = d.run.admit(entry, args)
	}
	record := func(actionabi.Reply) {}
	if err == nil {
		var call actionabi.Call
		call, err = d.resolve(ctx, entry, args)
		shown = d.asShown(call, args)
		if err == nil && s.recorder != nil && !d.unrecorded {
			record = s.recorder.prepare(ctx, entry, call, args)
		}
		if err == nil {
			err = d.clear(ctx, entry.spec, call, shown)
		}
		if err == nil {
			endMark := s.window.RecordAction(ctx, func() string { return titleOf(shown) })
			reply.Outcome, err = d.act(ctx, entry, call)
			endMark()
		}
		s.window.DropEarlyAim(ctx)
	}
	done, ended := err == nil, err == nil && name == actions.Done
	// A secret that was cut in two would not be recognised.
	reply.Text = s.host.secrets.Redact(reply.Text)
	reply.Error = actionabi.AsError(err, actionabi.ActionFailed)
	if !ended {
		shorten(&reply, s.window.ResultBudget())
	}
	// Nobody reads the reply to done, so news of the page is kept for whoever comes next.
	if args != nil && !ended && ctx.Err() == nil {
		d.observe(ctx, entry.spec, &reply)
	}
	reply = s.screen(context.WithoutCancel(ctx), name, reply)
	if done {
		record(reply)
	}
	_ = s.show(ctx, Event{Kind: ActionEnded, Depth: d.depth, Parent: d.parent, Call: &shown, Reply: &reply, Elapsed: time.Since(began)})
	return shown, reply
}

// spend counts a call against the limits of the outermost action.
func (d dispatcher) spend() error {
	s := d.session
	if s.innerCalls++; d.depth == 0 {
		s.innerCalls = 0
	}
	switch {
	case d.depth > deepestCall:
		return actionabi.Errorf(actionabi.LimitReached, "Actions have called each other %d deep.", deepestCall).WithFix("Check %s for a call to itself.", d.parent)
	case s.innerCalls > mostInnerCalls:
		return actionabi.Errorf(actionabi.LimitReached, "One action has made %d calls.", mostInnerCalls).WithFix("Have %s do less at a time.", d.parent)
	}
	return nil
}

// resolve fills in variables, and finds the element for each argument that names one.
func (d dispatcher) resolve(ctx context.Context, entry *registered, args map[string]any) (actionabi.Call, error) {
	call := actionabi.Call{Action: entry.spec.Name}
	args, err := d.session.fillVariables(entry, args)
	if err != nil {
		return call, err
	}
	if call.Args, err = json.Marshal(args); err != nil {
		return call, err
	}
	if err := d.spend(); err != nil {
		return call, err
	}
	for _, argument := range entry.spec.Targets {
		value, given := args[argument].(string)
		// Models fill in an optional argument with "" where they mean none.
		if !given || (value == "" && !slices.Contains(entry.schema.Schema().Required, argument)) {
			continue
		}
		target, err := d.session.window.Resolve(ctx, argument, value)
		if err != nil {
			return call, err
		}
		call.Targets = append(call.Targets, target)
	}
	return call, ctx.Err()
}

// allow asks the policies about a call.
func (d dispatcher) allow(ctx context.Context, spec actionabi.ActionSpec, call actionabi.Call) error {
	s := d.session
	prompts := s.prompts.Load()
	question := actionabi.Question{Kind: actionabi.AboutAction, Action: &actionabi.ActionQuestion{
		Call: call, Page: s.window.PageOf(call.Targets), ReadOnly: spec.ReadOnly, RunsScript: spec.RunsScript, Parent: d.parent,
	}}
	var err error
	if spec.Name == "click" && s.policies.judgesElements {
		// Added policies decide in the time that the page takes to answer.
		var deciding sync.WaitGroup
		deciding.Go(func() { err = s.decide(ctx, question) })
		s.window.AimEarly(ctx, call.Element("target"))
		deciding.Wait()
	} else {
		err = s.decide(ctx, question)
	}
	if err != nil || s.prompts.Load() == prompts {
		return err
	}
	// A person takes long enough for "Pay $5" to become "Pay $500".
	for _, target := range call.Targets {
		now, err := s.window.Resolve(ctx, target.Argument, target.Element.Ref)
		if err != nil {
			return err
		}
		if now.Element == nil || now.Element.String() != target.Element.String() {
			return actionabi.Errorf(actionabi.NotExecuted, "%s changed while it was being approved.", target.Element).WithFix("Look at the page, and call it again.")
		}
	}
	return nil
}

// effects returns what puts to the policies each element that a call's input would really
// work, unless that is what the call itself was allowed.
func (d dispatcher) effects(call actionabi.Call) browser.Effect {
	if !d.session.policies.judgesElements {
		return nil
	}
	allowed := map[string]bool{}
	if target := call.Element("target"); target != nil {
		allowed[policyfile.Plain(call.Action)+target.Ref] = true
	}
	return func(ctx context.Context, action string, element *actionabi.Element) error {
		if allowed[action+element.Ref] {
			return nil
		}
		// One yes is for one click, but for all the keys of one text.
		allowed[action+element.Ref] = action != "click"
		args, _ := json.Marshal(map[string]string{"target": element.Ref})
		effect := actionabi.Call{Action: action, Args: args, Targets: []actionabi.Target{{Argument: "target", Value: element.Ref, Element: element}}}
		return dispatcher{session: d.session, parent: call.Action}.allow(ctx, actionabi.ActionSpec{}, effect)
	}
}

// clear asks the policies, and has the listeners record the intent.
func (d dispatcher) clear(ctx context.Context, spec actionabi.ActionSpec, call, shown actionabi.Call) error {
	s := d.session
	if err := d.allow(ctx, spec, call); err != nil {
		return err
	}
	if err := s.show(ctx, Event{Kind: ActionStarting, Depth: d.depth, Parent: d.parent, Call: &shown}); err != nil {
		return actionabi.Errorf(actionabi.NotExecuted, "%s was not done, because its intent could not be recorded: %w.", call.Action, err).
			WithFix("Mend what records this session's events.")
	}
	return nil
}

// act runs the action, and waits for what it set off, even if it failed part of the way.
func (d dispatcher) act(ctx context.Context, entry *registered, call actionabi.Call) (actionabi.Outcome, error) {
	window := d.session.window
	defer window.WatchEffects(d.effects(call))()
	inner := dispatcher{session: d.session, depth: d.depth + 1, parent: call.Action, unrecorded: d.unrecorded || !entry.recordedAsItsCalls(), checking: d.checking}
	if d.run != nil {
		d.run.began = true
	}
	outcome, err := survive("The action "+call.Action, actionabi.ActionFailed, func() (actionabi.Outcome, error) {
		return entry.action.Run(browser.WithWindow(ctx, window), call, inner)
	})
	if unsettled := window.Settle(ctx); err == nil {
		err = unsettled
	}
	if err == nil && d.run != nil && call.Action == actions.Done {
		err = d.run.checkClaim(ctx, call, &outcome)
	}
	return outcome, err
}

func (d dispatcher) observe(ctx context.Context, spec actionabi.ActionSpec, reply *actionabi.Reply) {
	var err error
	if d.depth > 0 {
		reply.Page, err = d.session.window.Glance(ctx)
	} else {
		reply.Page, err = d.session.window.Observe(ctx, utf8.RuneCountInString(reply.String()))
	}
	failure := actionabi.AsError(err, actionabi.ActionFailed)
	switch {
	case failure == nil || (reply.Error != nil && reply.Error.Type == failure.Type):
	case reply.Error == nil && !(spec.ReadOnly && reply.Text != ""):
		reply.Error = failure
	default:
		// The action's own answer stands, whatever has become of the page.
		reply.Page.Warnings = append(reply.Page.Warnings, failure.Error())
	}
}

// shorten holds any action to the budget that the built-in ones page their results by.
func shorten(reply *actionabi.Reply, budget int) {
	cut := func(text string, most int) string {
		if length := utf8.RuneCountInString(text); length > most {
			return fmt.Sprintf("%.*s… (cut from %d characters)", most, text, length)
		}
		return text
	}
	if reply.Error != nil {
		failure := *reply.Error
		failure.Message, failure.Fix = cut(failure.Message, budget/3), cut(failure.Fix, max(budget/6, 400))
		reply.Error, budget = &failure, budget/2
	}
	reply.Text = cut(reply.Text, budget)
}

// asShown is a call as events and results have it: with the names of variables, and without secrets or passwords.
func (d dispatcher) asShown(call actionabi.Call, args map[string]any) actionabi.Call {
	host := d.session.host
	call.Args, _ = json.Marshal(eachString(args, "", func(_, text string) string { return host.secrets.Redact(text) })) // they came from JSON
	return masked(*host.withoutSecrets(actionabi.Question{Action: &actionabi.ActionQuestion{Call: call, Parent: d.parent}}).Action)
}

// survive keeps a panic in an embedder's action, provider or policy from ending the process.
func survive[T any](who string, kind actionabi.ErrorType, call func() (T, error)) (result T, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = actionabi.Errorf(kind, "%s panicked: %v.", who, cause).WithFix("Report this to its author.")
		}
	}()
	return call()
}
