package openai

import (
	"context"
	"net/http"

	"github.com/tidwall/gjson"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/providers/internal/endpoint"
	"github.com/bridle/bridle/builtin/providers/internal/turn"
)

func (p *Provider) readReply(ctx context.Context, request actionabi.ModelRequest, response gjson.Result) (actionabi.ModelReply, error) {
	reply, spent := turn.NewBuilder(Name, request.Messages), actionabi.ModelReply{Usage: usageOf(response.Get("usage"))}
	ending := actionabi.Finished
	switch status, reason := response.Get("status").Str, response.Get("incomplete_details.reason").Str; {
	case status == "failed":
		return spent, p.failure(ctx, response.Get("error"))
	case !response.Get("output").IsArray():
		return spent, p.server.BadReply("The model server's reply has no output: %s.", p.server.Quote(response.Raw))
	case status == "completed":
	case status != "incomplete":
		return spent, p.server.UnknownEnding(status)
	case reason == "max_output_tokens" || reason == "max_messages":
		ending = actionabi.CutShort
	case reason == "content_filter":
		reply.Say(reason)
		return reply.Reply(actionabi.Refused, spent.Usage)
	default:
		return spent, p.server.UnknownEnding(reason)
	}

	items := response.Get("output").Array()
	// The API takes reasoning back only with the item that it led to.
	for len(items) > 0 && items[len(items)-1].Get("type").Str == "reasoning" {
		items = items[:len(items)-1]
	}
	for _, item := range items {
		reply.Keep(item.Raw)
		use := turn.Use{ID: item.Get("call_id").Str, Name: item.Get("name").Str}
		switch kind := item.Get("type").Str; {
		case kind == "message":
			for _, part := range item.Get("content").Array() {
				reply.Say(part.Get("text").Str + part.Get("refusal").Str)
				if part.Get("type").Str == "refusal" {
					ending = actionabi.Refused
				}
			}
		case kind == "function_call" && use.ID != "" && use.Name != "":
			reply.Function(use, item.Get("arguments").String())
		case kind == "computer_call" && use.ID != "" && request.Computer != nil:
			addComputerCall(reply, item)
		case kind == "function_call" || kind == "computer_call":
			return spent, p.server.BadReply("The model's reply holds a malformed call: %s.", p.server.Quote(item.Raw))
		}
	}
	return reply.Reply(ending, spent.Usage)
}

// failure explains a response that failed under status 200.
func (p *Provider) failure(ctx context.Context, detail gjson.Result) error {
	code, message := detail.Get("code").Str, detail.Get("message").Str
	if code == "server_error" || code == "rate_limit_exceeded" {
		return p.server.BadReply("The model's reply failed with %s: %s.", code, p.server.Quote(message))
	}
	return p.server.Explain(ctx, &endpoint.Fault{Status: http.StatusBadRequest, Code: code, Message: message})
}

func usageOf(usage gjson.Result) actionabi.Usage {
	return actionabi.Usage{
		InputTokens:       turn.Tokens(usage, "input_tokens"),
		CachedInputTokens: turn.Tokens(usage, "input_tokens_details.cached_tokens"),
		OutputTokens:      turn.Tokens(usage, "output_tokens"),
		ReasoningTokens:   turn.Tokens(usage, "output_tokens_details.reasoning_tokens"),
	}
}
