package host

import (
	"context"
	"encoding/json"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/actions"
	"github.com/bridle/bridle/builtin/actions/steps"
)

// mostFalseClaims end a run: the first claim and two repairs.
const mostFalseClaims = 3

// checkClaim lets a done that claims success stand only if its output fits the task's schema
// and the task's condition is true of the page. Its error goes back to the model.
func (r *run) checkClaim(ctx context.Context, call actionabi.Call, outcome *actionabi.Outcome) (err error) {
	var claim actions.DoneArgs
	_ = json.Unmarshal(call.Args, &claim) // the dispatcher has checked them
	if !claim.Success {
		return nil
	}
	if r.outputSchema != nil {
		outcome.Data, err = r.outputSchema.Check(outcome.Data)
	}
	if err == nil && r.task.Condition != "" {
		checker := r.inner()
		checker.checking = true
		_, err = checker.Do(ctx, steps.Assert, map[string]string{"assertion": r.task.Condition})
	}
	if err != nil {
		*outcome = actionabi.Outcome{}
		r.falseClaims = append(r.falseClaims, actionabi.AsError(err, actionabi.ActionFailed))
	}
	return err
}

// acceptClaim ends the run on a done that has passed.
func (r *run) acceptClaim(call actionabi.Call, reply actionabi.Reply) {
	var claim actions.DoneArgs
	_ = json.Unmarshal(call.Args, &claim)
	agent := &r.result.AgentResult
	agent.Completed, agent.Success, agent.Message = true, claim.Success, reply.Text
	output := reply.Data
	if r.outputSchema != nil && claim.Success {
		// An output policy has had its say since the check.
		var err error
		if output, err = r.outputSchema.Check(output); err != nil {
			agent.Success, r.result.Error = false, actionabi.AsError(err, actionabi.InvalidOutput).WithFix("Make the schema allow what the output policies redact.")
		}
	}
	if agent.Success && output != nil && (r.outputSchema != nil || r.scripted) {
		r.result.StructuredOutput = output
	}
}
