package browser

import "strings"

// Chromium reads only the last --disable-features, so ours must repeat Playwright's. A test
// holds this list to the driver's.
const playwrightDisables = `AvoidUnnecessaryBeforeUnloadCheckSync DestroyProfileOnBrowserClose DialMediaRouteProvider
	GlobalMediaControls HttpsUpgrades LensOverlay MediaRouter PaintHolding ThirdPartyStoragePartitioning
	BlockOriginHeaderModificationOnRedirect AvoidCorsURLLoaderRestartOnRedirect Translate AutoDeElevate OptimizationHints
	NetworkTimeServiceQuerying AimEnabled msForceBrowserSignIn msEdgeUpdateLaunchServicesPreferredVersion`

var disabledFeatures = append(strings.Fields(playwrightDisables),
	// Full Chromium would describe each form that it sees to its vendor.
	"AutofillServerCommunication",
	// This holds a page's tasks back until the frame after each click.
	"DeferRendererTasksAfterInput",
)

// profileFlags stop full Chromium's own calls to its vendor, which in a profile would pass for a
// page's. It sends nothing to port 1.
var profileFlags = []string{
	"--gaia-url=" + nowhere, "--component-updater=url-source=" + nowhere, "--gcm-checkin-url=" + nowhere,
}

const nowhere = "https://nowhere.invalid:1"

var browserFlags = []string{
	// Each context's proxy is the only way out: nothing over UDP, and no name is looked up.
	"--disable-quic",
	"--webrtc-ip-handling-policy=disable_non_proxied_udp",
	"--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
	"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
	// An error page must not send its request again by itself.
	"--disable-auto-reload",
	"--disable-smooth-scrolling",
	// A page fetched ahead by speculation rules would open with no request to hold. Only a queue
	// with no places stops that: Chromium ignores its hold-backs while DevTools is attached. The
	// first feature is Playwright's, whose own flag this one replaces.
	"--enable-features=CDPScreenshotNewSurface,PrefetchSchedulerTesting:" +
		"kPrefetchSchedulerTestingActiveSetSizeLimitForBase/0/kPrefetchSchedulerTestingActiveSetSizeLimitForBurst/0",
	"--disable-features=" + strings.Join(disabledFeatures, ","),
}
