package api

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/host"
	"github.com/bridle/bridle/host/report"
)

// mostPicturedTasks of those that have ended keep their pictures.
const mostPicturedTasks = 20

var (
	//go:embed page/live.css
	liveStyle string
	//go:embed page/client.js
	clientScript string
	//go:embed page/hands.js
	handsScript string
	//go:embed page/screen.js
	screenScript string
	//go:embed page/subject.js
	subjectScript string
	//go:embed page/live.js
	liveScript string
)

func (s *Server) liveRoutes() {
	const html = "text/html"
	page := report.Page{Title: "bridle", Style: liveStyle, Script: clientScript + handsScript + screenScript + subjectScript + liveScript, Served: true}
	s.handle(route{pattern: "GET /{$}", name: "getLivePage", summary: "Get the live page, which reads the token from #token= in its address", gives: html, open: true},
		func(w http.ResponseWriter, _ *http.Request) error {
			// Another site must not frame the page, and lead a person to click Approve.
			startHTML(w, "frame-ancestors 'none'")
			return page.Write(w)
		})
	s.handle(route{pattern: "GET /v1/tasks/{task}/report", name: "getReport", summary: "Get a task's report so far, as one HTML file", gives: html},
		func(w http.ResponseWriter, request *http.Request) error {
			recorder, err := s.recorderOf(request)
			if err != nil {
				return err
			}
			startHTML(w, "sandbox allow-scripts")
			return recorder.WriteHTML(w)
		})
	s.viewRoutes("/v1/tasks/{task}", "Task", "a task")
	s.viewRoutes("/v1/sessions/{session}", "Session", "a session's calls outside tasks")
	s.handle(route{
		pattern: "GET /v1/sessions/{session}/screen", name: "watchScreen", summary: "Follow a session's screen, as events of the type frame", gives: "text/event-stream",
		query: map[string]string{"holding": "Hand back the control that is held now when this stream ends"},
	}, s.sendScreen)
}

func startHTML(w http.ResponseWriter, policy string) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", policy)
}

func (s *Server) viewRoutes(path, owner, of string) {
	handleJSON(s, route{
		pattern: "GET " + path + "/view", name: "get" + owner + "View", summary: "Get what the live page shows of " + of,
		query: map[string]string{"after": "The revision that the client has. Entries that have not changed since are left out"},
	}, func(request *http.Request, _ none) (report.View, error) {
		recorder, err := s.recorderOf(request)
		if err != nil {
			return report.View{}, err
		}
		revision, err := strconv.Atoi(cmp.Or(request.URL.Query().Get("after"), "0"))
		if err != nil || revision < 0 {
			return report.View{}, badRequest("The revision is not a whole number.").WithFix("Give that of the last view that you have.")
		}
		return recorder.View(revision), nil
	})
	s.handle(route{pattern: "GET " + path + "/pictures/{picture}", name: "get" + owner + "Picture", summary: "Get a picture from the view of " + of, gives: "image/jpeg"},
		func(w http.ResponseWriter, request *http.Request) error {
			recorder, err := s.recorderOf(request)
			if err != nil {
				return err
			}
			picture := recorder.Picture(request.PathValue("picture"))
			if picture == nil {
				return actionabi.Errorf(NotFound, "There is no picture %.64q; only the latest are kept.", request.PathValue("picture")).WithFix("Give a name from a recent view.")
			}
			w.Header().Set("Content-Type", "image/jpeg")
			_, _ = w.Write(picture) // the client may have gone
			return nil
		})
}

// recorderOf returns that of the task or the session that a path names.
func (s *Server) recorderOf(request *http.Request) (*report.Recorder, error) {
	if id := request.PathValue("task"); id != "" {
		t, err := s.task(id)
		if err != nil {
			return nil, err
		}
		return &t.recorder, nil
	}
	in, err := s.session(request.PathValue("session"))
	if err != nil {
		return nil, err
	}
	return &in.calls, nil
}

// record is the [host.Listener] that gathers a session's views.
func (in *session) record(event host.Event) error {
	return cmp.Or(in.recording.Load(), &in.calls).Note(event)
}

// dropOldPictures needs the lock.
func (s *Server) dropOldPictures() {
	ended := 0
	for _, t := range slices.Backward(s.tasks) {
		if t.describe().Result != nil {
			if ended++; ended > mostPicturedTasks {
				t.recorder.DropPictures()
			}
		}
	}
}

func (s *Server) sendScreen(w http.ResponseWriter, request *http.Request) error {
	in, err := s.session(request.PathValue("session"))
	if err != nil {
		return err
	}
	if isSet(request, "holding") {
		defer in.release(in.holder())
	}
	w.Header().Set("Content-Type", "text/event-stream")
	flush := http.NewResponseController(w).Flush
	_ = flush() // a client that has gone ends the request's context
	in.Watch(request.Context(), func(frame host.Frame) {
		data, _ := json.Marshal(frame) // it is plain data
		fmt.Fprintf(w, "event: frame\ndata: %s\n\n", data)
		_ = flush()
	})
	return nil
}
