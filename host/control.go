package host

import (
	"context"
	"sync"

	"github.com/bridle/bridle/actionabi"
)

// Control is a person's hold on a session's browser. Meanwhile a running task waits, though
// its time limit runs, and so does any other call.
type Control struct {
	session *Session
	// busy is held by the running action, and for good once the control is released.
	busy     chan struct{}
	released chan struct{}
	// life ends when the release begins.
	life    context.Context
	release func()
	// touched is set once the person has acted. The lender reads it after the release.
	touched bool
}

// TakeOver waits until the session is idle, or a running task is between two actions or
// waiting on ask-user, and then keeps it until [Control.Release]. That is also how to pause a task.
func (s *Session) TakeOver(ctx context.Context) (*Control, error) {
	c := &Control{session: s, busy: make(chan struct{}, 1), released: make(chan struct{})}
	giveBack := func() {}
	life, end := context.WithCancel(s.life)
	c.life, c.release = life, sync.OnceFunc(func() {
		end()
		c.busy <- struct{}{}
		close(c.released)
		giveBack()
	})
	select {
	case s.turn <- struct{}{}:
		giveBack = func() { <-s.turn }
	case s.handover <- c:
	case <-s.life.Done():
		return nil, errSessionClosed
	case <-ctx.Done():
		end()
		return nil, actionabi.AsError(ctx.Err(), actionabi.Cancelled)
	}
	s.camera.control.Store(c)
	return c, nil
}

// Do runs an action under the same policies as any other. Its events, and the audit log, do
// not hold what it types, and what it changes on the page is left for the next reply.
func (c *Control) Do(ctx context.Context, action string, args any) (actionabi.Reply, error) {
	s := c.session
	select {
	case c.busy <- struct{}{}:
		defer func() { <-c.busy }()
	case <-c.released:
		return actionabi.Reply{}, actionabi.Errorf(actionabi.NotExecuted, "The browser has been handed back.").WithFix("Take over again.")
	}
	ctx, cancel := context.WithCancel(s.plugins.Attach(ctx))
	defer cancel()
	defer context.AfterFunc(c.life, cancel)()
	// Approvals are asked on behalf of a call, and an idle session has none.
	if s.callContext.CompareAndSwap(nil, &ctx) {
		defer s.callContext.Store(nil)
	}
	// The person's calls do not count against an action that is waiting for them.
	defer func(innerCalls int) { s.innerCalls = innerCalls }(s.innerCalls)
	s.innerCalls, c.touched = 0, true
	return dispatcher{session: s, depth: 1, parent: Person, unrecorded: true}.Do(ctx, action, args)
}

// Release cancels any action of the control's, and hands the browser back once that has ended.
func (c *Control) Release() { c.release() }

// Released is closed once the browser is back, as it also is when the task that lent it ends.
func (c *Control) Released() <-chan struct{} { return c.released }

// Person is the parent, for policies and in events, of the actions of a [Control].
const Person = "a person"

// lend lets whoever is waiting to take over have the browser, and reports whether they used it.
func (s *Session) lend(ctx context.Context) (touched bool) {
	select {
	case c := <-s.handover:
		return c.awaitRelease(ctx)
	default:
		return false
	}
}

func (c *Control) awaitRelease(ctx context.Context) (touched bool) {
	select {
	case <-c.released:
	case <-ctx.Done():
		// The run must not end, and the next begin, while the person still has the browser.
		c.Release()
	}
	return c.touched
}
