package host

import (
	"bytes"
	"context"
	"sync/atomic"
	"time"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/actions"
	"github.com/bridle/bridle/internal/browser"
	"github.com/bridle/bridle/internal/picture"
)

const (
	// frameLife is how long the picture from the end of one action serves for the start of the next.
	frameLife = 100 * time.Millisecond
	// frameLimit is less than a page takes to count as stuck, so that no picture sets off a rescue.
	frameLimit = 4 * time.Second
	// partingLimit is for the last picture of a run that has been cancelled.
	partingLimit = time.Second
	// mostInnerFrames is how many of one action's own calls are pictured.
	mostInnerFrames = 20
	// guardedPause is the time between the pictures of a screen that cannot be shown as it moves.
	guardedPause = 300 * time.Millisecond
)

// Frame is a picture of the viewport, for people. Secrets are blacked out.
type Frame struct {
	// Image is a JPEG. It is empty if an output policy has Withheld it.
	Image    actionabi.Image `json:"image,omitzero"`
	Withheld bool            `json:"withheld,omitempty"`
	// Width and Height are those of the viewport in CSS pixels, which the picture may have more or fewer of.
	Width  float64 `json:"width,omitempty"`
	Height float64 `json:"height,omitempty"`
	// Target is where the action's element is, if it is in view. For a point it has no size.
	Target *Box `json:"target,omitempty"`
}

// Box is a rectangle of the viewport: its X, Y, Width and Height in CSS pixels.
type Box = picture.Box

// camera is what a session remembers of its pictures. Whoever has the browser may use it.
type camera struct {
	// taken is the time of the latest picture, or zero once an action has started since.
	taken time.Time
	// scrolled is the picture from when the running action had scrolled to its target.
	scrolled *Frame
	// marked is set once a picture has shown the running action's target.
	marked bool

	// Watchers use these at any time.
	latest   atomic.Pointer[Frame]
	watchers atomic.Int64
	control  atomic.Pointer[Control]
}

// addFrame gives an event the pictures that are due. A picture that cannot be had is left out.
func (s *Session) addFrame(ctx context.Context, event *Event) {
	c := &s.camera
	wanted := s.options.Frames && (s.running != nil || c.watchers.Load() > 0) && event.Parent != Person
	switch event.Kind {
	case ActionStarting:
		c.scrolled, c.marked = nil, false
		if target := firstElement(event.Call); wanted && target != nil && s.innerCalls <= mostInnerFrames {
			event.Frame = s.frameOn(ctx, target)
			c.marked = event.Frame != nil
			s.window.OnScrolledTo(func(ctx context.Context, reached *actionabi.Element) {
				if reached.Ref == target.Ref {
					c.taken = time.Time{}
					c.scrolled = s.frameOn(ctx, target)
					c.taken, c.marked = time.Time{}, c.scrolled != nil
				}
			})
		}
		if event.Call.Action != actions.Done {
			c.taken = time.Time{}
		}
	case ActionEnded:
		s.window.OnScrolledTo(nil)
		if wanted && event.Depth == 0 && ctx.Err() == nil && (event.Reply.Error == nil || event.Reply.Error.Type != actionabi.PageStuck) {
			if target := firstElement(event.Call); target != nil && !c.marked {
				event.Frame = s.frameOn(ctx, target)
			}
			if event.Frame == nil {
				event.Frame = s.frame(ctx)
			}
		}
		event.Scrolled, c.scrolled, c.marked = c.scrolled, nil, false
	case TaskEnded:
		if wanted && ctx.Err() != nil {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), partingLimit)
			defer cancel()
		}
		if wanted {
			event.Frame = s.frame(ctx)
		}
	}
}

func firstElement(call *actionabi.Call) *actionabi.Element {
	if len(call.Targets) == 0 {
		return nil
	}
	return call.Targets[0].Element
}

// frameOn pictures the page with an element marked. It returns nil if that is out of view.
func (s *Session) frameOn(ctx context.Context, element *actionabi.Element) *Frame {
	ctx, cancel := context.WithTimeout(ctx, frameLimit)
	defer cancel()
	box, err := s.window.Place(ctx, element)
	view := s.window.MeasureViewport(ctx)
	if err != nil || (box == Box{}) || box.X >= view.Width || box.Y >= view.Height || box.X+box.Width < 0 || box.Y+box.Height < 0 {
		return nil
	}
	frame := s.frame(ctx)
	if frame != nil && !frame.Withheld {
		frame = new(*frame)
		frame.Target = &box
	}
	return frame
}

// frame pictures the page, unless that has just been done.
func (s *Session) frame(ctx context.Context) *Frame {
	c := &s.camera
	if time.Since(c.taken) < frameLife {
		return c.latest.Load()
	}
	ctx, cancel := context.WithTimeout(ctx, frameLimit)
	defer cancel()
	still, err := s.window.Still(ctx)
	if err != nil {
		return nil
	}
	frame := frameOf(still)
	if !s.mayShow(context.WithoutCancel(ctx), still.Image) {
		frame = Frame{Withheld: true}
	}
	c.latest.Store(&frame)
	c.taken = time.Now()
	return &frame
}

func frameOf(still browser.Still) Frame {
	return Frame{Image: still.Image, Width: still.Width, Height: still.Height}
}

// mayShow asks the output policies about a picture as if it were a screenshot's. Nobody asked
// for it, so their answers make no event and no audit record.
func (s *Session) mayShow(ctx context.Context, image actionabi.Image) bool {
	for _, policy := range s.policies.byKind[actionabi.AboutOutput] {
		output := &actionabi.OutputQuestion{Action: "screenshot", Page: s.window.PageOf(nil), Texts: []string{}, Images: []actionabi.Image{image}}
		ruling, answer := policy.rule(ctx, s.host.withoutSecrets(actionabi.Question{Kind: actionabi.AboutOutput, Output: output}))
		if ruling.Verdict != actionabi.Allow || answer.WithholdImages {
			return false
		}
	}
	return true
}

// Watch hands show a picture of the current tab whenever it changes, until ctx ends or the
// session closes. It may be called while another call runs, and starts no browser.
//
// Where there are secrets or an output policy, each picture has to be checked. It then shows
// a few a second while the session is idle or a person has it, and otherwise those that
// [SessionOptions.Frames] takes between actions.
func (s *Session) Watch(ctx context.Context, show func(Frame)) {
	ctx, cancel := context.WithCancel(s.plugins.Attach(ctx))
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()
	s.camera.watchers.Add(1)
	defer s.camera.watchers.Add(-1)

	var shown *Frame
	showNew := func(frame *Frame) {
		if frame != nil && (shown == nil || !bytes.Equal(frame.Image.Data, shown.Image.Data)) {
			shown = frame
			show(*frame)
		}
	}
	if s.host.secrets == nil && len(s.policies.byKind[actionabi.AboutOutput]) == 0 {
		s.window.Screencast(ctx, func(still browser.Still) { showNew(new(frameOf(still))) })
		return
	}
	for ctx.Err() == nil {
		s.frameIfFree(ctx)
		showNew(s.camera.latest.Load())
		select {
		case <-ctx.Done():
		case <-time.After(guardedPause):
		}
	}
}

// frameIfFree pictures the page if no call is using the browser.
func (s *Session) frameIfFree(ctx context.Context) {
	var lent chan struct{}
	if control := s.camera.control.Load(); control != nil {
		lent = control.busy
	}
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case lent <- struct{}{}:
		defer func() { <-lent }()
	default:
		return
	}
	s.frame(ctx)
}
