package vendormock

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"image"
	_ "image/jpeg" // a screenshot is a JPEG or a PNG
	_ "image/png"
	"strings"
)

const bytesPerToken = 4

// memory is what a server keeps between requests, mostly by the digest of a prefix.
type memory struct {
	// answered holds whole requests, and cached the tokens of the prefixes that can be reused.
	answered map[string]bool
	cached   map[string]int
	// issued holds the calls that the model has made.
	issued  map[string]bool
	formats map[string]imageFormat
	ids     int
}

type imageFormat struct {
	name string
	size image.Point
}

func newMemory() memory {
	return memory{answered: map[string]bool{}, cached: map[string]int{}, issued: map[string]bool{}, formats: map[string]imageFormat{}}
}

// exchange reads one request from its start to its end.
type exchange struct {
	Request
	*memory
	bodySize int
	// prefix is the digest of all that has been read, and beforeModel its value where the model's last turn began.
	prefix, beforeModel string
	// toCache holds the prefixes that this request writes to the cache.
	toCache   map[string]int
	newImages [][]byte
	allImages []image.Point
	// awaited holds the calls that have no result yet.
	awaited []object
}

func newExchange(kept *memory, bodySize int) *exchange {
	return &exchange{Request: Request{Tools: map[string]json.RawMessage{}}, memory: kept, bodySize: bodySize, toCache: map[string]int{}}
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return base64.StdEncoding.EncodeToString(sum[:])
}

// extend adds a value to the prefix. Its images must have been read.
func (x *exchange) extend(value any) {
	text := encode(value)
	x.prefix, x.InputTokens = digest(x.prefix+text), x.InputTokens+len(text)/bytesPerToken
}

func (x *exchange) cacheHere() { x.toCache[x.prefix] = x.InputTokens }

func (x *exchange) hitCache(prefix string) { x.CachedTokens = max(x.CachedTokens, x.cached[prefix]) }

// signature binds reasoning to all that came before it.
func (x *exchange) signature() string { return digest("signed " + x.prefix) }

func (x *exchange) newID(kind string) string {
	x.ids++
	return fmt.Sprintf("%s_%04d", kind, x.ids)
}

func (x *exchange) addTool(name string, schema object) {
	require(x.Tools[name] == nil, "Tool names must be unique, and %s is not.", name)
	x.Tools[name] = json.RawMessage(encode(schema))
}

func (x *exchange) beginModelTurn() {
	x.requireAllAnswered()
	x.Turn, x.beforeModel, x.Results, x.Text, x.newImages = x.Turn+1, x.prefix, nil, "", nil
}

// issue notes a call that the model makes, and await one that a request's history holds.
func (x *exchange) issue(call object) object {
	x.issued[encode(call)] = true
	return call
}

func (x *exchange) await(call object) {
	require(x.issued[encode(call)], "The call %.200s is not as the model wrote it.", encode(call))
	x.awaited = append(x.awaited, call)
}

// answer returns the call that a result is for, which is the first that has none.
func (x *exchange) answer(idField, id string) object {
	require(len(x.awaited) > 0 && x.awaited[0].text(idField) == id, "The result for %q does not answer the next call that awaits one.", id)
	call := x.awaited[0]
	x.awaited = x.awaited[1:]
	return call
}

func (x *exchange) requireAllAnswered() {
	require(len(x.awaited) == 0, "No result was found straight after the call %.200s.", encode(x.awaited))
}

func (x *exchange) hear(text string) { x.Text = strings.TrimSpace(x.Text + "\n" + text) }

// readImage decodes the base64 in a field, and leaves its digest there, which costs few tokens.
func (x *exchange) readImage(holder object, field, mediaType string) image.Point {
	data, err := base64.StdEncoding.DecodeString(holder.text(field))
	require(err == nil, "An image is not base64.")
	id := digest(string(data))
	format, known := x.formats[id]
	if !known {
		decoded, name, err := image.Decode(bytes.NewReader(data))
		require(err == nil, "An image cannot be decoded.")
		format = imageFormat{name, decoded.Bounds().Size()}
		x.formats[id] = format
	}
	require(mediaType == "image/"+format.name, "A %s image is labelled %.40q.", format.name, mediaType)
	holder[field], x.newImages, x.allImages = id, append(x.newImages, data), append(x.allImages, format.size)
	return format.size
}

func patches(size image.Point, side int) int {
	return ((size.X + side - 1) / side) * ((size.Y + side - 1) / side)
}

// finish wants a conversation to be a fresh one, or the whole of an earlier request followed by
// one turn of the model and its answers.
func (x *exchange) finish() {
	x.requireAllAnswered()
	require(x.Turn == 0 || x.answered[x.beforeModel], "The history was edited: it does not begin with the whole of an earlier request.")
	for _, data := range x.newImages {
		decoded, _, _ := image.Decode(bytes.NewReader(data))
		x.Images = append(x.Images, decoded)
	}
}

func (x *exchange) remember() {
	x.answered[x.prefix] = true
	for prefix, tokens := range x.toCache {
		x.cached[prefix] = tokens
	}
}
