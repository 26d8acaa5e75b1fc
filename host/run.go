package host

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/providers/flow"
	"github.com/bridle/bridle/internal/answerschema"
	"github.com/bridle/bridle/internal/terse"
)

// run is one task in progress.
type run struct {
	session *Session
	task    Task
	// driver decides the steps. model is the one that actions ask, if the task names one.
	driver, model *model
	scripted      bool
	excluded      map[string]bool
	outputSchema  *answerschema.Schema
	request       actionabi.ModelRequest
	result        Result
	circles       *circles
	// falseClaims are why each done that claimed success was sent back.
	falseClaims []*actionabi.Error
	// parent is the run that this one pursues a goal for, nesting runs down.
	parent     *run
	nesting    int
	unrecorded bool

	// shownURL and screen are the latest that the model has been given. pointed is set once a turn has used a point.
	shownURL string
	shown    terse.Memory
	screen   actionabi.Image
	pointed  bool

	// flow is the driver, if that is one. began is set once its latest step has started to act.
	flow         *flow.Flow
	began        bool
	mends        []Mend
	replacements map[int][]flow.Step
	mendProblem  *actionabi.Error

	// contextSize is the size of the history in tokens, as of the latest reply.
	contextSize int
	// notes are the model's latest summary.
	notes string
	// denial is the latest failure of an action, if it was a denial.
	denial *actionabi.Error
}

var errOutOfTime = errors.New("the task's time is up")

// Run carries out a task, starting from the session's tabs as they are. The result is always
// filled in, and the error is its Error. A task that the model reports as failed is no error:
// check AgentResult.Success.
func (s *Session) Run(ctx context.Context, task Task) (Result, error) {
	began := time.Now()
	task = s.tidied(task)
	r := s.newRun(task)
	ctx, release, failure := s.takeTurn(ctx)
	if failure != nil {
		r.fail(failure)
		return r.result, failure
	}
	defer release()
	s.running = r
	defer s.stepNumber.Store(0)
	defer func() { s.running, s.recorder, s.startOrigin = nil, nil, actionabi.URL{} }()
	if task.Record {
		s.recorder = newRecorder(s, task)
	}

	task.StartURL = s.host.secrets.Redact(task.StartURL)
	_ = s.emit(Event{Kind: TaskStarted, Task: &task})
	if err := r.prepare(); err != nil {
		r.fail(err)
	} else {
		r.execute(ctx)
		r.result.Flow = r.flowResult(ctx)
	}
	r.result.Usage.ElapsedMs = time.Since(began).Milliseconds()
	_ = s.show(ctx, Event{Kind: TaskEnded, Result: &r.result})
	if r.result.Error != nil {
		return r.result, r.result.Error
	}
	return r.result, nil
}

// CheckTask returns a task as it would run, without secrets and with what its flow gives, or the error with which
// [Session.Run] would refuse it before doing anything. It does not wait for the session.
func (s *Session) CheckTask(task Task) (Task, error) {
	task = s.tidied(task)
	return task, s.host.newSession(s.options).newRun(task).prepare()
}

func (s *Session) tidied(task Task) Task {
	if task.Flow != nil {
		task.Task, task.StartURL = cmp.Or(task.Task, task.Flow.Task), cmp.Or(task.StartURL, task.Flow.StartURL)
	}
	redact := s.host.secrets.Redact
	task.Task, task.SystemPrompt, task.Condition, task.StartURL = redact(task.Task), redact(task.SystemPrompt), redact(task.Condition), strings.TrimSpace(task.StartURL)
	return task
}

// ResultOf is the result of a task that an error kept from starting.
func ResultOf(err error) Result {
	r := new(Session).newRun(Task{})
	r.fail(err)
	return r.result
}

func (s *Session) newRun(task Task) *run {
	return &run{session: s, task: task, circles: newCircles(), replacements: map[int][]flow.Step{}, result: Result{
		AgentResult: AgentResult{Actions: []ActionRecord{}}, StructuredOutput: json.RawMessage("{}"), Files: []string{},
	}}
}

// inner is a dispatcher for what the loop does on its own account.
func (r *run) inner() dispatcher {
	return dispatcher{session: r.session, depth: 1, parent: "the task", unrecorded: true}
}

// lastDenial is why a model gave up, if a policy's refusal was the last thing to go wrong.
func (r *run) lastDenial() *actionabi.Error {
	if agent := r.result.AgentResult; agent.Completed && !agent.Success {
		return r.denial
	}
	return nil
}

func (r *run) execute(ctx context.Context) {
	ctx, cancel := context.WithTimeoutCause(ctx, time.Duration(r.task.MaxSeconds*float64(time.Second)), errOutOfTime)
	defer cancel()
	r.session.callContext.Store(&ctx)
	window := r.session.window
	_, _ = window.TakeFiles() // Those of earlier calls are not this task's.
	finishRecordings := window.RecordingsFromNow()

	err := r.open(ctx)
	if err == nil {
		err = r.loop(ctx)
	}
	if unfinished := window.AwaitDownloads(ctx); err == nil {
		err = unfinished
	}
	if unsaved := finishRecordings(ctx); err == nil {
		err = unsaved
	}
	files, lost := window.TakeFiles()
	r.result.Files = append(r.result.Files, files...)

	agent := &r.result.AgentResult
	switch {
	case err != nil && errors.Is(context.Cause(ctx), errOutOfTime):
		r.stop(StopTimeout, actionabi.Errorf(actionabi.Timeout, "The task was not finished within %g s.", r.task.MaxSeconds).WithFix("Raise --max-seconds."))
	case err != nil && ctx.Err() != nil:
		r.fail(ctx.Err())
	case err != nil:
		r.fail(err)
	case agent.Success && lost != nil:
		agent.Success, r.result.Error = false, lost
	default:
		r.result.Error = cmp.Or(r.result.Error, r.lastDenial())
	}
	if !agent.Success {
		r.result.StructuredOutput = json.RawMessage("{}")
	}
}

// stop ends the run short of its goal.
func (r *run) stop(reason StopReason, cause *actionabi.Error) {
	r.result.StopReason, r.result.Error = reason, cause
	r.result.AgentResult.Success = false
	r.result.AgentResult.Message = cmp.Or(r.result.AgentResult.Message, cause.Message)
}

func (r *run) fail(err error) {
	cause := actionabi.AsError(err, actionabi.ModelFailed)
	switch {
	case cause.Type == actionabi.Denied:
		r.stop(StopDenied, cause)
	case cause.Type == actionabi.Cancelled:
		r.stop(StopCancelled, cause)
	case errors.Is(err, context.DeadlineExceeded):
		r.stop(StopTimeout, cause)
	default:
		r.stop(StopError, cause)
	}
}
