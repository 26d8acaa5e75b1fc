package main

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"strings"

	"github.com/bridle/bridle/actionabi"
)

type chatRequest struct {
	Model    string    `json:"model"`
	Messages []message `json:"messages"`
	Tools    []tool    `json:"tools,omitempty"`
}

type message struct {
	Role       string `json:"role"`
	Content    []part `json:"content,omitempty"`
	ToolPlan   string `json:"tool_plan,omitempty"`
	ToolCalls  []tool `json:"tool_calls,omitempty"`
	ToolCallID string `json:"tool_call_id,omitempty"`
}

type part struct {
	Type     string            `json:"type"`
	Text     string            `json:"text,omitempty"`
	Thinking string            `json:"thinking,omitempty"`
	ImageURL map[string]string `json:"image_url,omitempty"`
}

// tool is a tool's definition or a call of it, which the API wraps alike.
type tool struct {
	ID       string   `json:"id,omitempty"`
	Type     string   `json:"type"`
	Function function `json:"function"`
}

type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
	Arguments   string          `json:"arguments,omitempty"`
}

// reasoning is a message's opaque data. It goes back in the fields that it came in.
type reasoning struct {
	Plan     string `json:"plan,omitempty"`
	Thinking string `json:"thinking,omitempty"`
}

// wireName is needed because the API allows no hyphen in a tool's name.
func wireName(action string) string { return strings.ReplaceAll(action, "-", "_") }

// typed calls each argument that has no type an object, because the API wants a type for all.
func typed(schema json.RawMessage) json.RawMessage {
	var root map[string]any
	_ = json.Unmarshal(schema, &root) // The host has checked it.
	properties, _ := root["properties"].(map[string]any)
	for _, property := range properties {
		if keywords, is := property.(map[string]any); is && keywords["type"] == nil {
			keywords["type"] = "object"
		}
	}
	schema, _ = json.Marshal(root) // what was read can be written
	return schema
}

func (p *provider) encode(request actionabi.ModelRequest) ([]byte, error) {
	body := chatRequest{Model: request.Model}
	for _, each := range request.Tools {
		body.Tools = append(body.Tools, tool{Type: "function", Function: function{Name: wireName(each.Name), Description: each.Description, Parameters: typed(each.Schema)}})
	}
	// The API refuses a message with nothing in it.
	add := func(m message) {
		if len(m.Content)+len(m.ToolCalls) > 0 {
			body.Messages = append(body.Messages, m)
		}
	}
	add(message{Role: "system", Content: textParts(request.System)})
	for _, turn := range request.Messages {
		if turn.Role == actionabi.Assistant {
			add(assistantMessage(turn))
			continue
		}
		// A tool message cannot hold an image, so those follow in the user's.
		var images []part
		for _, result := range turn.Results {
			add(message{Role: "tool", ToolCallID: result.CallID, Content: textParts(cmp.Or(strings.TrimSpace(result.Text), "(No output.)"))})
			images = append(images, p.imageParts(result.Images)...)
		}
		add(message{Role: "user", Content: append(append(images, textParts(turn.Text)...), p.imageParts(turn.Images)...)})
	}
	return json.Marshal(body)
}

func assistantMessage(turn actionabi.Message) message {
	var earlier reasoning
	_ = json.Unmarshal([]byte(turn.Opaque), &earlier) // A turn with none is sent without.
	m := message{Role: "assistant", Content: textParts(turn.Text)}
	if len(turn.Calls) == 0 {
		return m
	}
	m.ToolPlan = earlier.Plan
	if earlier.Thinking != "" {
		m.Content = append([]part{{Type: "thinking", Thinking: earlier.Thinking}}, m.Content...)
	}
	for _, call := range turn.Calls {
		// Malformed arguments would spoil every later request. Their result says what was wrong.
		var object map[string]json.RawMessage
		if json.Unmarshal([]byte(call.Arguments), &object) != nil || object == nil {
			call.Arguments = "{}"
		}
		m.ToolCalls = append(m.ToolCalls, tool{ID: call.ID, Type: "function", Function: function{Name: wireName(call.Name), Arguments: call.Arguments}})
	}
	return m
}

func textParts(text string) []part {
	if strings.TrimSpace(text) == "" {
		return nil
	}
	return []part{{Type: "text", Text: text}}
}

func (p *provider) imageParts(images []actionabi.Image) (parts []part) {
	if len(images) > 0 && !p.Vision {
		return textParts("(An image was left out, because you cannot see images. Use snapshot or text.)")
	}
	for _, image := range images {
		address := "data:" + image.MediaType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
		parts = append(parts, part{Type: "image_url", ImageURL: map[string]string{"url": address}})
	}
	return parts
}
