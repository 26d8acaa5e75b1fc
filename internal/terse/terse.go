// Package terse leaves out of a reply what the model that reads it still has in its history.
package terse

import (
	"hash/maphash"
	"regexp"
	"slices"
	"strings"

	"github.com/bridle/bridle/actionabi"
)

// asBefore ends the first line of a part that the model has seen, of which only the controls are listed.
const asBefore = "  # as before"

// Memory is what one history has been shown. The zero value has been shown nothing.
type Memory struct {
	url, title string
	// latest has the digest of the last part that was shown with each outline. An earlier one
	// will not do: a price of $5, then $10, and then "as before" would be read as $10.
	latest map[string]uint64
	// changed are the addresses of pages that have changed since their snapshots, and may have changed back.
	changed map[string]bool
}

var (
	seed = maphash.MakeSeed()
	// passing is what differs between two loads of the same thing.
	passing   = regexp.MustCompile(` \[(?:ref=e\d+|active)\]`)
	paragraph = regexp.MustCompile(`(?m)^( *- )paragraph \[ref=e\d+\]: `)
	plain     = regexp.MustCompile(`^- (?:/url|text|paragraph|generic|contentinfo|banner|list|listitem|article|term|definition|separator|option "(?:[^"\\]|\\.)*"$)(?:$|:| \[ref=e\d+\](?::|$))`)
	item      = regexp.MustCompile(`^- (?:listitem|article)\b`)
	// A region is known without their text. A card or a row is not, unless it has a heading.
	region = regexp.MustCompile(`^- (?:banner|contentinfo|main|navigation|complementary|search|form|region|list|table|dialog)\b`)
	// structure is not acted on, and is named well enough by its role and what it holds.
	structure = regexp.MustCompile(`(?m)^( *- (?:banner|contentinfo|main|navigation|search|group|listitem|row|paragraph|heading)(?: "(?:[^"\\]|\\.)*")?(?: \[level=\d\])?) \[ref=e\d+\](:?$|:  #)`)
	ownText   = regexp.MustCompile(`( \[ref=e\d+\]): .*`)
	ownChange = regexp.MustCompile(`^Changed:\n- [^\n]* \[active\] (\[ref=e\d+\])[^\n]*$`)
)

// Shorten returns the page of an action's reply with less that repeats. A snapshot that was
// asked for stays whole.
func (m *Memory) Shorten(action string, reply actionabi.Reply) *actionabi.PageState {
	page, whole := reply.Page, action == "snapshot"
	if page == nil {
		return nil
	}
	short := *page
	// Fill has read the value back, and says so if it is not as given.
	if own := ownChange.FindStringSubmatch(page.Changes); own != nil && action == "fill" && strings.HasSuffix(reply.Text, own[1]+".") && !strings.Contains(own[0], "[invalid]") {
		short.Changes = ""
	}
	if !page.Navigated && !whole && page.URL == m.url && page.Title == m.title {
		short.URL, short.Title = "", ""
	}
	if m.latest == nil {
		m.latest, m.changed = map[string]uint64{}, map[string]bool{}
	}
	if m.url, m.title = page.URL, page.Title; page.Snapshot == "" {
		m.changed[page.URL] = m.changed[page.URL] || page.Changes != ""
		return &short
	}
	var lines []string
	top := parse(strings.Split(page.Snapshot, "\n"))
	for _, part := range top {
		part.digest()
		lines = m.write(lines, part, "", whole || m.changed[page.URL])
	}
	delete(m.changed, page.URL)
	for _, part := range top {
		part.each(func(inner *node) { m.latest[inner.outline()] = inner.sum })
	}
	if short.Snapshot = strings.Join(lines, "\n"); !whole {
		short.Snapshot = structure.ReplaceAllString(paragraph.ReplaceAllString(short.Snapshot, "${1}text: "), "$1$2")
	}
	return &short
}

// node is a line, without its indentation, and those below it.
type node struct {
	line     string
	children []*node
	sum      uint64
}

func parse(lines []string) []*node {
	open := []*node{{}}
	for _, line := range lines {
		text := strings.TrimLeft(line, " ")
		open = open[:min(len(open), (len(line)-len(text))/2+1)]
		parent, child := open[len(open)-1], &node{line: text}
		parent.children, open = append(parent.children, child), append(open, child)
	}
	return open[0].children
}

func (n *node) each(visit func(*node)) {
	visit(n)
	for _, child := range n.children {
		child.each(visit)
	}
}

func (n *node) digest() {
	var hash maphash.Hash
	hash.SetSeed(seed)
	_, _ = hash.WriteString(passing.ReplaceAllString(n.line, ""))
	for _, child := range n.children {
		child.digest()
		maphash.WriteComparable(&hash, child.sum)
	}
	n.sum = hash.Sum64()
}

func (m *Memory) write(lines []string, n *node, indent string, whole bool) []string {
	known := !whole && m.latest[n.outline()] == n.sum
	if known && n.mayShrink() {
		if kept, ok := n.controls(); ok {
			lines = append(lines, indent+ownText.ReplaceAllString(n.line, "$1:")+asBefore)
			for _, line := range kept {
				lines = append(lines, indent+"  "+line)
			}
			return lines
		}
	}
	if known && strings.HasPrefix(n.line, "- link ") && len(n.children) == 1 && strings.HasPrefix(n.children[0].line, "- /url: ") {
		return append(lines, indent+strings.TrimSuffix(n.line, ":"))
	}
	lines = append(lines, indent+n.line)
	for _, child := range n.children {
		lines = m.write(lines, child, indent+"  ", whole)
	}
	return lines
}

func (n *node) mayShrink() bool {
	return region.MatchString(n.line) || (item.MatchString(n.line) && slices.ContainsFunc(n.children, isHeading))
}

// outline is what would be left of a node, by which a model would know it again.
func (n *node) outline() string {
	var kept []string
	if n.mayShrink() {
		kept, _ = n.controls()
	}
	return passing.ReplaceAllString(ownText.ReplaceAllString(n.line, ":")+strings.Join(kept, "\n"), "")
}

func isHeading(n *node) bool { return strings.HasPrefix(n.line, "- heading ") }

// controls lists all that is below a node but its plain text. ok is false if two of them
// could then not be told apart, by their names or by the headings of their items.
func (n *node) controls() (kept []string, ok bool) {
	seen := map[string]bool{}
	var gather func(*node, string) bool
	gather = func(parent *node, title string) bool {
		for _, child := range parent.children {
			line, name := child.line, passing.ReplaceAllString(child.line, "")
			if len(child.children) > 0 {
				line = strings.TrimSuffix(line, ":")
			}
			if isHeading(child) && item.MatchString(parent.line) {
				line, _, _ = strings.Cut(line, " [level=")
				title = name
			}
			if !plain.MatchString(child.line) {
				if seen[title+name] {
					return false
				}
				seen[title+name], kept = true, append(kept, line)
			}
			if !gather(child, title) {
				return false
			}
		}
		return true
	}
	ok = gather(n, "")
	return kept, ok
}
