package steps

import (
	"cmp"
	"context"
	"time"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/browser"
	"github.com/bridle/bridle/internal/picture"
)

const (
	defaultWaitSeconds = 15
	// The page is compared this often, and one that never rests is judged no more often than askInterval.
	lookInterval = 100 * time.Millisecond
	askInterval  = 1500 * time.Millisecond
)

// Verdict is a model's judgement of an assertion.
type Verdict struct {
	Thought string `json:"thought" help:"What on the page decides it"`
	Pass    *bool  `json:"pass"`
}

type assertArgs struct {
	Assertion string `json:"assertion" arg:"positional" help:"What should be true of the page, in plain language"`
}

type waitArgs struct {
	assertArgs
	Seconds float64 `json:"seconds,omitempty" arg:"positional" min:"0" max:"3600" help:"Default 15"`
}

func judging() []actionabi.Action {
	return []actionabi.Action{
		define(spec{Name: Assert, ReadOnly: true, Description: "Fail unless something is true of the page."},
			func(u use, ctx context.Context, args assertArgs) (outcome, error) {
				verdict, err := u.judge(ctx, args.Assertion)
				if err == nil && !*verdict.Pass {
					err = actionabi.Errorf(actionabi.AssertionFailed, "It is not true that %.300q: %.300q.", args.Assertion, verdict.Thought).WithFix("Make it true, or correct the assertion.")
				}
				return verdict.outcome(err)
			}),
		define(spec{Name: "check-that", ReadOnly: true, Description: "Say whether something is true of the page."},
			func(u use, ctx context.Context, args assertArgs) (outcome, error) {
				verdict, err := u.judge(ctx, args.Assertion)
				return verdict.outcome(err)
			}),
		define(spec{Name: "wait-for", ReadOnly: true, Description: "Wait until something is true of the page."}, use.waitFor),
	}
}

func (v Verdict) outcome(err error) (outcome, error) {
	if err != nil {
		return outcome{}, err
	}
	return withData(map[bool]string{true: "True. ", false: "False. "}[*v.Pass]+v.Thought, v)
}

func (u use) judge(ctx context.Context, assertion string) (verdict Verdict, err error) {
	question, err := u.evidenceFor(ctx, "assertion", assertion)
	if err != nil {
		return verdict, err
	}
	err = u.consult(ctx, "You judge whether an assertion is true of a web page now. It passes only if the page shows that it is true.", question,
		offer("verdict", "Give your verdict.", func(given Verdict) (string, error) {
			if verdict = given; given.Pass == nil {
				return "", badReply("The verdict has no pass.")
			}
			return "", nil
		}), u.searching(ctx))
	return verdict, err
}

func (u use) waitFor(ctx context.Context, args waitArgs) (outcome, error) {
	limit := cmp.Or(args.Seconds, defaultWaitSeconds)
	deadline := time.Now().Add(time.Duration(limit * float64(time.Second)))
	for {
		judged, asked := u.glimpse(ctx), time.Now()
		verdict, err := u.judge(ctx, args.Assertion)
		// A page that is being replaced cannot be read, and may be what is awaited.
		unreadable := actionabi.IsType(err, actionabi.ActionFailed) || actionabi.IsType(err, actionabi.StaleRef)
		if (err != nil && !unreadable) || (err == nil && *verdict.Pass) {
			return verdict.outcome(err)
		}
		if asked.After(deadline) || !u.awaitChange(ctx, judged, asked.Add(askInterval), deadline) {
			return outcome{}, cmp.Or(ctx.Err(), err, error(actionabi.Errorf(actionabi.Timeout, "After %g s it is not true that %.300q: %.300q.", limit, args.Assertion, verdict.Thought).
				WithFix("Allow more time, or correct the assertion.")))
		}
	}
}

// awaitChange reports whether the page came to differ by the deadline. It returns once the
// page is at rest or, if it keeps changing, at a time.
func (u use) awaitChange(ctx context.Context, judged glimpse, restless, deadline time.Time) bool {
	for last := judged; ; {
		began := time.Now()
		now := u.glimpse(ctx)
		changed, late := !now.resembles(judged), time.Now().After(deadline)
		if late || (changed && (now.resembles(last) || time.Now().After(restless))) {
			return changed
		}
		last = now
		select {
		case <-time.After(lookInterval + time.Since(began)):
		case <-ctx.Done():
			return false
		}
	}
}

// glimpse is a page as far as a model would see it. It is only compared, and goes nowhere.
type glimpse struct {
	text    string
	colours picture.Thumbnail
}

func (g glimpse) resembles(other glimpse) bool {
	return g.text == other.text && g.colours.Resembles(other.colours)
}

// glimpse leaves out what cannot be read at the moment, which is itself a difference.
func (u use) glimpse(ctx context.Context) (g glimpse) {
	text, _ := u.window.Text(ctx, nil)
	elements, _ := u.window.SnapshotOf(ctx, nil)
	g.text = u.window.PageOf(nil).Href + elements + text
	if u.Model().Sees {
		shot, _, _ := u.window.Screenshot(ctx, browser.Screenshot{})
		g.colours, _ = picture.ThumbnailOf(shot)
	}
	return g
}
