package flow

import "github.com/bridle/bridle/actionabi"

// PlacedStep is a step and its place in the file.
type PlacedStep struct {
	Step
	File string
	Line int
}

// Steps returns each step with its action's proper name and its arguments by name, or the
// first mistake. Scalars are the text that was written.
func (f *Flow) Steps(tools []actionabi.Tool) (placed []PlacedStep, err error) {
	if _, err := f.Actions(tools); err != nil {
		return nil, err
	}
	b := newBinder(f.file, tools)
	for _, step := range f.steps {
		bound, _ := b.bind(step) // Actions has bound each
		placed = append(placed, PlacedStep{bound, string(f.file), step.line})
	}
	return placed, nil
}
