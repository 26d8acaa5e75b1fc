package anthropic

import (
	"cmp"
	"slices"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/tidwall/gjson"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/providers/internal/turn"
)

// readReply makes a turn of its last message and the content of all its messages.
func (p *Provider) readReply(request actionabi.ModelRequest, last gjson.Result, content []gjson.Result, usage actionabi.Usage) (actionabi.ModelReply, error) {
	reply, spent := turn.NewBuilder(Name, request.Messages), actionabi.ModelReply{Usage: usage}
	ending := actionabi.Finished
	switch reason := last.Get("stop_reason").Str; anthropic.StopReason(reason) {
	case anthropic.StopReasonEndTurn, anthropic.StopReasonToolUse, anthropic.StopReasonStopSequence:
	case anthropic.StopReasonMaxTokens:
		ending = actionabi.CutShort
	case anthropic.StopReasonRefusal:
		reply.Say(p.server.WithoutKey(cmp.Or(last.Get("stop_details.explanation").Str, last.Get("stop_details.category").Str, reason)))
		return reply.Reply(actionabi.Refused, usage)
	case anthropic.StopReasonModelContextWindowExceeded:
		return spent, actionabi.Errorf(actionabi.ContextFull, "The model's context filled up while it replied.").WithFix("Lower --context-tokens.")
	case anthropic.StopReasonSchemaEnforcementFailed:
		return spent, p.server.BadReply("The model's reply did not keep to a tool's schema.")
	default:
		return spent, p.server.UnknownEnding(reason)
	}

	browser := browser{history: request.Messages}
	for _, block := range content {
		reply.Keep(block.Raw)
		use := turn.Use{ID: block.Get("id").Str, Name: block.Get("name").Str}
		switch kind := block.Get("type").Str; {
		case kind == "text":
			reply.Say(block.Get("text").Str)
		case kind != "tool_use":
		case use.ID == "" || use.Name == "" || !block.Get("input").IsObject():
			return spent, p.server.BadReply("The model's reply holds a malformed call: %s.", p.server.Quote(block.Raw))
		case block.Get("toolset_name").Str == toolsetName:
			calls, problem := browser.plan(use.Name, block.Get("input"))
			reply.Native(use, calls, problem)
		default:
			reply.Function(use, block.Get("input").Raw)
		}
	}
	// The API takes back no message that is empty or that ends with thinking.
	if len(content) == 0 || strings.HasSuffix(content[len(content)-1].Get("type").Str, "thinking") {
		reply.Keep(`{"type":"text","text":"` + turn.NotBlank("") + `"}`)
	}
	return reply.Reply(ending, usage)
}

// replayable leaves out the blocks that the API writes and then refuses: blank text, and
// thinking that was cut off before its signature.
func replayable(content []gjson.Result) []gjson.Result {
	return slices.DeleteFunc(content, func(block gjson.Result) bool {
		kind := block.Get("type").Str
		return kind == "" || kind == "text" && strings.TrimSpace(block.Get("text").Str) == "" || kind == "thinking" && block.Get("signature").Str == ""
	})
}

func usageOf(usage gjson.Result) actionabi.Usage {
	cached := turn.Tokens(usage, "cache_read_input_tokens")
	return actionabi.Usage{
		InputTokens:       turn.Tokens(usage, "input_tokens") + turn.Tokens(usage, "cache_creation_input_tokens") + cached,
		CachedInputTokens: cached,
		OutputTokens:      turn.Tokens(usage, "output_tokens"),
		ReasoningTokens:   turn.Tokens(usage, "output_tokens_details.thinking_tokens"),
	}
}
