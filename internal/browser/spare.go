package browser

import (
	"context"
	"reflect"
	"time"
)

// spareDelay is how long the taker of a spare context must have been quiet before the next is
// made, which would otherwise compete with its first actions for the processor.
const spareDelay = 500 * time.Millisecond

// spare is a context with a blank tab, made ahead of need.
type spare struct {
	process *process
	// ready is closed once context is set, or could not be.
	ready   chan struct{}
	context *freshContext
	// keep stops the proxy from being closed along with its browser. It is false if that has begun.
	keep func() bool
}

// KeepSpare starts the browser, and keeps a context ready for the next window that has the size
// and disguise of these options. It does nothing for a profile or an attached browser.
func (e *Engine) KeepSpare(options WindowOptions) {
	if !e.launchesShared() {
		return
	}
	if p, err := e.processFor(nil); err == nil {
		e.mu.Lock()
		e.spareFor = &options
		e.mu.Unlock()
		e.makeSpare(p)
	}
}

func (e *Engine) makeSpare(p *process) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if isClosed(p.dead) || e.spare != nil && e.spare.process == p {
		return
	}
	made, options := &spare{process: p, ready: make(chan struct{})}, *e.spareFor
	e.spare = made
	go func() {
		defer close(made.ready)
		if <-p.ready; p.err != nil {
			return
		}
		fresh, err := p.newContext(options)
		if err != nil {
			return
		}
		if _, err := await(context.Background(), browserLimit, fresh.NewPage); err != nil {
			closeContext(fresh, fresh.proxy)
			return
		}
		made.context, made.keep = fresh, context.AfterFunc(p.life, fresh.proxy.Close)
	}()
}

// takeSpare returns nil unless there is a spare context that suits the window.
func (w *Window) takeSpare(p *process) *freshContext {
	e := w.engine
	e.mu.Lock()
	taken := e.spare
	suits := !p.attached && e.spareFor != nil && reflect.DeepEqual(e.spareFor.forContext(nil), w.options.forContext(nil))
	if suits {
		e.spare = nil
	}
	e.mu.Unlock()
	if !suits {
		return nil
	}
	go w.replaceSpare(p)
	if taken == nil || taken.process != p {
		return nil
	}
	if <-taken.ready; taken.context == nil || !taken.keep() {
		return nil
	}
	return taken.context
}

func (w *Window) replaceSpare(p *process) {
	for wait := spareDelay; wait > 0 && w.life.Err() == nil; wait = spareDelay - time.Since(locked(w, func() time.Time { return w.began })) {
		_ = w.pause(w.life, nil, wait)
	}
	w.engine.makeSpare(p)
}
