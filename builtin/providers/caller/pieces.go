package caller

import (
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strings"
)

type kind int

const (
	prose kind = iota
	// wholeJSON is an object or a list of them. brokenJSON starts like one, and openJSON is one that the reply ends in.
	wholeJSON
	brokenJSON
	openJSON
)

// piece is a stretch of a reply. Prose and JSON alternate, and prose, which may be empty, comes first and last.
type piece struct {
	kind kind
	text string
}

var (
	thinkingStart = regexp.MustCompile(`(?i)^\s*<(think|thinking|thought|reasoning)>`)
	// Some chat templates write the opening tag themselves, so a reply has only the closing one.
	thinkingEnd = regexp.MustCompile(`(?i)</(think|thinking|thought|reasoning)>`)
	jsonStart   = regexp.MustCompile(`^(\[\s*)?\{\s*(["'}]|\w+\s*:|$)|^\[\s*($|//|/\*|#)`)
)

// split cuts a reply into pieces, and leaves out the thinking that comes before its answer.
// Tags in a JSON string are text. ended is false if the thinking does not end.
func split(reply string) (pieces []piece, ended bool) {
	from := 0
	for at := 0; at < len(reply); {
		rest := reply[at:]
		if at == from && pieces == nil && thinkingStart.MatchString(rest) {
			end := thinkingEnd.FindStringIndex(rest)
			if end == nil {
				return []piece{{}}, false
			}
			at += end[1]
			from = at
		} else if length := loneThinkingEnd(reply, at); length > 0 {
			at += length
			pieces, from = nil, at
		} else if (rest[0] == '{' || rest[0] == '[') && jsonStart.MatchString(rest) {
			value := readJSON(rest)
			pieces = append(pieces, piece{prose, reply[from:at]}, value)
			at += len(value.text)
			from = at
		} else {
			at++
		}
	}
	return append(pieces, piece{prose, reply[from:]}), true
}

// loneThinkingEnd gives the length of a closing tag at a place, if it begins or ends a line.
func loneThinkingEnd(reply string, at int) int {
	if !strings.HasPrefix(reply[at:], "</") {
		return 0
	}
	tag := thinkingEnd.FindStringIndex(reply[at:min(len(reply), at+len("</reasoning>"))])
	if tag == nil || tag[0] > 0 {
		return 0
	}
	if after := reply[at+tag[1]:]; at == 0 || reply[at-1] == '\n' || after == "" || after[0] == '\n' {
		return tag[1]
	}
	return 0
}

func readJSON(text string) piece {
	var value json.RawMessage
	var syntax *json.SyntaxError
	switch err := json.NewDecoder(strings.NewReader(text)).Decode(&value); {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return piece{openJSON, text}
	case errors.As(err, &syntax):
		return piece{brokenJSON, text[:max(1, syntax.Offset-1)]}
	}
	return piece{wholeJSON, text[:len(value)]}
}
