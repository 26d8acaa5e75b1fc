package vendormock

import "net/http"

func (Gemini) write(x *exchange, reply Reply) object {
	var parts []object
	if reply.Text != "" {
		parts = append(parts, object{"text": reply.Text})
	}
	for index, call := range reply.Calls {
		function, args := object{"name": call.Name}, argsOf(call)
		// Some models give their calls no ids.
		if x.Turn%2 == 0 {
			function["id"] = x.newID("fc")
		}
		if call.Native {
			args["intent"] = "Get on with the task."
		}
		if call.Safety != "" {
			args["safety_decision"] = object{"decision": "require_confirmation", "explanation": call.Safety}
		}
		if len(args) > 0 {
			function["args"] = args
		}
		part := object{"functionCall": x.issue(function)}
		if index == 0 {
			part["thoughtSignature"] = x.signature()
		}
		parts = append(parts, part)
	}
	if reply.Text != "" && reply.Calls == nil {
		parts = append(parts, object{"text": "", "thoughtSignature": x.signature()})
	}
	candidate := object{"index": 0, "content": object{"role": "model", "parts": parts}, "finishReason": map[Ending]string{
		"": "STOP", CutOff: "MAX_TOKENS", Refusal: "SAFETY", Broken: "MALFORMED_FUNCTION_CALL", Paused: "CONTINUATION", Unknown: "DAYDREAM",
	}[reply.Ending]}
	if parts == nil {
		candidate["content"] = object{"role": "model"}
	}
	if x.issued["paused at "+x.prefix] = reply.Ending == Paused; reply.Ending == Paused {
		candidate["continuationToken"] = continuationToken(x)
	}
	return object{"candidates": []object{candidate}, "modelVersion": x.Model, "usageMetadata": object{
		"promptTokenCount": x.InputTokens, "cachedContentTokenCount": x.CachedTokens, "totalTokenCount": x.InputTokens + OutputTokens,
		"candidatesTokenCount": OutputTokens - ReasoningTokens, "thoughtsTokenCount": ReasoningTokens,
	}}
}

func (Gemini) fail(_ http.Header, reply Reply, detail string) (int, object) {
	const rpc, overQuota = "type.googleapis.com/google.rpc.", "You exceeded your current quota."
	status, name, details := http.StatusBadRequest, "INVALID_ARGUMENT", []object{}
	switch reply.Failure {
	case RateLimited, QuotaSpent:
		quota := map[Failure]string{RateLimited: "GenerateRequestsPerMinutePerProjectPerModel", QuotaSpent: "GenerateRequestsPerDayPerProjectPerModel"}[reply.Failure]
		status, name, detail = http.StatusTooManyRequests, "RESOURCE_EXHAUSTED", overQuota
		details = append(details, object{"@type": rpc + "QuotaFailure", "violations": []object{{"quotaId": quota}}})
	case Overloaded:
		status, name, detail = http.StatusServiceUnavailable, "UNAVAILABLE", "The model is overloaded."
	case TooLong:
		detail = "The input token count (1100000) exceeds the maximum number of tokens allowed (1048576)."
	case BadKey:
		detail, details = "API key not valid: "+detail, append(details, object{"@type": rpc + "ErrorInfo", "reason": "API_KEY_INVALID"})
	case NoSuchModel:
		status, name, detail = http.StatusNotFound, "NOT_FOUND", "models/"+detail+" is not found for this API version."
	}
	if reply.RetryAfter != "" {
		details = append(details, object{"@type": rpc + "RetryInfo", "retryDelay": reply.RetryAfter + "s"})
	}
	return status, object{"error": object{"code": status, "message": detail, "status": name, "details": details}}
}
