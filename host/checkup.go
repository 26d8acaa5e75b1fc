package host

import (
	"os"
	"runtime"
)

// HasDisplay reports whether a browser's window could be shown.
func HasDisplay() bool {
	return runtime.GOOS == "darwin" || runtime.GOOS == "windows" || os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY") != ""
}

// CheckSettings returns the paths of the policy files that a host would obey, or the first fault
// in those or in the browser's settings. Unlike [New], it opens no log and loads no plugin.
func CheckSettings(options ...Option) (policyPaths []string, err error) {
	s := settingsFrom(options)
	files, err := loadPolicyFiles(s)
	if err == nil {
		_, err = newPolicySet(s, files)
	}
	if err == nil {
		err = s.check()
	}
	for _, file := range files {
		policyPaths = append(policyPaths, file.Path)
	}
	return policyPaths, err
}
