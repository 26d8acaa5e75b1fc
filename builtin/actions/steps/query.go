package steps

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/answerschema"
)

type queryArgs struct {
	Demand string          `json:"demand" arg:"positional" help:"What to read, in plain language"`
	Schema json.RawMessage `json:"schema,omitempty" help:"A JSON Schema of the answer. Default: text"`
}

func queryStep() actionabi.Action {
	return define(spec{Name: Query, ReadOnly: true, Description: "Read something from the whole page, as JSON that fits a schema."}, use.query)
}

func (u use) query(ctx context.Context, args queryArgs) (result outcome, err error) {
	if !answerschema.Given(args.Schema) {
		args.Schema = actionabi.SchemaOf("")
	}
	schema, err := answerschema.Compile(args.Schema)
	if err != nil {
		return result, err
	}
	question, err := u.evidenceFor(ctx, "demand", args.Demand)
	if err != nil {
		return result, err
	}
	answer := offer("answer", "Give what was asked for.", func(args struct {
		Output json.RawMessage `json:"output"`
	}) (_ string, err error) {
		if result.Data, err = schema.Check(args.Output); err != nil {
			return "", mistake{err}
		}
		return "", nil
	})
	answer.Schema = schema.Within(answer.Schema, "output")
	err = u.consult(ctx, "You read data from a web page. Give only what the page shows, and all of it that is asked for.", question, answer, u.searching(ctx),
		givingUp(func(reason string) error {
			return actionabi.Errorf(actionabi.TargetNotFound, "The page does not show %.200q: %.300q.", args.Demand, reason).WithFix("Go to where it is shown, or make the schema allow its absence.")
		}))
	if json.Unmarshal(result.Data, &result.Text) != nil || result.Text == "" {
		result.Text = string(result.Data)
	}
	return result, err
}

// evidenceFor is a question with all that the page shows: its whole text, its elements near
// the viewport, and a picture. Of a text that is too long it has the model's notes.
func (u use) evidenceFor(ctx context.Context, kind, subject string) (question actionabi.Message, err error) {
	if err := requireText(kind, subject); err != nil {
		return question, err
	}
	page, err := u.Do(ctx, "snapshot", nil)
	if err != nil {
		return question, err
	}
	question.Text = fmt.Sprintf("The %s: %s\n\nIn and near the viewport:\n%s", kind, subject, u.Fence(page))
	// Under a dialog the page cannot be read, and the dialog is what there is to see.
	if page.Page != nil && page.Page.Dialog != nil {
		return question, nil
	}
	text, err := u.wholeText(ctx)
	heading := "The whole page's text:"
	for room := u.Model().Room; err == nil && len(text) > room; {
		before := len(text)
		if text, err = u.takeNotes(ctx, subject, split(text, room)); err == nil && len(text) > max(room, before/2) {
			err = actionabi.Errorf(actionabi.LimitReached, "More of the page bears on the %s than the model can hold.", kind).WithFix("Ask for less, use extract with a selector, or raise --context-tokens.")
		}
		heading = "All that bears on it in the whole page, which was too long to show:"
	}
	if err != nil {
		return question, err
	}
	question.Text += "\n\n" + heading + "\n" + u.fenceText(text)
	if u.Model().Sees {
		// Without a picture, as under a policy that withholds them, the text must do.
		shot, _ := u.do(ctx, "screenshot", nil)
		question.Images = shot.Images
	}
	return question, ctx.Err()
}

func (u use) fenceText(text string) string {
	return u.Fence(actionabi.Reply{Outcome: outcome{Text: text}})
}

func (u use) takeNotes(ctx context.Context, subject string, parts []string) (string, error) {
	var notes strings.Builder
	for index, part := range parts {
		text := fmt.Sprintf("The subject: %s\n\nPart %d of %d:\n%s", subject, index+1, len(parts), u.fenceText(part))
		err := u.consult(ctx, "You read one part of a long web page for someone who will see only your notes.", actionabi.Message{Text: text},
			offer("notes", "Copy out exactly all that bears on the subject, for or against, with counts where they matter.", func(args struct {
				Notes *string `json:"notes" help:"Empty if nothing does"`
			}) (string, error) {
				if args.Notes == nil {
					return "", badReply("The notes are missing.")
				}
				fmt.Fprintf(&notes, "From part %d of %d:\n%s\n", index+1, len(parts), *args.Notes)
				return "", nil
			}))
		if err != nil {
			return "", err
		}
	}
	return notes.String(), nil
}

// split cuts a text into parts of up to a size, at the ends of lines where it can.
func split(text string, size int) (parts []string) {
	for len(text) > size {
		end := strings.LastIndexByte(text[:size], '\n') + 1
		if end < size/2 {
			for end = size; !utf8.RuneStart(text[end]); {
				end--
			}
		}
		parts, text = append(parts, text[:end]), text[end:]
	}
	return append(parts, text)
}
