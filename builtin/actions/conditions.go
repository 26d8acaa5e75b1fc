package actions

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/browser"
)

type emulateArgs struct {
	Device        string `json:"device,omitempty" arg:"positional" help:"Such as iPhone 15, or default"`
	ColorScheme   string `json:"colorScheme,omitempty" enum:"light,dark,default"`
	ReducedMotion string `json:"reducedMotion,omitempty" enum:"reduce,no-preference,default"`
	ForcedColors  string `json:"forcedColors,omitempty" enum:"active,none,default"`
	Contrast      string `json:"contrast,omitempty" enum:"more,no-preference,default"`
	Media         string `json:"media,omitempty" enum:"screen,print,default"`
	Offline       *bool  `json:"offline,omitempty"`
}

type mockArgs struct {
	Op            string   `json:"op" arg:"positional" enum:"add,list,remove"`
	Pattern       string   `json:"pattern,omitempty" arg:"positional" help:"Such as **/api/users"`
	Status        int      `json:"status,omitempty" min:"200" max:"599"`
	Body          *string  `json:"body,omitempty"`
	ContentType   string   `json:"contentType,omitempty"`
	Headers       []string `json:"headers,omitempty" help:"Name: value, for the request"`
	RemoveHeaders []string `json:"removeHeaders,omitempty"`
}

// conditions are the actions that change what pages find around them.
func conditions() []actionabi.Action {
	return []actionabi.Action{
		define(spec{Name: "emulate", Description: "Emulate a device, media features or being offline."}, emulate),
		define(spec{Name: "mock", RunsScript: true, Description: "Answer matching requests in place of the server."}, mock),
	}
}

func emulate(ctx context.Context, args emulateArgs, u use) (outcome, error) {
	if args == (emulateArgs{}) {
		return outcome{}, actionabi.Errorf(actionabi.InvalidArguments, "emulate was given nothing to change.").WithFix("Give a device, a media feature or offline.")
	}
	err := u.window.Emulate(ctx, browser.Emulation(args))
	switch viewport := u.window.Viewport(); {
	case args.Device != "":
		return report(err, "The viewport is %g by %g. Reload for the server to see the device too.", viewport.Width, viewport.Height)
	case args.Offline != nil:
		return report(err, "The browser is %s.", map[bool]string{true: "offline", false: "online"}[*args.Offline])
	}
	return report(err, "The media features are set.")
}

func mock(ctx context.Context, args mockArgs, u use) (outcome, error) {
	switch args.Op {
	case "remove":
		count, err := u.window.RemoveMocks(ctx, args.Pattern)
		return report(err, "Mocks removed: %d.", count)
	case "list":
		mocks := u.window.Mocks()
		lines := []string{fmt.Sprintf("Mocks: %d.", len(mocks))}
		for index, each := range mocks {
			lines = append(lines, fmt.Sprintf("%d. %s", index+1, describeMock(each)))
		}
		return withData(strings.Join(lines, "\n"), mocks)
	}
	if args.Pattern == "" {
		return outcome{}, u.needs(args.Op, "pattern")
	}
	added := browser.Mock{Pattern: args.Pattern, Status: args.Status, Body: args.Body, ContentType: args.ContentType, Headers: map[string]string{}}
	for _, line := range args.Headers {
		name, value, found := strings.Cut(line, ":")
		if name = strings.ToLower(strings.TrimSpace(name)); !found || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return outcome{}, actionabi.Errorf(actionabi.InvalidArguments, "%q is not a header.", short(line)).WithFix("Write it on one line, as Name: value.")
		}
		added.Headers[name] = strings.TrimSpace(value)
	}
	if !httpguts.ValidHeaderFieldValue(args.ContentType) {
		return outcome{}, actionabi.Errorf(actionabi.InvalidArguments, "%q is not a content type.", short(args.ContentType)).WithFix("Write it like application/json.")
	}
	for _, name := range args.RemoveHeaders {
		added.RemoveHeaders = append(added.RemoveHeaders, strings.ToLower(strings.TrimSpace(name)))
	}
	return report(u.window.AddMock(ctx, added), "Added the mock %s", describeMock(added))
}

func describeMock(mock browser.Mock) string {
	if mock.Status == 0 && mock.Body == nil {
		return fmt.Sprintf("%s: sets the headers %q, and removes %q.", mock.Pattern, slices.Sorted(maps.Keys(mock.Headers)), mock.RemoveHeaders)
	}
	var body string
	if mock.Body != nil {
		body = *mock.Body
	}
	return fmt.Sprintf("%s: answers %d with %.60q.", mock.Pattern, max(mock.Status, 200), body)
}
