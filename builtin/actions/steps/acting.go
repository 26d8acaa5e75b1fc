package steps

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/bridle/bridle/actionabi"
)

// perhapsDescribed is for a step that has a place of its own to act on.
type perhapsDescribed struct {
	Description string `json:"description,omitempty" arg:"positional" help:"The element, in plain language"`
	looking
}

type inputArgs struct {
	Value string `json:"value,omitempty" arg:"positional"`
	perhapsDescribed
	Mode string `json:"mode,omitempty" enum:"replace,clear,typeOnly,append" help:"replace is the default; typeOnly, or append, keeps what is there"`
}

type pressArgs struct {
	Key string `json:"key" arg:"positional"`
	perhapsDescribed
}

type scrollArgs struct {
	Direction string `json:"direction,omitempty" arg:"positional" enum:"down,up,left,right"`
	perhapsDescribed
	Distance float64 `json:"distance,omitempty" min:"0" max:"10000000" help:"In pixels. Default: 70% of the viewport"`
	ToEnd    bool    `json:"toEnd,omitempty" help:"As far as it goes"`
}

type actArgs struct {
	Goal string `json:"goal" arg:"positional"`
}

func acting() []actionabi.Action {
	pointer := func(name, description, action string, with object) actionabi.Action {
		return define(spec{Name: name, Description: description}, func(u use, ctx context.Context, args described) (outcome, error) {
			if err := requireText("description", args.Description); err != nil {
				return outcome{}, err
			}
			return u.doOn(ctx, perhapsDescribed(args), action, with)
		})
	}
	return []actionabi.Action{
		define(spec{Name: Act, Description: "Have the model pursue a goal."}, func(u use, ctx context.Context, args actArgs) (outcome, error) {
			account, err := u.Pursue(ctx, args.Goal)
			return outcome{Text: account}, err
		}),
		pointer("tap", "Click what is described.", "click", nil),
		pointer("right-click", "Right-click what is described.", "click", object{"button": "right"}),
		pointer("double-click", "Double-click what is described.", "dblclick", nil),
		pointer("hover-over", "Move the mouse over what is described.", "hover", nil),
		define(spec{Name: "input", Description: "Enter text into the field that is described, or that has the focus."}, use.input),
		define(spec{Name: "keyboard-press", Description: "Press a key or chord, on what is described or has the focus."},
			func(u use, ctx context.Context, args pressArgs) (outcome, error) {
				return u.doOn(ctx, args.perhapsDescribed, "press", object{"key": args.Key})
			}),
		define(spec{Name: "scroll-by", Description: "Scroll what is described, or the page."}, use.scroll),
	}
}

// find locates through the dispatcher, so that the search is an event of its own. With no description it finds nothing.
func (u use) find(ctx context.Context, what perhapsDescribed) (found Location, err error) {
	if what.Description != "" {
		err = u.data(ctx, "locate", object{"description": what.Description, "deep": what.Deep}, &found)
	}
	return found, err
}

func (u use) doOn(ctx context.Context, what perhapsDescribed, action string, with object) (outcome, error) {
	found, err := u.find(ctx, what)
	if err != nil {
		return outcome{}, err
	}
	args := object{}
	if maps.Copy(args, with); found.Target != "" {
		args["target"] = found.Target
	}
	return u.do(ctx, action, args)
}

func (u use) input(ctx context.Context, args inputArgs) (outcome, error) {
	found, err := u.find(ctx, args.perhapsDescribed)
	if err != nil {
		return outcome{}, err
	}
	keeps := args.Mode == "typeOnly" || args.Mode == "append"
	if args.Mode == "clear" {
		args.Value = ""
	}
	// What was found by sight may be a label or a drawing, which a click makes ready for keys.
	drawn := found.Target != "" && pointTarget(found.Point) == found.Target && !slices.Contains([]string{"textbox", "searchbox", "combobox", "spinbutton"}, found.Role)
	if drawn {
		if _, err := u.do(ctx, "click", object{"target": found.Target}); err != nil {
			return outcome{}, err
		}
	}
	if drawn || found.Target == "" {
		focused, err := u.window.Focused(ctx)
		switch {
		case err != nil:
			return outcome{}, err
		case found.Role == "canvas" && (focused == nil || focused.Tag == "canvas"):
			return u.typeOnCanvas(ctx, args.Value, keeps)
		case focused == nil:
			return outcome{}, actionabi.Errorf(actionabi.WrongElement, "No field has the focus.").WithFix("Describe the field.")
		}
		found.Target = focused.Ref
	}
	if keeps {
		return u.do(ctx, "type", object{"target": found.Target, "value": args.Value})
	}
	return u.do(ctx, "fill", object{"target": found.Target, "value": args.Value})
}

func (u use) typeOnCanvas(ctx context.Context, value string, keeps bool) (outcome, error) {
	for _, key := range []string{"ControlOrMeta+a", "Backspace"} {
		if keeps {
			break
		}
		if _, err := u.do(ctx, "press", object{"key": key}); err != nil {
			return outcome{}, err
		}
	}
	return u.do(ctx, "type", object{"value": value})
}

func (u use) scroll(ctx context.Context, args scrollArgs) (outcome, error) {
	const shareOfViewport, farthest = 0.7, 9_999_999
	axis, length := "dy", u.window.MeasureViewport(ctx).Height
	if args.Direction == "left" || args.Direction == "right" {
		axis, length = "dx", u.window.MeasureViewport(ctx).Width
	}
	distance := cmp.Or(args.Distance, shareOfViewport*length)
	if args.ToEnd {
		distance = farthest
	}
	if args.Direction == "up" || args.Direction == "left" {
		distance = -distance
	}
	return u.doOn(ctx, args.perhapsDescribed, "scroll", object{axis: distance})
}
