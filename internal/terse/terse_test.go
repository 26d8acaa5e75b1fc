package terse_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/terse"
)

const cards = `- list [ref=e1]:
  - listitem [ref=e2]:
    - heading "Tea" [level=2] [ref=e3]
    - paragraph [ref=e4]: $5
    - button "Buy" [ref=e5]
  - listitem [ref=e6]:
    - heading "Jam" [level=2] [ref=e7]
    - generic [ref=e8] [clickable]: $6
    - button "Buy" [ref=e9]`

func secondVisit(first, second, action string) string {
	var memory terse.Memory
	memory.Shorten("goto", actionabi.Reply{Page: &actionabi.PageState{Snapshot: first}})
	return memory.Shorten(action, actionabi.Reply{Page: &actionabi.PageState{Snapshot: strings.ReplaceAll(second, "ref=e", "ref=e1")}}).Snapshot
}

func TestAPartSeenBeforeKeepsItsControls(t *testing.T) {
	want := `- list [ref=e11]:  # as before
  - heading "Tea"
  - button "Buy" [ref=e15]
  - heading "Jam"
  - generic [ref=e18] [clickable]: $6
  - button "Buy" [ref=e19]`
	if got := secondVisit(cards, cards, "click"); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestNothingIsLeftOutThatIsNewOrNeeded(t *testing.T) {
	untitled := regexp.MustCompile(`heading "(\w+)".*`).ReplaceAllString(cards, "text: $1")
	for name, got := range map[string]string{
		"asked for":                  secondVisit(cards, cards, "snapshot"),
		"a price has changed":        secondVisit(strings.Replace(cards, "$5", "$4", 1), cards, "click"),
		"only text tells rows apart": secondVisit(untitled, untitled, "click"),
	} {
		if !strings.Contains(got, ": $5") || !strings.Contains(got, "Tea") {
			t.Errorf("%s:\n%s", name, got)
		}
	}
}

func TestAPartThatHasChangedBackIsShownAgain(t *testing.T) {
	for name, between := range map[string]actionabi.PageState{
		"on another page": {URL: "/other", Snapshot: strings.Replace(cards, "$5", "$10", 1)},
		"on its own page": {URL: "/cart", Changes: "Changed:\n- paragraph [ref=e4]: $10"},
	} {
		var memory terse.Memory
		first := actionabi.Reply{Page: &actionabi.PageState{URL: "/cart", Snapshot: cards}}
		memory.Shorten("goto", first)
		memory.Shorten("click", actionabi.Reply{Page: &between})
		if got := memory.Shorten("goto", first).Snapshot; !strings.Contains(got, "$5") {
			t.Errorf("%s:\n%s", name, got)
		}
	}
}
