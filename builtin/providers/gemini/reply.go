package gemini

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"strings"

	"github.com/tidwall/gjson"
	"google.golang.org/genai"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/providers/internal/turn"
)

func goesOn(candidate *genai.Candidate) bool {
	reason := cmp.Or(candidate.FinishReason, genai.FinishReasonUnspecified)
	return len(candidate.ContinuationToken) > 0 && (reason == genai.FinishReasonContinuation || reason == genai.FinishReasonUnspecified)
}

// readBlocked reads a response that has no candidates.
func (p *Provider) readBlocked(feedback *genai.GenerateContentResponsePromptFeedback, usage actionabi.Usage) (actionabi.ModelReply, error) {
	if feedback == nil || feedback.BlockReason == "" {
		return actionabi.ModelReply{Usage: usage}, p.server.BadReply("The model server's reply has no candidate.")
	}
	return p.refusal(string(feedback.BlockReason)+" "+feedback.BlockReasonMessage, usage)
}

func (p *Provider) refusal(reason string, usage actionabi.Usage) (actionabi.ModelReply, error) {
	reply := turn.NewBuilder(Name, nil)
	reply.Say(p.server.WithoutKey(reason))
	return reply.Reply(actionabi.Refused, usage)
}

// readReply makes a turn of its last candidate and the parts of all its responses.
func (p *Provider) readReply(request actionabi.ModelRequest, last *genai.Candidate, parts []*genai.Part, usage actionabi.Usage) (actionabi.ModelReply, error) {
	spent, ending := actionabi.ModelReply{Usage: usage}, actionabi.Finished
	reason := strings.TrimSpace(string(last.FinishReason) + " " + last.FinishMessage)
	switch last.FinishReason {
	case genai.FinishReasonStop:
	case genai.FinishReasonMaxTokens, genai.FinishReasonContinuation:
		ending = actionabi.CutShort
	case genai.FinishReasonSafety, genai.FinishReasonRecitation, genai.FinishReasonLanguage, genai.FinishReasonBlocklist,
		genai.FinishReasonProhibitedContent, genai.FinishReasonSPII, genai.FinishReasonImageSafety, genai.FinishReasonImageProhibitedContent,
		genai.FinishReasonImageRecitation, genai.FinishReasonEscalation, genai.FinishReasonPupLimitedDisabled, genai.FinishReasonModelArmor:
		return p.refusal(reason, usage)
	case genai.FinishReasonMalformedFunctionCall, genai.FinishReasonMalformedResponse, genai.FinishReasonUnexpectedToolCall,
		genai.FinishReasonTooManyToolCalls, genai.FinishReasonMissingThoughtSignature:
		return spent, p.server.BadReply("The model's reply was broken: %s.", p.server.Quote(reason))
	default:
		return spent, p.server.UnknownEnding(reason)
	}

	reply := turn.NewBuilder(Name, request.Messages)
	for _, part := range parts {
		if part == nil || reflect.ValueOf(*part).IsZero() {
			continue
		}
		reply.Keep(wireForm(part))
		switch call := part.FunctionCall; {
		case call == nil && !part.Thought:
			reply.Say(part.Text)
		case call == nil:
		case call.Name == "":
			return spent, p.server.BadReply("The model's reply holds a call with no name.")
		default:
			addCall(reply, request, call)
		}
	}
	return reply.Reply(ending, usage)
}

// wireForm restores the empty text of a part that holds only a signature, which the SDK's
// type leaves out and the API requires.
func wireForm(part *genai.Part) string {
	encoded, _ := json.Marshal(part) // it was decoded from JSON
	if reflect.DeepEqual(*part, genai.Part{Thought: part.Thought, ThoughtSignature: part.ThoughtSignature}) {
		return `{"text":"",` + string(encoded[1:])
	}
	return string(encoded)
}

func addCall(reply *turn.Builder, request actionabi.ModelRequest, call *genai.FunctionCall) {
	use, args := turn.Use{ID: call.ID, Name: call.Name}, map[string]any{}
	maps.Copy(args, call.Args)
	// Any decision but one that plainly allows the call is put to a person.
	if safety, has := args["safety_decision"].(map[string]any); has && request.Computer != nil {
		if decision := safety["decision"]; decision != "regular" && decision != "allowed" {
			explanation, _ := safety["explanation"].(string)
			use.Confirm = cmp.Or(explanation, "Gemini asks for confirmation.")
		}
		delete(args, "safety_decision")
	}
	encoded, _ := json.Marshal(args) // they were decoded from JSON
	if request.Computer == nil || isOurs(request, call.Name) {
		reply.Function(use, string(encoded))
		return
	}
	p := plan{Input: gjson.ParseBytes(encoded)}
	p.Add(members(request.Computer), call.Name)
	calls, problem := p.Calls()
	reply.Native(use, calls, problem)
}

func usageOf(usage *genai.GenerateContentResponseUsageMetadata) actionabi.Usage {
	if usage == nil {
		return actionabi.Usage{}
	}
	count := func(tokens int32) int { return max(0, int(tokens)) }
	return actionabi.Usage{
		InputTokens:       count(usage.PromptTokenCount) + count(usage.ToolUsePromptTokenCount),
		CachedInputTokens: count(usage.CachedContentTokenCount),
		OutputTokens:      count(usage.CandidatesTokenCount) + count(usage.ThoughtsTokenCount),
		ReasoningTokens:   count(usage.ThoughtsTokenCount),
	}
}
