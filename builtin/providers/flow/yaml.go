package flow

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/bridle/bridle/actionabi"
)

const (
	quoteFix   = "Put the whole value in quotes."
	commentFix = `Put the whole value in quotes, as in "#id". If it is meant as a comment, put a space after the #.`
)

// usualMistakes are causes of syntax errors that the YAML library's messages do not name.
var usualMistakes = []struct {
	pattern    *regexp.Regexp
	cause, fix string
}{
	{regexp.MustCompile("(?m)^```"), "The line is a Markdown code fence", "Remove the lines of backticks."},
	{regexp.MustCompile(`(?m)^[ -]*\t`), "The line is indented with a tab", "Indent with spaces."},
	{regexp.MustCompile(`(?m)^[ -]*([\w-]+:)?\x{A0}`), "The line has a no-break space", "Replace it with an ordinary space."},
	{
		regexp.MustCompile(`(?m)^[^#\n]*[{\[](([^#\n"'}\]]|"[^"\n]*"|'[^'\n]*')*[ \t,])?#\S`),
		"An unquoted # turns the rest of the line into a comment", commentFix,
	},
}

// readYAML returns the file's one document, with aliases replaced by what they name.
func (f file) readYAML(data []byte) (root *yaml.Node, source string, err error) {
	if len(data) > maxBytes {
		return nil, "", actionabi.Errorf(actionabi.InvalidSettings, "The flow %s is over the limit of 1 MiB.", f).
			WithFix("Split it into several flows.")
	}
	// The YAML library decodes for itself. This copy is for finding the line of a mistake, and for mending.
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, "", f.syntaxError(text, err)
		}
		if isNull(document.Content[0]) {
			continue
		}
		if root != nil {
			return nil, "", f.errorAt(document.Line, "A second YAML document begins here.").WithFix("Keep one flow in a file.")
		}
		root = document.Content[0]
	}
	if root == nil {
		return nil, "", actionabi.Errorf(actionabi.InvalidSettings, "The flow %s is empty.", f).WithFix(outlineFix)
	}
	return root, string(text), newExpander(f, text).expand(root, 0)
}

func (f file) syntaxError(text []byte, err error) error {
	problem := strings.TrimPrefix(err.Error(), "yaml: ")
	for _, mistake := range usualMistakes {
		if match := mistake.pattern.FindIndex(text); match != nil {
			line := 1 + bytes.Count(text[:match[0]], []byte("\n"))
			return f.errorAt(line, "%s, and the file is not valid YAML (%s).", mistake.cause, problem).WithFix("%s", mistake.fix)
		}
	}
	return actionabi.Errorf(actionabi.InvalidSettings, "The flow %s is not valid YAML: %s.", f, problem).
		WithFix(`Check the indentation, put quotes round a value that holds ": " or begins with a symbol, and save the file as UTF-8.`)
}

// entry is a key of a mapping, in its proper spelling, and its value.
type entry struct {
	name  string
	value *yaml.Node
}

// entries lists a mapping without its null values. Keys match the known names in any letter
// case; other keys are an error unless the mapping is open.
func (f file) entries(mapping *yaml.Node, known []string, open bool) ([]entry, error) {
	var entries []entry
	seen := map[string]bool{}
	for key, value := range pairs(mapping) {
		name := key.Value
		switch i := indexFold(known, name); {
		case i >= 0:
			name = known[i]
		case open:
		case len(known) == 0:
			return nil, f.errorAt(key.Line, "The key %.80q is unknown.", name).WithFix("Remove it: nothing may be given here.")
		default:
			return nil, f.errorAt(key.Line, "The key %.80q is unknown.", name).
				WithFix("Use one of: %s. Inside braces, a value that holds a comma needs quotes.", strings.Join(known, ", "))
		}
		if seen[name] {
			return nil, f.errorAt(key.Line, "The key %.80q is given twice.", name).WithFix("Remove one of them.")
		}
		seen[name] = true
		if !isNull(value) {
			entries = append(entries, entry{name, value})
		}
	}
	return entries, nil
}

// indexFold finds a name, or else one that differs only in letter case and hyphens.
func indexFold(names []string, name string) int {
	if i := slices.Index(names, name); i >= 0 {
		return i
	}
	joined := strings.ReplaceAll(name, "-", "")
	return slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(strings.ReplaceAll(other, "-", ""), joined) })
}

func pairs(mapping *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		for pair := range slices.Chunk(mapping.Content, 2) {
			if !yield(pair[0], pair[1]) {
				return
			}
		}
	}
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Tag == "!!null" }
