package plugin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/sandbox"
)

// mostValues bounds the objects and lists of one message, each of which costs the host far
// more memory than the two bytes that it takes.
const mostValues = 200_000

type server func(actionabi.HostRequest) actionabi.HostResponse

func withoutCapabilities(actionabi.HostRequest) actionabi.HostResponse {
	return actionabi.HostResponse{Error: actionabi.Errorf(actionabi.NotGranted, "A plugin has no capabilities while it starts.").WithFix("Make the call from an action, provider or policy.")}
}

// exchange sends a guest one request. An error means that the instance is of no more use;
// what the guest itself reports is in the response.
func exchange(ctx context.Context, instance *sandbox.Instance, request actionabi.Request, serve server) (actionabi.Response, error) {
	encoded, err := json.Marshal(request)
	if err != nil {
		return actionabi.Response{}, err
	}
	if request.Method == actionabi.Generate && len(encoded) > largestConversation {
		return actionabi.Response{Error: actionabi.Errorf(actionabi.ContextFull, "The conversation is larger than the %d MiB that a plugin may be sent.", largestConversation>>20).
			WithFix("Send less text or fewer images.")}, nil
	}
	limits := limitsFor(request.Method, len(encoded))
	answer, err := instance.Call(ctx, encoded, limits, func(message []byte) ([]byte, error) {
		var asked actionabi.HostRequest
		if err := decode(message, &asked); err != nil {
			return nil, err
		}
		response, err := json.Marshal(serve(asked))
		if err != nil || len(response) > limits.Message {
			return json.Marshal(actionabi.HostResponse{Error: actionabi.Errorf(actionabi.LimitReached, "The answer is too large for a plugin, or is not JSON.").WithFix("Ask for less at a time.")})
		}
		return response, nil
	})
	if err != nil {
		return actionabi.Response{}, err
	}
	return decodeResponse(answer, request.Method)
}

func decode(message []byte, into any) error {
	if countValues(message) > mostValues {
		return fmt.Errorf("sent a message of more than %d values", mostValues)
	}
	if err := json.Unmarshal(message, into); err != nil {
		return fmt.Errorf("sent a malformed message: %.200w", err)
	}
	return nil
}

// countValues counts the commas of a JSON text that are outside its strings.
func countValues(message []byte) (count int) {
	if len(message) <= mostValues {
		return 0
	}
	inString := false
	for at := 0; at < len(message); at++ {
		switch character := message[at]; {
		case character == '\\':
			at++
		case character == '"':
			inString = !inString
		case character == ',' && !inString:
			count++
		}
	}
	return count
}

var (
	imageTypes       = []string{"image/png", "image/jpeg", "image/webp", "image/gif"}
	errorTypePattern = regexp.MustCompile(`^[a-z][a-z0-9_]{0,47}$`)
)

// decodeResponse returns a response that has an error, or all that its method calls for.
func decodeResponse(message []byte, method actionabi.Method) (response actionabi.Response, err error) {
	// Nearly every verdict is these very bytes.
	if method == actionabi.Decide && string(message) == `{"answer":{"verdict":"allow"}}` {
		return actionabi.Response{Answer: &actionabi.Answer{Verdict: actionabi.Allow}}, nil
	}
	if err := decode(message, &response); err != nil {
		return actionabi.Response{}, err
	}
	if outcome := response.Outcome; outcome != nil && slices.ContainsFunc(outcome.Images, func(image actionabi.Image) bool { return !slices.Contains(imageTypes, image.MediaType) }) {
		return actionabi.Response{}, errors.New("returned an image that is not a PNG, JPEG, WebP or GIF")
	}
	if !isPlausible(valueOf(response.Turn).Usage) {
		return actionabi.Response{}, errors.New("sent a response without a plausible usage")
	}
	if failure := response.Error; failure != nil {
		if !errorTypePattern.MatchString(string(failure.Type)) {
			failure.Type = actionabi.PluginFailed
		}
		return response, nil
	}
	var missing string
	switch {
	case method == actionabi.Describe && response.Manifest == nil:
		missing = "a manifest"
	case method == actionabi.RunAction && response.Outcome == nil:
		missing = "an outcome"
	case method == actionabi.Decide && response.Answer == nil:
		missing = "an answer"
	case method == actionabi.Generate && (response.Turn == nil || !slices.Contains([]actionabi.Ending{actionabi.Finished, actionabi.CutShort, actionabi.Refused}, response.Turn.Ending)):
		missing = "a turn that has an ending"
	default:
		return response, nil
	}
	return actionabi.Response{}, fmt.Errorf("sent a response without %s", missing)
}

// isPlausible keeps a provider from winding a task's token budget back.
func isPlausible(usage actionabi.Usage) bool {
	counts := []int{usage.InputTokens, usage.CachedInputTokens, usage.OutputTokens, usage.ReasoningTokens}
	return slices.Min(counts) >= 0 && slices.Max(counts) <= 1e9
}
