package endpoint

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"net/url"
	"time"

	"github.com/bridle/bridle/actionabi"
)

// AttemptTimeout is how long one request may take.
const AttemptTimeout = 10 * time.Minute

const (
	mostRetries  = 2
	firstBackOff = 500 * time.Millisecond
	longestWait  = 2 * time.Minute
)

// Retry runs send, which makes one request through an [Endpoint.Client], again after a failure
// that may pass. The SDKs' own retries must be off: one ignores the server's delay, one waits
// however long it is told, and all three repeat a request whose quota is spent.
func Retry(ctx context.Context, send func(context.Context) error) error {
	for retries := 0; ; retries++ {
		err := attempt(ctx, send)
		if err == nil || retries == mostRetries || !mayPass(err) {
			return err
		}
		wait, told := toldToWait(err)
		if !told {
			wait = firstBackOff << retries
			wait -= rand.N(wait / 4)
		}
		if wait > longestWait {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(wait):
		}
	}
}

func attempt(ctx context.Context, send func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, AttemptTimeout)
	defer cancel()
	return send(ctx)
}

func mayPass(err error) bool {
	if _, explained := errors.AsType[*actionabi.Error](err); explained {
		return false
	}
	fault, reported := errors.AsType[*Fault](err)
	if !reported {
		_, inTransit := errors.AsType[*url.Error](err)
		return inTransit || errors.Is(err, context.DeadlineExceeded)
	}
	if fault.isContextFull() || fault.IsAboutImages() || fault.isOutOfCredit() {
		return false
	}
	if advice := fault.header.Get("X-Should-Retry"); advice == "true" || advice == "false" {
		return advice == "true"
	}
	status := fault.Status
	return status == http.StatusRequestTimeout || status == http.StatusConflict || status == http.StatusTooManyRequests || status >= http.StatusInternalServerError
}

func toldToWait(err error) (time.Duration, bool) {
	fault, reported := errors.AsType[*Fault](err)
	if !reported {
		return 0, false
	}
	retryAfter := fault.header.Get("Retry-After")
	for _, text := range []string{fault.header.Get("Retry-After-Ms") + "ms", retryAfter + "s", fault.retryDelay} {
		if wait, err := time.ParseDuration(text); err == nil {
			return wait, true
		}
	}
	date, err := http.ParseTime(retryAfter)
	return time.Until(date), err == nil
}
