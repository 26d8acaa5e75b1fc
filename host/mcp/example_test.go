package mcp_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"

	"github.com/bridle/bridle/host/mcp"
)

func ExampleClient() {
	server, err := mcp.New(mcp.Options{Tools: []string{"visit", "click"}})
	if err != nil {
		log.Fatal(err)
	}
	defer server.Close()
	for _, tool := range server.Tools() {
		fmt.Println(tool.Name) // give these, and server.Instructions(), to your model
	}

	client := server.NewClient()
	defer client.Close()
	result := client.Call(context.Background(), "browser_visit", json.RawMessage(`{"url": "about:blank"}`))
	fmt.Printf("%.16s\n", result.Text)
	// Output:
	// browser_visit
	// browser_click
	// URL: about:blank
}
