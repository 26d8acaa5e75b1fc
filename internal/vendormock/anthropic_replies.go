package vendormock

import "net/http"

func (Anthropic) write(x *exchange, reply Reply) object {
	written := 0
	for _, tokens := range x.toCache {
		written = max(written, tokens-x.CachedTokens)
	}
	usage := object{
		"input_tokens": x.InputTokens - x.CachedTokens - written, "cache_read_input_tokens": x.CachedTokens, "cache_creation_input_tokens": written,
		"output_tokens": OutputTokens, "output_tokens_details": object{"thinking_tokens": ReasoningTokens},
	}
	if !x.issued["paused at "+x.prefix] {
		x.extend("assistant")
	}
	content, reason := []object{}, "end_turn"
	add := func(block object) {
		x.extend(block)
		content = append(content, block)
	}
	if reply.Text != "" || reply.Calls != nil || reply.Ending == CutOff {
		add(object{"type": "thinking", "thinking": "", "signature": x.signature()})
	}
	if reply.Text != "" {
		add(object{"type": "text", "text": reply.Text, "citations": nil})
	}
	for index, call := range reply.Calls {
		block := object{"type": "tool_use", "id": x.newID("toolu"), "name": call.Name, "input": argsOf(call), "caller": object{"type": "direct"}}
		if call.Native {
			block["toolset_name"] = "browser"
		}
		if reply.Ending == CutOff && index == len(reply.Calls)-1 {
			block["input"] = object{}
		}
		add(x.issue(block))
		reason = "tool_use"
	}
	message := object{"id": x.newID("msg"), "type": "message", "role": "assistant", "model": x.Model, "content": content, "usage": usage}
	message["stop_reason"] = map[Ending]string{
		"": reason, CutOff: "max_tokens", Refusal: "refusal", Broken: "schema_enforcement_failed", Paused: "pause_turn", Unknown: "daydream",
	}[reply.Ending]
	switch reply.Ending {
	case Refusal:
		message["stop_details"] = object{"type": "refusal", "category": "cyber", "explanation": nil}
	case Paused:
		x.issued["paused at "+x.prefix] = true
	}
	return message
}

func (Anthropic) fail(header http.Header, reply Reply, detail string) (int, object) {
	setRetryAfter(header, reply)
	status, failure := http.StatusBadRequest, object{"type": "invalid_request_error", "message": detail}
	switch reply.Failure {
	case RateLimited:
		status, failure = http.StatusTooManyRequests, object{"type": "rate_limit_error", "message": "This request would exceed your rate limit."}
	case Overloaded:
		status, failure = 529, object{"type": "overloaded_error", "message": "Overloaded"}
	case QuotaSpent:
		status, failure = http.StatusTooManyRequests, object{
			"type": "rate_limit_error", "message": "You have reached your API usage limits.", "details": object{"error_code": "enforced_spend_limit_reached"},
		}
	case TooLong:
		failure["message"] = "prompt is too long: 1000210 tokens > 1000000 maximum"
	case BadKey:
		status, failure = http.StatusUnauthorized, object{"type": "authentication_error", "message": "invalid x-api-key " + detail}
	case NoSuchModel:
		status, failure = http.StatusNotFound, object{"type": "not_found_error", "message": "model: " + detail}
	}
	return status, object{"type": "error", "error": failure}
}

func setRetryAfter(header http.Header, reply Reply) {
	if reply.RetryAfter != "" {
		header.Set("Retry-After", reply.RetryAfter)
	}
}
