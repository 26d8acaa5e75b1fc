// Package guard keeps a local server from web pages, and from whoever lacks its token.
package guard

import (
	"crypto/subtle"
	"encoding/json"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/bridle/bridle/actionabi"
)

// Rules say whom a server answers.
type Rules struct {
	// Token is demanded as a bearer token or, where a client can only be given an address, as the query's "token".
	Token string
	// Hosts are the names by which the server may be addressed, besides those of loopback. A
	// page whose own name has been pointed at this machine sends that name, and is refused.
	Hosts []string
}

// Check returns the status and the error that refuse a request, or 0 and nil.
func (r Rules) Check(request *http.Request) (int, *actionabi.Error) {
	if err := r.CheckSource(request); err != nil {
		return http.StatusForbidden, err
	}
	given := request.URL.Query().Get("token")
	if scheme, token, _ := strings.Cut(request.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		given = strings.TrimSpace(token)
	}
	if r.Token == "" || subtle.ConstantTimeCompare([]byte(given), []byte(r.Token)) != 1 {
		return http.StatusUnauthorized, actionabi.Errorf(actionabi.Denied, "The request has no valid token.").WithFix(`Send the server's token as "Authorization: Bearer TOKEN".`)
	}
	return 0, nil
}

// CheckSource refuses a request for another host, or from another origin's page.
func (r Rules) CheckSource(request *http.Request) *actionabi.Error {
	name := strings.TrimSuffix(strings.ToLower((&url.URL{Host: request.Host}).Hostname()), ".")
	listed := slices.ContainsFunc(r.Hosts, func(host string) bool { return strings.EqualFold((&url.URL{Host: host}).Hostname(), name) })
	if name != "localhost" && !net.ParseIP(name).IsLoopback() && !listed {
		return actionabi.Errorf(actionabi.Denied, "This server does not answer to the name %.100q.", name).WithFix("Use localhost, or start it with --allowed-hosts.")
	}
	if origin := request.Header.Get("Origin"); origin != "" {
		if page, err := url.Parse(origin); err != nil || !strings.EqualFold(page.Host, request.Host) {
			return actionabi.Errorf(actionabi.Denied, "This server does not answer pages of %.100q.", origin).WithFix("Call it from a program, or from its own page.")
		}
	}
	return nil
}

// Protect answers the requests that [Rules.Check] refuses, and passes on the rest.
func (r Rules) Protect(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if status, refusal := r.Check(request); refusal != nil {
			Refuse(w, status, refusal)
			return
		}
		next.ServeHTTP(w, request)
	})
}

// Refuse answers with an error, as {"error": {"type", "message", "fix"}}.
func Refuse(w http.ResponseWriter, status int, refusal *actionabi.Error) {
	if status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]any{"error": refusal}) // the client may have gone
}
