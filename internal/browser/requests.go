package browser

import (
	"cmp"
	"context"
	"encoding/base64"
	"maps"
	"mime"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/bridle/bridle/actionabi"
)

const (
	// A tab's log holds this many requests, or this many bytes of their addresses and headers.
	mostRequests    = 1000
	heaviestLog     = 4 << 20
	longestKeptPost = 64 << 10
	// The browser keeps this many bytes of bodies for a page, and of each, until they are asked for.
	keptBodies, keptBody = 32 << 20, 8 << 20
)

// Request is an entry of a tab's network log.
type Request struct {
	// Index counts from 1, and is never reused in a tab.
	Index  int    `json:"index"`
	Method string `json:"method"`
	URL    string `json:"url"`
	// Type is such as document, script or fetch.
	Type            string            `json:"type"`
	Status          int               `json:"status,omitempty"`
	StatusText      string            `json:"statusText,omitempty"`
	Failure         string            `json:"failure,omitempty"`
	MediaType       string            `json:"mediaType,omitempty"`
	DurationMs      int64             `json:"durationMs,omitempty"`
	HasBody         bool              `json:"hasBody,omitempty"`
	RequestHeaders  map[string]string `json:"requestHeaders,omitempty"`
	ResponseHeaders map[string]string `json:"responseHeaders,omitempty"`
}

type loggedRequest struct {
	Request
	link       *link
	id, loader string
	// page is the address of the document that made it, and post a body that came with its announcement.
	page, post string
	began      time.Time
	weight     int
	redirected bool
}

// requestLog is made from events that waiting needs anyway. The window's lock guards it.
type requestLog struct {
	entries []*loggedRequest
	// open are those that have not ended, by id.
	open          map[string]*loggedRequest
	count, weight int
	// firstOfPage is the index at which the current page's requests start, or 0 if it came before the log.
	firstOfPage int
}

// logEvent takes note of any of a link's events that bear on the log.
func (l *link) logEvent(name string, e event) {
	log, w := &l.tab.log, l.tab.window
	entry := log.open[e.text("requestId")]
	switch {
	case name == "Network.requestWillBeSent":
		if entry != nil && e["redirectResponse"] != nil {
			entry.redirected = true
			log.answer(w, entry, e.part("redirectResponse"))
			log.end(entry)
		}
		log.begin(l, e)
	case name == "Page.frameNavigated" && e.part("frame").text("id") == l.tab.mainFrame:
		w.noteOrigin(e.part("frame").text("url"))
		log.firstOfPage = log.count + 1
		if at := slices.IndexFunc(log.entries, func(r *loggedRequest) bool { return r.loader == e.part("frame").text("loaderId") }); at >= 0 {
			log.firstOfPage = log.entries[at].Index
		}
	case entry == nil:
	case name == "Network.responseReceived":
		log.answer(w, entry, e.part("response"))
	case name == "Network.loadingFinished", name == "Network.loadingFailed":
		entry.Failure = e.text("errorText")
		log.end(entry)
	}
}

func (log *requestLog) begin(l *link, e event) {
	w, request := l.tab.window, e.part("request")
	if !strings.HasPrefix(request.text("url"), "http") {
		return
	}
	log.count++
	entry := &loggedRequest{link: l, id: e.text("requestId"), loader: e.text("loaderId"), page: w.logged(e.text("documentURL")), began: time.Now(), Request: Request{
		Index: log.count, Method: w.logged(request.text("method")), URL: w.logged(request.text("url")), Type: strings.ToLower(e.text("type")), HasBody: request["hasPostData"] == true,
	}}
	if post := request.text("postData"); len(post) <= longestKeptPost {
		entry.post = post
	}
	if log.open == nil {
		log.open = map[string]*loggedRequest{}
	}
	log.entries, log.open[entry.id] = append(log.entries, entry), entry
	entry.RequestHeaders = log.keepHeaders(w, entry, request.part("headers"), len(entry.URL)+len(entry.page)+len(entry.post))
}

func (log *requestLog) answer(w *Window, entry *loggedRequest, response event) {
	entry.Status, entry.StatusText, entry.MediaType = response.number("status"), w.logged(response.text("statusText")), w.logged(response.text("mimeType"))
	entry.ResponseHeaders = log.keepHeaders(w, entry, response.part("headers"), len(entry.StatusText))
}

func (log *requestLog) end(entry *loggedRequest) {
	entry.DurationMs = time.Since(entry.began).Milliseconds()
	delete(log.open, entry.id)
}

