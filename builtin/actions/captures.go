package actions

import (
	"context"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/browser"
)

type pdfArgs struct {
	Filename string `json:"filename,omitempty" arg:"positional"`
}

type recordingArgs struct {
	Op string `json:"op" arg:"positional" enum:"start,stop"`
	pdfArgs
}

type videoArgs struct {
	recordingArgs
	Width  int  `json:"width,omitempty" min:"100" max:"4000"`
	Height int  `json:"height,omitempty" min:"100" max:"4000"`
	FPS    int  `json:"fps,omitempty" min:"1" max:"120" help:"The most pictures a second"`
	Cursor bool `json:"cursor,omitempty" help:"Mark where the mouse is"`
}

// captures are the actions whose only result is a file.
func captures() []actionabi.Action {
	return []actionabi.Action{
		define(spec{Name: "pdf", ReadOnly: true, Description: "Save the page as a PDF."},
			func(ctx context.Context, args pdfArgs, u use) (outcome, error) {
				return saved(u.window.PDF(ctx, args.Filename))
			}),
		// A trace holds cookies and what fields hold.
		define(spec{Name: browser.Tracing, ReadOnly: true, RunsScript: true, Description: "Record a Playwright trace."},
			func(ctx context.Context, args recordingArgs, u use) (outcome, error) {
				if args.Op == "stop" {
					return saved(u.window.StopRecording(ctx, browser.Tracing, args.Filename))
				}
				return report(u.window.StartTracing(ctx, args.Filename), "Tracing has started.")
			}),
		define(spec{Name: browser.Video, ReadOnly: true, Description: "Record a video."},
			func(ctx context.Context, args videoArgs, u use) (outcome, error) {
				if args.Op == "stop" {
					return saved(u.window.StopRecording(ctx, browser.Video, args.Filename))
				}
				options := browser.VideoOptions{Name: args.Filename, Width: args.Width, Height: args.Height, FPS: args.FPS, Cursor: args.Cursor}
				return report(u.window.StartVideo(ctx, options), "The video has started.")
			}),
	}
}
