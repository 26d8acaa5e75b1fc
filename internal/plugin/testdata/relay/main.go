// Command relay is a plugin whose provider posts each request to a server that answers as a plugin would.
package main

import (
	"context"
	"encoding/json"
	"strconv"
	"time"

	"github.com/bridle/bridle/actionabi"
	bridle "github.com/bridle/bridle/sdk/go"
)

type provider struct {
	URL   string `json:"url"`
	Blind bool   `json:"blind,omitempty"`
}

func (p *provider) Spec() actionabi.ProviderSpec {
	return actionabi.ProviderSpec{
		Name: "relay", DefaultModel: "relay-small", ModelPrefixes: []string{"relay-"},
		TextOnly: p.Blind, ComputerUse: !p.Blind, Coordinates: actionabi.Coordinates{Scale: 1000, YFirst: true},
	}
}

func (p *provider) Generate(ctx context.Context, request actionabi.ModelRequest) (turn actionabi.ModelReply, err error) {
	post := actionabi.HTTPRequest{Method: "POST", URL: p.URL}
	if post.Body, err = json.Marshal(request); err != nil {
		return turn, err
	}
	response, err := bridle.Fetch(ctx, post)
	if seconds, _ := strconv.Atoi(response.Headers["retry-after"]); seconds > 0 {
		time.Sleep(time.Duration(seconds) * time.Second)
		response, err = bridle.Fetch(ctx, post)
	}
	answer := actionabi.Response{Turn: &turn}
	if err == nil {
		err = json.Unmarshal(response.Body, &answer)
	}
	if answer.Error != nil {
		err = answer.Error
	}
	return turn, err
}

func init() {
	p := &provider{}
	bridle.Serve(&bridle.Plugin{
		Name: "relay", Version: "1.0.0", Settings: p, Providers: []actionabi.Provider{p},
		Capabilities: actionabi.Capabilities{HTTP: []string{"*"}, Actions: []string{"*"}, Model: true},
		Actions: []actionabi.Action{bridle.Action("pass-on", "Run another action.", func(ctx context.Context, args struct {
			Action string          `json:"action"`
			Args   json.RawMessage `json:"args"`
		}) (actionabi.Outcome, error) {
			reply, err := bridle.Do(ctx, args.Action, args.Args)
			return reply.Outcome, err
		})},
	})
}

func main() {}
