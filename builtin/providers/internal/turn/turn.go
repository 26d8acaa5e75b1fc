// Package turn carries a model's turns between a vendor's terms and ours. A vendor's output is
// kept as it came, and one use of a vendor's tool may stand for several of our calls.
package turn

import (
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bridle/bridle/actionabi"
)

// MostRequests bounds the requests for one turn, where a vendor pauses and must be asked to go on.
const MostRequests = 5

// NotBlank stands in for empty content, which servers refuse.
func NotBlank(text string) string {
	if strings.TrimSpace(text) == "" {
		return "(empty)"
	}
	return text
}

// DataURL is an image as OpenAI's APIs take it.
func DataURL(image actionabi.Image) string {
	return "data:" + image.MediaType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
}

// Tokens reads one count of a reply's usage.
func Tokens(usage gjson.Result, path string) int { return max(0, int(usage.Get(path).Int())) }

// CallIDs is the set of ids that a conversation has used.
type CallIDs map[string]bool

// CallIDsOf returns the ids in a history.
func CallIDsOf(history []actionabi.Message) CallIDs {
	ids := CallIDs{}
	for _, message := range history {
		for _, call := range message.Calls {
			ids[call.ID] = true
		}
	}
	return ids
}

// Claim returns id, or a new one if it is empty or taken.
func (ids CallIDs) Claim(id string) string {
	for n := len(ids) + 1; id == "" || ids[id]; n++ {
		id = fmt.Sprintf("call%05d", n)
	}
	ids[id] = true
	return id
}
