package mcp

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// groups are the tools of Playwright MCP that have to be asked for.
var groups = map[string][]row{
	"vision":   visionRows,
	"network":  networkRows,
	"storage":  slices.Concat(cookieRows, storageRows("local"), storageRows("session")),
	"pdf":      {{name: "pdf_save", actions: []string{"pdf"}, takes: "filename?"}},
	"tracing":  tracingRows,
	"video":    videoRows,
	"devtools": slices.Concat(tracingRows, videoRows),
}

// takePoint removes two coordinates, and returns them as a target.
func takePoint(args arguments, x, y string) string {
	return fmt.Sprintf("%.2f,%.2f", take[float64](args, x), take[float64](args, y))
}

var visionRows = []row{
	{
		name: "mouse_click_xy", actions: []string{"click"}, takes: "button? clickCount?=count delay?",
		description: "Click at a point of the viewport, in CSS pixels.",
		extra: schemaOf[struct {
			X float64 `json:"x" min:"0"`
			Y float64 `json:"y" min:"0"`
		}](),
		adapt: func(args arguments) { args["target"] = takePoint(args, "x", "y") },
	},
	{name: "mouse_move_xy", actions: []string{"mousemove"}, takes: "x y"},
	{
		name: "mouse_drag_xy", actions: []string{"drag"},
		description: "Drag from one point of the viewport to another.",
		extra: schemaOf[struct {
			StartX float64 `json:"startX" min:"0"`
			StartY float64 `json:"startY" min:"0"`
			EndX   float64 `json:"endX" min:"0"`
			EndY   float64 `json:"endY" min:"0"`
		}](),
		adapt: func(args arguments) {
			args["target"], args["to"] = takePoint(args, "startX", "startY"), takePoint(args, "endX", "endY")
		},
	},
	{name: "mouse_down", actions: []string{"mousedown"}, takes: "button?"},
	{name: "mouse_up", actions: []string{"mouseup"}, takes: "button?"},
	{
		name: "mouse_wheel", actions: []string{"scroll"}, fixed: arguments{"target": "point=mouse"},
		description: "Turn the wheel where the mouse is, by so many pixels right and down.",
		extra: schemaOf[struct {
			DeltaX float64 `json:"deltaX,omitempty"`
			DeltaY float64 `json:"deltaY,omitempty"`
		}](),
		adapt: func(args arguments) {
			args["dx"], args["dy"] = take[float64](args, "deltaX"), take[float64](args, "deltaY")
		},
	},
}

// operation is a tool for one value of an action's op.
func operation(name, action, op, takes, description string) row {
	return row{name: name, actions: []string{action}, fixed: arguments{"op": op}, takes: takes, description: description, readOnly: op == "list" || op == "get"}
}

var networkRows = []row{
	{
		name: "route", actions: []string{"mock"}, fixed: arguments{"op": "add"}, takes: "pattern status? body? contentType? headers?",
		description: "Answer the requests that match a pattern with a body or status or, given neither, change their headers.",
		extra: schemaOf[struct {
			RemoveHeaders string `json:"removeHeaders,omitempty" help:"Names of request headers, joined by commas"`
		}](),
		adapt: func(args arguments) {
			if names := strings.Fields(strings.ReplaceAll(take[string](args, "removeHeaders"), ",", " ")); len(names) > 0 {
				args["removeHeaders"] = names
			}
		},
	},
	operation("route_list", "mock", "list", "", "List the routes."),
	operation("unroute", "mock", "remove", "pattern?", "Remove the routes with a pattern, or all of them."),
	{
		name: "network_state_set", actions: []string{"emulate"},
		description: "Take the browser offline, or back online.",
		extra: schemaOf[struct {
			State string `json:"state" enum:"online,offline"`
		}](),
		adapt: func(args arguments) { args["offline"] = take[string](args, "state") == "offline" },
	},
}

var cookieRows = []row{
	operation("cookie_list", "cookies", "list", "domain? path?", "List cookies."),
	operation("cookie_get", "cookies", "get", "name", "Show a cookie."),
	operation("cookie_set", "cookies", "set", "name value domain? path? expires? httpOnly? secure? sameSite?", "Set a cookie, by default for the current site."),
	operation("cookie_delete", "cookies", "delete", "name", "Delete a cookie."),
	operation("cookie_clear", "cookies", "clear", "", "Delete every cookie."),
	operation("storage_state", "storage-state", "save", "filename?", "Save cookies and local storage in a file."),
	operation("set_storage_state", "storage-state", "load", "filename", "Replace cookies and local storage with those of a file."),
}

// storageRows are the tools for "local" or "session" storage.
func storageRows(kind string) (rows []row) {
	for _, each := range [][3]string{
		{"list", "", "List the page's %s storage."},
		{"get", "key", "Show an item of the page's %s storage."},
		{"set", "key value", "Set an item of the page's %s storage."},
		{"delete", "key", "Delete an item of the page's %s storage."},
		{"clear", "", "Empty the page's %s storage."},
	} {
		r := operation(kind+"storage_"+each[0], "storage", each[0], each[1], fmt.Sprintf(each[2], kind))
		r.fixed["session"] = kind == "session"
		rows = append(rows, r)
	}
	return rows
}

var tracingRows = []row{
	operation("start_tracing", "tracing", "start", "", "Start recording a Playwright trace."),
	operation("stop_tracing", "tracing", "stop", "", "Stop the trace, and save it."),
}

var videoRows = []row{
	{
		name: "start_video", actions: []string{"video"}, fixed: arguments{"op": "start"}, takes: "filename? fps? cursor?",
		description: "Start recording a video.",
		extra: schemaOf[struct {
			Size struct {
				Width  int `json:"width"`
				Height int `json:"height"`
			} `json:"size,omitzero"`
		}](),
		adapt: func(args arguments) { maps.Copy(args, take[map[string]any](args, "size")) },
	},
	operation("stop_video", "video", "stop", "", "Stop the video, and save it."),
}
