package endpoint

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"

	"github.com/bridle/bridle/actionabi"
)

const (
	maxReplyMiB   = 16
	mostRedirects = 10
)

// Client returns the client to give an SDK, which sends through base, or the default client
// if that is nil. The SDK gets only replies that are bounded, good and valid JSON.
func (e Endpoint) Client(base *http.Client) *http.Client {
	client := *cmp.Or(base, http.DefaultClient)
	// Go would pass a vendor's own key header on to any host.
	client.CheckRedirect = func(next *http.Request, earlier []*http.Request) error {
		if first := earlier[0].URL; next.URL.Scheme != first.Scheme || next.URL.Host != first.Host || len(earlier) >= mostRedirects {
			return http.ErrUseLastResponse
		}
		return nil
	}
	return &http.Client{Transport: screen{e, &client}}
}

type screen struct {
	Endpoint
	client *http.Client
}

func (s screen) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := s.client.Do(request)
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReplyMiB<<20+1))
	_ = response.Body.Close()
	if err != nil {
		return nil, err
	}
	if len(body) > maxReplyMiB<<20 {
		return nil, actionabi.Errorf(actionabi.ModelFailed, "The reply of the model server at %s is over the limit of %d MiB.", s.BaseURL, maxReplyMiB).
			WithFix("Check that --model-url names a %s API.", s.API)
	}
	body = bytes.ToValidUTF8(body, []byte("\uFFFD"))
	if reported := s.faultIn(response, body); reported != nil {
		return nil, reported
	}
	if !json.Valid(body) {
		return nil, s.BadReply("The model server's reply is not JSON: %s.", s.Quote(string(body)))
	}
	response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return response, nil
}
