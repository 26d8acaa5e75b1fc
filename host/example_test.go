package host_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/providers/flow"
	"github.com/bridle/bridle/host"
)

func greeter() *httptest.Server {
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<!doctype html><label>Name <input id=n></label><button onclick="o.value = 'Hello, ' + n.value">Greet</button><output id=o></output>`)
	}))
}

func Example() {
	site := greeter()
	defer site.Close()
	ctx := context.Background()

	script, err := flow.Parse("greet.yaml", []byte(`{version: 1, steps: [{fill: [Name, Ada]}, {click: Greet}, {answer: status}]}`))
	if err != nil {
		log.Fatal(err)
	}
	bridle, err := host.New(host.WithAllowedHosts("127.0.0.1"))
	if err != nil {
		log.Fatal(err)
	}
	defer bridle.Close()
	session := bridle.NewSession()

	result, err := session.Run(ctx, host.Task{Flow: script, StartURL: site.URL})
	fmt.Println(result.AgentResult.Message, err)

	reply, err := session.Do(ctx, "fill", map[string]any{"target": `textbox "Name"`, "value": "Grace"})
	fmt.Println(reply.Page.Changes, err)
	// Output:
	// Hello, Ada <nil>
	// Changed:
	// - textbox "Name" [active] [ref=e1]: Grace <nil>
}

func ExampleWithActions() {
	site := greeter()
	defer site.Close()
	ctx := context.Background()

	type greetArgs struct {
		Name string `json:"name" help:"Whom to greet"`
	}
	greet := actionabi.Define(actionabi.ActionSpec{Name: "greet", Description: "Greet someone."},
		func(ctx context.Context, args greetArgs, _ actionabi.Call, dispatcher actionabi.Dispatcher) (actionabi.Outcome, error) {
			_, err := dispatcher.Do(ctx, "fill", map[string]any{"target": "Name", "value": args.Name})
			if err == nil {
				_, err = dispatcher.Do(ctx, "click", map[string]any{"target": "Greet"})
			}
			return actionabi.Outcome{}, err
		})
	bridle, err := host.New(host.WithActions(greet), host.WithAllowedHosts("127.0.0.1"))
	if err != nil {
		log.Fatal(err)
	}
	defer bridle.Close()

	session := bridle.NewSession()
	_, _ = session.Do(ctx, "goto", map[string]any{"url": site.URL})
	reply, err := session.Do(ctx, "greet", greetArgs{Name: "Ada"})
	fmt.Println(reply.Page.Changes, err)
	// Output:
	// Changed:
	// - textbox "Name" [ref=e1]: Ada
	// - status [ref=e3]: Hello, Ada <nil>
}
