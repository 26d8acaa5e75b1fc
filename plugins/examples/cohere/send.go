package main

import (
	"cmp"
	"context"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/bridle/bridle/actionabi"
	bridle "github.com/bridle/bridle/sdk/go"
)

const (
	attempts   = 4
	firstPause = time.Second
	// patience is all the pauses of one turn: enough for a limit that is by the minute.
	patience = 2 * time.Minute
)

func (p *provider) Generate(ctx context.Context, request actionabi.ModelRequest) (actionabi.ModelReply, error) {
	if request.Model == "" {
		return actionabi.ModelReply{}, actionabi.Errorf(actionabi.InvalidSettings, "No Cohere model is named.").WithFix("Give one, as in --model cohere/command-a-03-2025.")
	}
	body, err := p.encode(request)
	if err != nil {
		return actionabi.ModelReply{}, err
	}
	response, err := p.send(ctx, body)
	if err != nil {
		return actionabi.ModelReply{}, err
	}
	if response.Status != 200 {
		return actionabi.ModelReply{}, explain(response)
	}
	return decode(response.Body, request.Tools)
}

// send tries again after a failed connection, a time-out, a rate limit or a fault of the server.
func (p *provider) send(ctx context.Context, body []byte) (actionabi.HTTPResponse, error) {
	var paused time.Duration
	for attempt := 1; ; attempt++ {
		response, err := bridle.Fetch(ctx, actionabi.HTTPRequest{
			Method: "POST", URL: strings.TrimRight(p.BaseURL, "/") + "/v2/chat", Body: body, Credential: credential,
			Headers: map[string]string{"Content-Type": "application/json"},
		})
		passing := actionabi.IsType(err, actionabi.HTTPFailed) || response.Status == 408 || response.Status == 429 || response.Status >= 500
		pause := firstPause << (attempt - 1)
		if seconds, err := strconv.ParseUint(response.Headers["retry-after"], 10, 32); err == nil {
			pause = time.Duration(seconds) * time.Second
		}
		if paused += pause; !passing || attempt == attempts || paused > patience {
			return response, err
		}
		time.Sleep(pause)
	}
}

func explain(response actionabi.HTTPResponse) error {
	var body struct{ Message string }
	_ = json.Unmarshal(response.Body, &body) // A proxy's page is shown as it is.
	kind, fix := actionabi.ModelFailed, "Check the model's name and the plugin's settings."
	switch status := response.Status; {
	case status == 400 && strings.HasPrefix(body.Message, "too many tokens"):
		kind, fix = actionabi.ContextFull, "Use a model with a longer context."
	case status == 401 || status == 403 || status == 498:
		fix = "Check the key that the plugin's credential names."
	case status == 402:
		fix = "Check the account's billing."
	case status == 408 || status == 429 || status >= 500:
		fix = "Try again later."
	}
	return actionabi.Errorf(kind, "Cohere answered with status %d: %.300q.", response.Status, cmp.Or(body.Message, string(response.Body))).WithFix("%s", fix)
}
