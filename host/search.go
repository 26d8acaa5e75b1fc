package host

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"strings"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/egress"
	"github.com/bridle/bridle/internal/websearch"
	"github.com/bridle/bridle/internal/weburl"
)

// SearchService is Brave if it has a BraveKey, and otherwise the SearXNG server at URL.
type SearchService = websearch.Service

const (
	searchAction = "search"
	// searcher stands where a plugin's name would in a connection question. No plugin can have it.
	searcher    = "(search)"
	mostResults = 8
	// longestQuery is Brave's limit.
	longestQuery = 400
)

type searchArgs struct {
	Query string `json:"query" arg:"positional"`
}

func newSearch(service SearchService) (actionabi.Action, error) {
	server, err := weburl.Parse(service.Address())
	if err != nil || (server.Scheme != "http" && server.Scheme != "https") || strings.ContainsAny(service.URL, "?#@") {
		return nil, invalidSettings("The search service's address is not a plain http or https URL.").WithFix("Give one such as --searxng-url http://localhost:8888.")
	}
	return actionabi.Define(actionabi.ActionSpec{Name: searchAction, ReadOnly: true, Description: "Search the web, for addresses to open."},
		func(ctx context.Context, args searchArgs, _ actionabi.Call, caller actionabi.Dispatcher) (actionabi.Outcome, error) {
			return caller.(dispatcher).session.search(ctx, service, server, strings.TrimSpace(args.Query))
		}), nil
}

func (s *Session) search(ctx context.Context, service SearchService, server actionabi.URL, query string) (outcome actionabi.Outcome, err error) {
	switch {
	case s.running != nil && !s.running.task.UseSearch:
		return outcome, actionabi.Errorf(actionabi.Denied, "This task may not search.").WithFix("Set useSearch, or give --use-search.")
	case query == "" || len([]rune(query)) > longestQuery:
		return outcome, actionabi.Errorf(actionabi.InvalidArguments, "The query is empty, or over %d characters.", longestQuery).WithFix("Search for a few words.")
	}
	if err := s.decideOnSearch(ctx, actionabi.ConnectionQuestion{Host: server.Host, Port: server.Port}); err != nil {
		return outcome, err
	}
	found, err := service.Search(ctx, &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return egress.Connect(ctx, egress.Options{Check: s.decideOnSearch, Upstream: s.host.upstream}, server.Host, server.Port)
	}}, s.host.secrets.Redact(query))
	if err != nil {
		return outcome, err
	}

	shown, lines, withheld := []websearch.Result{}, []string{}, 0
	for _, result := range found {
		if len(shown) == mostResults {
			break
		}
		address, err := weburl.Parse(result.URL)
		visit := actionabi.Question{Kind: actionabi.AboutNavigation, Navigation: &actionabi.NavigationQuestion{URL: address}}
		if err != nil || strictest(s.policies.consult(ctx, visit, false)).Verdict == actionabi.Deny {
			withheld++
			continue
		}
		shown, lines = append(shown, result), append(lines, fmt.Sprintf("- %.150q %.500s\n  %.300q", result.Title, address.Href, result.Snippet))
	}
	outcome.Text = strings.Join(append([]string{fmt.Sprintf("Results: %d.", len(shown))}, lines...), "\n")
	if withheld > 0 {
		outcome.Text += fmt.Sprintf("\nLeft out, because policy does not allow their addresses: %d.", withheld)
	}
	outcome.Data, err = json.Marshal(shown)
	return outcome, err
}

// decideOnSearch treats the service as the operator's own choice, which --allow need not
// list. A policy file must still let pages reach it: a query can carry what a page held.
func (s *Session) decideOnSearch(ctx context.Context, to actionabi.ConnectionQuestion) error {
	var rulings []Ruling
	for _, file := range s.host.files {
		ruling, _ := namedPolicy{file, file.Spec().Name, !file.Enforce}.rule(ctx, actionabi.Question{Kind: actionabi.AboutConnection, Connection: new(to)})
		rulings = append(rulings, ruling)
	}
	to.Plugin = searcher
	question := actionabi.Question{Kind: actionabi.AboutConnection, Connection: &to}
	return s.conclude(question, append(rulings, s.policies.consult(s.plugins.Attach(ctx), question, false)...))
}
