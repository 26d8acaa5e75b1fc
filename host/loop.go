package host

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/secrets"
	"github.com/bridle/bridle/internal/weburl"
)

// mostBadReplies in a row end a run.
const mostBadReplies = 3

// open shows the model its task and the first page.
func (r *run) open(ctx context.Context) error {
	if r.task.StartURL == "" {
		return r.startHistory(ctx, "")
	}
	whole := weburl.FromBase(r.session.host.settings.baseURL, secrets.FillVariables(r.task.StartURL, r.task.Variables))
	address := weburl.MissingScheme(whole) + r.task.StartURL
	r.session.startOrigin, _ = weburl.Parse(weburl.MissingScheme(whole) + whole)
	args, _ := json.Marshal(map[string]string{"url": address})
	_, reply := r.note(dispatcher{session: r.session, unrecorded: true}.dispatch(ctx, "goto", args))
	if failure := reply.Error; failure != nil && failure.Type == actionabi.InvalidArguments {
		return invalidSettings("%s", failure.Message).WithFix("%s", failure.Fix)
	} else if failure != nil && failure.Type != actionabi.PageStuck {
		return failure
	}
	return r.setHistory(ctx, "", reply)
}

// loop returns nil once the run has been stopped, by done or by a limit.
func (r *run) loop(ctx context.Context) error {
	usage := &r.result.Usage
	for badReplies := 0; !r.result.AgentResult.Completed; {
		if reason, cause := r.limitReached(); cause != nil {
			r.stop(reason, cause)
			return nil
		}
		if r.outgrown() {
			if err := r.startAfresh(ctx, true); err != nil {
				return err
			}
		}
		if usage.Steps++; r.parent == nil {
			r.session.stepNumber.Store(int64(usage.Steps))
		}
		if r.session.lend(ctx) {
			r.tellOfPerson(ctx)
		}
		if usage.Steps == r.task.MaxSteps && usage.Steps > 1 && !r.scripted && badReplies == 0 {
			r.tell(lastStep)
		}

		turn, err := r.generate(ctx)
		if actionabi.IsType(err, actionabi.ContextFull) && len(r.request.Messages) > 1 {
			if err = r.startAfresh(ctx, false); err == nil {
				turn, err = r.generate(ctx)
			}
		}
		if err == nil {
			err = r.take(ctx, turn)
		}
		if !actionabi.IsType(err, actionabi.BadModelReply) {
			badReplies = 0
		} else if badReplies++; badReplies < mostBadReplies {
			continue
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
	}
	r.result.StopReason = StopDone
	return nil
}

func (r *run) limitReached() (StopReason, *actionabi.Error) {
	switch usage := r.result.Usage; {
	case r.circles.repeats >= repeatsBeforeStop:
		return StopCircles, actionabi.Errorf(actionabi.LimitReached, "The model kept repeating actions with the same results.").
			WithFix("Make the task more specific, or use a stronger model.")
	case r.task.MaxSteps > 0 && usage.Steps >= r.task.MaxSteps && len(r.falseClaims) > 0:
		return StopMaxSteps, r.falseClaims[len(r.falseClaims)-1]
	case r.task.MaxSteps > 0 && usage.Steps >= r.task.MaxSteps:
		return StopMaxSteps, actionabi.Errorf(actionabi.LimitReached, "The task was not finished within %d steps.", r.task.MaxSteps).WithFix("Raise --max-steps.")
	case r.task.MaxTokens > 0 && usage.Total() >= r.task.MaxTokens:
		return StopMaxTokens, actionabi.Errorf(actionabi.LimitReached, "The task was not finished within %d tokens.", r.task.MaxTokens).WithFix("Raise --max-tokens.")
	}
	return "", nil
}

// generate asks for the next turn of the history.
func (r *run) generate(ctx context.Context) (actionabi.ModelReply, error) {
	turn, err := r.session.askModel(ctx, 0, r.driver, r.request)
	r.contextSize = turn.Usage.Total()
	return turn, err
}
