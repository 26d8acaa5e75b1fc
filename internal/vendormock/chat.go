package vendormock

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/bridle/bridle/internal/chatmock"
)

// StartChat puts a script behind [chatmock], which has no cache, reasoning or native calls.
func StartChat(t testing.TB, script Script) *Server {
	s := &Server{script: script}
	server := chatmock.Start(t, func(request chatmock.Request) chatmock.Reply {
		s.mu.Lock()
		defer s.mu.Unlock()
		neutral := fromChat(request)
		return toChat(s.admit(neutral), neutral)
	})
	server.RequireKey(Key)
	s.URL = server.URL
	return s
}

func fromChat(request chatmock.Request) Request {
	neutral := Request{
		Turn: request.Turn(), Model: request.Model, System: request.System(), Text: request.UserText(), Images: request.Images(),
		Tools: map[string]json.RawMessage{}, InputTokens: len(encode(request.Tools)) / bytesPerToken,
	}
	for _, tool := range request.Tools {
		neutral.Tools[tool.Name] = tool.Parameters
	}
	for _, text := range request.Results() {
		neutral.Results = append(neutral.Results, Result{Text: text})
	}
	for _, message := range request.Messages {
		neutral.InputTokens += len(message.Text+encode(message.Calls))/bytesPerToken + len(message.Images)*tokensPerImage
	}
	return neutral
}

func toChat(reply Reply, request Request) chatmock.Reply {
	if reply.Failure != "" {
		header := http.Header{}
		status, body := OpenAI{}.fail(header, reply, "")
		return chatmock.Reply{Status: status, Header: header, Body: encode(body)}
	}
	if reply.Ending == Broken {
		return chatmock.Error(http.StatusBadRequest, "error parsing tool call")
	}
	answer := chatmock.Reply{
		Text: reply.Text, Body: reply.Body, InputTokens: request.InputTokens, OutputTokens: OutputTokens,
		FinishReason: map[Ending]string{CutOff: "length", Refusal: "content_filter", Unknown: "daydream"}[reply.Ending],
	}
	for _, call := range reply.Calls {
		answer = answer.And(call.Name, argsOf(call))
	}
	return answer
}
