package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/providers/flow"
	"github.com/bridle/bridle/host"
	"github.com/bridle/bridle/host/report"
)

const (
	// mostEndedTasks are remembered, with their events.
	mostEndedTasks = 200
	// mostWaitingTasks may be queued on sessions that are busy.
	mostWaitingTasks = 1000
)

// TaskRequest is a task, and where and with what it runs.
type TaskRequest struct {
	TaskFields
	TaskSetting
}

// TaskFields is embedded under this name, since its own would hide its field Task.
type TaskFields = host.Task

// TaskSetting is what a request has besides the task's own fields.
type TaskSetting struct {
	Session  string `json:"session,omitempty" jsonschema:"An open session to run in, which stays open. Default: one of the task's own"`
	FlowText string `json:"flow,omitempty" jsonschema:"The text of a flow file to replay"`
	Access
}

// UnmarshalJSON gives the task every field that the setting does not have.
func (r *TaskRequest) UnmarshalJSON(data []byte) error {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(data, &fields); err != nil {
		return err
	}
	own := map[string]json.RawMessage{}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[TaskSetting]()) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" && fields[name] != nil {
			own[name] = fields[name]
			delete(fields, name)
		}
	}
	setting, _ := json.Marshal(own) // it was JSON a moment ago
	task, _ := json.Marshal(fields)
	return errors.Join(decodeStrictly(setting, &r.TaskSetting), json.Unmarshal(task, &r.TaskFields))
}

// TaskInfo is a task's state and, once it has ended, its result.
type TaskInfo struct {
	ID      string    `json:"id"`
	Session string    `json:"session"`
	Task    string    `json:"task"`
	Created time.Time `json:"created"`
	Status  string    `json:"status" jsonschema:"waiting, running, succeeded, failed or cancelled"`
	*host.Result
}

type task struct {
	in     *session
	cancel context.CancelFunc
	// ended is closed once info has its result.
	ended    chan struct{}
	recorder report.Recorder

	mu   sync.Mutex
	info TaskInfo
}

func (t *task) describe() TaskInfo {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.info
}

func (t *task) set(status string, result *host.Result) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.info.Status, t.info.Result = status, result
}

// submitted is the answer to a new task, which is 202 until it has ended.
type submitted struct{ TaskInfo }

func (s submitted) httpStatus() int {
	if s.Result == nil {
		return http.StatusAccepted
	}
	return http.StatusOK
}

func (s *Server) taskRoutes() {
	wait := map[string]string{"wait": "Answer only when the task has ended. Hanging up does not cancel it"}
	await := func(request *http.Request, t *task) TaskInfo {
		if isSet(request, "wait") {
			select {
			case <-t.ended:
			case <-request.Context().Done():
			}
		}
		return t.describe()
	}
	handleJSON(s, route{pattern: "POST /v1/tasks", name: "submitTask", summary: "Start a task. The answer is 202 unless it has ended", query: wait},
		func(request *http.Request, asked TaskRequest) (submitted, error) {
			started, err := s.startTask(asked)
			if err != nil {
				return submitted{}, err
			}
			return submitted{await(request, started)}, nil
		})
	handleJSON(s, route{pattern: "GET /v1/tasks", name: "listTasks", summary: "List the tasks, newest first, without their results"},
		func(*http.Request, none) ([]TaskInfo, error) {
			s.mu.Lock()
			defer s.mu.Unlock()
			list := []TaskInfo{}
			for _, each := range slices.Backward(s.tasks) {
				info := each.describe()
				info.Result = nil
				list = append(list, info)
			}
			return list, nil
		})
	ofTask(s, route{pattern: "GET /v1/tasks/{task}", name: "getTask", summary: "Get a task's state and result", query: wait},
		func(request *http.Request, t *task) TaskInfo { return await(request, t) })
	ofTask(s, route{pattern: "POST /v1/tasks/{task}/cancel", name: "cancelTask", summary: "Stop a task, and get its result"},
		func(_ *http.Request, t *task) TaskInfo {
			t.cancel()
			<-t.ended
			return t.describe()
		})
}

func ofTask(s *Server, r route, serve func(*http.Request, *task) TaskInfo) {
	handleJSON(s, r, func(request *http.Request, _ none) (TaskInfo, error) {
		found, err := s.task(request.PathValue("task"))
		if err != nil {
			return TaskInfo{}, err
		}
		return serve(request, found), nil
	})
}

