package endpoint

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/bridle/bridle/actionabi"
)

// Explain turns a failed request into an error that says what to do next.
func (e Endpoint) Explain(ctx context.Context, err error) *actionabi.Error {
	var typed *actionabi.Error
	var reported *Fault
	switch {
	case ctx.Err() != nil:
		return actionabi.AsError(ctx.Err(), actionabi.ModelFailed)
	case errors.As(err, &typed):
		return typed
	case errors.As(err, &reported):
		kind, fix := e.advise(reported)
		return actionabi.Errorf(kind, "The model server at %s reported status %d: %s.", e.BaseURL, reported.Status, e.Quote(reported.Message)).
			WithFix("%s", fix)
	case errors.Is(err, context.DeadlineExceeded):
		return actionabi.Errorf(actionabi.ModelFailed, "The model server at %s did not answer in time.", e.BaseURL).
			WithFix("Check that the server is reachable and not overloaded, or use a faster model.")
	}
	fix := "Check the model id and --model-url."
	for transport := (*url.Error)(nil); errors.As(err, &transport); {
		err, fix = transport.Err, "Start the server, or correct --model-url."
		if e.NeedsKey {
			fix = "Check the network and any proxy, or correct --model-url."
		}
	}
	return actionabi.Errorf(actionabi.ModelFailed, "The request to the model server at %s failed: %s.", e.BaseURL, e.Quote(err.Error())).WithFix("%s", fix)
}

func (e Endpoint) advise(reported *Fault) (actionabi.ErrorType, string) {
	var tryDefault string
	if e.DefaultModel != "" {
		tryDefault = fmt.Sprintf(" The default model is %s/%s.", e.Provider, e.DefaultModel)
	}
	switch status := reported.Status; {
	case reported.isContextFull():
		return actionabi.ContextFull, "Give the server a larger context, or use a model that has one."
	case reported.says(badCallWords):
		return actionabi.BadModelReply, "If it keeps happening, use a model that is better at calling tools."
	case reported.isOutOfCredit():
		return actionabi.ModelFailed, "Add credit to the account, or raise its spending limit or quota."
	case status == http.StatusUnauthorized || reported.says(keyWords):
		return actionabi.ModelFailed, "Set " + e.KeyVariable + " to a valid key."
	case status == http.StatusForbidden:
		return actionabi.ModelFailed, "Set " + e.KeyVariable + " to a key that may use this model." + tryDefault
	case status < http.StatusBadRequest:
		return actionabi.ModelFailed, "A redirect to another origin is not followed. If you trust it, give its address with --model-url."
	case (status == http.StatusNotFound || status == http.StatusMethodNotAllowed) && e.DefaultModel == "":
		return actionabi.ModelFailed, "Check that the server has the model in --model, and that --model-url is the API's base, which usually ends in /v1."
	case status == http.StatusNotFound:
		return actionabi.ModelFailed, "Check the model id, which may be retired, and any address that you set." + tryDefault
	case status == http.StatusTooManyRequests:
		return actionabi.ModelFailed, "Wait and try again, or run fewer tasks at once."
	case status >= http.StatusInternalServerError && e.NeedsKey:
		return actionabi.ModelFailed, "Try again later."
	case status >= http.StatusInternalServerError:
		return actionabi.ModelFailed, "Try again later, or look in the server's log."
	case e.DefaultModel != "":
		return actionabi.ModelFailed, "Check that the account may use the model, and that the model supports the mode and any effort that you set." + tryDefault
	}
	return actionabi.ModelFailed, "Check the model id, and that the model and the server are set up for tool calls."
}
