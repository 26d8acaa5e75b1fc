package host

import (
	"context"
	"encoding/json"
	"reflect"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/actions/steps"
	"github.com/bridle/bridle/internal/locatecache"
)

// StepOptions say how a step finds what is described.
type StepOptions struct {
	// Deep finds it in a picture, and then again in an enlarged part of that.
	Deep bool
}

// Location is where [Session.Locate] has found something.
type Location = steps.Location

// InputMode says what [Session.Input] does with the text that a field holds.
type InputMode string

// The modes of input.
const (
	Replace  InputMode = "replace"
	Clear    InputMode = "clear"
	TypeOnly InputMode = "typeOnly"
)

// ScrollOptions say how [Session.Scroll] moves. The zero value is down, by 70% of the viewport.
type ScrollOptions struct {
	// Direction is down, up, left or right.
	Direction string
	// Distance is in CSS pixels. ToEnd goes as far as there is.
	Distance float64
	ToEnd    bool
	StepOptions
}

// step runs a step, leaving out the arguments that are empty.
func (s *Session) step(ctx context.Context, name string, args map[string]any) (actionabi.Reply, error) {
	for key, value := range args {
		if reflect.ValueOf(value).IsZero() {
			delete(args, key)
		}
	}
	return s.Do(ctx, name, args)
}

func described(description string, options StepOptions) map[string]any {
	return map[string]any{"description": description, "deep": options.Deep}
}

// stepData runs a step for its result's data.
func (s *Session) stepData(ctx context.Context, name string, args map[string]any, into any) error {
	reply, err := s.step(ctx, name, args)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(reply.Data, into); err != nil {
		return actionabi.Errorf(actionabi.InvalidOutput, "The result of %s cannot be read into a %T: %w.", name, into, err).WithFix("Use a type that fits it, and check that no policy withholds it.")
	}
	return nil
}

// Act has the host's model pursue a goal from the current page. Unlike [Session.Run], it is an
// error if the model reports that it could not be done.
func (s *Session) Act(ctx context.Context, goal string) (Result, error) {
	result, _ := s.Run(ctx, Task{Task: goal, MaxSteps: stepsForGoal})
	return result, result.failure()
}

// Tap clicks what is described.
func (s *Session) Tap(ctx context.Context, description string, options StepOptions) (actionabi.Reply, error) {
	return s.step(ctx, "tap", described(description, options))
}

// RightClick right-clicks what is described.
func (s *Session) RightClick(ctx context.Context, description string, options StepOptions) (actionabi.Reply, error) {
	return s.step(ctx, "right-click", described(description, options))
}

// DoubleClick double-clicks what is described.
func (s *Session) DoubleClick(ctx context.Context, description string, options StepOptions) (actionabi.Reply, error) {
	return s.step(ctx, "double-click", described(description, options))
}

// Hover moves the mouse over what is described.
func (s *Session) Hover(ctx context.Context, description string, options StepOptions) (actionabi.Reply, error) {
	return s.step(ctx, "hover-over", described(description, options))
}

// Input enters a value into the field that is described or, for "", that has the focus. The
// model never sees the value, which may name a secret. An empty mode is [Replace].
func (s *Session) Input(ctx context.Context, value, description string, mode InputMode, options StepOptions) (actionabi.Reply, error) {
	return s.step(ctx, "input", map[string]any{"value": value, "description": description, "mode": mode, "deep": options.Deep})
}

// KeyboardPress presses a key or a chord on what is described or, for "", on what has the focus.
func (s *Session) KeyboardPress(ctx context.Context, key, description string) (actionabi.Reply, error) {
	return s.step(ctx, "keyboard-press", map[string]any{"key": key, "description": description})
}

// Scroll scrolls what is described or, for "", the page.
func (s *Session) Scroll(ctx context.Context, description string, options ScrollOptions) (actionabi.Reply, error) {
	return s.step(ctx, "scroll-by", map[string]any{"description": description, "direction": options.Direction, "distance": options.Distance, "toEnd": options.ToEnd, "deep": options.Deep})
}

// Locate finds what is described, and brings it into view.
func (s *Session) Locate(ctx context.Context, description string, options StepOptions) (found Location, err error) {
	err = s.stepData(ctx, "locate", described(description, options), &found)
	return found, err
}

// Query reads something from the whole page into what a pointer points to, whose type gives
// the schema. A field's jsonschema tag describes it, and one with omitempty is optional.
func (s *Session) Query(ctx context.Context, demand string, into any) error {
	pointer := reflect.ValueOf(into)
	if pointer.Kind() != reflect.Pointer || pointer.IsNil() {
		return actionabi.Errorf(actionabi.InvalidArguments, "Query cannot fill in a %T.", into).WithFix("Pass a pointer.")
	}
	schema, err := jsonschema.ForType(pointer.Type().Elem(), nil)
	if err != nil {
		return actionabi.Errorf(actionabi.InvalidArguments, "A %T has no JSON Schema: %w.", into, err).WithFix("Use a plainer type, or QueryJSON.")
	}
	return s.stepData(ctx, steps.Query, map[string]any{"demand": demand, "schema": schema}, into)
}

// QueryJSON reads something from the whole page as JSON that fits a JSON Schema.
func (s *Session) QueryJSON(ctx context.Context, demand string, schema json.RawMessage) (answer json.RawMessage, err error) {
	err = s.stepData(ctx, steps.Query, map[string]any{"demand": demand, "schema": schema}, &answer)
	return answer, err
}

// Assert returns an [actionabi.AssertionFailed] error unless something is true of the page.
func (s *Session) Assert(ctx context.Context, assertion string) error {
	_, err := s.step(ctx, steps.Assert, map[string]any{"assertion": assertion})
	return err
}

// Check reports whether something is true of the page. An error means that it could not be judged.
func (s *Session) Check(ctx context.Context, assertion string) (bool, error) {
	var verdict struct{ Pass bool }
	err := s.stepData(ctx, "check-that", map[string]any{"assertion": assertion}, &verdict)
	return verdict.Pass, err
}

// WaitFor waits until something is true of the page, for a time or, for 0, for 15 seconds.
// The model is asked again only when the page has changed.
func (s *Session) WaitFor(ctx context.Context, assertion string, timeout time.Duration) error {
	_, err := s.step(ctx, "wait-for", map[string]any{"assertion": assertion, "seconds": timeout.Seconds()})
	return err
}

// UseLocateCache has the session's steps look in a file before they ask the model where
// something is and, unless it is read-only, add to it. The file need not exist.
func (s *Session) UseLocateCache(path string, readOnly bool) error {
	cache, err := locatecache.Open(path, readOnly)
	if err == nil {
		s.locateCache.Store(cache)
	}
	return err
}
