package browser

import (
	"cmp"
	"context"
	"regexp"
	"strings"

	"github.com/mxschmitt/playwright-go"

	"github.com/bridle/bridle/actionabi"
)

// AsStarted is the device, or the value of a media feature, that the session started with.
const AsStarted = "default"

// Emulation is what to change. What is empty stays as it is.
type Emulation struct {
	Device                                                    string
	ColorScheme, ReducedMotion, ForcedColors, Contrast, Media string
	Offline                                                   *bool
}

// emulation is what every tab is to have. Each catches up when it is next used.
type emulation struct {
	device  *playwright.DeviceDescriptor
	media   playwright.PageEmulateMediaOptions
	offline bool
}

// Emulate changes how the browser presents itself to pages.
func (w *Window) Emulate(ctx context.Context, change Emulation) error {
	t, err := w.readyTab(ctx)
	if err == nil && change.Offline != nil && *change.Offline {
		err = w.unlessGuest("Going offline")
	}
	if err != nil {
		return err
	}
	next := locked(w, func() emulation { return w.emulation })
	if change.Device == AsStarted {
		next.device = w.startingDevice()
	} else if change.Device != "" {
		var unknown *actionabi.Error
		if next.device, unknown = deviceNamed(t.link.process.driver.Devices, change.Device); unknown != nil {
			return unknown
		}
		// A copy counts as a change even for a tab that has been resized since it last had this device.
		next.device = new(*next.device)
	}
	setFeature(&next.media.ColorScheme, change.ColorScheme)
	setFeature(&next.media.ReducedMotion, change.ReducedMotion)
	setFeature(&next.media.ForcedColors, change.ForcedColors)
	setFeature(&next.media.Contrast, change.Contrast)
	setFeature(&next.media.Media, change.Media)

	w.begin()
	w.action.render = true
	if change.Offline != nil {
		next.offline = *change.Offline
		if err := w.withContext(ctx, func(c playwright.BrowserContext) error { return c.SetOffline(next.offline) }); err != nil {
			return err
		}
	}
	w.update(func() { w.emulation = next })
	return t.emulate(ctx)
}

func setFeature[Feature ~string](feature **Feature, value string) {
	if value == AsStarted {
		value = "no-override"
	}
	if value != "" {
		*feature = new(Feature(value))
	}
}

// emulate brings a tab up to date with its window.
func (t *tab) emulate(ctx context.Context) error {
	wanted := locked(t.window, func() emulation { return t.window.emulation })
	if wanted.media != t.emulated.media {
		if _, err := t.link.watch(ctx, pageLimit, true, func() (any, error) { return nil, t.page.EmulateMedia(wanted.media) }); err != nil {
			return err
		}
		t.emulated.media = wanted.media
	}
	if device := wanted.device; device != nil && device != t.emulated.device {
		return t.becomeDevice(ctx, device, *device.Viewport)
	}
	return nil
}

var devicePlatform = regexp.MustCompile(`Android|iPhone|iPad|Macintosh|Windows|Linux x`)

// becomeDevice goes over the tab's own link, since Playwright fixes a device when it makes a context.
func (t *tab) becomeDevice(ctx context.Context, device *playwright.DeviceDescriptor, viewport playwright.Size) error {
	// This sizes the browser's window, where there is one.
	if _, err := t.link.watch(ctx, pageLimit, true, func() (any, error) { return nil, t.page.SetViewportSize(viewport.Width, viewport.Height) }); err != nil {
		return err
	}
	t.window.update(func() { t.width, t.height = viewport.Width, viewport.Height })
	screen, orientation := cmp.Or(device.Screen, &viewport), params{"type": "landscapePrimary", "angle": 0}
	if device.IsMobile && viewport.Width > viewport.Height {
		orientation["angle"] = 90
	} else if device.IsMobile {
		orientation["type"] = "portraitPrimary"
	}
	agent := params{"userAgent": device.UserAgent}
	if device.UserAgent != "" {
		platform := strings.NewReplacer("iPhone", "iOS", "iPad", "iOS", "Macintosh", "macOS", "Linux x", "Linux").Replace(devicePlatform.FindString(device.UserAgent))
		agent["userAgentMetadata"] = params{"mobile": device.IsMobile, "platform": platform, "platformVersion": "", "architecture": "", "model": ""}
	}
	for method, arguments := range map[string]params{
		"Emulation.setDeviceMetricsOverride": {
			"width": viewport.Width, "height": viewport.Height, "screenWidth": screen.Width, "screenHeight": screen.Height,
			"deviceScaleFactor": device.DeviceScaleFactor, "mobile": device.IsMobile, "screenOrientation": orientation,
		},
		"Emulation.setTouchEmulationEnabled": {"enabled": device.HasTouch},
		"Emulation.setUserAgentOverride":     agent,
	} {
		if err := t.link.send(ctx, method, arguments, nil); err != nil {
			return err
		}
	}
	t.emulated.device = device
	return nil
}

func (w *Window) startingDevice() *playwright.DeviceDescriptor {
	o := w.options.forContext(nil)
	return &playwright.DeviceDescriptor{
		Viewport: o.Viewport, Screen: o.Screen, DeviceScaleFactor: *o.DeviceScaleFactor, UserAgent: w.options.UserAgent, IsMobile: *o.IsMobile, HasTouch: *o.HasTouch,
	}
}
