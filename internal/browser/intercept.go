package browser

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/mxschmitt/playwright-go"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/egress"
	"github.com/bridle/bridle/internal/weburl"
)

type header struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// pausedRequest is held before it leaves or, for a page or a frame, once its headers have come.
type pausedRequest struct {
	RequestID, FrameID, RedirectedRequestID string
	ResourceType                            string
	Request                                 struct{ URL, URLFragment string }
	ResponseStatusCode                      int
	ResponseErrorReason                     string
	ResponseHeaders                         []header
}

// intercept holds every request for a document and, in an attached browser, every other too. It
// works on the whole browser, since a session on a popup or a frame in another process would
// come too late for its first request.
func (p *process) intercept(ctx context.Context) error {
	session, err := await(ctx, browserLimit, p.browser.NewBrowserCDPSession)
	if err != nil {
		return err
	}
	session.On("Fetch.requestPaused", func(event map[string]any) {
		go func() {
			var paused pausedRequest
			_ = decode(event, &paused)
			method, arguments := "Fetch.continueRequest", params{"requestId": paused.RequestID}
			if paused.ResponseStatusCode == 0 && paused.ResponseErrorReason == "" {
				if reason := p.refusalOf(session, paused); reason != "" {
					method, arguments["errorReason"] = "Fetch.failRequest", reason
				}
			} else if headers := asAttachment(paused.ResponseHeaders); headers != nil && paused.ResponseStatusCode == 200 && !p.sourceOf(session, paused.FrameID).foreign {
				method, arguments["responseCode"], arguments["responseHeaders"] = "Fetch.continueResponse", 200, headers
			}
			if _, err := session.Send(method, arguments); err != nil {
				_, _ = session.Send("Fetch.failRequest", params{"requestId": paused.RequestID, "errorReason": "Failed"}) // it may be gone already
			}
		}()
	})
	leaving := params{"resourceType": "Document", "requestStage": "Request"}
	if p.attached {
		delete(leaving, "resourceType")
	}
	_, err = await(ctx, browserLimit, func() (any, error) {
		return session.Send("Fetch.enable", params{"patterns": []params{leaving, {"resourceType": "Document", "requestStage": "Response"}}})
	})
	return err
}

const (
	// leavePage leaves the page that is there, and shows no error page.
	leavePage = "Aborted"
	// networkError is how the proxy's refusal looks to a page.
	networkError = "Failed"
)

// refusalOf returns how a request must fail, or "" if it may leave.
func (p *process) refusalOf(session playwright.CDPSession, paused pausedRequest) string {
	from := p.sourceOf(session, paused.FrameID)
	address, err := weburl.Parse(paused.Request.URL + paused.Request.URLFragment)
	isWeb, isDocument := address.Scheme == "http" || address.Scheme == "https", paused.ResourceType == "Document"
	switch {
	case from.foreign:
		return ""
	case err != nil:
		return leavePage
	// Only web addresses come from outside. Chromium keeps pages from the other kinds by itself.
	case !isWeb && (!isDocument || slices.Contains([]string{"blob", "data", "chrome-extension"}, address.Scheme)):
		return ""
	case !isWeb:
		return leavePage
	}
	askAlone := p.engine.options.AskWithoutWindow
	question := &actionabi.NavigationQuestion{URL: address, Subframe: !from.isTab, Redirect: paused.RedirectedRequestID != ""}
	if w := from.window; w != nil {
		if isDocument && !w.mayNavigate(question) {
			return leavePage
		}
		if p.attached && !w.mayConnect(address) {
			return networkError
		}
		return ""
	}
	if isDocument && askAlone(actionabi.Question{Kind: actionabi.AboutNavigation, Navigation: question}) != nil {
		return leavePage
	}
	if p.attached && egress.Check(p.life, func(_ context.Context, to actionabi.ConnectionQuestion) error {
		return askAlone(actionabi.Question{Kind: actionabi.AboutConnection, Connection: &to})
	}, address.Host, address.Port) != nil {
		return networkError
	}
	return ""
}

// source is where a request comes from.
type source struct {
	// window is nil for a foreign frame and, among several windows, for a frame within one that
	// runs in another process and has not been looked into yet.
	window *Window
	isTab  bool
	// foreign is set for what is known to be none of bridle's, in a browser that it shares with a person.
	foreign bool
}

func (p *process) sourceOf(session playwright.CDPSession, frame string) (from source) {
	open := slices.DeleteFunc(p.engine.openWindows(), func(w *Window) bool { return locked(w, func() bool { return w.process != p }) })
	find := func(owns func(*Window) bool) *Window {
		if at := slices.IndexFunc(open, func(w *Window) bool { return locked(w, func() bool { return owns(w) }) }); at >= 0 {
			return open[at]
		}
		return p.owner
	}
	known := false
	knowsFrame := func(w *Window) bool {
		known = slices.ContainsFunc(w.tabs, func(t *tab) bool {
			from.isTab = t.mainFrame == frame && frame != ""
			return from.isTab || t.frameIDs[frame]
		})
		return known
	}
	if from.window = find(knowsFrame); known {
		return from
	}
	shared := p.attached && p.owner == nil
	if shared && len(open) == 0 {
		return source{foreign: true}
	}
	var reply struct{ TargetInfo targetInfo }
	if result, err := session.Send("Target.getTargetInfo", params{"targetId": frame}); err == nil && decode(result, &reply) == nil {
		from = source{window: find(func(w *Window) bool { return w.contextID == reply.TargetInfo.BrowserContextID }), isTab: reply.TargetInfo.Type == "page"}
		from.foreign = shared && from.window == nil && reply.TargetInfo.BrowserContextID != ""
		return from
	}
	// The page announces a new frame by another way than its request takes.
	for tries := 0; from.window == nil && tries < 10; tries++ {
		time.Sleep(2 * time.Millisecond)
		from.window = find(knowsFrame)
	}
	if from.window == nil && len(open) == 1 && !shared {
		return source{window: open[0]}
	}
	return from
}

// mayNavigate asks the policies, and keeps a refusal for the reply.
func (w *Window) mayNavigate(question *actionabi.NavigationQuestion) bool {
	approved := locked(w, func() bool {
		approved := !question.Subframe && w.approved == question.URL.Href
		if approved {
			w.approved = ""
		}
		return approved
	})
	if approved {
		return true
	}
	err := w.options.Ask(w.life, actionabi.Question{Kind: actionabi.AboutNavigation, Navigation: question})
	if err != nil {
		w.update(func() {
			w.noteBlocked(err)
			if !question.Subframe {
				w.refused, w.refusedAt = err, time.Now()
			}
		})
	}
	return err == nil
}

// asAttachment returns the headers that make a PDF response a download, or nil for any other.
// Full Chromium's viewer shows an agent nothing, and fetching the address again would break
// one-time links and forms.
func asAttachment(headers []header) []header {
	named := func(name string) func(header) bool {
		return func(h header) bool { return strings.EqualFold(h.Name, name) }
	}
	kind := slices.IndexFunc(headers, named("Content-Type"))
	if kind < 0 || !strings.HasPrefix(strings.ToLower(headers[kind].Value), "application/pdf") {
		return nil
	}
	disposition := "attachment"
	if index := slices.IndexFunc(headers, named("Content-Disposition")); index >= 0 {
		if at := strings.Index(strings.ToLower(headers[index].Value), "filename"); at >= 0 {
			disposition += "; " + headers[index].Value[at:]
		}
	}
	return append(slices.DeleteFunc(headers, named("Content-Disposition")), header{"Content-Disposition", disposition})
}
