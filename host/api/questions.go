package api

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/providers/caller"
	"github.com/bridle/bridle/host"
)

// modelLimit is how long the client's own model may take for a turn.
const modelLimit = 10 * time.Minute

// Prompt is an approval or a question that waits for a person.
type Prompt struct {
	ID string `json:"id"`
	host.Prompt
}

// ModelRequest waits for the client's own model.
type ModelRequest struct {
	ID string `json:"id"`
	caller.Request
}

// ModelAnswer is what that model wrote, or why it could not.
type ModelAnswer struct {
	caller.Reply
	Error *actionabi.Error `json:"error,omitempty" jsonschema:"Ends the run, unless its type is context_full or bad_model_reply"`
}

// questions are what a session waits for its client to answer.
type questions struct {
	prompts  waiting[Prompt, host.PromptAnswer]
	requests waiting[ModelRequest, ModelAnswer]
}

// waiting holds questions of one kind until they are answered or withdrawn.
type waiting[Question, Answer any] struct {
	mu   sync.Mutex
	open []*pending[Question, Answer]
}

type pending[Question, Answer any] struct {
	id       string
	question Question
	answer   chan Answer
}

// await lists a question, announces it, and waits.
func (w *waiting[Question, Answer]) await(ctx context.Context, id string, question Question, announce func()) (answer Answer, err error) {
	asked := &pending[Question, Answer]{id, question, make(chan Answer, 1)}
	w.mu.Lock()
	w.open = append(w.open, asked)
	w.mu.Unlock()
	defer w.take(id)
	announce()
	select {
	case answer = <-asked.answer:
		return answer, nil
	case <-ctx.Done():
		return answer, ctx.Err()
	}
}

func (w *waiting[Question, Answer]) take(id string) (taken *pending[Question, Answer]) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if at := slices.IndexFunc(w.open, func(each *pending[Question, Answer]) bool { return each.id == id }); at >= 0 {
		taken = w.open[at]
		w.open = slices.Delete(w.open, at, at+1)
	}
	return taken
}

func (w *waiting[Question, Answer]) list() ([]Question, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	list := []Question{}
	for _, each := range w.open {
		list = append(list, each.question)
	}
	return list, nil
}

func (w *waiting[Question, Answer]) answer(id string, answer Answer) (none, error) {
	asked := w.take(id)
	if asked == nil {
		return none{}, actionabi.Errorf(NotFound, "Nothing waits under the id %.64q.", id).WithFix("It has been answered or withdrawn. List what is waiting.")
	}
	asked.answer <- answer
	return none{}, nil
}

func (s *Server) questionRoutes() {
	inSession(s, route{pattern: "GET /v1/sessions/{session}/prompts", name: "listPrompts", summary: "List the approvals and questions that wait"},
		func(_ *http.Request, in *session, _ none) ([]Prompt, error) { return in.questions.prompts.list() })
	inSession(s, route{pattern: "POST /v1/sessions/{session}/prompts/{prompt}", name: "answerPrompt", summary: "Approve, decline or answer"},
		func(request *http.Request, in *session, answer host.PromptAnswer) (none, error) {
			return in.questions.prompts.answer(request.PathValue("prompt"), answer)
		})
	inSession(s, route{pattern: "GET /v1/sessions/{session}/model-requests", name: "listModelRequests", summary: "Get what waits for the client's own model"},
		func(_ *http.Request, in *session, _ none) ([]ModelRequest, error) {
			return in.questions.requests.list()
		})
	inSession(s, route{pattern: "POST /v1/sessions/{session}/model-requests/{request}", name: "answerModelRequest", summary: "Give that model's reply"},
		func(request *http.Request, in *session, answer ModelAnswer) (none, error) {
			return in.questions.requests.answer(request.PathValue("request"), answer)
		})
}

type sessionKey struct{}

// ask is the host's [host.Asker]. A client that has not said that it answers is not waited for.
func ask(ctx context.Context, prompt host.Prompt) (host.PromptAnswer, error) {
	in, answers := ctx.Value(sessionKey{}).(*session), false
	if in.change(func() { answers = in.asks || in.approvers > 0 }); !answers {
		return host.PromptAnswer{}, host.ErrNobodyToAsk
	}
	asked := Prompt{newID(), prompt}
	answer, err := in.questions.prompts.await(ctx, asked.ID, asked, func() { in.announce("prompt", map[string]any{"prompt": asked}) })
	in.announce("prompt_ended", map[string]any{"promptId": asked.ID, "accepted": answer.Accepted})
	return answer, err
}

// askCaller announces only the request's id: the whole history in every event would grow without bound.
func (in *session) askCaller(ctx context.Context, request caller.Request) (caller.Reply, error) {
	limited, cancel := context.WithTimeout(ctx, modelLimit)
	defer cancel()
	asked := ModelRequest{newID(), request}
	answer, err := in.questions.requests.await(limited, asked.ID, asked, func() { in.announce("model_request", map[string]any{"requestId": asked.ID}) })
	if failure := answer.Error; failure != nil {
		if failure.Type != actionabi.ContextFull && failure.Type != actionabi.BadModelReply {
			failure = actionabi.Errorf(actionabi.ModelFailed, "The client's model failed: %.500s", strings.TrimSpace(failure.Message)).WithFix("%s", failure.Fix)
		}
		return answer.Reply, failure
	}
	return answer.Reply, err
}
