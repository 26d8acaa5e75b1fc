package host

// browserSettings say which browser a host uses, and what its sessions start with.
type browserSettings struct {
	browser string
	// windowIfPossible counts only while headed is not set.
	headed, windowIfPossible     bool
	noSandbox, ignoreHTTPSErrors bool
	earlyStart, spareSession     bool
	// defaults holds only what was given, so that it comes before a device's own figures.
	defaults    BrowserOptions
	storageFile string
	saveStorage bool
	profile     string
	endpoint    string
	isolated    bool
	// badSize is set by a size or scale of zero, which defaults cannot tell from none.
	badSize                 error
	baseURL, browserbaseURL string
	blocked                 []string
	requestChecks           bool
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

// WithWindowIfPossible shows the window where there is a display, and a browser that has one.
func WithWindowIfPossible() Option {
	return func(s *settings) { s.windowIfPossible = true }
}

// WithoutSandbox turns Chromium's sandbox off, for a container in which it cannot work.
func WithoutSandbox() Option {
	return func(s *settings) { s.noSandbox = true }
}

// WithEarlyStart starts the browser at once, so that it gets ready while plugins load.
func WithEarlyStart() Option {
	return func(s *settings) { s.earlyStart = true }
}

// WithSpareSession starts the browser at once, and keeps an unused context with a blank tab
// ready for the next session. It has no effect with a profile or another's browser.
func WithSpareSession() Option {
	return func(s *settings) { s.spareSession = true }
}

// WithViewport sets the size of new tabs in CSS pixels. The default is 1280 by 720.
func WithViewport(width, height int) Option {
	return func(s *settings) {
		if s.defaults.Width, s.defaults.Height = width, height; width == 0 || height == 0 {
			s.badSize = badViewport(width, height)
		}
	}
}

// WithDeviceScale sets how many of the screen's pixels make a CSS pixel. The default is 1.
func WithDeviceScale(scale float64) Option {
	return func(s *settings) {
		if s.defaults.DeviceScale = scale; scale == 0 {
			s.badSize = badScale(scale)
		}
	}
}

// WithDevice has tabs pass for one of Playwright's devices, such as "iPhone 15". A viewport,
// scale or user agent that is also set comes before the device's.
func WithDevice(name string) Option {
	return func(s *settings) { s.defaults.Device = name }
}

// WithUserAgent sets the User-Agent that sites see.
func WithUserAgent(userAgent string) Option {
	return func(s *settings) { s.defaults.UserAgent = userAgent }
}

// WithHTTPSErrorsIgnored has the browser accept any certificate.
func WithHTTPSErrorsIgnored() Option {
	return func(s *settings) { s.ignoreHTTPSErrors = true }
}

// WithBaseURL sets where the relative addresses of goto, tab-new and a task's StartURL start.
func WithBaseURL(address string) Option {
	return func(s *settings) { s.baseURL = address }
}

// WithStorageState starts every session with the cookies and storage in a file of Playwright's
// format. With save, each session writes its own back as it closes, and the file need not exist.
func WithStorageState(path string, save bool) Option {
	return func(s *settings) { s.storageFile, s.saveStorage = path, save }
}

// WithProfile keeps the browser's profile in a folder. One session has it at a time.
func WithProfile(folder string) Option {
	return func(s *settings) { s.profile = folder }
}

// WithCDPEndpoint attaches to a running browser at its DevTools address. One session at a time
// works in that browser's own profile, unless [WithIsolation] is given too.
func WithCDPEndpoint(address string) Option {
	return func(s *settings) { s.endpoint = address }
}

// WithIsolation gives each session a context of its own in an attached browser, as each has in
// one that the host launches.
func WithIsolation() Option {
	return func(s *settings) { s.isolated = true }
}

// WithBrowserbase runs each session in a browser at Browserbase, which is released when the
// session closes. projectID may be empty.
func WithBrowserbase(apiKey, projectID string) Option {
	return func(s *settings) { s.defaults.BrowserbaseAPIKey, s.defaults.BrowserbaseProjectID = apiKey, projectID }
}

// WithBrowserbaseURL replaces https://api.browserbase.com, for the host's key and sessions' own.
func WithBrowserbaseURL(address string) Option {
	return func(s *settings) { s.browserbaseURL = address }
}

// WithRequestChecks accepts that in an attached browser, which no proxy holds, the lists of
// allowed and blocked hosts and added policies are applied to requests only. A policy file
// accepts that for itself.
func WithRequestChecks() Option {
	return func(s *settings) { s.requestChecks = true }
}

// WithBlockedHosts denies these hosts, whatever else allows them. The rules are those of [WithAllowedHosts].
func WithBlockedHosts(rules ...string) Option {
	return func(s *settings) { s.blocked = append(s.blocked, rules...) }
}
