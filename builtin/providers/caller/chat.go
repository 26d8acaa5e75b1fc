package caller

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/bridle/bridle/actionabi"
)

// chatOf writes each message from itself and the one before, so a longer history begins with the shorter.
func (p *Provider) chatOf(history []actionabi.Message) []Message {
	chat := make([]Message, len(history))
	var before actionabi.Message
	for index, message := range history {
		if message.Role == actionabi.Assistant {
			chat[index] = Message{Role: actionabi.Assistant, Text: paragraphs(message.Text, writeCalls(message.Calls))}
		} else {
			chat[index] = p.userMessage(message, before)
		}
		chat[index].Text, before = cmp.Or(chat[index].Text, "(No text.)"), message
	}
	return chat
}

func (p *Provider) userMessage(message, before actionabi.Message) Message {
	user := Message{Role: actionabi.User}
	attach := func(images []actionabi.Image) string {
		if len(images) > 0 && !p.config.Vision {
			return "(A picture was left out, because you cannot see pictures.)"
		}
		user.Images = append(user.Images, images...)
		return ""
	}
	var parts []string
	for index, result := range message.Results {
		heading := fmt.Sprintf("Result %d", index+1)
		if index < len(before.Calls) {
			heading += fmt.Sprintf(", of %.60q", before.Calls[index].Name)
		}
		parts = append(parts, heading+":\n"+cmp.Or(result.Text, "(No output.)"), attach(result.Images))
	}
	parts = append(parts, message.Text, attach(message.Images))
	if before.Opaque != "" {
		parts = append(parts, before.Opaque+" Reply with the JSON alone, as in "+callForm+".")
	}
	user.Text = paragraphs(parts...)
	return user
}

// writeCalls shows the model its calls in the form that it is asked for, however it wrote them.
func writeCalls(calls []actionabi.ToolCall) string {
	written := make([]string, len(calls))
	for index, call := range calls {
		written[index] = fmt.Sprintf(`{"tool": %s, "args": %s}`, jsonOf(call.Name), cmp.Or(call.Arguments, "{}"))
	}
	if len(calls) > 1 {
		return "[" + strings.Join(written, ",\n") + "]"
	}
	return strings.Join(written, "")
}

func paragraphs(parts ...string) string {
	var text strings.Builder
	for _, part := range parts {
		if part != "" && text.Len() > 0 {
			text.WriteString("\n\n")
		}
		text.WriteString(part)
	}
	return text.String()
}
