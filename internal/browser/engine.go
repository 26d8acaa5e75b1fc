package browser

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"

	"github.com/bridle/bridle/actionabi"
)

// EngineOptions say which browser to run, and how.
type EngineOptions struct {
	// Executable is what [FindExecutable] takes.
	Executable        string
	Headed, NoSandbox bool
	// Profile is the absolute path of a profile's folder, which one window has at a time.
	Profile string
	// Endpoint is the DevTools address of a browser to attach to. One window at a time has its
	// profile, unless Isolated gives each a context.
	Endpoint string
	Isolated bool
	Logger   *slog.Logger
	// AskWithoutWindow decides on the navigation or connection of a frame whose window is not known.
	AskWithoutWindow func(actionabi.Question) error
}

// Engine is one browser shared by many windows, and those that windows rent. Each starts on
// first use, and again after it has died. It is safe for concurrent use.
type Engine struct {
	options EngineOptions

	mu sync.Mutex
	// processes holds each rented browser under its window, and the engine's own under nil.
	processes map[*Window]*process
	closed    bool
	windows   map[*Window]bool
	spare     *spare
	// spareFor is nil unless a spare context is kept.
	spareFor *WindowOptions

	devices deviceList
}

// NewEngine starts nothing.
func NewEngine(options EngineOptions) *Engine {
	return &Engine{options: options, windows: map[*Window]bool{}, processes: map[*Window]*process{}}
}

func (e *Engine) openWindows() []*Window {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Collect(maps.Keys(e.windows))
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

// Start launches the browser that windows share, without waiting for it. A profile or another's
// browser is left alone until a window needs it.
func (e *Engine) Start() {
	if e.launchesShared() {
		_, _ = e.processFor(nil)
	}
}

func (e *Engine) launchesShared() bool { return e.options.Profile == "" && e.options.Endpoint == "" }

var (
	errClosed = actionabi.Errorf(actionabi.BrowserUnavailable, "The session or its host has been closed.").WithFix("Open a new one.")

	errProfileTaken = actionabi.Errorf(actionabi.BrowserUnavailable, "Another session is using the browser's profile, which serves one at a time.").
			WithFix("Close that session first, or use --isolated, where each session has cookies of its own.")
)

// processFor returns the browser of a window, which may not be ready yet. w is nil only where
// the engine launches a shared one.
func (e *Engine) processFor(w *Window) (*process, error) {
	var renter, owner *Window
	switch {
	case w != nil && w.options.Rent != nil:
		renter, owner = w, w
	case !e.launchesShared() && !e.options.Isolated:
		owner = w
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	p := e.processes[renter]
	switch {
	case e.closed || w != nil && w.life.Err() != nil:
		return nil, errClosed
	case p == nil || isClosed(p.dead):
		p = e.launch(owner, p)
		e.processes[renter] = p
	case p.owner != owner:
		return nil, errProfileTaken
	}
	return p, nil
}

// running waits for [Engine.processFor].
func (e *Engine) running(ctx context.Context, w *Window) (*process, error) {
	p, err := e.processFor(w)
	if err != nil {
		return nil, err
	}
	select {
	case <-p.ready:
		return p, p.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// forget ends the browser that a closed window had to itself, if it had one.
func (e *Engine) forget(w *Window) {
	e.mu.Lock()
	theirs := []*process{e.processes[nil], e.processes[w]}
	delete(e.windows, w)
	e.mu.Unlock()
	for _, p := range theirs {
		if p != nil && p.owner == w {
			p.stop()
		}
	}
	// Until now it had to be there for Close to wait for.
	e.mu.Lock()
	defer e.mu.Unlock()
	delete(e.processes, w)
}

// Close ends every browser that was launched or rented, and lets go of one that was attached to.
func (e *Engine) Close() {
	e.mu.Lock()
	processes := slices.Collect(maps.Values(e.processes))
	e.closed = true
	e.mu.Unlock()
	var group sync.WaitGroup
	for _, p := range processes {
		group.Go(p.stop)
	}
	group.Wait()
}
