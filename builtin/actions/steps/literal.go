package steps

import (
	"context"
	"fmt"
	"strings"

	"github.com/bridle/bridle/actionabi"
)

const (
	// textPerCall is the most that the text action gives at once.
	textPerCall = 200_000
	longestText = 5_000_000
)

type expectArgs struct {
	Text   string `json:"text" arg:"positional"`
	Target string `json:"target,omitempty" arg:"target"`
}

type answerArgs struct {
	Target string `json:"target,omitempty" arg:"positional,target" help:"The smallest element that shows it"`
}

// literal are the steps that read the page with no model.
func literal() []actionabi.Action {
	return []actionabi.Action{
		define(spec{Name: Expect, ReadOnly: true, Description: "Fail unless the page, or an element, holds a text."}, use.expect),
		define(spec{Name: Answer, ReadOnly: true, Description: "Mark an element's text as part of the answer, so that a replay reads it afresh."},
			func(u use, ctx context.Context, _ answerArgs) (outcome, error) {
				text, err := u.wholeText(ctx)
				if err != nil {
					return outcome{}, err
				}
				return withData(text, text)
			}),
	}
}

func (u use) expect(ctx context.Context, args expectArgs) (outcome, error) {
	if err := requireText("text", args.Text); err != nil {
		return outcome{}, err
	}
	text, err := u.wholeText(ctx)
	if err != nil {
		return outcome{}, err
	}
	where := "The page"
	if u.target != nil {
		where = fmt.Sprintf("The element %q", args.Target)
	}
	if text = fold(text); !strings.Contains(text, fold(args.Text)) {
		return outcome{}, actionabi.Errorf(actionabi.AssertionFailed, "%s does not hold the text %q. It holds %.300q.", where, args.Text, text).
			WithFix("If the page is right, change the step's text; letter case counts.")
	}
	return outcome{Text: fmt.Sprintf("%s holds the text %q.", where, args.Text)}, nil
}

func fold(text string) string { return strings.Join(strings.Fields(text), " ") }

// wholeText reads the target, or the page, to its end.
func (u use) wholeText(ctx context.Context) (string, error) {
	args := object{"limit": textPerCall}
	if u.target != nil {
		args["target"] = u.target.Ref
	}
	var whole strings.Builder
	for {
		var part struct {
			Text        string
			Total, Next int
		}
		if err := u.data(ctx, "text", args, &part); err != nil {
			return "", err
		}
		if part.Total > longestText {
			return "", actionabi.Errorf(actionabi.LimitReached, "The text has %d characters, and a step reads %d at most.", part.Total, longestText).WithFix("Read a part of the page.")
		}
		if whole.WriteString(part.Text); part.Next == 0 {
			return whole.String(), nil
		}
		args["offset"] = part.Next
	}
}
