package anthropic

import (
	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/providers/internal/toolschema"
	"github.com/bridle/bridle/builtin/providers/internal/turn"
)

const (
	// mostOutputTokens includes thinking. Much more would need a streamed reply.
	mostOutputTokens = 21_000
	// haltText is what the toolset's documentation prescribes for a call after a failed one.
	haltText = "Not executed: an earlier action in this turn failed."
)

type object = map[string]any

// newParams marks three prefixes for the cache: the tools and system prompt, which outlive a
// fresh start; the previous request, which a turn of many calls would put beyond the cache's
// look back of 20 blocks; and the whole.
func newParams(request actionabi.ModelRequest) (anthropic.MessageNewParams, error) {
	cached := anthropic.NewCacheControlEphemeralParam()
	params := anthropic.MessageNewParams{Model: request.Model, MaxTokens: mostOutputTokens, CacheControl: cached}
	if request.System != "" {
		params.System = []anthropic.TextBlockParam{{Text: request.System, CacheControl: cached}}
	}
	if request.Computer != nil {
		params.Tools = append(params.Tools, param.Override[anthropic.ToolUnionParam](toolset(request.Computer)))
	}
	for _, tool := range request.Tools {
		schema, err := toolschema.Portable(tool)
		if err != nil {
			return params, err
		}
		params.Tools = append(params.Tools, anthropic.ToolUnionParam{OfTool: &anthropic.ToolParam{
			Name: tool.Name, Description: anthropic.String(tool.Description), InputSchema: param.Override[anthropic.ToolInputSchemaParam](schema),
		}})
	}
	turns := turn.History(Name, request.Messages)
	for index, next := range turns {
		if next.Output != nil {
			params.Messages = append(params.Messages, newMessage(next.Role, next.Output))
			continue
		}
		blocks := blocksOf(next)
		if index == len(turns)-3 {
			blocks[len(blocks)-1]["cache_control"] = cached
		}
		params.Messages = append(params.Messages, newMessage(next.Role, blocks))
	}
	return params, nil
}

func newMessage(role actionabi.Role, content any) anthropic.MessageParam {
	return param.Override[anthropic.MessageParam](object{"role": role, "content": content})
}

func blocksOf(next turn.Turn) []object {
	var blocks []object
	failed := false
	for _, answer := range next.Answers {
		result := object{"type": "tool_result", "tool_use_id": answer.ID}
		content := []object{textBlock(answer.Text)}
		switch {
		case answer.Error == nil && answer.Native && reportsTabs(answer.Name):
			content = []object{browserState(answer)}
		case answer.Error == nil:
			content = append(content, imageBlocks(answer.Images)...)
		case answer.Error.Type != actionabi.NotExecuted:
			failed = true
		case failed && answer.Native:
			content = []object{textBlock(haltText)}
		}
		if result["content"] = content; answer.Error != nil {
			result["is_error"] = true
		}
		if answer.Native {
			result["toolset_name"] = toolsetName
		}
		blocks = append(blocks, result)
	}
	if next.Text != "" {
		blocks = append(blocks, textBlock(next.Text))
	}
	return append(blocks, imageBlocks(next.Images)...)
}

func textBlock(text string) object { return object{"type": "text", "text": text} }

func imageBlocks(images []actionabi.Image) []object {
	var blocks []object
	for _, image := range images {
		blocks = append(blocks, object{"type": "image", "source": object{"type": "base64", "media_type": image.MediaType, "data": image.Data}})
	}
	return blocks
}
