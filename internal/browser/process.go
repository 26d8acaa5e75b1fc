package browser

import (
	"context"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/mxschmitt/playwright-go"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/devtap"
)

// process is one run of the driver and its browser.
type process struct {
	// tap is nil unless the browser's pipe passes through this program.
	tap    *devtap.Tap
	engine *Engine
	// owner is the window that has this browser to itself, or nil.
	owner *Window
	life  context.Context
	// ready is closed once browser or err is set, and dead, like life, once the browser is gone.
	ready, dead <-chan struct{}
	die         func()
	// stop returns once all that the process held has been given up.
	stop    func()
	err     error
	driver  *playwright.Playwright
	browser playwright.Browser
	// home is the context of the browser's profile, if the owner is to work in that.
	home playwright.BrowserContext
	// attached is set for a browser that somebody else launched, which no proxy holds.
	attached bool
	// undo is what stop must do, in reverse.
	undo []func()
}

// launch starts a browser in place of a dead one, or of nil.
func (e *Engine) launch(owner *Window, earlier *process) *process {
	// It belongs to no caller's context, since other sessions may be waiting for it too.
	life, die := context.WithCancel(context.Background())
	ready := make(chan struct{})
	p := &process{engine: e, owner: owner, life: life, ready: ready, dead: life.Done(), die: die}
	p.stop = sync.OnceFunc(func() {
		die()
		<-ready
		for _, undo := range slices.Backward(p.undo) {
			undo()
		}
	})
	// A dead browser must not go on holding a profile, or costing rent.
	context.AfterFunc(life, p.stop)
	go func() {
		defer close(ready)
		if earlier != nil {
			earlier.stop()
		}
		if p.err = p.start(life); p.err != nil {
			die()
		}
	}()
	return p
}

func (p *process) start(ctx context.Context) (err error) {
	options := p.engine.options
	switch {
	case p.owner != nil && p.owner.options.Rent != nil:
		err = p.rent(ctx)
	case options.Endpoint != "":
		err = p.connect(ctx, options.Endpoint, "Start the browser with --remote-debugging-port, and give --cdp-endpoint that port's address.")
	default:
		err = p.run(ctx)
	}
	if err != nil {
		return err
	}
	p.browser.OnDisconnected(func(playwright.Browser) { p.die() })
	options.Logger.Debug("the browser is ready", "version", p.browser.Version(), "attached", p.attached)
	return p.intercept(ctx)
}

func (p *process) startDriver(ctx context.Context) (err error) {
	if p.driver, err = startDriver(ctx, p.engine.options.Logger); err == nil {
		// The driver closes a browser that it launched, and removes its folders, before it exits.
		p.undo = append(p.undo, func() { _ = awaitDone(context.Background(), browserLimit, p.driver.Stop) })
	}
	return err
}

// run launches an installed browser.
func (p *process) run(ctx context.Context) error {
	options := p.engine.options
	executable, err := FindExecutable(options.Executable, options.Headed)
	if err != nil {
		return err
	}
	options.Logger.Debug("starting the browser", "path", executable)
	launch := playwright.BrowserTypeLaunchOptions{
		ExecutablePath: &executable,
		Headless:       new(!options.Headed),
		Args:           browserFlags,
		// Chromium refuses to run its sandbox as root.
		ChromiumSandbox: new(os.Geteuid() != 0 && !options.NoSandbox),
		// The host decides what Ctrl-C means. The driver ends the browser when its input closes.
		HandleSIGINT: new(false),
	}
	if p.tap = devtap.Open(p.die); p.tap != nil {
		launch.Args, p.undo = append(slices.Clone(launch.Args), p.tap.Flag), append(p.undo, p.tap.Close)
	}
	if options.Profile != "" {
		return p.runWithProfile(ctx, launch)
	}
	if err := p.startDriver(ctx); err != nil {
		return err
	}
	p.browser, err = await(context.WithoutCancel(ctx), launchLimit, func() (playwright.Browser, error) { return p.driver.Chromium.Launch(launch) })
	return launchError(executable, err)
}

func launchError(executable string, err error) error {
	if err == nil {
		return nil
	}
	failure := actionabi.Errorf(actionabi.BrowserUnavailable, "The browser %s did not start: %s.", executable, firstLine(err))
	switch log := err.Error(); {
	case strings.Contains(log, "XServer") || strings.Contains(log, "$DISPLAY"):
		return failure.WithFix("There is no display here. Use --headless.")
	case strings.Contains(log, "No usable sandbox") || strings.Contains(log, "sandboxing failed"):
		return failure.WithFix("Chromium's sandbox cannot work for this user. Allow unprivileged user namespaces, install the chromium-sandbox package, or use --no-sandbox.")
	}
	return failure.WithFix("Check that it runs by itself, or name another with --browser.")
}
