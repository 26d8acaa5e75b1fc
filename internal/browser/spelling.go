package browser

import "strings"

// TargetStep is one link of a target, for those who translate targets. By is a prefix such as
// "text" or "nth", "role", or "any" for bare words, with "-regex" after it for a pattern.
type TargetStep struct {
	By, Role, Value string
	// EntersFrame is set when the steps that follow are looked for inside this one's frame.
	EntersFrame bool
}

// Kinds of [TargetStep] that have no prefix.
const (
	// OneDocument keeps the steps after it out of frames, and has them taken literally.
	OneDocument = documentStep
	// Place is a place within an element. Its Value is x,y and its Role the digest, if it has one.
	Place = "at"
)

// ParseTarget reads a target that is not a point, as [Window.Resolve] does.
func ParseTarget(target string) (parsed []TargetStep) {
	chain := splitChain(refInLine(strings.TrimSpace(target)))
	if place := placePattern.FindStringSubmatch(chain[len(chain)-1]); place != nil && len(chain) > 1 {
		return append(ParseTarget(strings.Join(chain[:len(chain)-1], " >> ")), TargetStep{By: Place, Value: place[1], Role: place[2]})
	}
	steps := make([]step, len(chain))
	for index, part := range chain {
		steps[index] = parseStep(part)
	}
	for index, each := range steps {
		parsed = append(parsed, TargetStep{each.By, each.Role, each.Value, frameStep(steps[index:]) == 0})
	}
	return parsed
}

// Chord returns Playwright's name for a key or a chord as people write it.
func Chord(keys string) (string, error) { return chordOf(keys) }
