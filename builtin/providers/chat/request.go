package chat

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/param"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/providers/internal/toolschema"
	"github.com/bridle/bridle/builtin/providers/internal/turn"
)

const imageLeftOut = "(An image is left out here, because the model's server refused it. Work from the page's text.)"

var notInToolNames = regexp.MustCompile(`[^a-zA-Z0-9_-]`)

// newParams builds a request. Messages from the index textFrom on lose their images.
func newParams(request actionabi.ModelRequest, textFrom int) (openai.ChatCompletionNewParams, error) {
	params := openai.ChatCompletionNewParams{Model: request.Model}
	for _, tool := range request.Tools {
		var schema fields
		if json.Unmarshal(tool.Schema, &schema) != nil {
			return params, toolschema.NotAnObject(tool)
		}
		params.Tools = append(params.Tools, openai.ChatCompletionFunctionTool(openai.FunctionDefinitionParam{
			Name:        tool.Name,
			Description: openai.String(tool.Description),
			Parameters:  schema.addTo(map[string]any{}),
		}))
	}
	if request.System != "" {
		params.Messages = append(params.Messages, openai.SystemMessage(request.System))
	}
	for i, message := range request.Messages {
		if message.Role == actionabi.Assistant {
			params.Messages = append(params.Messages, assistantMessage(message))
		} else {
			params.Messages = append(params.Messages, userMessages(message, i < textFrom)...)
		}
	}
	return params, nil
}

func assistantMessage(message actionabi.Message) openai.ChatCompletionMessageParamUnion {
	kept := memoOf(message)
	object := map[string]any{"role": "assistant", "content": nil}
	var calls []any
	for _, call := range message.Calls {
		calls = append(calls, kept.Calls[call.ID].addTo(map[string]any{
			"id": call.ID, "type": "function", "function": replayable(call),
		}))
	}
	if calls != nil {
		object["tool_calls"] = calls
	}
	if calls == nil || strings.TrimSpace(message.Text) != "" {
		object["content"] = turn.NotBlank(message.Text)
	}
	assistant := param.Override[openai.ChatCompletionAssistantMessageParam](kept.Message.addTo(object))
	return openai.ChatCompletionMessageParamUnion{OfAssistant: &assistant}
}

// replayable mends a malformed call. Servers parse the calls in a history, and would refuse
// every later request for it. The call's result still tells the model what was wrong.
func replayable(call actionabi.ToolCall) map[string]string {
	var object map[string]any
	if json.Unmarshal([]byte(call.Arguments), &object) != nil || object == nil {
		call.Arguments = "{}"
	}
	const longestName = 64
	name := cmp.Or(notInToolNames.ReplaceAllString(call.Name, "_"), "unnamed")
	return map[string]string{"name": name[:min(len(name), longestName)], "arguments": call.Arguments}
}

// userMessages gives a tool message for each result and then, since those hold only text,
// one user message with the rest.
func userMessages(message actionabi.Message, sendImages bool) []openai.ChatCompletionMessageParamUnion {
	var messages []openai.ChatCompletionMessageParamUnion
	var parts []openai.ChatCompletionContentPartUnionParam
	var texts []string
	addText := func(text string) {
		parts, texts = append(parts, openai.TextContentPart(text)), append(texts, text)
	}
	addImages := func(images []actionabi.Image) {
		for _, image := range images {
			if !sendImages {
				addText(imageLeftOut)
				continue
			}
			parts = append(parts, openai.ImageContentPart(openai.ChatCompletionContentPartImageImageURLParam{
				URL: turn.DataURL(image),
			}))
		}
	}

	for _, result := range message.Results {
		messages = append(messages, openai.ToolMessage(turn.NotBlank(result.Text), result.CallID))
		if len(result.Images) > 0 {
			addText("From the call " + result.CallID + ":")
			addImages(result.Images)
		}
	}
	if message.Text != "" {
		addText(message.Text)
	}
	addImages(message.Images)

	switch {
	case len(parts) > len(texts):
		return append(messages, openai.UserMessage(parts))
	case len(texts) > 0 || len(messages) == 0:
		// Some text-only servers take only a string, and not a list of parts.
		return append(messages, openai.UserMessage(turn.NotBlank(strings.Join(texts, "\n"))))
	}
	return messages
}

func hasImages(message actionabi.Message) bool {
	return len(message.Images) > 0 ||
		slices.ContainsFunc(message.Results, func(result actionabi.ToolResult) bool { return len(result.Images) > 0 })
}
