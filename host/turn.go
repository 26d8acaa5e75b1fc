package host

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/actions"
)

// mostCalls of one turn are run, which bounds what a model that loops on itself can do.
const mostCalls = 50

// halt is why the rest of a turn's calls do not run. The zero value is no reason.
type halt struct {
	because string
	// mayLook is set after a surprise, when calls that only look at the new page still run.
	mayLook bool
}

// faultOf says why a turn cannot be acted on, if it cannot.
func faultOf(turn actionabi.ModelReply) *actionabi.Error {
	const fix = "Reply with a tool call; to end the task, call done. (If this goes on, the model or its server does not support tools.)"
	switch text := strings.TrimSpace(turn.Message.Text); {
	case turn.Ending == actionabi.Refused:
		return actionabi.Errorf(actionabi.ModelFailed, "The model refused: %.300q.", text).WithFix("Reword the task, or use another model.")
	case turn.Ending == actionabi.CutShort:
		return actionabi.Errorf(actionabi.BadModelReply, "The model's reply was cut short, so nothing in it was run.").WithFix("Reply more briefly, or raise the server's output limit.")
	case len(turn.Message.Calls) > 0:
		return nil
	case text == "":
		return actionabi.Errorf(actionabi.BadModelReply, "The model's reply was empty.").WithFix(fix)
	default:
		return actionabi.Errorf(actionabi.BadModelReply, "The model's reply called no tool: %.300q.", text).WithFix(fix)
	}
}

// take runs a turn's calls until one fails or surprises, and appends the turn and its answer.
func (r *run) take(ctx context.Context, turn actionabi.ModelReply) error {
	fault, calls := faultOf(turn), turn.Message.Calls
	answer := actionabi.Message{Role: actionabi.User}
	var stop halt
	overtaken := false
	if fault != nil {
		answer.Text, stop.because = fault.Error(), "the reply was not complete"
	}
	if err := r.confirm(calls); err != nil {
		return err
	}
	held := map[string]bool{}
	for index, call := range calls {
		if index == mostCalls {
			stop = halt{because: "the turn has too many calls"}
		}
		// A flow's next step was never chosen by looking at the page.
		if r.session.lend(ctx) && !r.scripted {
			stop, overtaken = halt{because: "a person has used the browser"}, true
		}
		var reply actionabi.Reply
		switch {
		case call.Name == actions.Done && len(calls) > 1 && fault == nil:
			reply.Error = actionabi.Errorf(actionabi.NotExecuted, "Not run, because you had not seen what the turn's other calls did.").WithFix("Read their results, and then call done alone.")
		case stop.because == "" || (stop.mayLook && slices.Contains(lookingActions, call.Name)),
			// A key that the turn left down would change every later click and press.
			call.Name == "keyup" && held[call.Arguments]:
			var after halt
			if after, reply = r.perform(ctx, call.Name, []byte(call.Arguments)); reply.Error != nil && r.flow != nil {
				reply = r.mend(ctx, call, reply)
			}
			if call.Name == "keydown" || call.Name == "keyup" {
				held[call.Arguments] = call.Name == "keydown" && reply.Error == nil
			}
			stop = cmp.Or(after, stop)
		default:
			reply.Error = actionabi.Errorf(actionabi.NotExecuted, "Not run, because %s.", stop.because).WithFix("Call it again if it is still right.")
		}
		answer.Results = append(answer.Results, actionabi.ToolResult{
			CallID: call.ID, Text: r.toRead(call.Name, reply), Images: r.session.forModel(r.driver, reply.Images), Data: reply.Data, Error: reply.Error,
		})
	}
	if r.result.AgentResult.Completed {
		return nil
	}
	if len(r.falseClaims) >= mostFalseClaims {
		return r.falseClaims[len(r.falseClaims)-1]
	}
	if err := r.showScreen(ctx, &answer); err != nil {
		return err
	}
	r.request.Messages = append(r.request.Messages, turn.Message, answer)
	if overtaken {
		r.tellOfPerson(ctx)
	}
	if fault != nil {
		return fault
	}
	if !r.scripted {
		if r.circles.note(calls, answer); r.circles.repeats == repeatsBeforeWarning {
			r.tell(inCircles)
		}
	}
	return nil
}

// lookingActions cannot go wrong for being on a page that the model has not seen.
var lookingActions = []string{"screenshot", "snapshot", "tab-list", "wait"}

// confirm puts a vendor's safety checks to a person, as a policy's ask would be.
func (r *run) confirm(calls []actionabi.ToolCall) error {
	s := r.session
	for _, call := range calls {
		if call.Confirm == "" {
			continue
		}
		args := json.RawMessage(s.host.secrets.Redact(call.Arguments))
		if !json.Valid(args) {
			args = json.RawMessage("{}")
		}
		question := actionabi.Question{Kind: actionabi.AboutAction, Action: &actionabi.ActionQuestion{Call: actionabi.Call{Action: call.Name, Args: args}, Page: s.window.PageOf(nil)}}
		check := Ruling{Policy: "the safety check of " + r.driver.spec.Name, Verdict: actionabi.Ask, Reason: call.Confirm, Fix: "Run it where a person can approve it, or in the mode hybrid."}
		if err := s.conclude(s.host.withoutSecrets(question), []Ruling{check}); err != nil {
			return err
		}
	}
	return nil
}

// perform runs and records one action, and says why any after it should not run.
func (r *run) perform(ctx context.Context, name string, args []byte) (halt, actionabi.Reply) {
	r.began = false
	return r.note(dispatcher{session: r.session, run: r, unrecorded: r.unrecorded}.dispatch(ctx, name, args))
}

func (r *run) note(call actionabi.Call, reply actionabi.Reply) (halt, actionabi.Reply) {
	record := ActionRecord{Type: call.Action, Params: call.Args, Result: ActionResult{Success: reply.Error == nil, Message: reply.Text, Error: reply.Error}}
	page := cmp.Or(reply.Page, &actionabi.PageState{})
	record.Result.URL, r.shownURL = page.URL, cmp.Or(page.URL, r.shownURL)
	agent := &r.result.AgentResult
	agent.Actions = append(agent.Actions, record)

	switch {
	case reply.Error != nil:
		if r.denial = nil; reply.Error.Type == actionabi.Denied {
			r.denial = reply.Error
		}
		return halt{because: "an earlier action in this turn failed"}, reply
	case call.Action == actions.Done:
		r.acceptClaim(call, reply)
	case page.Dialog != nil:
		return halt{because: "a dialog opened"}, reply
	case expectsNewPage(call.Action):
	case page.Navigated || len(page.Tabs) > 0:
		return halt{"the page or tab changed", true}, reply
	}
	return halt{}, reply
}

// expectsNewPage reports whether a new page is what an action is for, and so no surprise.
func expectsNewPage(action string) bool {
	return action == "goto" || action == "reload" || strings.HasPrefix(action, "go-") || strings.HasPrefix(action, "tab-")
}
