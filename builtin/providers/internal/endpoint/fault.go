package endpoint

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

// Servers share no codes for these failures, so their words have to tell them apart.
var (
	contextWords = regexp.MustCompile(`(?i)context[ _](length|size|window|limit)|maximum (model|prompt) length|(prompt|input) is too long|input token count.*exceeds|payload size exceeds`)
	imageWords   = regexp.MustCompile(`(?i)image|multi-?modal|\bvision`)
	badCallWords = regexp.MustCompile(`(?i)tool_use_failed|error parsing tool call|failed to parse input at pos`)
	keyWords     = regexp.MustCompile(`API_KEY_INVALID`)
	quotaCodes   = regexp.MustCompile(`insufficient_quota|spend_limit_reached|PerDay`)
	creditWords  = regexp.MustCompile(`(?i)credit balance is too low|spending cap|credits are depleted`)
)

// Fault is a failure that the server reported, whatever the response's own status.
type Fault struct {
	Status  int
	Message string
	// Code is all that the error says for programs: its code, type and details.
	Code string

	header http.Header
	// retryDelay is the wait that Google gives in the body, such as "3.5s".
	retryDelay string
}

func (f *Fault) Error() string { return fmt.Sprintf("status %d", f.Status) }

// says is false for failures of access and rate, whose words may mention anything.
func (f *Fault) says(words *regexp.Regexp) bool {
	switch f.Status {
	case http.StatusUnauthorized, http.StatusPaymentRequired, http.StatusForbidden, http.StatusTooManyRequests:
		return false
	}
	return words.MatchString(f.Code + " " + f.Message)
}

func (f *Fault) isContextFull() bool {
	return f.Status == http.StatusRequestEntityTooLarge || f.says(contextWords)
}

// IsAboutImages reports whether the server refused an image.
func (f *Fault) IsAboutImages() bool { return f.says(imageWords) && !f.isContextFull() }

func (f *Fault) isOutOfCredit() bool {
	return f.Status == http.StatusPaymentRequired || quotaCodes.MatchString(f.Code) || creditWords.MatchString(f.Message)
}

// faultIn returns nil if the response reports no failure.
func (e Endpoint) faultIn(response *http.Response, body []byte) *Fault {
	status, reply := response.StatusCode, gjson.ParseBytes(body)
	detail := reply.Get("error")
	if !isSet(detail) {
		detail = reply.Get("choices.0.error")
	}
	if status < http.StatusMultipleChoices {
		if !e.ErrorsIn200 || !isSet(detail) && reply.Get("choices.0.finish_reason").Str != "error" {
			return nil
		}
		// OpenRouter sends its 200 before the model starts, and the true status as the code.
		if status = int(detail.Get("code").Int()); status < 400 || status > 599 {
			status = http.StatusBadGateway
		}
	}
	message := cmp.Or(detail.Get("message").Str, detail.Str, reply.Get("message").Str, string(body))
	if upstream := detail.Get("metadata.raw").String(); upstream != "" {
		message += ": " + upstream
	}
	return &Fault{
		Status: status, Message: message, header: response.Header,
		Code:       strings.Join([]string{detail.Get("code").String(), detail.Get("type").String(), detail.Get("details").Raw}, " "),
		retryDelay: detail.Get("details.#(retryDelay).retryDelay").Str,
	}
}

func isSet(detail gjson.Result) bool { return detail.Str != "" || len(detail.Map()) > 0 }
