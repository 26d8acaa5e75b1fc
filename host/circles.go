package host

import (
	"hash/maphash"
	"regexp"

	"github.com/bridle/bridle/actionabi"
)

// A run is warned, and later stopped, after this many turns in a row with nothing new.
const (
	repeatsBeforeWarning = 2
	repeatsBeforeStop    = 4
)

// circles notices turns that do what an earlier one did, with the same results. Paging
// through a list is not that, and nor is returning to it between different items.
type circles struct {
	seed    maphash.Seed
	seen    map[uint64]bool
	repeats int
}

func newCircles() *circles { return &circles{seed: maphash.MakeSeed(), seen: map[uint64]bool{}} }

// Each load of a page gives its elements new refs.
var anyRef = regexp.MustCompile(`\be\d+\b`)

func (c *circles) note(calls []actionabi.ToolCall, answer actionabi.Message) {
	var turn maphash.Hash
	turn.SetSeed(c.seed)
	results, waiting := answer.Results, true
	for _, image := range answer.Images {
		_, _ = turn.Write(image.Data)
	}
	for index, call := range calls {
		_, _ = turn.WriteString(anyRef.ReplaceAllString(call.Name+call.Arguments+results[index].Text, ""))
		for _, image := range results[index].Images {
			_, _ = turn.Write(image.Data)
		}
		waiting = waiting && call.Name == "wait" && results[index].Error == nil
	}
	switch sum := turn.Sum64(); {
	case waiting:
	case c.seen[sum]:
		c.repeats++
	default:
		c.seen[sum], c.repeats = true, 0
	}
}
