package actions

import (
	"context"
	"strconv"

	"github.com/bridle/bridle/actionabi"
)

type fillArgs struct {
	onTarget
	Value string `json:"value" arg:"positional"`
}

type uploadArgs struct {
	Target string   `json:"target,omitempty" arg:"positional,target" help:"A file input, or what opens the chooser; leave out if one is open"`
	Paths  []string `json:"paths,omitempty" arg:"positional" help:"None cancels the chooser"`
}

type dropArgs struct {
	onTarget
	Paths []string          `json:"paths,omitempty" arg:"positional"`
	Data  map[string]string `json:"data,omitempty" help:"Media type to text"`
}

func fields() []actionabi.Action {
	return []actionabi.Action{
		define(spec{Name: "fill", Description: "Replace the text of a field, and check that it holds it."}, fill),
		define(spec{Name: "select", Description: "Choose by label in a native or custom dropdown, opening it if need be."}, selectOptions),
		define(spec{Name: "check", Description: "Turn a checkbox, radio or switch on."},
			func(ctx context.Context, _ onTarget, u use) (outcome, error) { return setChecked(ctx, u, true) }),
		define(spec{Name: "uncheck", Description: "Turn a checkbox or switch off."},
			func(ctx context.Context, _ onTarget, u use) (outcome, error) { return setChecked(ctx, u, false) }),
		define(spec{Name: "upload", Description: "Give files to a page."}, upload),
		define(spec{Name: "drop", Description: "Drop files or data on an element."}, drop),
	}
}

const notReadBack = "The page then moved on, so it could not be read back."

func fill(ctx context.Context, args fillArgs, u use) (outcome, error) {
	if u.window.HasSecret(args.Value) {
		return fillSecret(ctx, args.Value, u)
	}
	enter := u.window.Fill
	if u.target.Role == "slider" && u.target.Tag != "input" {
		enter = u.slide
	}
	if err := enter(ctx, u.target, args.Value); err != nil {
		return outcome{}, err
	}
	state, err := u.window.ReadBack(ctx, u.target)
	if state == nil {
		return report(err, "Filled %s. %s", u.target, notReadBack)
	}
	held := strconv.Quote(short(state.Value))
	if u.target.InputType == "password" {
		held = "something else"
	}
	switch {
	case state.Value == args.Value:
		return report(nil, "Filled %s.", u.target)
	case u.target.InputType != "password" && isFormatted(args.Value, state.Value):
		return report(nil, "Filled %s, which the page shows as %s.", u.target, held)
	}
	return outcome{}, actionabi.Errorf(actionabi.ValueMismatch, "%s was filled, but now holds %s.", u.target, held).
		WithFix("The page limited, changed or took the value. If that will not do, use another value, or type for a field that needs single keys.")
}

func fillSecret(ctx context.Context, value string, u use) (outcome, error) {
	typed, err := u.window.EnterSecret(ctx, u.target, value, true)
	if err != nil {
		return outcome{}, err
	}
	state, err := u.window.ReadBack(ctx, u.target)
	switch {
	case state == nil:
		return report(err, "Filled %s. %s", u.target, notReadBack)
	case isFormatted(typed, state.Value) || isFormatted(value, state.Value):
		return report(nil, "Filled %s.", u.target)
	}
	// What is left of a secret would not be recognised if the page showed it.
	_ = u.window.Fill(ctx, u.target, "")
	return outcome{}, actionabi.Errorf(actionabi.ValueMismatch, "%s did not keep the secret as it is, and was cleared.", u.target).
		WithFix("Check that it is the right field, or use type for a code that has a box for each digit.")
}

// mostSliderSteps bounds the key presses that move a slider.
const mostSliderSteps = 2000

