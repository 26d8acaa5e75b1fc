package browser

import (
	"context"
	"strings"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/weburl"
)

// Clearance is what policy says of things that reach past the current page, or that leave
// as files and not as replies. Its functions may be called from any goroutine.
type Clearance struct {
	// MayScript returns the refusal of scripts at an address. It is nil where they may run everywhere.
	MayScript func(actionabi.URL) error
	// MayVisit reports whether no policy denies going to an address. It asks no person, and may be nil.
	MayVisit func(actionabi.URL) bool
	// Review has the output policies redact or refuse what an action is about to save. It is nil where there are none.
	Review func(ctx context.Context, action string, content actionabi.Outcome) (actionabi.Outcome, error)
}

// mayScript returns the refusal for the first address at which scripts may not run.
func (w *Window) mayScript(addresses ...string) error {
	for _, address := range addresses {
		if check := w.options.MayScript; check != nil {
			url, _ := weburl.Parse(address)
			url.Href = address
			if err := check(url); err != nil {
				return err
			}
		}
	}
	return nil
}

// Redact takes the secrets out of a text.
func (w *Window) Redact(text string) string { return w.options.Secrets.Redact(text) }

// screenText returns a text as it may be written to a file.
func (w *Window) screenText(ctx context.Context, action, text string) (string, error) {
	text = w.options.Secrets.Redact(text)
	if w.options.Review == nil {
		return text, nil
	}
	screened, err := w.options.Review(ctx, action, actionabi.Outcome{Text: text})
	return screened.Text, err
}

// screenedAtOnce is how many bytes of a text go to the output policies in one question, and
// screenOverlap how many of them go again in the next, so that no match is cut in two.
const screenedAtOnce, screenOverlap = 256 << 10, 4 << 10

// mayKeepWhole returns the refusal of a file that cannot be redacted, and that holds this text and these pictures.
func (w *Window) mayKeepWhole(ctx context.Context, action, text string, images ...actionabi.Image) error {
	if w.options.Secrets.Redact(text) != text {
		return withheld(action, "it would hold a secret")
	}
	for from := 0; w.options.Review != nil && (from == 0 || from < len(text)); from += screenedAtOnce {
		part := strings.ToValidUTF8(text[from:min(len(text), from+screenedAtOnce+screenOverlap)], "")
		screened, err := w.options.Review(ctx, action, actionabi.Outcome{Text: part, Images: images})
		switch {
		case err != nil:
			return err
		case len(screened.Images) < len(images):
			return withheld(action, "an output policy does not allow pictures")
		case screened.Text != part:
			return withheld(action, "it would hold text that an output policy redacts")
		}
		images = nil
	}
	return nil
}

// mayKeepPage returns the refusal of a file that shows the current page.
func (w *Window) mayKeepPage(ctx context.Context, action string) error {
	if w.options.Review == nil && w.options.Secrets == nil {
		return nil
	}
	main, _, err := w.scopeOf(ctx, nil)
	if err != nil {
		return err
	}
	var text strings.Builder
	err = main.eachDocument(ctx, func(d *document) error {
		var own string
		err := d.openClosedRoots(ctx)
		if err == nil {
			err = d.call(ctx, "printableText", nil, &own)
		}
		text.WriteString(own + "\n")
		return err
	})
	if err != nil {
		return err
	}
	still, err := w.Still(ctx)
	if err != nil {
		return err
	}
	return w.mayKeepWhole(ctx, action, text.String(), still.Image)
}

// unlessGuest refuses what would reach a person's own tabs and sign-ins in an attached browser.
func (w *Window) unlessGuest(what string) error {
	if !w.isGuest() {
		return nil
	}
	return actionabi.Errorf(actionabi.Denied, "%s would reach the user's own tabs and sign-ins in this attached browser.", what).WithFix("Attach with --isolated.")
}

func withheld(action, why string) error {
	return actionabi.Errorf(actionabi.Denied, "The file of %s is withheld, because %s, and it cannot be redacted.", action, why).
		WithFix("Do without it, or save the page's text with a filename.")
}
