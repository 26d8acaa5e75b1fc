package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/host"
)

const basicInstructions = "Each tool waits for what it set off, and replies with the page's URL, title and snapshot. The URL and title are the page's own words too. " +
	"A target is a ref such as e12, an element's whole visible text, a field's label or placeholder, CSS, or @ and a test ID."

const (
	// longestText is the most that the text action gives at once.
	longestText = 200_000
	// mostDialogs ends the closing of dialogs on a page that opens them for ever.
	mostDialogs = 10
)

type basicTarget struct {
	Target string `json:"target" help:"A ref such as e12, visible text, a label or placeholder, CSS, or @testId"`
}

type basicEntry struct {
	basicTarget
	Value string `json:"value"`
}

// basicRows are bx-playwright's tools.
var basicRows = []row{
	{name: "visit", actions: []string{"goto"}, takes: "url", perform: showState},
	{name: "snapshot", actions: []string{"snapshot"}, description: "Show the page's URL, title and elements.", perform: showState},
	{name: "click", actions: []string{"click"}, extra: schemaOf[basicTarget](), adapt: readTestID, perform: showState},
	{name: "fill", actions: []string{"fill"}, extra: schemaOf[basicEntry](), adapt: readTestID, perform: showState},
	{
		name: "select", actions: []string{"select"}, extra: schemaOf[basicEntry](), adapt: readTestID, perform: showState,
		description: "Choose an option of a dropdown, by its value or label.",
	},
	{name: "press", actions: []string{"press"}, takes: "key", perform: showState},
	{name: "back", actions: []string{"go-back"}, perform: showState},
	{
		name: "text", actions: []string{"text"}, fixed: arguments{"limit": longestText}, adapt: readTestID, perform: showText,
		extra: schemaOf[struct {
			Target string `json:"target,omitempty" help:"An element; by default the whole page"`
		}](),
	},
	{
		name: "screenshot", actions: []string{"screenshot"}, takes: "path=filename", perform: showPath,
		description: "Save a picture of the viewport in the output folder, and return its path.",
	},
	closeRow,
}

func readTestID(args arguments) {
	target, _ := args["target"].(string)
	if id, marked := strings.CutPrefix(strings.TrimSpace(target), "@"); marked && id != "" {
		args["target"] = "testid=" + strconv.Quote(id)
	}
}

// basicCall gathers the replies of the actions that one basic tool runs.
type basicCall struct {
	session *host.Session
	page    actionabi.PageState
	// news is what happened besides changes to the page.
	news []string
}

// do runs an action. These tools cannot answer a dialog, so it is dealt with as Playwright
// does when nobody listens.
func (b *basicCall) do(ctx context.Context, action string, args arguments) actionabi.Reply {
	reply, _ := b.session.Do(ctx, action, args) // the reply holds the error
	dialog := b.note(reply.Page)
	for count := 0; dialog != nil && count < mostDialogs; count++ {
		answer, outcome := "dialog-dismiss", "dismissed"
		if dialog.Type == "beforeunload" {
			answer, outcome = "dialog-accept", "accepted"
		}
		closed, err := b.session.Do(ctx, answer, nil)
		if err != nil {
			outcome = "still open"
		}
		b.news = append(b.news, fmt.Sprintf("Dialog: %s, %s.", dialog, outcome))
		if dialog = b.note(closed.Page); err != nil {
			break
		}
	}
	return reply
}

// note takes in a page's state, and returns its dialog.
func (b *basicCall) note(page *actionabi.PageState) *actionabi.Dialog {
	if page == nil {
		return nil
	}
	b.page = *page
	news := actionabi.PageState{Passing: page.Passing, Downloads: page.Downloads, Blocked: page.Blocked, Pending: page.Pending, Warnings: page.Warnings}
	if text := news.String(); text != "" {
		b.news = append(b.news, text)
	}
	return page.Dialog
}

// result fences what the page says, and the news after it.
func (b *basicCall) result(failure *actionabi.Error, text string) Result {
	text = strings.Trim(text+"\n\n"+strings.Join(b.news, "\n"), "\n")
	return fenced(b.session, actionabi.Reply{Outcome: actionabi.Outcome{Text: text}, Error: failure})
}

func showState(ctx context.Context, session *host.Session, action string, args arguments) Result {
	call := basicCall{session: session}
	reply := call.do(ctx, action, args)
	if reply.Error != nil {
		return call.result(reply.Error, "")
	}
	if call.page.Snapshot == "" {
		// The action has been done, so a failure to look is only news.
		if failure := call.do(ctx, "snapshot", nil).Error; failure != nil {
			call.news = append(call.news, "Warning: "+failure.Error())
		}
	}
	result := call.result(nil, call.page.Snapshot)
	result.Text = fmt.Sprintf("URL: %s\nTitle: %s\n\n%s", call.page.URL, strings.Join(strings.Fields(call.page.Title), " "), result.Text)
	return result
}

func showText(ctx context.Context, session *host.Session, action string, args arguments) Result {
	call := basicCall{session: session}
	reply := call.do(ctx, action, args)
	var data struct {
		Text  string
		Total int
	}
	// A policy may have withheld the data.
	if json.Unmarshal(reply.Data, &data) != nil {
		data.Text = reply.Text
	}
	if data.Total > longestText {
		data.Text += fmt.Sprintf("\n(%d of %d characters. Name an element for the rest.)", longestText, data.Total)
	}
	return call.result(reply.Error, data.Text)
}

func showPath(ctx context.Context, session *host.Session, action string, args arguments) Result {
	call := basicCall{session: session}
	reply := call.do(ctx, action, args)
	var data struct{ Path string }
	if reply.Error != nil || json.Unmarshal(reply.Data, &data) != nil {
		return call.result(reply.Error, reply.Text)
	}
	return Result{Text: data.Path}
}