// slide moves a slider that a page has built itself, with the keys that ARIA gives one.
func (u use) slide(ctx context.Context, slider *actionabi.Element, value string) error {
	wanted, err := strconv.ParseFloat(value, 64)
	if err != nil {
		return actionabi.Errorf(actionabi.InvalidArguments, "%s cannot hold %q.", slider, short(value)).WithFix("Give a plain number.")
	}
	if err := u.window.Focus(ctx, slider); err != nil {
		return err
	}
	var lastGap float64
	for range mostSliderSteps {
		state, err := u.window.Inspect(ctx, slider)
		if err != nil {
			return err
		}
		now, _ := strconv.ParseFloat(state.Value, 64)
		gap := wanted - now
		if gap == lastGap && gap != 0 {
			// It may only be slow to move.
			if moved, err := u.window.ReadBack(ctx, slider); moved != nil && moved.Value != state.Value {
				continue
			} else if err != nil {
				return err
			}
		}
		if gap == 0 || gap == lastGap || gap*lastGap < 0 {
			break
		}
		if err := u.window.Press(ctx, map[bool]string{true: "ArrowRight", false: "ArrowLeft"}[gap > 0]); err != nil {
			return err
		}
		lastGap = gap
	}
	return nil
}

func setChecked(ctx context.Context, u use, on bool) (outcome, error) {
	wanted, word := strconv.FormatBool(on), map[bool]string{true: "checked", false: "unchecked"}[on]
	before, err := u.window.Inspect(ctx, u.target)
	switch {
	case err != nil:
		return outcome{}, err
	case before.Checked == "":
		return outcome{}, actionabi.Errorf(actionabi.WrongElement, "%s is not a checkbox, radio or switch.", u.target).WithFix("Use click.")
	case before.Checked == wanted:
		return report(nil, "%s was already %s.", u.target, word)
	case !on && u.target.Role == "radio":
		return outcome{}, actionabi.Errorf(actionabi.WrongElement, "%s cannot be unchecked.", u.target).WithFix("Check another radio of its group.")
	}

	// A box that is partly checked may need to pass through the other state.
	for clicks := 1; ; clicks++ {
		if err := u.click(ctx, u.target); err != nil {
			return outcome{}, err
		}
		after, err := u.window.ReadBack(ctx, u.target)
		switch {
		case after == nil || (after.Gone && after.Checked != wanted):
			return report(err, "Clicked %s. %s", u.target, notReadBack)
		case after.Checked == wanted:
			return report(nil, "%s is now %s.", u.target, word)
		case clicks == 2 || before.Checked != "mixed" || after.Checked == "mixed":
			return outcome{}, actionabi.Errorf(actionabi.ValueMismatch, "%s was clicked, but is not %s.", u.target, word).
				WithFix("The page refused or undid it. Look at what changed for the reason.")
		}
	}
}

func upload(ctx context.Context, args uploadArgs, u use) (outcome, error) {
	if len(args.Paths) == 0 && u.target == nil {
		return report(u.window.CancelChooser(ctx), "Cancelled the file chooser.")
	}
	files, err := u.window.FindUploads(args.Paths)
	if err == nil && len(files) == 0 {
		err = actionabi.Errorf(actionabi.InvalidArguments, "No file was named.").WithFix("Give at least one path.")
	}
	if err == nil && u.target != nil {
		var isInput bool
		if isInput, err = u.window.ChooseInput(ctx, u.target); err == nil && !isInput {
			err = u.click(ctx, u.target)
		}
	}
	if err == nil {
		err = u.window.Upload(ctx, files)
	}
	return report(err, "Gave the page %q.", args.Paths)
}

func drop(ctx context.Context, args dropArgs, u use) (outcome, error) {
	if len(args.Paths)+len(args.Data) == 0 {
		return outcome{}, actionabi.Errorf(actionabi.InvalidArguments, "There is nothing to drop.").WithFix("Give paths, data or both.")
	}
	files, err := u.window.FindUploads(args.Paths)
	if err == nil {
		err = u.window.Drop(ctx, u.target, files, args.Data)
	}
	return report(err, "Dropped it on %s.", u.target)
}
