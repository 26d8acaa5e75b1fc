// Package websearch asks Brave's or a SearXNG server's API for search results.
package websearch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/bridle/bridle/actionabi"
)

const (
	braveURL        = "https://api.search.brave.com"
	timeLimit       = 30 * time.Second
	largestResponse = 4 << 20
)

// Service is Brave if it has a BraveKey, and otherwise the SearXNG server at URL.
type Service struct {
	// URL is what comes before the API's own path. Brave needs none.
	URL      string
	BraveKey string
}

// Result is one page that was found.
type Result struct {
	Title   string `json:"title"`
	URL     string `json:"url"`
	Snippet string `json:"snippet,omitempty"`
}

// Address is where searches go.
func (s Service) Address() string {
	if s.BraveKey != "" {
		return strings.TrimRight(cmp.Or(s.URL, braveURL), "/") + "/res/v1/web/search"
	}
	return strings.TrimSuffix(strings.TrimRight(s.URL, "/"), "/search") + "/search"
}

// Search follows no redirect, which would carry the key elsewhere.
func (s Service) Search(ctx context.Context, transport http.RoundTripper, query string) ([]Result, error) {
	name, fix := "SearXNG", `Check its address, and that "json" is among the search formats in its settings.yml.`
	values, header := url.Values{"q": {query}, "format": {"json"}}, http.Header{"Accept": {"application/json"}}
	if s.BraveKey != "" {
		name, fix = "Brave", "Check BRAVE_API_KEY and its plan's rate limit, or go on without searching."
		values = url.Values{"q": {query}, "result_filter": {"web"}, "text_decorations": {"false"}}
		header.Set("X-Subscription-Token", s.BraveKey)
	}
	failed := func(format string, args ...any) ([]Result, error) {
		return nil, actionabi.Errorf(actionabi.HTTPFailed, name+" "+format, args...).WithFix("%s", fix)
	}
	limited, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	request, err := http.NewRequestWithContext(limited, http.MethodGet, s.Address()+"?"+values.Encode(), nil)
	if err != nil {
		return failed("has no usable address.")
	}
	request.Header = header
	response, err := transport.RoundTrip(request)
	if refusal := new(*actionabi.Error); errors.As(err, refusal) || ctx.Err() != nil {
		return nil, cmp.Or(ctx.Err(), err)
	} else if err != nil {
		return failed("could not be reached: %.200v.", err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return failed("answered with HTTP status %d.", response.StatusCode)
	}

	type found []struct{ Title, URL, Description, Content string }
	var body struct {
		Results found
		Web     struct{ Results found }
	}
	if json.NewDecoder(io.LimitReader(response.Body, largestResponse)).Decode(&body) != nil {
		return failed("did not answer with search results in JSON.")
	}
	var results []Result
	for _, each := range append(body.Web.Results, body.Results...) {
		results = append(results, Result{each.Title, each.URL, cmp.Or(each.Description, each.Content)})
	}
	return results, nil
}