// keepHeaders makes room for some headers, and for more bytes besides, by dropping the oldest entries.
func (log *requestLog) keepHeaders(w *Window, entry *loggedRequest, given event, weight int) map[string]string {
	headers := make(map[string]string, len(given))
	for name := range given {
		value := given.text(name)
		if len(value) > longestLogged {
			value = w.logged(value)
		}
		headers[strings.ToLower(name)] = value
		weight += len(name) + len(value)
	}
	entry.weight, log.weight = entry.weight+weight, log.weight+weight
	for len(log.entries) > mostRequests || log.weight > heaviestLog {
		oldest := log.entries[0]
		log.entries[0], log.entries, log.weight = nil, log.entries[1:], log.weight-oldest.weight
		if log.open[oldest.id] == oldest {
			delete(log.open, oldest.id)
		}
	}
	return headers
}

// Requests lists those of the current tab since it last navigated, or all that are kept. whole is
// false if some are missing: the oldest, or those of a page that loaded before its tab was first used.
func (w *Window) Requests(ctx context.Context, all bool) (requests []Request, whole bool, err error) {
	t, err := w.tab(ctx)
	if err != nil {
		return nil, false, err
	}
	var entries []loggedRequest
	w.update(func() {
		from := t.log.firstOfPage
		if all {
			from = min(from, 1)
		}
		for _, entry := range t.log.entries {
			if entry.Index >= from {
				entries = append(entries, *entry)
			}
		}
		whole = (from > 0 || !strings.HasPrefix(t.url, "http")) && (entries == nil || entries[0].Index == max(from, 1))
	})
	hide := w.passwordHider()
	for _, entry := range entries {
		shown := entry.Request
		shown.URL = hide(w.loggedAddress(entry.URL, entry.page))
		if w.mayScript(entry.URL, entry.page) != nil {
			shown.RequestHeaders, shown.ResponseHeaders = withoutCredentials(shown.RequestHeaders), withoutCredentials(shown.ResponseHeaders)
		}
		requests = append(requests, shown)
	}
	return requests, whole, nil
}

func withoutCredentials(headers map[string]string) map[string]string {
	headers = maps.Clone(headers)
	for name := range headers {
		if !slices.Contains(plainHeaders, name) {
			headers[name] = hiddenValue
		}
	}
	return headers
}

// Body fetches from the browser the body of one of the current tab's requests, or of its response.
// One that is not text is saved, under a name if one is given, and its path is returned in its place.
func (w *Window) Body(ctx context.Context, index int, ofResponse bool, name string) (text, path string, err error) {
	t, err := w.tab(ctx)
	if err != nil {
		return "", "", err
	}
	errNotKept := actionabi.Errorf(actionabi.ActionFailed, "The browser does not have that body of request %d.", index).
		WithFix("A body of up to 8 MiB is kept once the page has read it, other than as a blob, until the page is left. Have the page make the request again.")
	entry := locked(w, func() (found loggedRequest) {
		if at := slices.IndexFunc(t.log.entries, func(r *loggedRequest) bool { return r.Index == index }); at >= 0 {
			found = *t.log.entries[at]
		}
		return found
	})
	if entry.link == nil {
		return "", "", errNotKept
	}
	if refusal := actionabi.AsError(w.mayScript(entry.URL, entry.page), actionabi.Denied); refusal != nil {
		return "", "", actionabi.Errorf(actionabi.Denied, "A body can hold passwords and tokens, so reading one counts as a script. %s", refusal.Message).WithFix("%s", refusal.Fix)
	}
	var reply struct {
		Body, PostData string
		Base64Encoded  bool
	}
	switch {
	case !ofResponse && (!entry.HasBody || entry.post != ""):
		reply.Body = entry.post
	case entry.redirected && ofResponse:
	case entry.redirected:
		// Its id has passed to the request that followed.
		err = errNotKept
	default:
		method := map[bool]string{true: "Network.getResponseBody", false: "Network.getRequestPostData"}[ofResponse]
		if err = entry.link.send(ctx, method, params{"requestId": entry.id}, &reply); actionabi.IsType(err, actionabi.ActionFailed) {
			err = errNotKept
		}
	}
	body := []byte(cmp.Or(reply.Body, reply.PostData))
	// What a page reads as a blob passes the log by, and looks empty.
	if length := entry.ResponseHeaders["content-length"]; err == nil && ofResponse && len(body) == 0 && entry.Status == http.StatusOK && entry.Method != http.MethodHead && length != "" && length != "0" {
		err = errNotKept
	}
	if err == nil && reply.Base64Encoded {
		body, err = base64.StdEncoding.DecodeString(string(body))
	}
	if err != nil || (utf8.Valid(body) && !slices.Contains(body, 0)) {
		return w.passwordHider()(string(body)), "", err
	}
	if w.options.Review != nil || w.options.Secrets != nil {
		return "", "", withheld("network", "the body is not text in a session with secrets or an output policy")
	}
	extensions, _ := mime.ExtensionsByType(entry.MediaType)
	path, err = w.saveBytes(cmp.Or(name, "body"+append(extensions, ".bin")[0]), body)
	return "", path, err
}
