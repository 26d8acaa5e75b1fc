package vendormock

import "net/http"

func (OpenAI) write(x *exchange, reply Reply) object {
	output := []object{}
	if reply.Text != "" || reply.Calls != nil || reply.Ending == CutOff {
		output = append(output, object{"type": "reasoning", "id": x.newID("rs"), "summary": []any{}, "encrypted_content": x.signature()})
	}
	part := object{"type": "output_text", "text": reply.Text, "annotations": []any{}}
	if reply.Ending == Refusal {
		part = object{"type": "refusal", "refusal": "I cannot help with that."}
	}
	if reply.Text != "" || reply.Ending == Refusal {
		output = append(output, object{"type": "message", "id": x.newID("msg"), "role": "assistant", "status": "completed", "phase": "commentary", "content": []object{part}})
	}
	output = append(output, callItems(x, reply)...)
	for _, item := range output {
		x.issue(item)
	}
	response := object{
		"id": x.newID("resp"), "object": "response", "model": x.Model, "status": "completed", "error": nil, "incomplete_details": nil, "output": output,
		"usage": object{
			"input_tokens": x.InputTokens, "input_tokens_details": object{"cached_tokens": x.CachedTokens, "cache_write_tokens": x.InputTokens - x.CachedTokens},
			"output_tokens": OutputTokens, "output_tokens_details": object{"reasoning_tokens": ReasoningTokens}, "total_tokens": x.InputTokens + OutputTokens,
		},
	}
	switch reply.Ending {
	case CutOff:
		response["status"], response["incomplete_details"] = "incomplete", object{"reason": "max_output_tokens"}
	case Unknown:
		response["status"], response["incomplete_details"] = "incomplete", object{"reason": "daydream"}
	case Broken:
		response["status"], response["error"] = "failed", object{"code": "server_error", "message": "The model failed to generate a response."}
	}
	return response
}

func callItems(x *exchange, reply Reply) []object {
	var items []object
	for index, call := range reply.Calls {
		if !call.Native || index == 0 || !reply.Calls[index-1].Native {
			items = append(items, object{"id": x.newID("item"), "call_id": x.newID("call"), "status": "completed"})
		}
		item, args := items[len(items)-1], argsOf(call)
		if !call.Native {
			item["type"], item["name"], item["arguments"] = "function_call", call.Name, encode(args)
			if text := encode(args); reply.Ending == CutOff && index == len(reply.Calls)-1 {
				item["arguments"], item["status"] = text[:len(text)/2], "incomplete"
			}
			continue
		}
		args["type"] = call.Name
		checks := append([]any{}, item.list("pending_safety_checks")...)
		if call.Safety != "" {
			checks = append(checks, object{"id": x.newID("cu_sc"), "code": "malicious_instructions", "message": call.Safety})
		}
		item["type"], item["actions"], item["pending_safety_checks"] = "computer_call", append(item.list("actions"), args), checks
	}
	return items
}

func (OpenAI) fail(header http.Header, reply Reply, detail string) (int, object) {
	setRetryAfter(header, reply)
	status, kind, code := http.StatusBadRequest, "invalid_request_error", any(nil)
	switch reply.Failure {
	case RateLimited:
		status, kind, code, detail = http.StatusTooManyRequests, "tokens", "rate_limit_exceeded", "Rate limit reached."
	case Overloaded:
		status, kind, detail = http.StatusServiceUnavailable, "server_error", "The engine is currently overloaded."
	case QuotaSpent:
		status, kind, code, detail = http.StatusTooManyRequests, "insufficient_quota", "insufficient_quota", "You exceeded your current quota."
	case TooLong:
		code, detail = "context_length_exceeded", "Your input exceeds the context window of this model."
	case BadKey:
		status, code, detail = http.StatusUnauthorized, "invalid_api_key", "Incorrect API key provided: "+detail
	case NoSuchModel:
		status, code, detail = http.StatusNotFound, "model_not_found", "The model `"+detail+"` does not exist or you do not have access to it."
	}
	return status, object{"error": object{"message": detail, "type": kind, "param": nil, "code": code}}
}
