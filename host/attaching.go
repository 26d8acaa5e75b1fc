package host

import (
	"slices"

	"github.com/bridle/bridle/actionabi"
)

// checkProfiles applies "forbid: profiles" to whatever would keep sign-ins from one session to the next.
func (h *Host) checkProfiles() error {
	s := h.settings
	for _, file := range h.files.enforced() {
		switch {
		case !file.NoProfiles:
		case s.profile != "":
			return forbiddenBy(file, "profiles, and --user-data-dir keeps one")
		case s.saveStorage:
			return forbiddenBy(file, "profiles, and --save-storage-state keeps sign-ins as one does")
		case s.endpoint != "" && !s.isolated:
			return forbiddenBy(file, "profiles, and --cdp-endpoint without --isolated uses the browser's")
		}
	}
	return nil
}

// checkAttaching refuses a browser that no proxy holds, unless each stated network policy has accepted that.
func (h *Host) checkAttaching(session SessionOptions) error {
	s := h.settings
	refuse := func(policy, fix string) error {
		return invalidSettings("%s cannot be fully enforced in a browser that bridle did not launch: only requests are checked there, and WebSockets and WebRTC are not.", policy).
			WithFix("Let bridle launch the browser, or %s.", fix)
	}
	const flag = "have the operator add --accept-request-checks"
	for _, file := range h.files.enforced() {
		if file.NoAttaching {
			return forbiddenBy(file, "attaching to a browser, as --cdp-endpoint and Browserbase do")
		}
	}
	switch {
	case s.proxyServer != "":
		return invalidSettings("A browser that bridle did not launch cannot be sent through --proxy-server.").WithFix("Let bridle launch the browser, or set the proxy in that browser.")
	case s.requestChecks:
	case s.allow != nil || len(session.Allow) > 0:
		return refuse("A list of allowed hosts", flag)
	case len(s.blocked) > 0:
		return refuse("A list of blocked hosts", flag)
	case len(h.policies.addedForNetwork) > 0:
		return refuse("The policy "+h.policies.addedForNetwork[0], flag)
	}
	for _, file := range h.files.enforced() {
		if slices.Contains(file.Spec().Questions, actionabi.AboutConnection) && !file.AcceptsRequestChecks {
			return refuse(file.Path, `add "accept: request-checks" to that file`)
		}
	}
	return nil
}
