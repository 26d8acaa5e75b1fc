package host

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/bridle/bridle/internal/browser"
	"github.com/bridle/bridle/internal/browserbase"
)

const longestUserAgent = 1000

func badViewport(width, height int) error {
	return invalidSettings("A viewport of %d by %d is out of range.", width, height).WithFix("Keep each side between 100 and 8000 pixels.")
}

func badScale(scale float64) error {
	return invalidSettings("A device scale of %g is out of range.", scale).WithFix("Keep it between 0.5 and 4.")
}

func (o BrowserOptions) check() error {
	outOfRange := func(side int) bool { return side != 0 && (side < 100 || side > 8000) }
	switch {
	case outOfRange(o.Width) || outOfRange(o.Height):
		return badViewport(o.Width, o.Height)
	case o.DeviceScale != 0 && !(o.DeviceScale >= 0.5 && o.DeviceScale <= 4):
		return badScale(o.DeviceScale)
	case len(o.UserAgent) > longestUserAgent || strings.ContainsFunc(o.UserAgent, unicode.IsControl):
		return invalidSettings("The user agent is not one line of at most %d characters.", longestUserAgent).WithFix("Give it as a browser would send it.")
	case strings.ContainsFunc(o.BrowserbaseAPIKey, func(r rune) bool { return r <= ' ' || r > '~' }):
		return invalidSettings("The Browserbase key has a space, or a character that no key has.").WithFix("Copy it again.")
	}
	return nil
}

// checkAddress leaves the address out of its error, since it may hold a password.
func checkAddress(what, address string, schemes ...string) error {
	if parsed, err := url.Parse(address); address != "" && (err != nil || parsed.Host == "" || !slices.Contains(schemes, parsed.Scheme)) {
		return invalidSettings("%s is not a whole address.", what).WithFix("Start it with %s://.", strings.Join(schemes, ":// or "))
	}
	return nil
}

func (s browserSettings) check() error {
	rents := s.defaults.BrowserbaseAPIKey != ""
	switch {
	case s.profile != "" && s.isolated:
		return invalidSettings("--isolated keeps nothing, and --user-data-dir keeps a profile.").WithFix("Give one of them.")
	case s.profile != "" && (s.endpoint != "" || rents), s.endpoint != "" && rents:
		return invalidSettings("--user-data-dir, --cdp-endpoint and --browserbase each choose a browser.").WithFix("Give one of them.")
	case s.saveStorage && s.storageFile == "":
		return invalidSettings("There is no file to save the sign-ins to.").WithFix("Name one with --storage-state.")
	}
	return cmp.Or(s.badSize, s.defaults.check(),
		checkAddress("The base URL", s.baseURL, "http", "https"),
		checkAddress("Browserbase's address", s.browserbaseURL, "https", "http"),
		checkAddress("The CDP endpoint", s.endpoint, "http", "https", "ws", "wss"))
}

func (s browserSettings) showsWindow() bool {
	if s.headed || !s.windowIfPossible || !HasDisplay() {
		return s.headed
	}
	_, err := browser.FindExecutable(s.browser, true)
	return err == nil
}

// startEngine comes before the policy files are read, so that an early start overlaps with that.
func (h *Host) startEngine() error {
	s := h.settings
	if err := s.check(); err != nil {
		return err
	}
	options := browser.EngineOptions{
		Executable: s.browser, Headed: s.showsWindow(), NoSandbox: s.noSandbox, Isolated: s.isolated,
		Logger: s.logger, AskWithoutWindow: h.decideAlone,
	}
	if scheme, rest, found := strings.Cut(s.endpoint, "://"); found {
		options.Endpoint = strings.ToLower(scheme) + "://" + rest
	}
	var err error
	if s.profile != "" {
		if options.Profile, err = filepath.Abs(s.profile); err != nil {
			return invalidSettings("The profile's folder has no full path: %w.", err).WithFix("Give --user-data-dir an absolute path.")
		}
	}
	if s.browser != "" {
		if _, err := browser.FindExecutable(s.browser, options.Headed); err != nil {
			return err
		}
	}
	h.engine = browser.NewEngine(options)
	if s.earlyStart && s.defaults.BrowserbaseAPIKey == "" {
		h.engine.Start()
	}
	return nil
}

// admitBrowser refuses browser settings with which no session could open.
func (h *Host) admitBrowser() error {
	var window browser.WindowOptions
	if err := cmp.Or(h.checkProfiles(), h.setUp(&window, SessionOptions{}), window.SignIns.Check()); err != nil {
		return err
	}
	if h.settings.spareSession && window.Rent == nil {
		h.engine.KeepSpare(window)
	}
	return nil
}

