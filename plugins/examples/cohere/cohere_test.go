package main

import (
	"net/http"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bridle/bridle/actionabi"
	mock "github.com/bridle/bridle/internal/coheremock"
	"github.com/bridle/bridle/sdk/go/plugintest"
)

func start(t *testing.T, settings any, server http.Handler) *plugintest.Harness {
	h := plugintest.Start(t, newPlugin(), settings)
	h.OnHTTP(server)
	return h
}

// answering always gives one turn, and keeps the last request.
func answering(turn mock.Message, reason string, last *mock.Request) http.Handler {
	return mock.New(plugintest.Key, func(request mock.Request) (mock.Message, string) {
		*last = request
		return turn, reason
	})
}

func conversation(later ...actionabi.Message) actionabi.ModelRequest {
	return actionabi.ModelRequest{
		Model: "command-a-03-2025", System: "Be brief.",
		Tools:    []actionabi.Tool{{Name: "go-back", Description: "Go back.", Schema: actionabi.SchemaOf(struct{}{})}},
		Messages: append([]actionabi.Message{{Role: actionabi.User, Text: "Go."}}, later...),
	}
}

func TestATurnGoesBackAsItCame(t *testing.T) {
	for name, turn := range map[string]mock.Message{
		"plan":     {ToolPlan: "I will go back."},
		"thinking": {Content: []mock.Part{{Type: "thinking", Thinking: "Back, then. 世界"}, {Type: "text", Text: "Going."}}},
	} {
		t.Run(name, func(t *testing.T) {
			var last mock.Request
			turn.Role, turn.ToolCalls = "assistant", []mock.Call{{Function: mock.Function{Name: "go_back", Arguments: `{"a": 1}`}}}
			h := start(t, nil, answering(turn, "TOOL_CALL", &last))
			reply, err := h.Generate(conversation())
			usage := actionabi.Usage{InputTokens: mock.InputTokens, CachedInputTokens: mock.CachedTokens, OutputTokens: mock.OutputTokens}
			if err != nil || reply.Usage != usage || reply.Message.Calls[0].Name != "go-back" || h.Calls[0].HTTP.URL != "https://api.cohere.com/v2/chat" {
				t.Fatalf("got %+v, %v", reply, err)
			}
			id := reply.Message.Calls[0].ID
			_, err = h.Generate(conversation(reply.Message, actionabi.Message{Role: actionabi.User, Results: []actionabi.ToolResult{{CallID: id, Text: "Went."}}}))
			turn.ToolCalls[0].ID = id
			result := mock.Message{Role: "tool", ToolCallID: id, Content: []mock.Part{{Type: "text", Text: "Went."}}}
			if err != nil || !reflect.DeepEqual(last.Messages[2:], []mock.Message{turn, result}) {
				t.Errorf("the API got %+v, %v", last.Messages, err)
			}
		})
	}
}

func TestAnAwkwardHistoryIsAccepted(t *testing.T) {
	picture := []actionabi.Image{{MediaType: "image/png", Data: []byte("png")}}
	history := conversation(
		actionabi.Message{Role: actionabi.Assistant},
		actionabi.Message{Role: actionabi.User, Text: "That was empty."},
		actionabi.Message{Role: actionabi.Assistant, Calls: []actionabi.ToolCall{{ID: "a", Name: "go-back", Arguments: `{"cut`}, {ID: "b", Name: "screenshot", Arguments: "null"}}},
		actionabi.Message{Role: actionabi.User, Results: []actionabi.ToolResult{{CallID: "a", Images: picture}, {CallID: "b", Text: " "}}},
	)
	for vision, want := range map[bool]string{true: "data:image/png;base64,cG5n", false: "left out"} {
		var last mock.Request
		if _, err := start(t, provider{Vision: vision}, answering(mock.Message{}, "COMPLETE", &last)).Generate(history); err != nil {
			t.Fatal(err)
		}
		if final := last.Messages[len(last.Messages)-1]; final.Role != "user" || !strings.Contains(final.Content[0].ImageURL.URL+final.Content[0].Text, want) {
			t.Errorf("with vision %v the API got %+v", vision, final)
		}
	}
}

func TestFinishReasons(t *testing.T) {
	for reason, want := range map[string]actionabi.Ending{
		"COMPLETE": actionabi.Finished, "STOP_SEQUENCE": actionabi.Finished, "TOOL_CALL": actionabi.Finished, "MAX_TOKENS": actionabi.CutShort, "ERROR": "", "TIMEOUT": "",
	} {
		turn := mock.Message{ToolCalls: []mock.Call{{Function: mock.Function{Name: "go_back", Arguments: "null"}}}}
		reply, err := start(t, nil, answering(turn, reason, new(mock.Request))).Generate(conversation())
		if reply.Ending != want || actionabi.IsType(err, actionabi.BadModelReply) != (want == "") || reply.Message.Calls[0].Arguments != "{}" {
			t.Errorf("%s: got %+v, %v", reason, reply, err)
		}
	}
}

func TestFailures(t *testing.T) {
	for name, test := range map[string]struct {
		status, times       int
		message, retryAfter string
		want                actionabi.ErrorType
		waited              time.Duration
	}{
		"rate limit":     {429, 1, "wait", "30", "", 30 * time.Second},
		"passing fault":  {503, 2, "busy", "", "", 3 * time.Second},
		"lasting fault":  {500, 9, "internal error", "", actionabi.ModelFailed, 7 * time.Second},
		"long limit":     {429, 2, "too many requests", "70", actionabi.ModelFailed, 70 * time.Second},
		"bad key":        {401, 1, "invalid api token", "", actionabi.ModelFailed, 0},
		"full context":   {400, 1, "too many tokens: size limit exceeded", "", actionabi.ContextFull, 0},
		"another server": {200, 1, "hello", "", actionabi.ModelFailed, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			_, err := start(t, nil, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if test.times--; test.times < 0 {
					answering(mock.Message{}, "COMPLETE", new(mock.Request)).ServeHTTP(w, r)
					return
				}
				w.Header().Set("Retry-After", test.retryAfter)
				mock.Fail(w, test.status, test.message)
			})).Generate(conversation())
			asWanted := err == nil
			if test.want != "" {
				asWanted = actionabi.IsType(err, test.want) && strings.Contains(err.Error(), test.message)
			}
			if !asWanted || time.Since(began) != test.waited {
				t.Errorf("%s: got %v after %v", name, err, time.Since(began))
			}
		})
	}
}

func TestAModelMustBeNamed(t *testing.T) {
	if _, err := start(t, nil, nil).Generate(actionabi.ModelRequest{}); !actionabi.IsType(err, actionabi.InvalidSettings) {
		t.Errorf("got %v", err)
	}
}
