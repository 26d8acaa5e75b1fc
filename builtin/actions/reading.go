package actions

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/browser"
	"github.com/bridle/bridle/internal/picture"
)

const (
	matchesPerReply = 20
	matchesPerFile  = 1000
	rowsPerReply    = 1000
)

type maybeTarget struct {
	Target string `json:"target,omitempty" arg:"positional,target"`
}

type paged struct {
	Offset int `json:"offset,omitempty" min:"0" max:"1000000000" help:"Where to go on from"`
}

type snapshotArgs struct {
	maybeTarget
	Depth int  `json:"depth,omitempty" min:"0" max:"1000" help:"The most levels to go in"`
	Boxes bool `json:"boxes,omitempty" help:"Add each element's place in the viewport, as [box=x,y,width,height]"`
	savable
}

type findArgs struct {
	Text  string `json:"text,omitempty" arg:"positional" help:"Matched anywhere, in any case"`
	Regex string `json:"regex,omitempty" help:"In place of text"`
	paged
	savable
}

type textArgs struct {
	maybeTarget
	paged
	Limit int `json:"limit,omitempty" min:"1" max:"200000" help:"The most characters"`
	savable
}

type extractArgs struct {
	Selector    string            `json:"selector,omitempty" arg:"positional" help:"CSS for the rows"`
	Instruction string            `json:"instruction,omitempty" help:"In place of a selector: what to read from the whole page, in plain language"`
	Schema      json.RawMessage   `json:"schema,omitempty" help:"With instruction: a JSON Schema of the answer"`
	Fields      map[string]string `json:"fields,omitempty" help:"Name to CSS within a row, with @attribute for an attribute: {\"title\":\"h3\",\"link\":\"a@href\",\"id\":\"@id\"}. Default: the row's text"`
	Limit       int               `json:"limit,omitempty" min:"1" max:"1000"`
	paged
}

type screenshotArgs struct {
	maybeTarget
	FullPage bool      `json:"fullPage,omitempty"`
	Region   []float64 `json:"region,omitempty" help:"x1, y1, x2, y2: a part of the viewport to enlarge"`
	Filename string    `json:"filename,omitempty" help:"Also save it under this name"`
	Type     string    `json:"type,omitempty" enum:"png,jpeg,webp"`
	Scale    string    `json:"scale,omitempty" enum:"css,device" help:"Whose pixels it has. Default: css"`
}

type evalArgs struct {
	Expression string `json:"expression" arg:"positional" help:"An expression, or a function, which is given the target"`
	maybeTarget
	savable
}

func reading() []actionabi.Action {
	return []actionabi.Action{
		define(spec{Name: "snapshot", ReadOnly: true, Description: "Show the page afresh around the viewport, or one element with all that it holds."}, saving(snapshot)),
		define(spec{Name: "find", ReadOnly: true, Description: "Search the whole page, and show each match with its refs and surroundings."}, saving(find)),
		define(spec{Name: "text", ReadOnly: true, Description: "Read the plain text of the whole page or of one element."}, saving(readText)),
		define(spec{Name: "extract", ReadOnly: true, Description: "Read a table or list as JSON rows by CSS selectors or, more slowly, anything by an instruction."}, extract),
		define(spec{Name: "screenshot", ReadOnly: true, Description: "Take a picture of the viewport, the whole page or one element."}, screenshot),
		define(spec{Name: "eval", RunsScript: true, Description: "Run JavaScript in the page, and return its result as JSON."}, saving(eval)),
	}
}

func snapshot(ctx context.Context, args snapshotArgs, u use) (outcome, error) {
	if u.target == nil && args.Depth == 0 && !args.Boxes && args.Filename == "" {
		return outcome{}, u.window.RequestSnapshot(ctx)
	}
	lines, err := u.window.Outline(ctx, u.target, args.Depth, args.Boxes)
	if u.target == nil {
		return report(err, "%s", cmp.Or(lines, "(The page is empty.)"))
	}
	return report(err, "%s", cmp.Or(lines, u.target.String()+" shows nothing."))
}

// position is where a paged result stands in the whole.
type position struct {
	Total int `json:"total"`
	// Next is the offset of what follows, if anything does.
	Next int `json:"next,omitempty"`
}

func positionAfter(offset, count, total int) position {
	if offset+count < total {
		return position{Total: total, Next: offset + count}
	}
	return position{Total: total}
}

