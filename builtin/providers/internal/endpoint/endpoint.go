// Package endpoint is what every provider does around its SDK: it checks the settings, bounds
// and retries requests, and turns failures into errors that say what to do next.
package endpoint

import (
	"fmt"
	"net/url"
	"strings"
	"unicode"

	"github.com/bridle/bridle/actionabi"
)

// Endpoint is one provider's server.
type Endpoint struct {
	// Provider is the provider's name, and API that of the protocol, such as "Messages".
	Provider, API string
	BaseURL       string
	Key           string
	// KeyVariable says where a user puts the key.
	KeyVariable string
	NeedsKey    bool
	// DefaultModel, if there is one, is suggested when the server refuses a model.
	DefaultModel string
	// ErrorsIn200 is set for a server that may report a failure under a good status.
	ErrorsIn200 bool
}

// CleanURL drops the spaces and the last slashes of an address as a person gave it.
func CleanURL(address string) string { return strings.TrimRight(strings.TrimSpace(address), "/") }

// Check reports settings with which no request can be made.
func (e Endpoint) Check(model string) error {
	const urlFix = "Give the server's address with --model-url, such as --model-url http://localhost:8080/v1."
	// A faulty address is never repeated, since it may hold a password.
	switch address, err := url.Parse(e.BaseURL); {
	case e.BaseURL == "":
		return invalid("The %s provider has no server address.", e.Provider).WithFix(urlFix)
	case err != nil || address.Hostname() == "" || (address.Scheme != "http" && address.Scheme != "https"):
		return invalid("The %s provider's server address is not an http or https URL.", e.Provider).WithFix(urlFix)
	case address.User != nil || strings.ContainsAny(e.BaseURL, "?#"):
		return invalid("The %s provider's server address holds a user name, a query or a fragment.", e.Provider).
			WithFix("Leave that out of --model-url. A key goes in %s.", e.KeyVariable)
	case strings.TrimSpace(model) == "":
		return invalid("The %s provider was given no model id.", e.Provider).WithFix("Name the model, as in --model %s/ID.", e.Provider)
	case e.NeedsKey && e.Key == "":
		return invalid("The %s provider needs an API key.", e.Provider).WithFix("Set %s.", e.KeyVariable)
	case strings.ContainsFunc(e.Key, unicode.IsControl):
		return invalid("The API key holds a line break or another control character.").WithFix("Set %s to the key alone.", e.KeyVariable)
	}
	return nil
}

// Quote makes a server's words safe to show: short, on one line, and without the key.
func (e Endpoint) Quote(text string) string { return fmt.Sprintf("%.400q", e.WithoutKey(text)) }

// WithoutKey takes the key out of a server's words.
func (e Endpoint) WithoutKey(text string) string {
	if e.Key != "" {
		text = strings.ReplaceAll(text, e.Key, "[key]")
	}
	return strings.TrimSpace(text)
}

// BadReply is the error for a reply that cannot be used, after which the loop asks again.
func (e Endpoint) BadReply(format string, args ...any) *actionabi.Error {
	return actionabi.Errorf(actionabi.BadModelReply, format, args...).
		WithFix("If it keeps happening, check that --model-url names a %s API, or try another model.", e.API)
}

// UnknownEnding is the error for a reply that ended for a reason that is new to us.
func (e Endpoint) UnknownEnding(reason string) *actionabi.Error {
	return e.BadReply("The model's reply ended for the unknown reason %s, so it may be incomplete.", e.Quote(reason))
}

func invalid(format string, args ...any) *actionabi.Error {
	return actionabi.Errorf(actionabi.InvalidSettings, format, args...)
}
