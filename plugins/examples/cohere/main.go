// Command cohere is a plugin that provides the models of Cohere's v2 chat API.
package main

import (
	"net/url"

	"github.com/bridle/bridle/actionabi"
	bridle "github.com/bridle/bridle/sdk/go"
)

const credential = "api-key"

// provider's fields are the plugin's settings.
type provider struct {
	BaseURL string `json:"baseUrl,omitempty" help:"The API's address without /v2/chat. Default: https://api.cohere.com"`
	Vision  bool   `json:"vision,omitempty" help:"Send screenshots, for a model that takes images"`
}

func (p *provider) Spec() actionabi.ProviderSpec {
	return actionabi.ProviderSpec{Name: "cohere", ModelPrefixes: []string{"command-"}, TextOnly: !p.Vision}
}

func (p *provider) check() error {
	if address, err := url.Parse(p.BaseURL); err != nil || address.Host == "" {
		return actionabi.Errorf(actionabi.InvalidSettings, "The baseUrl %.80q is not a full address.", p.BaseURL).WithFix("Give one such as https://api.cohere.com.")
	}
	return nil
}

func newPlugin() *bridle.Plugin {
	p := &provider{BaseURL: "https://api.cohere.com"}
	return &bridle.Plugin{
		Name: "cohere", Version: "1.0.0", Description: "Models of Cohere's v2 chat API.",
		Capabilities: actionabi.Capabilities{
			HTTP:        []string{"*"},
			Credentials: []actionabi.Credential{{Name: credential, Description: "A Cohere API key."}},
		},
		Settings: p, Setup: p.check,
		Providers: []actionabi.Provider{p},
	}
}

func init() { bridle.Serve(newPlugin()) }

func main() {}
