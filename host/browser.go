package host

import (
	"cmp"
	"context"

	"github.com/bridle/bridle/internal/browser"
)

// browserSettings say which browser a host uses, and what its sessions start with.
type browserSettings struct {
	browser    string
	headed     bool
	earlyStart bool
	defaults   BrowserOptions
}

// BrowserOptions set up one session's part of the browser. What is left empty is as the host has it.
// None names a file or an address, so they can be taken from a client.
type BrowserOptions struct {
	// Width and Height are those of new tabs, in CSS pixels.
	Width  int `json:"width,omitempty"`
	Height int `json:"height,omitempty"`
	// DeviceScale is how many of the screen's pixels make a CSS pixel.
	DeviceScale float64 `json:"deviceScale,omitempty"`
	// Device is one of Playwright's, such as "iPhone 15". The fields that are set here come before its own.
	Device    string `json:"device,omitempty"`
	UserAgent string `json:"userAgent,omitempty"`
	// StorageState holds the cookies and storage to start with, as Playwright saves them.
	StorageState map[string]any `json:"storageState,omitempty"`
	// BrowserbaseAPIKey runs the session in a browser at Browserbase, on that key's account.
	BrowserbaseAPIKey    string `json:"browserbaseApiKey,omitempty"`
	BrowserbaseProjectID string `json:"browserbaseProjectId,omitempty"`
}

// WithBrowser names the browser: a path, a program on PATH, or "chromium", "chrome" or
// "edge". By default the first one found is used, the headless shell first.
func WithBrowser(pathOrName string) Option {
	return func(s *settings) { s.browser = pathOrName }
}

// WithWindow shows the browser's window.
func WithWindow() Option {
	return func(s *settings) { s.headed = true }
}

// WithEarlyStart starts the browser at once, so that it gets ready while plugins load.
func WithEarlyStart() Option {
	return func(s *settings) { s.earlyStart = true }
}

// WithViewport sets the size of new tabs in CSS pixels. The default is 1280 by 720.
func WithViewport(width, height int) Option {
	return func(s *settings) { s.defaults.Width, s.defaults.Height = width, height }
}

// WithDeviceScale sets how many of the screen's pixels make a CSS pixel. The default is 1.
func WithDeviceScale(scale float64) Option {
	return func(s *settings) { s.defaults.DeviceScale = scale }
}

func defaultBrowserSettings() browserSettings {
	return browserSettings{defaults: BrowserOptions{Width: 1280, Height: 720, DeviceScale: 1}}
}

func (o BrowserOptions) check() error {
	if min(o.Width, o.Height) < 100 || max(o.Width, o.Height) > 8000 {
		return invalidSettings("A viewport of %d by %d is out of range.", o.Width, o.Height).WithFix("Keep each side between 100 and 8000 pixels.")
	}
	if !(o.DeviceScale >= 0.5 && o.DeviceScale <= 4) {
		return invalidSettings("A device scale of %g is out of range.", o.DeviceScale).WithFix("Keep it between 0.5 and 4.")
	}
	return nil
}

// startEngine comes before the policy files are read, so that an early start overlaps with that.
func (h *Host) startEngine() error {
	s := h.settings
	if err := s.defaults.check(); err != nil {
		return err
	}
	if s.browser != "" {
		if _, err := browser.FindExecutable(s.browser, s.headed); err != nil {
			return err
		}
	}
	h.engine = browser.NewEngine(browser.EngineOptions{Executable: s.browser, Headed: s.headed, Logger: s.logger, AskWithoutWindow: h.decideAlone})
	if s.earlyStart {
		h.engine.Start()
	}
	return nil
}

// newWindow completes a session's window with the host's settings and the session's own.
func (h *Host) newWindow(window browser.WindowOptions, own BrowserOptions) (*browser.Window, error) {
	given := h.settings.defaults
	own.Width, own.Height, own.DeviceScale = cmp.Or(own.Width, given.Width), cmp.Or(own.Height, given.Height), cmp.Or(own.DeviceScale, given.DeviceScale)
	if err := own.check(); err != nil {
		return nil, err
	}
	window.Width, window.Height, window.DeviceScale = own.Width, own.Height, own.DeviceScale
	return h.engine.NewWindow(window), nil
}

// Install fetches Playwright's driver if it is missing, as the first use of a browser
// would, and returns the path of the browser that these options choose.
func Install(ctx context.Context, options ...Option) (browserPath string, err error) {
	s := settingsFrom(options)
	if _, err := browser.InstallDriver(ctx, s.logger); err != nil {
		return "", err
	}
	return browser.FindExecutable(s.browser, s.headed)
}
