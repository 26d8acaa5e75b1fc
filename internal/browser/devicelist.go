package browser

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/mxschmitt/playwright-go"

	"github.com/bridle/bridle/actionabi"
)

// Device is one of Playwright's.
type Device struct {
	Width, Height int
	Scale         float64
	Disguise
}

type deviceList struct {
	mu     sync.Mutex
	byName map[string]*playwright.DeviceDescriptor
}

// Device starts no browser, but its first call runs the driver, which has the list.
func (e *Engine) Device(name string) (Device, error) {
	e.devices.mu.Lock()
	defer e.devices.mu.Unlock()
	if e.devices.byName == nil {
		driver, err := startDriver(context.Background(), e.options.Logger)
		if err != nil {
			return Device{}, err
		}
		e.devices.byName = driver.Devices
		_ = awaitDone(context.Background(), closeLimit, driver.Stop)
	}
	found, failure := deviceNamed(e.devices.byName, name)
	if failure != nil {
		failure.Type = actionabi.InvalidSettings
		return Device{}, failure
	}
	device := Device{found.Viewport.Width, found.Viewport.Height, found.DeviceScaleFactor, Disguise{UserAgent: found.UserAgent, Mobile: found.IsMobile, Touch: found.HasTouch}}
	if found.Screen != nil {
		device.Display.Width, device.Display.Height = found.Screen.Width, found.Screen.Height
	}
	return device, nil
}

// deviceNamed ignores letter case and spaces.
func deviceNamed(devices map[string]*playwright.DeviceDescriptor, name string) (*playwright.DeviceDescriptor, *actionabi.Error) {
	fold := func(text string) string { return strings.Join(strings.Fields(strings.ToLower(text)), "") }
	wanted := fold(name)
	var similar []string
	for _, known := range slices.Sorted(maps.Keys(devices)) {
		if fold(known) == wanted {
			return devices[known], nil
		}
		if strings.HasPrefix(fold(known), wanted[:min(5, len(wanted))]) && !strings.HasSuffix(known, " landscape") {
			similar = append(similar, known)
		}
	}
	if len(similar) == 0 || wanted == "" {
		similar = []string{"iPhone 15", "Pixel 7", "iPad Mini", "Desktop Chrome"}
	}
	return nil, actionabi.Errorf(actionabi.InvalidArguments, "There is no device %.60q.", name).WithFix("Name one of Playwright's, such as %s.", strings.Join(similar[:min(12, len(similar))], ", "))
}
