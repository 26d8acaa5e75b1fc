package browser

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"os"

	"github.com/mxschmitt/playwright-go"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/weburl"
)

// savedState is Playwright's storage state. Entries stay whole, with what playwright-go's types would drop.
type savedState struct {
	Cookies []event `json:"cookies"`
	Origins []event `json:"origins"`
}

func (w *Window) currentState(ctx context.Context) (state savedState, err error) {
	var data []byte
	err = w.withContext(ctx, func(c playwright.BrowserContext) error {
		return throughFile(func(path string) (err error) {
			if _, err = c.StorageState(playwright.BrowserContextStorageStateOptions{Path: &path, IndexedDB: new(true)}); err == nil {
				data, err = os.ReadFile(path)
			}
			return err
		})
	})
	if err != nil {
		return state, err
	}
	err = json.Unmarshal(data, &state)
	w.spoilTraceIf(func() bool {
		_, closed := w.sift(state, false)
		return len(closed.Cookies)+len(closed.Origins) > 0
	})
	return state, err
}

// sift sorts a state's entries into those that may be read or, for writing, written, and the rest.
func (w *Window) sift(state savedState, writing bool) (open, closed savedState) {
	open, closed = savedState{[]event{}, []event{}}, savedState{[]event{}, []event{}}
	side := map[bool]*savedState{true: &open, false: &closed}
	var origins []string
	for _, entry := range state.Origins {
		origin := entry.text("origin")
		url, _ := weburl.Parse(origin)
		to := side[w.mayScript(origin) == nil && (writing || w.options.MayVisit == nil || w.options.MayVisit(url))]
		to.Origins, origins = append(to.Origins, entry), append(origins, origin)
	}
	for _, cookie := range state.Cookies {
		domain := cookie.text("domain")
		// Playwright would take a url in place of the domain.
		to := side[cookie["url"] == nil && w.mayWriteCookies(domain, origins...) == nil && (writing || w.mayReadCookies(domain, origins...))]
		to.Cookies = append(to.Cookies, cookie)
	}
	return open, closed
}

// SaveState writes the cookies and storage that may be read. It reports
// whether redaction has changed the file, which may then sign nobody in.
func (w *Window) SaveState(ctx context.Context, name string) (path string, redacted bool, err error) {
	state, err := w.currentState(ctx)
	if err != nil {
		return "", false, err
	}
	state, _ = w.sift(state, false)
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(state) // it came from JSON
	text, err := w.screenText(ctx, "storage-state", encoded.String())
	if err == nil {
		path, err = w.saveBytes(withExtension(cmp.Or(name, "storage-state"), ".json"), []byte(text))
	}
	return path, text != encoded.String(), err
}

// LoadState replaces the cookies and storage that may be read with those of a file. It counts
// the entries that it has left out, since scripts may not run on their hosts.
func (w *Window) LoadState(ctx context.Context, file string) (leftOut int, err error) {
	if err := w.unlessGuest("Loading a storage state"); err != nil {
		return 0, err
	}
	text, err := w.ReadText(ctx, file, largestSignIns)
	if err != nil {
		return 0, err
	}
	var given savedState
	if err := cmp.Or((SignIns{State: []byte(text)}).Check(), json.Unmarshal([]byte(text), &given)); err != nil {
		return 0, asArgumentsFault(err)
	}
	before, err := w.currentState(ctx)
	if err != nil {
		return 0, err
	}
	given, refused := w.sift(given, true)
	_, others := w.sift(before, false)
	if err = w.setState(ctx, savedState{append(others.Cookies, given.Cookies...), append(others.Origins, given.Origins...)}); err != nil {
		// Playwright clears everything before it finds a fault.
		_ = w.setState(context.WithoutCancel(ctx), before)
	}
	return len(refused.Cookies) + len(refused.Origins), err
}

func (w *Window) setState(ctx context.Context, state savedState) error {
	data, _ := json.Marshal(state) // it came from JSON
	return w.withContext(ctx, func(c playwright.BrowserContext) error {
		if err := (SignIns{State: data}).load(ctx, c); err != nil {
			return asArgumentsFault(err)
		}
		return nil
	})
}

// asArgumentsFault retypes what would have been the operator's fault, had the state been a setting.
func asArgumentsFault(err error) error {
	fault := *actionabi.AsError(err, actionabi.InvalidArguments)
	if fault.Type == actionabi.InvalidSettings {
		fault.Type = actionabi.InvalidArguments
	}
	return &fault
}
