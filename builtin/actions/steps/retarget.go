package steps

import (
	"context"
	"encoding/json"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/browser"
)

const retargetRole = "A step of a recorded flow no longer finds its element. If the very same thing is on the page under another name or in another place, " +
	"call the step's tool with its ref. If it is not there, or something must be done first, call missing. " +
	"Never choose a different product, row or option in its place."

// Retarget asks the model which elements now stand for the targets of a step that brief
// describes, and returns their refs by argument. It does nothing to them.
func Retarget(ctx context.Context, session Session, action actionabi.ActionSpec, arguments []string, brief string) (refs map[string]string, err error) {
	u := use{Session: session, window: browser.From(ctx)}
	page, err := u.Do(ctx, "snapshot", nil)
	if err != nil {
		return nil, err
	}
	same := choice{actionabi.Tool{Name: action.Name, Description: action.Description, Schema: action.Schema}, func(raw json.RawMessage) (string, error) {
		var given object
		_ = json.Unmarshal(raw, &given) // malformed arguments name no element
		refs = map[string]string{}
		for _, name := range arguments {
			target, _ := given[name].(string)
			element, err := u.named(ctx, target)
			if err != nil {
				return "", err
			}
			refs[name] = element.Ref
		}
		return "", nil
	}}
	err = u.consult(ctx, retargetRole, actionabi.Message{Text: brief + "\n\nThe browser shows:\n" + u.Fence(page)}, same, u.searching(ctx), givingUp(notFound("the step's element")))
	return refs, err
}
