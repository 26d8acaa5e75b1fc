package mcp

import (
	"cmp"
	"maps"
)

const playwrightInstructions = "Each tool waits for what it set off, and its reply says what changed on the page, " +
	"so no snapshot or wait is needed after it. A ref such as e5 stays valid for as long as its element exists. " +
	"Replies may name an action in place of its tool: goto is browser_navigate, fill is browser_type, " +
	"check is browser_fill_form, dialog-accept and dialog-dismiss are browser_handle_dialog, and tab-* is browser_tabs."

var closeRow = row{name: "close", description: "Close the browser. The next tool opens it afresh."}

// defaultRows are Playwright MCP's default tools, and three of our own. Every tool costs a
// client tokens on every turn, so the other built-in actions have none.
var defaultRows = []row{
	{name: "navigate", actions: []string{"goto"}, takes: "url"},
	{name: "navigate_back", actions: []string{"go-back"}},
	closeRow,
	{name: "resize", actions: []string{"resize"}, takes: "width height"},
	{
		name: "tabs", actions: []string{"tab-list", "tab-new", "tab-close", "tab-select"},
		description: "List, open, close or select tabs.",
		extra: schemaOf[struct {
			Action string `json:"action" enum:"list,new,close,select"`
			Index  int    `json:"index,omitempty" help:"The tab to select or close; close defaults to the current one" min:"0"`
			URL    string `json:"url,omitempty" help:"What a new tab opens"`
		}](),
		route: func(args arguments) string {
			verb := take[string](args, "action")
			needed := map[string]string{"new": "url", "close": "index", "select": "index"}[verb]
			maps.DeleteFunc(args, func(name string, _ any) bool { return name != needed })
			return "tab-" + verb
		},
	},
	{name: "wait_for", actions: []string{"wait"}, takes: "time?=seconds text? textGone?"},
	{
		name: "handle_dialog", actions: []string{"dialog-accept", "dialog-dismiss"}, takes: "promptText?=value",
		description: "Accept or dismiss the open dialog.",
		extra: schemaOf[struct {
			Accept bool `json:"accept"`
		}](),
		route: func(args arguments) string {
			if take[bool](args, "accept") {
				return "dialog-accept"
			}
			clear(args)
			return "dialog-dismiss"
		},
	},
	{
		name: "emulate_media", actions: []string{"emulate"}, takes: "colorScheme? reducedMotion? forcedColors? contrast? media?", nullMeans: "default",
		description: "Set CSS media features, such as dark mode. What is left out stays as it is, and null undoes a setting.",
	},
	{
		name: "click", actions: []string{"click", "dblclick"}, takes: "target button? modifiers?",
		extra: schemaOf[struct {
			DoubleClick bool `json:"doubleClick,omitempty"`
		}](),
		route: func(args arguments) string {
			if take[bool](args, "doubleClick") {
				return "dblclick"
			}
			return "click"
		},
	},
	{name: "hover", actions: []string{"hover"}, takes: "target"},
	{
		name: "type", actions: []string{"fill", "type", "submit-text"}, takes: "target text=value",
		description: "Replace the text of a field, or type into it key by key.",
		extra: schemaOf[struct {
			Submit bool `json:"submit,omitempty" help:"Press Enter afterwards"`
			Slowly bool `json:"slowly,omitempty" help:"Press one key at a time, adding to the field's text"`
		}](),
		route: func(args arguments) string {
			if take[bool](args, "submit") {
				return "submit-text"
			}
			return typingAction(take[bool](args, "slowly"))
		},
	},
	{name: "press_key", actions: []string{"press"}, takes: "key repeat? target?"},
	{name: "select_option", actions: []string{"select"}, takes: "target values=value"},
	{name: "fill_form", actions: []string{"fill-form"}, takes: "fields"},
	{name: "drag", actions: []string{"drag"}, takes: "startTarget=target endTarget=to"},
	{name: "drop", actions: []string{"drop"}, takes: "target paths? data?"},
	{name: "file_upload", actions: []string{"upload"}, takes: "paths? target?"},
	{name: "snapshot", actions: []string{"snapshot"}, takes: "target? depth? boxes? filename?"},
	{name: "find", actions: []string{"find"}, takes: "text? regex? offset? filename?"},
	{
		name: "take_screenshot", actions: []string{"screenshot"}, takes: "target? type? fullPage? scale? filename?",
		adapt: func(args arguments) {
			format, _ := args["type"].(string)
			args["filename"] = cmp.Or(take[string](args, "filename"), "page."+cmp.Or(format, "png"))
		},
	},
	{name: "evaluate", actions: []string{"eval"}, takes: "function=expression target? filename?"},
	{name: "run_code_unsafe", actions: []string{"run-code"}, takes: "code? filename?=path"},
	{name: "console_messages", actions: []string{"console"}, takes: "level? all? offset? filename?"},
	{
		name: "network_requests", actions: []string{"network"}, takes: "static? filter? offset? filename?",
		description: "List the page's requests, numbered for browser_network_request.",
	},
	{
		name: "network_request", actions: []string{"network"}, takes: "index part? offset? filename?",
		description: "Show a request that browser_network_requests listed, or one part of it.",
	},
	{name: "text", actions: []string{"text"}, takes: "target? offset? filename?"},
	{
		name: "extract", actions: []string{"extract"}, takes: "selector fields? limit? offset?",
		description: "Read a table or list as JSON rows, by CSS selectors.",
	},
	{name: "scroll", actions: []string{"scroll"}, takes: "dy? dx? target?"},
}
