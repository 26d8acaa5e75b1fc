package browser

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/gofrs/flock"
	"github.com/mxschmitt/playwright-go"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/weburl"
)

// runWithProfile launches a browser behind its owner's proxy.
func (p *process) runWithProfile(ctx context.Context, launch playwright.BrowserTypeLaunchOptions) error {
	folder := p.engine.options.Profile
	if err := p.lockProfile(folder); err != nil {
		return err
	}
	proxy, err := startProxy(func() *Window { return p.owner })
	if err != nil {
		return err
	}
	p.undo = append(p.undo, proxy.Close)
	launch.Args = slices.Concat(launch.Args, profileFlags)
	var both playwright.BrowserTypeLaunchPersistentContextOptions
	if err := cmp.Or(decode(launch, &both), decode(p.owner.options.forContext(proxy), &both), p.startDriver(ctx)); err != nil {
		return err
	}
	p.home, err = await(context.WithoutCancel(ctx), launchLimit, func() (playwright.BrowserContext, error) {
		return p.driver.Chromium.LaunchPersistentContext(folder, both)
	})
	if err != nil {
		return launchError(*launch.ExecutablePath, err)
	}
	p.browser = p.home.Browser()
	return launchError(*launch.ExecutablePath, awaitDone(ctx, browserLimit, p.dropRefusedWorkers))
}

// lockProfile is needed because the headless shell takes no lock, and heeds none.
func (p *process) lockProfile(folder string) error {
	lock, locked := flock.New(filepath.Join(folder, "bridle.lock")), false
	err := os.MkdirAll(folder, 0o700)
	if err == nil {
		locked, err = lock.TryLock()
	}
	if err != nil {
		return actionabi.Errorf(actionabi.InvalidSettings, "The profile cannot be opened: %w.", err).WithFix("Give --user-data-dir a folder that you can write to.")
	}
	p.undo = append(p.undo, func() { _ = lock.Close() })
	if !locked || chromiumHolds(folder) {
		return actionabi.Errorf(actionabi.BrowserUnavailable, "Another process is using the profile %s.", folder).
			WithFix("Close it first, give --user-data-dir another folder, or use --isolated.")
	}
	return nil
}

// chromiumHolds reads full Chromium's own lock, a link to "HOST-PID".
func chromiumHolds(folder string) bool {
	holder, _ := os.Readlink(filepath.Join(folder, "SingletonLock"))
	id, err := strconv.Atoi(holder[strings.LastIndex(holder, "-")+1:])
	if err != nil {
		return false
	}
	running, err := os.FindProcess(id)
	return err == nil && running.Signal(syscall.Signal(0)) == nil
}

// mayShow reports whether the policies would open an address without asking a person.
func (w *Window) mayShow(address string) bool {
	parsed, err := weburl.Parse(address)
	return err == nil && w.options.Ask(w.life, actionabi.Question{Kind: actionabi.AboutNavigation, Navigation: &actionabi.NavigationQuestion{URL: parsed, Subframe: true}}) == nil
}

// dropRefusedWorkers unregisters the service workers that a profile has kept for sites that are
// not allowed now. They would serve those sites' pages with no request to hold.
func (p *process) dropRefusedWorkers() error {
	session, err := p.home.NewCDPSession(p.home.Pages()[0])
	if err != nil {
		return err
	}
	defer func() { _ = session.Detach() }()
	reports := make(chan map[string]any, 1)
	session.Once("ServiceWorker.workerRegistrationUpdated", func(report map[string]any) { reports <- report })
	if _, err := session.Send("ServiceWorker.enable", nil); err != nil {
		return err
	}
	// The first report lists them all.
	var listed struct{ Registrations []struct{ ScopeURL string } }
	select {
	case report := <-reports:
		_ = decode(report, &listed)
	case <-p.dead:
		return errBrowserGone
	}
	for _, worker := range listed.Registrations {
		if weburl.Origin(worker.ScopeURL) != "" && !p.owner.mayShow(worker.ScopeURL) {
			if _, err := session.Send("ServiceWorker.unregister", params{"scopeURL": worker.ScopeURL}); err != nil {
				return err
			}
		}
	}
	return nil
}
