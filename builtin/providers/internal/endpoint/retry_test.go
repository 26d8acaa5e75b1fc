package endpoint

import (
	"context"
	"net/http"
	"testing"
	"testing/synctest"
	"time"
)

// The clock in a bubble is not the real one, so these waits take no time.
func TestWaitsBetweenAttempts(t *testing.T) {
	const retryInfo = `{"error":{"message":"Busy.","details":[{"reason":"x"},{"retryDelay":"1.5s"}]}}`
	for name, test := range map[string]struct {
		status      int
		header      http.Header
		body        string
		attempts    int
		least, most time.Duration
	}{
		"back-off":     {529, nil, "", 3, 1125 * time.Millisecond, 1500 * time.Millisecond},
		"seconds":      {429, http.Header{"Retry-After": {"7"}}, "", 3, 14 * time.Second, 14 * time.Second},
		"milliseconds": {429, http.Header{"Retry-After": {"7"}, "Retry-After-Ms": {"20"}}, "", 3, 40 * time.Millisecond, 40 * time.Millisecond},
		"date":         {503, http.Header{"Retry-After": {"Sat, 01 Jan 2000 00:00:09 GMT"}}, "", 3, 9 * time.Second, 9 * time.Second},
		"in the body":  {429, nil, retryInfo, 3, 3 * time.Second, 3 * time.Second},
		"too long":     {429, http.Header{"Retry-After": {"121"}}, "", 1, 0, 0},
		"told not to":  {500, http.Header{"X-Should-Retry": {"false"}}, "", 1, 0, 0},
		"bad request":  {400, nil, "", 1, 0, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			attempts, began := 0, time.Now()
			err := Retry(t.Context(), func(context.Context) error {
				attempts++
				return Endpoint{}.faultIn(&http.Response{StatusCode: test.status, Header: test.header}, []byte(test.body))
			})
			if waited := time.Since(began); err == nil || attempts != test.attempts || waited < test.least || waited > test.most {
				t.Errorf("%s: %d attempts in %s, and %v", name, attempts, waited, err)
			}
		})
	}
}