func (h *Host) newWindow(window browser.WindowOptions, session SessionOptions) (*browser.Window, error) {
	if err := cmp.Or(session.Browser.check(), h.setUp(&window, session)); err != nil {
		return nil, err
	}
	return h.engine.NewWindow(window), nil
}

// setUp completes a window's options with the host's settings, and then the session's own.
func (h *Host) setUp(window *browser.WindowOptions, session SessionOptions) (err error) {
	s, own := h.settings, session.Browser
	window.Width, window.Height, window.DeviceScale = 1280, 720, 1
	window.IgnoreHTTPSErrors, window.BaseURL = s.ignoreHTTPSErrors, s.baseURL
	for _, given := range []BrowserOptions{s.defaults, own} {
		if given.Device != "" {
			device, err := h.engine.Device(given.Device)
			if err != nil {
				return err
			}
			window.Width, window.Height, window.DeviceScale, window.Disguise = device.Width, device.Height, device.Scale, device.Disguise
		}
		window.Width, window.Height = cmp.Or(given.Width, window.Width), cmp.Or(given.Height, window.Height)
		window.DeviceScale, window.UserAgent = cmp.Or(given.DeviceScale, window.DeviceScale), cmp.Or(given.UserAgent, window.UserAgent)
	}
	window.SignIns = browser.SignIns{File: s.storageFile, Save: s.saveStorage}
	if own.StorageState != nil {
		state, err := json.Marshal(own.StorageState)
		if err != nil {
			return invalidSettings("The storage state cannot be written as JSON: %w.", err).WithFix("Give it as it was read from JSON.")
		}
		window.SignIns = browser.SignIns{State: state}
		if err := window.SignIns.Check(); err != nil {
			return err
		}
	}

	account := browserbase.Account{APIKey: s.defaults.BrowserbaseAPIKey, ProjectID: cmp.Or(own.BrowserbaseProjectID, s.defaults.BrowserbaseProjectID), BaseURL: s.browserbaseURL}
	if own.BrowserbaseAPIKey != "" {
		account.APIKey, account.ProjectID = own.BrowserbaseAPIKey, own.BrowserbaseProjectID
		// An account's holder can watch its browsers, and attach to them.
		if h.secrets != nil || window.SignIns.File != "" {
			return invalidSettings("A session cannot bring its own Browserbase key to a host that has secrets or saved sign-ins.").WithFix("Leave browserbaseApiKey out.")
		}
	}
	switch {
	case account.APIKey != "":
		window.Rent = h.renting(account, window.Width, window.Height)
		return h.checkAttaching(session)
	case account.ProjectID != "":
		return invalidSettings("There is a Browserbase project, but no key.").WithFix("Give browserbaseApiKey too.")
	case s.profile != "" && (window.SignIns.File != "" || window.SignIns.State != nil):
		return invalidSettings("A storage state would replace the sign-ins of the profile.").WithFix("Leave out the storage state, or --user-data-dir.")
	case s.endpoint != "" && !s.isolated && window.NeedsContext():
		return invalidSettings("An attached browser's own profile cannot be given a device, a scale, a user agent, a storage state or --ignore-https-errors.").
			WithFix("Add --isolated, which gives each session a context of its own.")
	case s.endpoint != "":
		return h.checkAttaching(session)
	}
	return nil
}

func (h *Host) renting(account browserbase.Account, width, height int) func(context.Context) (browser.Rental, error) {
	logger := h.settings.logger
	return func(ctx context.Context) (browser.Rental, error) {
		session, err := account.Create(ctx, width, height)
		if err != nil {
			return browser.Rental{}, err
		}
		logger.Info("started a Browserbase session", "id", session.ID)
		return browser.Rental{Endpoint: session.ConnectURL, Release: func() {
			if err := account.Release(session.ID); err != nil {
				logger.Warn("a Browserbase session could not be released", "id", session.ID, "error", err)
			}
		}}, nil
	}
}

// Install fetches Playwright's driver if it is missing, as the first use of a browser
// would, and returns the path of the browser that these options choose.
func Install(ctx context.Context, options ...Option) (browserPath string, err error) {
	s := settingsFrom(options)
	if _, err := browser.InstallDriver(ctx, s.logger); err != nil {
		return "", err
	}
	return browser.FindExecutable(s.browser, s.showsWindow())
}
