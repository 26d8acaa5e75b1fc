package vendormock

import (
	"net/http"
	"regexp"
	"strings"
)

// Anthropic is the Messages API, as Sonnet 5.6 serves it.
type Anthropic struct{}

const (
	claudeModels   = "claude-sonnet-5-6 claude-sonnet-5-5 claude-opus-5-6 claude-fable-5-2 claude-haiku-5-5"
	cacheLookBack  = 20
	browserMembers = `screenshot zoom left_click right_click middle_click double_click triple_click left_click_drag left_mouse_down
		left_mouse_up mouse_move scroll type key hold_key wait navigate read_page find get_page_text form_input hover scroll_to
		new_tab list_tabs switch_tab close_tab javascript_exec file_upload read_console read_network`
)

var (
	toolName      = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)
	parameterName = regexp.MustCompile(`^[a-zA-Z0-9_.-]{1,64}$`)
)

func (Anthropic) basePath() string { return "" }

// messagesReader reads one request to the Messages API.
type messagesReader struct {
	*exchange
	// blocks holds the prefix at the end of each block so far.
	blocks      []string
	breakpoints int
	// halted is set once a member of the toolset has failed in this turn.
	halted bool
}

func (Anthropic) read(x *exchange, r *http.Request, body object) {
	require(r.RequestURI == "/v1/messages", "There is no route %s.", r.RequestURI)
	require(isOneOf(r.Header.Get("Anthropic-Version"), "2023-06-01 2026-10-21"), "anthropic-version: header is required.")
	key, bearer := r.Header.Get("X-Api-Key"), r.Header.Get("Authorization")
	refuseUnless(key == Key && bearer == "" || key == "" && bearer == "Bearer "+Key, BadKey, key)
	require(x.bodySize <= 32<<20, "The request exceeds 32 MB.")
	for _, field := range []string{"temperature", "top_p", "top_k"} {
		require(body[field] == nil, "%s is not supported for this model.", field)
	}
	body.only("model! max_tokens! messages! system tools tool_choice thinking output_config cache_control metadata")
	x.Model, x.Effort = body.text("model"), body.child("output_config").only("effort format").text("effort")
	refuseUnless(isOneOf(x.Model, claudeModels), NoSuchModel, x.Model)
	require(x.Effort == "" || isOneOf(x.Effort, "low medium high xhigh max"), "output_config.effort is not a known level.")
	require(!isOneOf(body.child("tool_choice").text("type"), "any tool"), "tool_choice may not force a tool for this model.")
	require(!isOneOf(body.child("thinking").text("type"), "enabled disabled"), "thinking must be adaptive for this model.")

	m := &messagesReader{exchange: x}
	x.extend(x.Model)
	for _, tool := range body.children("tools") {
		m.readTool(tool)
		m.endBlock(tool)
	}
	for _, block := range blocksIn(body, "system") {
		x.System += readText(block)
		m.endBlock(block)
	}
	m.readMessages(body.children("messages"))
	if body["cache_control"] != nil {
		m.breakpoint(body)
	}
	require(m.breakpoints <= 4, "A maximum of 4 blocks with cache_control may be provided.")
	require(len(x.allImages) <= 600, "A request may hold 600 images.")
	for _, size := range x.allImages {
		require(len(x.allImages) <= 20 || max(size.X, size.Y) <= 2000, "An image exceeds 2000 pixels in a request of many images.")
	}
}

// blocksIn reads content that is a string or a list of blocks.
func blocksIn(holder object, field string) []object {
	if text, is := holder[field].(string); is {
		return []object{{"type": "text", "text": text}}
	}
	return holder.children(field)
}

func readText(block object) string {
	text := block.only("type! text! cache_control citations").text("text")
	require(block["type"] == "text" && strings.TrimSpace(text) != "", "Text content blocks must contain non-whitespace text.")
	return text
}

func (m *messagesReader) endBlock(block object) {
	m.extend(block.without("cache_control"))
	if m.blocks = append(m.blocks, m.prefix); block["cache_control"] != nil {
		m.breakpoint(block)
	}
}

func (m *messagesReader) breakpoint(holder object) {
	require(holder.child("cache_control").only("type! ttl")["type"] == "ephemeral", "cache_control must be ephemeral.")
	m.breakpoints++
	for _, prefix := range m.blocks[max(0, len(m.blocks)-cacheLookBack):] {
		m.hitCache(prefix)
	}
	m.cacheHere()
}

func (m *messagesReader) readTool(tool object) {
	if tool["type"] == "browser_toolset_20260801" {
		m.Computer = true
		configs := tool.only("type configs cache_control").child("configs").only(browserMembers)
		for name := range configs {
			if configs.child(name).only("enabled defer_loading")["enabled"] == false {
				m.Disabled = append(m.Disabled, name)
			}
		}
		return
	}
	name, schema := tool.only("name! input_schema! description strict cache_control").text("name"), tool.child("input_schema")
	require(toolName.MatchString(name), "The tool's name %q should match %s.", name, toolName)
	for property := range schema.child("properties") {
		require(parameterName.MatchString(property), "Property keys should match %s.", parameterName)
	}
	checkToolSchema(schema, func(part object) {
		if tool["strict"] == true {
			checkStrict(part, "minimum maximum multipleOf minLength maxLength maxItems")
		}
	})
	m.addTool(name, schema)
}

func (m *messagesReader) readMessages(messages []object) {
	require(len(messages) > 0, "At least one message is required.")
	for index, message := range messages {
		role, blocks := message.only("role! content!").text("role"), blocksIn(message, "content")
		require(role == []string{"user", "assistant"}[index%2], "Roles must alternate, starting with user.")
		require(len(blocks) > 0, "All messages must have non-empty content.")
		if role == "user" {
			m.extend(role)
			m.readUser(blocks)
			continue
		}
		m.beginModelTurn()
		m.extend(role)
		m.readAssistant(blocks)
		require(index < len(messages)-1 || m.issued["paused at "+m.prefix], "This model does not support assistant message prefill.")
	}
}

func (m *messagesReader) readAssistant(blocks []object) {
	for index, block := range blocks {
		switch block["type"] {
		case "thinking":
			require(block.only("type thinking! signature!")["signature"] == m.signature(), "Invalid signature in thinking block: it is bound to a different conversation.")
			require(index < len(blocks)-1, "The final block in an assistant message cannot be thinking.")
		case "tool_use":
			require(blocks[0]["type"] == "thinking", "A thinking block is missing before tool_use.")
			m.await(block.without("cache_control"))
		default:
			readText(block)
		}
		m.endBlock(block)
	}
}

func (m *messagesReader) readUser(blocks []object) {
	m.halted = false
	for _, block := range blocks {
		if block["type"] == "tool_result" {
			m.readResult(block)
		} else {
			m.requireAllAnswered()
			m.hear(m.readContent(block))
		}
		m.endBlock(block)
	}
}

func (m *messagesReader) readContent(block object) string {
	if block["type"] != "image" {
		return readText(block)
	}
	source := block.only("type source! cache_control").child("source").only("type! media_type! data!")
	require(source["type"] == "base64" && len(source.text("data")) <= 10<<20, "An image must be base64 of 10 MB at most.")
	size := m.readImage(source, "data", source.text("media_type"))
	// The API would shrink an ordinary image, and so move every point in it.
	require(max(size.X, size.Y) <= 2576 && patches(size, 28) <= 4784, "An image of %v is over the limits.", size)
	m.InputTokens += patches(size, 28)
	return ""
}
