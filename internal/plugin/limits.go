package plugin

import (
	"time"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/sandbox"
)

const (
	verdictLimit   = time.Second
	workLimit      = 10 * time.Second
	largestMessage = 16 << 20

	// largestConversation is about what a Go guest can hold the several copies of that it
	// takes to pass one on. Its messages may be twice that, since an HTTP body is base64 again.
	largestConversation = 20 << 20
	// A provider reads and writes the whole conversation for each turn, and waits out rate limits.
	timePerMiB = time.Second
	sleepLimit = 10 * time.Minute
)

// limitsFor gives the limits on a guest that is sent a request of some size.
func limitsFor(method actionabi.Method, size int) sandbox.Limits {
	switch method {
	case actionabi.Decide:
		return sandbox.Limits{Time: verdictLimit, Message: largestMessage}
	case actionabi.Generate:
		return sandbox.Limits{Time: workLimit + time.Duration(size>>20)*timePerMiB, Sleep: sleepLimit, Message: 2 * largestConversation}
	}
	return sandbox.Limits{Time: workLimit, Message: largestMessage}
}

// largestResponse bounds the body of an HTTP response to a guest that is handling some method.
func largestResponse(during actionabi.Method) int {
	if during == actionabi.Generate {
		return 16 << 20
	}
	return 8 << 20
}
