package chat

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/providers/internal/turn"
)

func (p *Provider) readReply(body []byte, history []actionabi.Message, noImages bool) (actionabi.ModelReply, error) {
	completion := gjson.ParseBytes(body)
	reply := actionabi.ModelReply{Usage: usageOf(completion.Get("usage"))}
	message := completion.Get("choices.0.message")
	if !message.IsObject() {
		return reply, p.server.BadReply("The model server's reply has no choice with a message: %s.", p.server.Quote(string(body)))
	}
	reason := completion.Get("choices.0.finish_reason").String()
	if reply.Ending = endingOf(reason); reply.Ending == "" {
		return reply, p.server.UnknownEnding(reason)
	}

	reply.Message = actionabi.Message{Role: actionabi.Assistant, Text: textOf(message.Get("content"))}
	if refusal := message.Get("refusal").Str; refusal != "" {
		reply.Ending, reply.Message.Text = actionabi.Refused, cmp.Or(reply.Message.Text, refusal)
	}
	kept := memo{
		Message:  fieldsOf(message).without("role", "content", "tool_calls", "refusal", "annotations", "audio", "function_call"),
		Calls:    map[string]fields{},
		NoImages: noImages,
	}
	ids := turn.CallIDsOf(history)
	for _, call := range message.Get("tool_calls").Array() {
		id := ids.Claim(call.Get("id").String())
		reply.Message.Calls = append(reply.Message.Calls, actionabi.ToolCall{
			ID:   id,
			Name: call.Get("function.name").String(),
			// String gives JSON text whether the server sent a string or an object.
			Arguments: cmp.Or(call.Get("function.arguments").String(), "{}"),
		})
		if extra := fieldsOf(call).without("id", "type", "function", "index"); len(extra) > 0 {
			kept.Calls[id] = extra
		}
	}
	opaque, err := json.Marshal(kept)
	reply.Message.Opaque = string(opaque)
	return reply, err
}

func fieldsOf(object gjson.Result) fields {
	all := fields{}
	for name, value := range object.Map() {
		all[name] = json.RawMessage(value.Raw)
	}
	return all
}

// textOf reads content that is a string or a list of parts.
func textOf(content gjson.Result) string {
	if !content.IsArray() {
		return content.String()
	}
	var text strings.Builder
	for _, part := range content.Get(`#(type=="text")#.text`).Array() {
		text.WriteString(part.String())
	}
	return text.String()
}

// endingOf also knows the names that gateways pass on from other APIs.
func endingOf(finishReason string) actionabi.Ending {
	switch strings.ToLower(finishReason) {
	case "stop", "tool_calls", "function_call", "", "eos", "eos_token", "end_turn", "stop_sequence", "tool_use":
		return actionabi.Finished
	case "length", "model_length", "max_tokens":
		return actionabi.CutShort
	case "content_filter", "refusal":
		return actionabi.Refused
	}
	return ""
}

func usageOf(usage gjson.Result) actionabi.Usage {
	input := turn.Tokens(usage, "prompt_tokens")
	return actionabi.Usage{
		InputTokens:       input,
		CachedInputTokens: turn.Tokens(usage, "prompt_tokens_details.cached_tokens"),
		// Some servers count reasoning in the total alone.
		OutputTokens:    max(turn.Tokens(usage, "completion_tokens"), turn.Tokens(usage, "total_tokens")-input),
		ReasoningTokens: turn.Tokens(usage, "completion_tokens_details.reasoning_tokens"),
	}
}
