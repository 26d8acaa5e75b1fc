package caller_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"regexp"

	"github.com/bridle/bridle/builtin/providers/caller"
	"github.com/bridle/bridle/host"
)

// complete stands in for a model that only returns text.
func complete(_ context.Context, _ string, messages []caller.Message) (string, error) {
	price := regexp.MustCompile(`\$\d+`).FindString(messages[0].Text)
	return fmt.Sprintf("I can see it.\n```json\n{\"tool\": \"done\", \"args\": {\"success\": true, \"message\": %q}}\n```", price), nil
}

func Example() {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<!doctype html><p>Kettle: $24") }))
	defer site.Close()
	ctx := context.Background()

	model := caller.New(func(ctx context.Context, request caller.Request) (caller.Reply, error) {
		text, err := complete(ctx, request.System, request.Messages)
		return caller.Reply{Text: text}, err
	}, caller.Config{})
	bridle, err := host.New(host.WithProviders(model), host.WithAllowedHosts("127.0.0.1"))
	if err != nil {
		log.Fatal(err)
	}
	defer bridle.Close()

	result, err := bridle.NewSession().Run(ctx, host.Task{Task: "Find the price of the kettle.", StartURL: site.URL})
	fmt.Println(result.AgentResult.Message, err)
	// Output: $24 <nil>
}
