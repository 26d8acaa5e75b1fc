package host

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/actions/steps"
	"github.com/bridle/bridle/builtin/providers/flow"
	"github.com/bridle/bridle/internal/browser"
)

const mendGoal = "\n\nDo what this one step was for, and nothing that later steps do. Then call done, and the flow goes on. " +
	"If it is no longer needed, call done at once. If it cannot be done as it was meant, call done with success false: " +
	"never choose a different product, row or option in its place."

// mend has the model stand in for a flow's step whose target could not be acted on: first by
// naming the element anew, and then by whatever it takes. The flow's other steps, and so all
// its checks, still run. It returns the step's reply, as it is if nothing could be done.
func (r *run) mend(ctx context.Context, call actionabi.ToolCall, failed actionabi.Reply) actionabi.Reply {
	s, number := r.session, flow.StepOf(call.ID)
	entry := s.host.actions.byName[call.Name]
	isLost := func(err *actionabi.Error) bool {
		return err.Type == actionabi.TargetNotFound || err.Type == actionabi.AmbiguousTarget
	}
	isBarred := func(err *actionabi.Error) bool {
		return slices.Contains([]actionabi.ErrorType{actionabi.TargetCovered, actionabi.TargetHidden, actionabi.TargetDisabled}, err.Type)
	}
	// An added action that has begun may have done a part of its work.
	if !r.task.Mend || entry == nil || call.Name == steps.Expect || len(entry.spec.Targets) == 0 || (r.began && !entry.builtIn) || !(isLost(failed.Error) || isBarred(failed.Error)) {
		return failed
	}
	outer, own := s.recorder, newRecorder(s, r.task)
	s.recorder = own
	defer func() { s.recorder = outer }()

	brief, reply := r.briefOn(number, failed.Error), failed
	var err error
	if isLost(failed.Error) {
		if reply, err = r.retarget(ctx, entry, call, brief); err != nil {
			reply = failed
		}
	}
	// What an answer reads is never brought about for it.
	if reply.Error != nil && !entry.spec.ReadOnly && (isLost(reply.Error) || isBarred(reply.Error)) && (err == nil || actionabi.IsType(err, actionabi.TargetNotFound)) {
		var child Result
		child, err = r.inner().pursue(ctx, brief+mendGoal, false)
		r.result.AgentResult.Actions = append(r.result.AgentResult.Actions, child.AgentResult.Actions...)
		if err == nil {
			reply = actionabi.Reply{Outcome: actionabi.Outcome{Text: child.AgentResult.Message}}
		}
	}
	if err != nil {
		cause, failure := actionabi.AsError(err, actionabi.ModelFailed), *failed.Error
		failure.Message += " It could not be mended: " + cause.Message
		if cause.Type == actionabi.Denied {
			failure.Type, failure.Fix = cause.Type, cause.Fix
		}
		reply.Error = &failure
	}
	if reply.Error == nil {
		r.noteMend(number, failed.Error, own, outer)
	}
	return reply
}

// briefOn tells a model of a step and its neighbours.
func (r *run) briefOn(number int, failure *actionabi.Error) string {
	lines := []string{"A recorded flow is being replayed. Its task: " + cmp.Or(r.task.Task, "(not given)"), "Its steps around the one that failed:"}
	for at := max(1, number-3); at <= min(r.flow.Len(), number+3); at++ {
		text := r.flow.Outline(at)
		if at == number {
			text, _ = r.flow.Describe(at)
			text += "   <- failed"
		}
		lines = append(lines, fmt.Sprintf("%d. %.500s", at, text))
	}
	brief := strings.Join(lines, "\n") + "\n" + r.session.Fence(actionabi.Reply{Outcome: actionabi.Outcome{Text: failure.Message}})
	return r.session.host.secrets.Redact(brief)
}

// retarget runs a step again on the elements that the model names. Its other arguments stay the flow's.
func (r *run) retarget(ctx context.Context, entry *registered, call actionabi.ToolCall, brief string) (actionabi.Reply, error) {
	var args map[string]any
	_ = json.Unmarshal([]byte(call.Arguments), &args) // the dispatcher has read them
	given := slices.DeleteFunc(slices.Clone(entry.spec.Targets), func(name string) bool { return args[name] == nil })
	refs, err := steps.Retarget(browser.WithWindow(ctx, r.session.window), r.inner(), entry.spec, given, brief)
	if err != nil {
		return actionabi.Reply{}, err
	}
	for name, ref := range refs {
		args[name] = ref
	}
	encoded, _ := json.Marshal(args)
	_, reply := r.perform(ctx, call.Name, encoded)
	return reply, nil
}

func (r *run) noteMend(number int, failure *actionabi.Error, own, outer *recorder) {
	mend := Mend{Step: number, Reason: failure.Message, Now: []string{}}
	mend.Was, mend.Line = r.flow.Describe(number)
	for _, step := range own.steps {
		mend.Now = append(mend.Now, step.String())
	}
	if len(own.passwords) > 0 {
		mend.Was = r.flow.Outline(number)
		own.problem = actionabi.Errorf(actionabi.ActionFailed, "Mending step %d typed a password, which the flow would then hold.", number).WithFix("Pass it as a variable or a secret.")
	}
	r.mends, r.replacements[number], r.mendProblem = append(r.mends, mend), own.steps, cmp.Or(r.mendProblem, own.problem)
	if outer != nil {
		outer.steps, outer.problem = append(outer.steps, own.steps...), cmp.Or(outer.problem, own.problem)
	}
}

// flowResult is the flow that a run has recorded or mended, if it has.
func (r *run) flowResult(ctx context.Context) *FlowResult {
	rec := r.session.recorder
	if rec == nil && r.mends == nil {
		return nil
	}
	result := &FlowResult{Mends: r.mends}
	var err error
	switch {
	case !r.result.AgentResult.Success:
	case rec != nil && rec.problem != nil:
		err = rec.problem
	case rec != nil:
		if !r.scripted {
			rec.addEnding(ctx, r.result.AgentResult.Message)
		}
		result.Text, err = flow.Write(rec.header(), rec.steps)
	case r.mendProblem != nil:
		err = r.mendProblem
	default:
		result.Text, err = r.flow.Mended(r.replacements)
	}
	result.Error = actionabi.AsError(err, actionabi.ActionFailed)
	return result
}
