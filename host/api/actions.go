package api

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/bridle/bridle/actionabi"
)

// actionPattern is described once for each action, with that action's arguments.
const actionPattern = "POST /v1/sessions/{session}/actions/{action}"

// Reply is the answer to an action or a step. One that failed has an error, and still tells of the page.
type Reply struct {
	actionabi.Reply
	ForModel string `json:"forModel" jsonschema:"The whole reply as text, with what the page had a say in marked as untrusted"`
}

func (r Reply) httpStatus() int {
	if r.Error != nil {
		return statusOf(r.Error)
	}
	return http.StatusOK
}

// Catalogue is all that a session can be asked to do.
type Catalogue struct {
	Actions []actionabi.ActionSpec `json:"actions"`
	// Steps are in plain language, or check a page. They are called as actions are.
	Steps []actionabi.ActionSpec `json:"steps"`
}

var askQuery = map[string]string{"ask": "Wait for the client to answer any approval or question that this call raises"}

func (s *Server) actionRoutes() {
	handleJSON(s, route{pattern: "GET /v1/actions", name: "listActions", summary: "Describe every action and step"},
		func(*http.Request, none) (Catalogue, error) { return Catalogue{s.host.Actions(), s.host.Steps()}, nil })
	inSession(s, route{pattern: actionPattern, query: askQuery}, func(request *http.Request, in *session, args json.RawMessage) (reply Reply, err error) {
		err = in.exclusively(request.Context(), isSet(request, "ask"), func(ctx context.Context) {
			reply.Reply, _ = in.Do(ctx, request.PathValue("action"), args) // the reply holds the error
			reply.ForModel = in.Fence(reply.Reply)
		})
		return reply, err
	})
}

func (s *Server) specs() []actionabi.ActionSpec {
	return slices.Concat(s.host.Actions(), s.host.Steps())
}
