package vendormock

import (
	"slices"
	"strings"
	"unicode"
)

const haltText = "Not executed: an earlier action in this turn failed."

func (m *messagesReader) readResult(block object) {
	call := m.answer("id", block.only("type tool_use_id! content is_error toolset_name cache_control").text("tool_use_id"))
	require(block["toolset_name"] == call["toolset_name"], "toolset_name must be that of the paired tool_use.")
	isMember, member := call["toolset_name"] != nil, call.text("name")
	result, content, states := Result{Failed: block["is_error"] == true}, blocksIn(block, "content"), 0
	for _, part := range content {
		require(!result.Failed || part["type"] == "text", "All content must be text if is_error is true.")
		if part["type"] == "browser_state" {
			states++
			checkBrowserState(part, member)
			result.Text += encode(part["tabs"])
		} else {
			result.Text += m.readContent(part)
		}
	}
	require(states == 0 || states == 1 && isMember, "One browser_state may answer a member of the browser toolset.")
	m.Results = append(m.Results, result)
	if !isMember {
		return
	}
	require(!m.halted || result.Failed && result.Text == haltText, "A call after a failed one must be answered %q", haltText)
	if result.Failed {
		// A call that the client chose not to run has not failed.
		m.halted = m.halted || !strings.Contains(result.Text, "not_executed")
		return
	}
	require(!isOneOf(member, "new_tab list_tabs switch_tab close_tab") || states == 1 && len(content) == 1, "%s must return one browser_state alone.", member)
	require(!isOneOf(member, "screenshot zoom") || slices.ContainsFunc(content, func(part object) bool { return part["type"] == "image" }), "%s must return an image.", member)
}

func checkBrowserState(state object, member string) {
	tabs, changes := state.only("type tabs! state_changes").children("tabs"), state.children("state_changes")
	var ids, active []string
	for _, tab := range tabs {
		id := tab.only("tab_id! title! url! active").text("tab_id")
		require(id != "" && !slices.Contains(ids, id), "Each tab_id must be unique.")
		require(!strings.ContainsFunc(id+tab.text("title")+tab.text("url"), unicode.IsControl), "A tab holds a control character.")
		if ids = append(ids, id); tab["active"] == true {
			active = append(active, id)
		}
	}
	require(len(active) == min(len(tabs), 1), "Exactly one tab must be active.")
	require(state["state_changes"] == nil || len(changes) > 0, "state_changes may not be empty.")
	require(member != "new_tab" || len(changes) == 1 && changes[0]["type"] == "tab_opened" && slices.Contains(active, changes[0].text("tab_id")),
		"new_tab must report one tab_opened, of the active tab.")
}
