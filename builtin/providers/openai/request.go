package openai

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/responses"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/providers/internal/toolschema"
	"github.com/bridle/bridle/builtin/providers/internal/turn"
)

type object = map[string]any

func newParams(request actionabi.ModelRequest) (responses.ResponseNewParams, error) {
	params := responses.ResponseNewParams{
		Model:   request.Model,
		Store:   param.NewOpt(false),
		Include: []responses.ResponseIncludable{responses.ResponseIncludableReasoningEncryptedContent},
	}
	if request.System != "" {
		params.Instructions = param.NewOpt(request.System)
	}
	if request.Computer != nil {
		params.Tools = append(params.Tools, responses.ToolUnionParam{OfComputer: &responses.ComputerToolParam{}})
	}
	// Runs that begin alike share a key, and so a cache.
	beginning := request.System
	for _, tool := range request.Tools {
		schema, err := toolschema.Portable(tool)
		if err != nil {
			return params, err
		}
		params.Tools = append(params.Tools, responses.ToolUnionParam{OfFunction: &responses.FunctionToolParam{
			Name: tool.Name, Description: param.NewOpt(tool.Description), Parameters: schema, Strict: param.NewOpt(false),
		}})
		beginning += " " + tool.Name
	}
	params.PromptCacheKey = param.NewOpt(fmt.Sprintf("bridle-%.12x", sha256.Sum256([]byte(beginning))))

	input := conversation{hasComputer: request.Computer != nil}
	for _, next := range turn.History(Name, request.Messages) {
		input.add(next)
	}
	params.Input.OfInputItemList = input.items
	return params, nil
}

// conversation gathers a request's input.
type conversation struct {
	items       responses.ResponseInputParam
	hasComputer bool
	// screen is the latest picture of the screen.
	screen actionabi.Image
}

func (c *conversation) append(item any) {
	c.items = append(c.items, param.Override[responses.ResponseInputItemUnionParam](item))
}

func (c *conversation) add(next turn.Turn) {
	switch {
	case next.Role != actionabi.Assistant:
		c.addUser(next)
	case next.Output == nil:
		c.append(object{"role": "assistant", "content": next.Text})
	}
	for _, item := range next.Output {
		c.append(item)
	}
}

func (c *conversation) addUser(next turn.Turn) {
	images := next.Images
	if c.hasComputer && len(images) > 0 {
		c.screen = images[0]
		// Beside the computer tool the API takes one image in all of a request's messages, so
		// only the first has one. Later pictures go in outputs.
		if len(c.items) > 0 {
			images = nil
		}
	}
	usedComputer := slices.ContainsFunc(next.Answers, func(answer turn.Answer) bool { return answer.Native })
	var texts []string
	for index, answer := range next.Answers {
		if answer.Native {
			// Its output is only a picture, so errors and dialogs must be told in a message.
			c.append(c.computerOutput(answer))
			texts = append(texts, "The computer call "+answer.ID+" gave:\n"+answer.Text)
			continue
		}
		if c.hasComputer && !usedComputer && index == len(next.Answers)-1 {
			answer.Images = slices.Concat(answer.Images, next.Images)
		}
		c.append(object{"type": "function_call_output", "call_id": answer.ID, "output": contentOf(answer.Text, answer.Images)})
	}
	text := strings.TrimSpace(strings.Join(append(texts, next.Text), "\n\n"))
	if text == "" && len(images) == 0 && next.Answers == nil {
		text = turn.NotBlank(text)
	}
	if content := contentOf(text, images); content != nil {
		c.append(object{"role": "user", "content": content})
	}
}

func (c *conversation) computerOutput(answer turn.Answer) object {
	item := object{
		"type": "computer_call_output", "call_id": answer.ID,
		"output": object{"type": "computer_screenshot", "image_url": turn.DataURL(c.screen)},
	}
	if answer.Checks != nil {
		item["acknowledged_safety_checks"] = answer.Checks
	}
	return item
}

func contentOf(text string, images []actionabi.Image) []object {
	var parts []object
	if text != "" {
		parts = append(parts, object{"type": "input_text", "text": text})
	}
	for _, image := range images {
		// auto keeps an image's size, and so its coordinates.
		parts = append(parts, object{"type": "input_image", "image_url": turn.DataURL(image), "detail": "auto"})
	}
	return parts
}
