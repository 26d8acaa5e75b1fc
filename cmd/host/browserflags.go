package main

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/bridle/bridle/host"
)

// browserSettings are those that choose and set up the browser.
type browserSettings struct {
	// The Browserbase settings come from a task file.
	browserbaseKey, browserbaseProject string
}

func (s *settings) browserFlags(f *pflag.FlagSet) {
	f.Func("browser", "the browser's `PATH`, a program on the PATH, or chromium, chrome or edge", option(s, text, host.WithBrowser))
	f.BoolFunc("headed", "show the browser's window", func(value string) error {
		headed, err := strconv.ParseBool(value)
		if headed {
			s.options = append(s.options, host.WithWindow())
		}
		return err
	})
	f.Func("viewport-size", "the size of a tab, as `WxH` (default 1280x720)", option(s, size, func(size [2]int) host.Option { return host.WithViewport(size[0], size[1]) }))
	f.Func("device-scale", "draw `N` pixels for each CSS pixel (default 1)", option(s, positive, host.WithDeviceScale))
}

// browserOptions are those that can be made only once all the settings are known.
func (s *settings) browserOptions() ([]host.Option, error) {
	if s.browserbaseKey+s.browserbaseProject != "" {
		return nil, badUsage("%s asks for a Browserbase session, and bridle runs its own browser.", s.taskFile).WithFix("Remove browserbaseApiKey and browserbaseProjectId.")
	}
	return nil, nil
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
