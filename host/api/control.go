package api

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/host"
)

// byHand are the actions of a person's mouse and keyboard.
var byHand = []string{
	"click", "mousemove", "mousedown", "mouseup", "scroll", "type", "press", "keydown", "keyup",
	"goto", "go-back", "go-forward", "reload", "tab-select", "dialog-accept", "dialog-dismiss",
}

// hold is a person's control of a session. It lapses when it goes unused for as long as a session may.
type hold struct {
	*host.Control
	lapse *time.Timer
	done  func()
}

func (s *Server) controlRoutes() {
	inSession(s, route{pattern: "POST /v1/sessions/{session}/control", name: "takeOver", summary: "Pause the session after its current action, and take its mouse and keyboard"},
		func(request *http.Request, in *session, _ none) (SessionInfo, error) {
			if err := in.takeOver(request.Context()); err != nil {
				return SessionInfo{}, err
			}
			return in.describe(), nil
		})
	inSession(s, route{pattern: "DELETE /v1/sessions/{session}/control", name: "handBack", summary: "Let the session go on"},
		func(_ *http.Request, in *session, _ none) (SessionInfo, error) {
			in.handBack()
			return in.describe(), nil
		})
	inSession(s, route{pattern: "POST /v1/sessions/{session}/control/{action}", name: "actByHand", summary: "Act as the person who has taken over. What is typed is kept out of events and logs"},
		func(request *http.Request, in *session, args json.RawMessage) (reply Reply, err error) {
			held, action := in.holder(), request.PathValue("action")
			if held == nil {
				return reply, actionabi.Errorf(Conflict, "Nobody has taken over this session.").WithFix("POST to its control first.")
			}
			if !slices.Contains(byHand, action) {
				return reply, actionabi.Errorf(actionabi.UnknownAction, "%.60q is not done by hand.", action).WithFix("Use one of %v.", byHand)
			}
			// A key that is a character would spell a password out in the logs.
			var pressed struct{ Key string }
			if _ = json.Unmarshal(args, &pressed); action == "press" && utf8.RuneCountInString(pressed.Key) == 1 {
				action = "type"
				args, _ = json.Marshal(map[string]string{"value": pressed.Key})
			}
			held.lapse.Reset(s.config.Idle)
			reply.Reply, _ = held.Do(context.WithValue(request.Context(), sessionKey{}, in), action, args) // the reply holds the error
			return reply, nil
		})
}

func (in *session) takeOver(ctx context.Context) error {
	var taken bool
	if in.change(func() { taken, in.claimed = in.claimed, true }); taken {
		return actionabi.Errorf(Conflict, "Someone has taken over already, or is waiting to.").WithFix("Have them hand back, or do it with DELETE.")
	}
	done := in.use()
	control, err := in.TakeOver(ctx)
	if err != nil {
		in.change(func() { in.claimed = false })
		done()
		return err
	}
	held := &hold{control, time.AfterFunc(in.server.config.Idle, control.Release), done}
	in.change(func() { in.control, in.info.Controlled = held, true })
	in.announce("control", map[string]any{"held": true})
	go func() {
		select {
		case <-control.Released():
		case <-in.life.Done():
		}
		in.release(held)
	}()
	return nil
}

func (in *session) holder() (held *hold) {
	in.change(func() { held = in.control })
	return held
}

func (in *session) handBack() { in.release(in.holder()) }

// release ends a hold, unless that has ended and somebody else may have taken over.
func (in *session) release(held *hold) {
	var current bool
	in.change(func() {
		if current = held != nil && in.control == held; current {
			in.control, in.info.Controlled, in.claimed = nil, false, false
		}
	})
	if current {
		held.lapse.Stop()
		in.announce("control", map[string]any{"held": false})
		held.Release()
		held.done()
	}
}