func find(ctx context.Context, args findArgs, u use) (outcome, error) {
	if (fold(args.Text) == "") == (args.Regex == "") {
		return outcome{}, actionabi.Errorf(actionabi.InvalidArguments, "find takes either text or a regex.").WithFix("Give one of them.")
	}
	most := matchesPerReply
	if args.Filename != "" {
		most = matchesPerFile
	}
	page, err := u.window.Find(ctx, args.Text, args.Regex, args.Offset, most)
	if err != nil {
		return outcome{}, err
	}
	matches := make([]string, len(page.Items))
	for index, item := range page.Items {
		if err := json.Unmarshal(item, &matches[index]); err != nil {
			return outcome{}, err
		}
	}
	at := positionAfter(args.Offset, len(matches), page.Total)
	text := strings.Join(append([]string{fmt.Sprintf("Matches: %d.", page.Total)}, matches...), "\n")
	if at.Next > 0 {
		text += fmt.Sprintf("\nFor more, use offset %d.", at.Next)
	}
	return withData(text, struct {
		position
		Matches []string `json:"matches"`
	}{at, matches})
}

func readText(ctx context.Context, args textArgs, u use) (outcome, error) {
	whole, err := u.window.Text(ctx, u.target)
	if err != nil {
		return outcome{}, err
	}
	text, part, at, err := u.pageOf(whole, args.Offset, args.Limit)
	if err != nil {
		return outcome{}, err
	}
	return withData(cmp.Or(text, "(No text.)"), struct {
		position
		Text string `json:"text"`
	}{at, string(part)})
}

func extract(ctx context.Context, args extractArgs, u use) (outcome, error) {
	switch {
	case (args.Selector == "") == (fold(args.Instruction) == ""), args.Selector != "" && len(args.Schema) > len("null"):
		return outcome{}, actionabi.Errorf(actionabi.InvalidArguments, "extract takes either a selector, or an instruction and perhaps a schema.").WithFix("Give one of them.")
	case args.Selector == "":
		reply, err := u.Do(ctx, "query", map[string]any{"demand": args.Instruction, "schema": args.Schema})
		return reply.Outcome, err
	}
	if len(args.Fields) == 0 {
		args.Fields = map[string]string{"text": ""}
	}
	page, err := u.window.Extract(ctx, args.Selector, args.Fields, args.Offset, cmp.Or(args.Limit, rowsPerReply))
	if err != nil {
		return outcome{}, err
	}
	if len(page.Items) == 0 && args.Offset < page.Total {
		return outcome{}, actionabi.Errorf(actionabi.LimitReached, "Row %d alone is longer than a reply may be.", args.Offset).
			WithFix("Choose smaller rows or fields, skip it with offset %d, or read it with text.", args.Offset+1)
	}
	var data strings.Builder
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	err = encoder.Encode(struct {
		position
		Rows []json.RawMessage `json:"rows"`
	}{positionAfter(args.Offset, len(page.Items), page.Total), append([]json.RawMessage{}, page.Items...)})
	text := strings.TrimSpace(data.String())
	return outcome{Text: text, Data: json.RawMessage(text)}, err
}

func screenshot(ctx context.Context, args screenshotArgs, u use) (outcome, error) {
	request := browser.Screenshot{Element: u.target, FullPage: args.FullPage, Filename: args.Filename, Type: args.Type, DevicePixels: args.Scale == "device"}
	if len(args.Region) > 0 {
		viewport := u.window.MeasureViewport(ctx)
		region, err := picture.View{Area: viewport, Width: int(viewport.Width), Height: int(viewport.Height)}.Box(args.Region)
		if err == nil && (min(region.Width, region.Height) < 1 || u.target != nil || args.FullPage) {
			err = actionabi.Errorf(actionabi.InvalidArguments, "The region is empty, or comes with a target or fullPage.").WithFix("Give two opposite corners, and nothing else.")
		}
		if err != nil {
			return outcome{}, err
		}
		request.Region, request.Zoom = &region, picture.RegionZoom
	}
	image, path, err := u.window.Screenshot(ctx, request)
	if err != nil {
		return outcome{}, err
	}
	result := outcome{Text: "Took a screenshot.", Images: []actionabi.Image{image}}
	if args.FullPage {
		result.Text = fmt.Sprintf("Took a screenshot of the page, down to %d pixels at most.", browser.TallestScreenshot)
	}
	if path == "" {
		return result, nil
	}
	file, err := saved(path, nil)
	result.Text, result.Data = result.Text+" "+file.Text, file.Data
	return result, err
}

func eval(ctx context.Context, args evalArgs, u use) (outcome, error) {
	value, err := u.window.Eval(ctx, u.target, args.Expression)
	if value == nil {
		return report(err, "The script ran, and the page moved on before it gave a result.")
	}
	text := []rune(string(value))
	if budget := u.window.ResultBudget() - 100; len(text) > budget {
		return outcome{Text: fmt.Sprintf("%s…\n(%d of %d characters. Return less.)", string(text[:budget]), budget, len(text)), Data: value}, nil
	}
	return outcome{Text: string(value), Data: value}, nil
}
