package host

import (
	"context"

	"github.com/bridle/bridle/actionabi"
)

// Frame is a picture of the viewport, for people.
type Frame struct {
	Image actionabi.Image `json:"image"`
}

// addFrame gives an event a picture of the page, if the session keeps them and policy allows it.
func (s *Session) addFrame(ctx context.Context, event *Event) {
	if !s.options.Frames || event.Depth > 0 || event.Kind != ActionStarting {
		return
	}
	if reply, _ := (dispatcher{session: s, depth: 1, unrecorded: true}).Do(ctx, "screenshot", nil); len(reply.Images) > 0 {
		event.Frame = &Frame{Image: reply.Images[0]}
	}
}
