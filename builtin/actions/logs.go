package actions

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/browser"
)

type logArgs struct {
	All bool `json:"all,omitempty" help:"Earlier pages' too"`
	paged
	savable
}

type consoleArgs struct {
	Level string `json:"level,omitempty" arg:"positional" enum:"error,warning,info,debug"`
	logArgs
}

type networkArgs struct {
	Index  int    `json:"index,omitempty" arg:"positional" min:"1" help:"One request, in detail"`
	Part   string `json:"part,omitempty" arg:"positional" enum:"request-headers,request-body,response-headers,response-body"`
	Filter string `json:"filter,omitempty" help:"Regex for the URL"`
	Static bool   `json:"static,omitempty" help:"Also pages, scripts and images"`
	logArgs
}

func logs() []actionabi.Action {
	return []actionabi.Action{
		define(spec{Name: "console", ReadOnly: true, Description: "List the page's console messages and errors."}, saving(readConsole)),
		define(spec{Name: "network", ReadOnly: true, Description: "List the page's requests."}, saving(readNetwork)),
	}
}

// logPage is a page of a log. A secret that was cut in two would not be recognised, so it is redacted first.
func (u use) logPage(lines []string, offset int, data any) (outcome, error) {
	text, _, _, err := u.pageOf(u.window.Redact(strings.Join(lines, "\n")), offset, 0)
	if err != nil {
		return outcome{}, err
	}
	return withData(text, data)
}

var consoleLevels = []string{"error", "warning", "info", "debug"}

func readConsole(ctx context.Context, args consoleArgs, u use) (outcome, error) {
	messages, err := u.window.Console(ctx, args.All)
	if err != nil {
		return outcome{}, err
	}
	level, total, counts := cmp.Or(args.Level, "info"), len(messages), map[string]int{}
	messages = slices.DeleteFunc(messages, func(message browser.ConsoleMessage) bool {
		counts[message.Level]++
		return slices.Index(consoleLevels, message.Level) > slices.Index(consoleLevels, level)
	})
	lines := []string{fmt.Sprintf("Total messages: %d (Errors: %d, Warnings: %d)", total, counts["error"], counts["warning"])}
	if len(messages) < total {
		lines = append(lines, fmt.Sprintf("Showing the %d of level %s and above.", len(messages), level))
	}
	for _, message := range messages {
		// Indenting keeps a page from forging a line of the log.
		line := fmt.Sprintf("[%s] %s", strings.ToUpper(message.Type), strings.ReplaceAll(message.Text, "\n", "\n  "))
		if message.Source != "" {
			line += " @ " + message.Source
		}
		lines = append(lines, line)
	}
	return u.logPage(lines, args.Offset, messages)
}

func readNetwork(ctx context.Context, args networkArgs, u use) (outcome, error) {
	filter, err := regexp.Compile(args.Filter)
	if err != nil {
		return outcome{}, actionabi.Errorf(actionabi.InvalidArguments, "The filter is not a regular expression: %w.", err).WithFix("Correct it. Lookaround and backreferences are not supported.")
	}
	if args.Index == 0 && args.Part != "" {
		return outcome{}, u.needs(args.Part, "index")
	}
	requests, whole, err := u.window.Requests(ctx, args.All || args.Index > 0)
	if err != nil {
		return outcome{}, err
	}
	if args.Index > 0 {
		at := slices.IndexFunc(requests, func(request browser.Request) bool { return request.Index == args.Index })
		if at < 0 {
			return outcome{}, actionabi.Errorf(actionabi.InvalidArguments, "This tab has no request %d.", args.Index).WithFix("List the requests, and use a number from the list.")
		}
		return readRequest(ctx, requests[at], args, u)
	}

	var lines []string
	listed, static := []browser.Request{}, 0
	for _, request := range requests {
		switch succeeded := request.Failure == "" && request.Status > 0 && request.Status < 400; {
		case !filter.MatchString(request.URL):
		case !args.Static && succeeded && request.Type != "fetch" && request.Type != "xhr":
			static++
		default:
			request.RequestHeaders, request.ResponseHeaders = nil, nil
			listed, lines = append(listed, request), append(lines, requestLine(request))
		}
	}
	if lines == nil {
		lines = []string{"No requests."}
	}
	if static > 0 {
		lines = append(lines, fmt.Sprintf("Not shown: %d static. Set static to see them.", static))
	}
	if !whole {
		lines = append(lines, "Earlier requests are not in the log. Reload to see them.")
	}
	return u.logPage(lines, args.Offset, listed)
}

func requestLine(request browser.Request) string {
	line := fmt.Sprintf("%d. [%s] %s", request.Index, request.Method, request.URL)
	switch {
	case request.Status > 0:
		return strings.TrimSpace(fmt.Sprintf("%s => [%d] %s", line, request.Status, request.StatusText))
	case request.Failure != "":
		return line + " => [FAILED] " + request.Failure
	}
	return line
}

func readRequest(ctx context.Context, request browser.Request, args networkArgs, u use) (outcome, error) {
	switch args.Part {
	case "request-headers":
		return u.logPage(headerLines("", request.RequestHeaders), args.Offset, request.RequestHeaders)
	case "response-headers":
		return u.logPage(headerLines("", request.ResponseHeaders), args.Offset, request.ResponseHeaders)
	case "request-body", "response-body":
		body, path, err := u.window.Body(ctx, request.Index, args.Part == "response-body", args.Filename)
		if err != nil || path != "" {
			return saved(path, err)
		}
		if body == "" && args.Filename == "" {
			return withData("(No body.)", body)
		}
		return u.logPage([]string{body}, args.Offset, body)
	}
	lines := slices.Concat(
		[]string{requestLine(request), fmt.Sprintf("Type: %s. Media type: %s. Took: %d ms.", request.Type, cmp.Or(request.MediaType, "none"), request.DurationMs), "Request headers:"},
		headerLines("  ", request.RequestHeaders), []string{"Response headers:"}, headerLines("  ", request.ResponseHeaders),
		[]string{"For a body, give the part request-body or response-body."},
	)
	return u.logPage(lines, args.Offset, request)
}

func headerLines(indent string, headers map[string]string) (lines []string) {
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		for value := range strings.SplitSeq(headers[name], "\n") {
			lines = append(lines, indent+name+": "+value)
		}
	}
	if lines == nil {
		return []string{indent + "(None.)"}
	}
	return lines
}
