// Package browserbase creates and releases sessions at Browserbase.
package browserbase

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/bridle/bridle/actionabi"
)

const (
	requestLimit = 30 * time.Second
	largestReply = 1 << 20
	// The retries are those of the vendor's own client.
	mostRetries            = 2
	firstWait, longestWait = 500 * time.Millisecond, 8 * time.Second
)

// Account is where sessions are created. Only APIKey is required.
type Account struct{ APIKey, ProjectID, BaseURL string }

// Session is a running browser, which must be released. Its ConnectURL is a secret.
type Session struct{ ID, ConnectURL string }

// Create starts a browser. The end of ctx stops the retries, but not a request that has been
// sent: the session that it makes could then never be released.
func (a Account) Create(ctx context.Context, width, height int) (session Session, err error) {
	body := map[string]any{"browserSettings": map[string]any{"viewport": map[string]int{"width": width, "height": height}}}
	reply, err := a.post(ctx, "/v1/sessions", body, false)
	if err != nil {
		return session, err
	}
	if json.Unmarshal(reply, &session) != nil || session.ID == "" {
		return session, unavailable("Browserbase's answer names no session.").WithFix("Check BROWSERBASE_BASE_URL.")
	}
	return session, nil
}

// Release ends a session, and with it the charge.
func (a Account) Release(id string) error {
	_, err := a.post(context.Background(), "/v1/sessions/"+url.PathEscape(id), map[string]any{"status": "REQUEST_RELEASE"}, true)
	return err
}

func unavailable(format string, args ...any) *actionabi.Error {
	return actionabi.Errorf(actionabi.BrowserUnavailable, format, args...)
}

// post sends a request that went unanswered again only if it is repeatable.
func (a Account) post(ctx context.Context, path string, body map[string]any, repeatable bool) ([]byte, error) {
	if a.ProjectID != "" {
		body["projectId"] = a.ProjectID
	}
	for retries := 0; ; retries++ {
		answer, err := a.send(path, body)
		passing := answer.status == http.StatusRequestTimeout || answer.status == http.StatusConflict || answer.status == http.StatusTooManyRequests || answer.status >= 500
		switch {
		case err != nil:
			passing, err = repeatable, unavailable("Browserbase cannot be reached: %w.", err).WithFix("Check the network and BROWSERBASE_BASE_URL.")
		case answer.status/100 == 2:
			return answer.body, nil
		default:
			err = a.refusal(answer)
		}
		if !passing || retries == mostRetries {
			return nil, err
		}
		wait := firstWait << retries
		if seconds, err := strconv.ParseUint(answer.retryAfter, 10, 16); err == nil {
			wait = min(time.Duration(seconds)*time.Second, longestWait)
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

type answer struct {
	status     int
	retryAfter string
	body       []byte
}

func (a Account) send(path string, body any) (answer, error) {
	data, _ := json.Marshal(body) // it holds only texts and numbers
	request, err := http.NewRequest(http.MethodPost, strings.TrimRight(cmp.Or(a.BaseURL, "https://api.browserbase.com"), "/")+path, bytes.NewReader(data))
	if err != nil {
		return answer{}, err
	}
	request.Header.Set("X-BB-API-Key", a.APIKey)
	request.Header.Set("Content-Type", "application/json")
	// A redirect would take the key along.
	client := http.Client{Timeout: requestLimit, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return answer{}, err
	}
	defer response.Body.Close()
	data, err = io.ReadAll(io.LimitReader(response.Body, largestReply))
	return answer{response.StatusCode, response.Header.Get("Retry-After"), data}, err
}

func (a Account) refusal(answer answer) error {
	said := strings.ReplaceAll(strings.TrimSpace(string(answer.body)), a.APIKey, "[key]")
	failure := unavailable("Browserbase answered with status %d: %.300q.", answer.status, said)
	switch answer.status {
	case http.StatusUnauthorized, http.StatusForbidden:
		failure.Type = actionabi.InvalidSettings
		return failure.WithFix("Check the Browserbase key, and that the project is that key's.")
	case http.StatusTooManyRequests:
		return failure.WithFix("The account has too many sessions, or started them too quickly. Close some, or wait.")
	}
	return failure.WithFix("Check the project and BROWSERBASE_BASE_URL, or try again later.")
}