func (s *Server) task(id string) (*task, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if at := slices.IndexFunc(s.tasks, func(t *task) bool { return t.describe().ID == id }); at >= 0 {
		return s.tasks[at], nil
	}
	return nil, actionabi.Errorf(NotFound, "There is no task %.64q; the server remembers the last %d.", id, mostEndedTasks).WithFix("List them with GET /v1/tasks.")
}

// startTask refuses a task that could not start, so that it gets no id.
func (s *Server) startTask(request TaskRequest) (_ *task, err error) {
	job, owned := request.TaskFields, request.Session == ""
	if request.FlowText != "" {
		if job.Flow, err = flow.Parse("the flow", []byte(request.FlowText)); err != nil {
			return nil, err
		}
	}
	in, err := s.sessionFor(request)
	if err != nil {
		return nil, err
	}
	// A key is for the session's model or else, as a Stagehand block's is, for Anthropic.
	if request.APIKey != "" && job.Provider+job.Model == "" {
		if job.Model = in.model; in.model == "" {
			job.Provider = "anthropic"
		}
	}
	t := &task{in: in, ended: make(chan struct{}), info: TaskInfo{ID: newID(), Session: in.info.ID, Created: time.Now(), Status: "waiting"}}
	ctx, cancel := context.WithCancel(s.life)
	t.cancel = cancel
	if job.Providers, err = in.providers(cmp.Or(job.Provider, job.Model), request.Access); err == nil {
		job, err = in.CheckTask(job)
	}
	if t.info.Task = job.Task; err == nil {
		err = s.remember(t)
	}
	if err != nil {
		if cancel(); owned {
			s.closeSession(in)
		}
		return nil, err
	}

	go func() {
		defer s.working.Done()
		defer cancel()
		result := t.run(ctx, job, request.Ask)
		if owned {
			// Whoever learns that it has ended can start the next at once.
			s.unlist(in)
			defer s.closeSession(in)
		}
		t.conclude(result)
	}()
	return t, nil
}

func (s *Server) sessionFor(request TaskRequest) (*session, error) {
	access := Access{BrowserOptions: request.BrowserOptions, Allow: request.Allow}
	if request.Session == "" {
		return s.openSession(SessionRequest{Access: access})
	}
	if !reflect.ValueOf(access).IsZero() {
		return nil, badRequest("A task cannot change the hosts or the browser of a session that is open.").WithFix("Give those fields when you open the session.")
	}
	return s.session(request.Session)
}

// remember lists a task that is about to run, and forgets the oldest that has ended.
func (s *Server) remember(t *task) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	hasEnded := func(each *task) bool { return each.describe().Result != nil }
	unfinished := len(slices.DeleteFunc(slices.Clone(s.tasks), hasEnded))
	if unfinished >= mostWaitingTasks || s.life.Err() != nil {
		return actionabi.Errorf(Busy, "The server has %d tasks that have not ended, and takes no more.", unfinished).WithFix("Try again later.")
	}
	if len(s.tasks)-unfinished >= mostEndedTasks {
		at := slices.IndexFunc(s.tasks, hasEnded)
		s.tasks = slices.Delete(s.tasks, at, at+1)
	}
	s.dropOldPictures()
	s.tasks = append(s.tasks, t)
	s.working.Add(1)
	return nil
}

func (t *task) run(ctx context.Context, job host.Task, ask bool) (result host.Result) {
	in, id := t.in, t.describe().ID
	err := in.exclusively(ctx, ask, func(ctx context.Context) {
		in.change(func() { in.info.Task = id })
		defer in.change(func() { in.info.Task = "" })
		in.recording.Store(&t.recorder)
		defer in.recording.Store(nil)
		t.set("running", nil)
		result, _ = in.Run(ctx, job) // the result holds the error
	})
	if err != nil {
		return host.ResultOf(err)
	}
	return result
}

func (t *task) conclude(result host.Result) {
	t.recorder.Conclude(result)
	switch {
	case result.AgentResult.Success:
		t.set("succeeded", &result)
	case result.StopReason == host.StopCancelled:
		t.set("cancelled", &result)
	default:
		t.set("failed", &result)
	}
	close(t.ended)
}
