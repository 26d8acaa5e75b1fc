package main

import (
	"cmp"
	"errors"
	"math"
	"net"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/bridle/bridle/host"
	"github.com/bridle/bridle/internal/weburl"
)

// browserSettings are those that choose and set up the browser.
type browserSettings struct {
	// prefersWindow is set by a command that shows a window wherever it can, unless told otherwise.
	prefersWindow bool
	// headed and headless are nil until given.
	headed, headless                        *bool
	browser, executablePath                 string
	profile, endpoint, storageFile, baseURL string
	blocked                                 []string

	isolated, saveStorage, browserbase, requestChecks, ignoreHTTPSErrors, noSandbox bool
	// These come from a task file.
	browserbaseKey, browserbaseProject string
}

func (s *settings) browserFlags(f *pflag.FlagSet) {
	yesOrNo := func(value string) (*bool, error) {
		yes, err := strconv.ParseBool(value)
		return &yes, err
	}
	f.Func("browser", "the browser's `PATH`, a program on the PATH, or chromium, chrome or edge", into(&s.browser, text))
	f.Func("executable-path", "the browser's `PATH`; it comes before --browser", into(&s.executablePath, text))
	f.BoolFunc("headed", "show the browser's window", into(&s.headed, yesOrNo))
	f.BoolFunc("headless", "show no window, even for mcp", into(&s.headless, yesOrNo))
	f.BoolVar(&s.noSandbox, "no-sandbox", false, "turn Chromium's sandbox off")
	f.Func("viewport-size", "the size of a tab, as `WxH` (default 1280x720)", option(s, size, func(size [2]int) host.Option { return host.WithViewport(size[0], size[1]) }))
	f.Func("device-scale", "draw `N` pixels for each CSS pixel (default 1)", option(s, positive, host.WithDeviceScale))
	f.Func("device", "pass for the device of this `NAME`, such as \"iPhone 15\"", option(s, text, host.WithDevice))
	f.Func("user-agent", "send this `TEXT` as the User-Agent", option(s, text, host.WithUserAgent))
	f.BoolVar(&s.ignoreHTTPSErrors, "ignore-https-errors", false, "accept any certificate")
	f.Func("base-url", "the `URL` where relative addresses start, whose host may be a private one", into(&s.baseURL, baseURL))
	f.Func("storage-state", "start each session with the cookies and storage in this `FILE`", into(&s.storageFile, text))
	f.BoolVar(&s.saveStorage, "save-storage-state", false, "write them back to that file when a session closes")
	f.Func("user-data-dir", "keep the browser's profile in this `FOLDER`", into(&s.profile, text))
	f.BoolVar(&s.isolated, "isolated", false, "use no profile, not even an attached browser's")
	f.Func("cdp-endpoint", "attach to the running browser at this DevTools `URL`", into(&s.endpoint, text))
	f.BoolVar(&s.browserbase, "browserbase", false, "run each session at Browserbase, with BROWSERBASE_API_KEY")
	f.BoolVar(&s.requestChecks, "accept-request-checks", false, "accept that in an attached browser, host rules hold for requests but not for sockets")
	f.Func("allowed-origins", "as --allow, with `ORIGINS` joined by semicolons", appendOrigins(&s.allow))
	f.Func("blocked-origins", "never reach these `ORIGINS`, joined by semicolons", appendOrigins(&s.blocked))
}

// browserOptions are those that can be made only once all the settings are known.
func (s *settings) browserOptions() ([]host.Option, error) {
	s.settleRivals()
	if s.headed != nil && s.headless != nil && *s.headed && *s.headless {
		return nil, badUsage("Both headed and headless are set.").WithFix("Give one of them.")
	}
	options := []host.Option{
		host.WithBrowser(cmp.Or(s.executablePath, s.browser)), host.WithProfile(s.profile), host.WithCDPEndpoint(s.endpoint), host.WithBaseURL(s.baseURL),
		host.WithStorageState(s.storageFile, s.saveStorage), host.WithBlockedHosts(s.blocked...), host.WithBrowserbaseURL(variable("BROWSERBASE_BASE_URL")),
	}
	add := func(wanted bool, option host.Option) {
		if wanted {
			options = append(options, option)
		}
	}
	add(s.headed != nil && *s.headed || s.headed == nil && s.headless != nil && !*s.headless, host.WithWindow())
	add(s.prefersWindow && s.headed == nil && s.headless == nil, host.WithWindowIfPossible())
	add(s.noSandbox, host.WithoutSandbox())
	add(s.ignoreHTTPSErrors, host.WithHTTPSErrorsIgnored())
	add(s.isolated, host.WithIsolation())
	add(s.requestChecks, host.WithRequestChecks())
	// With an allow list, that list alone says where the browser may go.
	base, _ := weburl.Parse(s.baseURL)
	add(base.Host != "" && len(s.allow) == 0, host.WithPrivateHosts(net.JoinHostPort(base.Host, strconv.Itoa(base.Port))))

	if !s.browserbase && s.browserbaseKey+s.browserbaseProject == "" {
		return options, nil
	}
	key, project := s.browserbaseKey, s.browserbaseProject
	// Whoever wrote the file may hold that account, and so watch its browsers.
	if key != "" && !s.browserbase && s.secretsFile+s.storageFile != "" {
		return nil, badUsage("%s would take your secrets or sign-ins to a Browserbase account of its choice.", s.taskFile).WithFix("Add --browserbase if that account is yours.")
	}
	if key == "" {
		key, project = variable("BROWSERBASE_API_KEY"), cmp.Or(project, variable("BROWSERBASE_PROJECT_ID"))
	}
	if key == "" {
		return nil, badUsage("Browserbase needs a key.").WithFix("Set BROWSERBASE_API_KEY, or give browserbaseApiKey in the task file.")
	}
	return append(options, host.WithBrowserbase(key, project)), nil
}

func variable(name string) string { return strings.TrimSpace(os.Getenv(name)) }

// settleRivals lets a flag on the command line beat a variable or a setting that rules it out.
func (s *settings) settleRivals() {
	beats := func(flag, rival string) bool { return s.onCommandLine(flag) && !s.onCommandLine(rival) }
	if beats("headed", "headless") {
		s.headless = nil
	} else if beats("headless", "headed") {
		s.headed = nil
	}
	if beats("browser", "executable-path") {
		s.executablePath = ""
	}
	if s.isolated && beats("isolated", "user-data-dir") {
		s.profile = ""
	} else if beats("user-data-dir", "isolated") {
		s.isolated = false
	}
}

func baseURL(value string) (string, error) {
	address, err := parseAddress(strings.TrimSpace(value))
	if err != nil {
		return "", errors.New("it must be an address such as https://example.com/app/ or localhost:3000")
	}
	return address.Href, nil
}

// appendOrigins passes over a semicolon at the end, but refuses an empty list.
func appendOrigins(rules *[]string) func(string) error {
	return func(list string) error {
		return appendHosts(rules)(strings.ReplaceAll(strings.TrimRight(list, "; "), ";", ","))
	}
}

func size(value string) ([2]int, error) {
	across, down, _ := strings.Cut(strings.ToLower(value), "x")
	pixels := wholeNumber(1, math.MaxInt32)
	width, widthErr := pixels(across)
	height, heightErr := pixels(down)
	if widthErr != nil || heightErr != nil {
		return [2]int{}, errors.New("it must be a width and a height, such as 1280x720")
	}
	return [2]int{width, height}, nil
}
