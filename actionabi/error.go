package actionabi

import (
	"context"
	"errors"
	"fmt"
)

// ErrorType tells apart failures that call for different next moves.
type ErrorType string

// The types that the host and its built-ins report. Plugins may use others.
const (
	UnknownAction    ErrorType = "unknown_action"
	InvalidArguments ErrorType = "invalid_arguments"
	InvalidSettings  ErrorType = "invalid_settings"
	Denied           ErrorType = "denied"

	InvalidRef      ErrorType = "invalid_ref"
	StaleRef        ErrorType = "stale_ref"
	TargetNotFound  ErrorType = "target_not_found"
	AmbiguousTarget ErrorType = "ambiguous_target"
	TargetCovered   ErrorType = "target_covered"
	TargetDisabled  ErrorType = "target_disabled"
	TargetHidden    ErrorType = "target_hidden"
	WrongElement    ErrorType = "wrong_element"
	ValueMismatch   ErrorType = "value_mismatch"

	DialogOpen         ErrorType = "dialog_open"
	NavigationFailed   ErrorType = "navigation_failed"
	DownloadFailed     ErrorType = "download_failed"
	ScriptFailed       ErrorType = "script_failed"
	PageStuck          ErrorType = "page_stuck"
	TabCrashed         ErrorType = "tab_crashed"
	BrowserUnavailable ErrorType = "browser_unavailable"

	ModelFailed   ErrorType = "model_failed"
	BadModelReply ErrorType = "bad_model_reply"
	ContextFull   ErrorType = "context_full"
	InvalidOutput ErrorType = "invalid_output"

	AssertionFailed ErrorType = "assertion_failed"

	PluginFailed ErrorType = "plugin_failed"
	NotGranted   ErrorType = "not_granted"
	HTTPFailed   ErrorType = "http_failed"

	ActionFailed ErrorType = "action_failed"
	NotExecuted  ErrorType = "not_executed"
	LimitReached ErrorType = "limit_reached"
	Timeout      ErrorType = "timeout"
	Cancelled    ErrorType = "cancelled"
)

// Error is a failure that a model or a person can act on.
type Error struct {
	Type    ErrorType `json:"type"`
	Message string    `json:"message"`
	// Fix says what to try next.
	Fix string `json:"fix,omitempty"`

	cause error
}

// Errorf returns an error of the given type. A %w verb keeps its cause for [errors.Is].
func Errorf(kind ErrorType, format string, args ...any) *Error {
	formatted := fmt.Errorf(format, args...)
	return &Error{Type: kind, Message: formatted.Error(), cause: errors.Unwrap(formatted)}
}

// WithFix returns a copy of e that says what to try next.
func (e *Error) WithFix(format string, args ...any) *Error {
	fixed := *e
	fixed.Fix = fmt.Sprintf(format, args...)
	return &fixed
}

// Error reads "Error [type]: message Fix: fix".
func (e *Error) Error() string {
	text := fmt.Sprintf("Error [%s]: %s", e.Type, e.Message)
	if e.Fix != "" {
		text += " Fix: " + e.Fix
	}
	return text
}

func (e *Error) Unwrap() error { return e.cause }

// AsError finds the [Error] in err's chain, or makes one: [Cancelled] or [Timeout] from a
// context's error, and otherwise one of the fallback type. It returns nil for nil.
func AsError(err error, fallback ErrorType) *Error {
	var typed *Error
	switch {
	case err == nil:
		return nil
	case errors.As(err, &typed):
		return typed
	case errors.Is(err, context.Canceled):
		return &Error{Type: Cancelled, Message: "The work was cancelled.", Fix: "Check the page before repeating it: it may be partly done.", cause: err}
	case errors.Is(err, context.DeadlineExceeded):
		return &Error{Type: Timeout, Message: "The time limit passed.", Fix: "Allow more time, and check the page first: the work may be partly done.", cause: err}
	}
	return &Error{Type: fallback, Message: err.Error(), cause: err}
}

// IsType reports whether err is, or wraps, an [Error] of the given type.
func IsType(err error, kind ErrorType) bool {
	var typed *Error
	return errors.As(err, &typed) && typed.Type == kind
}
