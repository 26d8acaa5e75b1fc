package actions

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/bridle/bridle/actionabi"
)

// savable is among the arguments of each action whose result can go to a file in place of the reply.
type savable struct {
	Filename string `json:"filename,omitempty" help:"Save it all to this file"`
}

func (s savable) savedAs() string { return s.Filename }

type savedFile struct {
	Path string `json:"path"`
}

// saving has an action read without the reply's budget, and saves its text, if it is given a file name.
func saving[Args interface{ savedAs() string }](run func(context.Context, Args, use) (outcome, error)) func(context.Context, Args, use) (outcome, error) {
	return func(ctx context.Context, args Args, u use) (outcome, error) {
		if args.savedAs() == "" {
			return run(ctx, args, u)
		}
		defer u.window.Widen()()
		result, err := run(ctx, args, u)
		if err != nil || result.Text == savedText(result.Data) {
			return result, err
		}
		return saved(u.window.SaveText(ctx, u.call.Action, args.savedAs(), result.Text))
	}
}

// saved is the outcome of an action that has written a file.
func saved(path string, err error) (outcome, error) {
	if err != nil {
		return outcome{}, err
	}
	data, err := json.Marshal(savedFile{path})
	return outcome{Text: savedText(data), Data: data}, err
}

func savedText(data json.RawMessage) string {
	var file savedFile
	_ = json.Unmarshal(data, &file) // other data names no file
	return "It is saved as " + file.Path
}

// pageOf cuts a long result to what a reply holds from an offset on, and returns as much of it as a limit asks for.
func (u use) pageOf(whole string, offset, limit int) (text string, part []rune, at position, err error) {
	characters := []rune(whole)
	if offset > len(characters) {
		return "", nil, at, actionabi.Errorf(actionabi.InvalidArguments, "The text has only %d characters.", len(characters)).WithFix("Use a smaller offset.")
	}
	budget := u.window.ResultBudget() - 100
	part = characters[offset:min(len(characters), offset+cmp.Or(limit, budget))]
	shown := part[:min(len(part), budget)]
	text = string(shown)
	if next := offset + len(shown); next < len(characters) {
		text += fmt.Sprintf("\n(%d of %d characters. For more, use offset %d.)", len(shown), len(characters), next)
	}
	return text, part, positionAfter(offset, len(part), len(characters)), nil
}

// IsReading reports whether a call of a built-in action that can also change things only reads.
func IsReading(args map[string]any) bool {
	return slices.Contains([]any{"list", "get"}, args["op"])
}

// needs refuses a call that lacks an argument which its op takes.
func (u use) needs(op, argument string) error {
	return actionabi.Errorf(actionabi.InvalidArguments, "%s %s needs the argument %q.", u.call.Action, op, argument).WithFix("Give it.")
}
