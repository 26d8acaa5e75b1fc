package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/providers/flow"
	"github.com/bridle/bridle/host"
)

// A run that passes either limit keeps its first entries and its latest.
const (
	mostEntries    = 1000
	mostEntryBytes = 2 << 20
	firstEntries   = 20
)

// Recorder gathers one task, or a session's calls outside any, in bounded memory. Like
// [host.Trace] it leaves out the values of variables, and the arguments of a model's calls
// until they run with passwords masked. The zero value is ready, and safe for concurrent use.
type Recorder struct {
	mu      sync.Mutex
	view    View
	entries []*Entry
	size    int
	// running are the actions that have started and not ended, outermost first.
	running  []started
	pictures album
	// url and title are those of the latest reply.
	url, title string
	flow       *flow.Flow
}

type started struct {
	*Entry
	depth int
}

// Note is a [host.Listener]. For pictures, the session needs [host.SessionOptions.Frames].
func (r *Recorder) Note(event host.Event) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.view.Revision++; r.view.Started.IsZero() {
		r.view.Started = event.Time
	}
	r.view.Usage.Steps = max(r.view.Usage.Steps, event.Step)
	r.view.Usage.ElapsedMs = event.Time.Sub(r.view.Started).Milliseconds()
	switch event.Kind {
	case host.TaskStarted:
		r.noteTask(*event.Task)
	case host.ModelAsked:
		r.view.Thinking = true
	case host.ModelReplied:
		r.view.Thinking = false
		r.noteTurn(event)
	case host.ActionStarting, host.ActionEnded:
		r.noteAction(event)
	case host.Decided:
		decision := *event.Decision
		decision.Subject, decision.Reason, decision.Fix = clip(decision.Subject, longestLine), clip(decision.Reason, longestLine), clip(decision.Fix, longestLine)
		r.add(event, Entry{Kind: "verdict", Decision: &decision})
	case host.TaskEnded:
		r.view.Outcome, r.view.Usage = outcomeOf(*event.Result, r.flow), event.Result.Usage
		if shot, last := r.shotOf(event.Frame), r.last(); shot != nil && (last.After == nil || last.Action != "done" && last.After.Picture != shot.Picture) {
			r.add(event, Entry{Kind: "end", After: shot})
		}
	}
	return nil
}

// Conclude sets the outcome, for a caller that has judged a result again or whose task never started.
func (r *Recorder) Conclude(result host.Result) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.view.Revision++
	r.view.Outcome = outcomeOf(result, r.flow)
}

// View returns the run with those of its entries that have changed since a revision, or all for 0.
func (r *Recorder) View(since int) View {
	r.mu.Lock()
	defer r.mu.Unlock()
	view := r.view
	view.Entries = []Entry{}
	for _, entry := range r.entries {
		if entry.revision > since {
			view.Entries = append(view.Entries, *entry)
		}
	}
	return view
}

// Picture returns the JPEG that a [Shot] names, or nil if it is no longer kept.
func (r *Recorder) Picture(name string) []byte {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.pictures.byName[name]
}

// DropPictures frees the memory of those gathered so far.
func (r *Recorder) DropPictures() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.pictures = album{}
}

func (r *Recorder) noteTask(task host.Task) {
	view := &r.view
	view.Task, view.StartURL, view.Condition = clip(task.Task, longestText), clip(task.StartURL, longestLine), clip(task.Condition, longestLine)
	view.Model, view.Replay = clip(strings.Trim(task.Provider+"/"+task.Model, "/"), longestLine), task.Flow != nil
	view.Variables, r.flow = slices.Sorted(maps.Keys(task.Variables)), task.Flow
}

func (r *Recorder) noteTurn(event host.Event) {
	turn := cmp.Or(event.Turn, &actionabi.ModelReply{})
	// A flow's turn only names its next step, or repeats why the last one failed.
	if calls := turn.Message.Calls; r.view.Replay && event.Depth == 0 && (event.Error != nil || len(calls) == 1 && flow.StepOf(calls[0].ID) > 0) {
		return
	}
	usage := &r.view.Usage
	usage.Usage, usage.ModelCalls, usage.ModelMs = usage.Plus(turn.Usage), usage.ModelCalls+1, usage.ModelMs+event.Elapsed.Milliseconds()
	r.add(event, Entry{Kind: "thought", Text: clip(strings.TrimSpace(turn.Message.Text), longestText), Tokens: turn.Usage.Total(), Error: clipError(event.Error)})
}

func (r *Recorder) noteAction(event host.Event) {
	call := event.Call
	switch {
	case event.Parent == host.Person:
		// Not even the keys that a person presses are kept.
		if r.last().Kind != "person" {
			r.add(event, Entry{Kind: "person"})
		}
		return
	case event.Depth > 0 && (call.Action == "snapshot" || call.Action == "screenshot"):
		return // This is how the loop and steps look at the page.
	}

	var entry *Entry
	if top := len(r.running) - 1; event.Kind == host.ActionEnded && top >= 0 && r.running[top].depth == event.Depth && r.running[top].Action == clip(call.Action, longestLine) {
		entry, r.running = r.running[top].Entry, r.running[:top]
	} else {
		entry = r.add(event, Entry{Kind: "action", Action: clip(call.Action, longestLine), Args: argumentsOf(*call)})
	}
	if entry.Running = event.Kind == host.ActionStarting; entry.Running {
		entry.Before, r.running = r.shotOf(event.Frame), append(r.running, started{entry, event.Depth})
		return
	}
	reply := event.Reply
	entry.Before = cmp.Or(r.shotOf(event.Scrolled), entry.Before)
	if entry.Page = clipPage(reply.Page); entry.Page != nil && (event.Depth == 0 || entry.Page.URL != r.url) {
		r.url, r.title = entry.Page.URL, entry.Page.Title
	}
	entry.After, entry.ElapsedMs = r.shotOf(event.Frame), event.Elapsed.Milliseconds()
	entry.Text, entry.Error = clip(reply.Text, longestText), clipError(reply.Error)
	r.account(entry)
}

func (r *Recorder) last() *Entry {
	if len(r.entries) == 0 {
		return &Entry{}
	}
	return r.entries[len(r.entries)-1]
}

func (r *Recorder) add(event host.Event, entry Entry) *Entry {
	entry.ID, entry.Step, entry.Level, entry.ElapsedMs = r.last().ID+1, event.Step, len(r.running), event.Elapsed.Milliseconds()
	r.entries = append(r.entries, &entry)
	r.account(&entry)
	return &entry
}

// account notes that an entry has changed, and makes room for it.
func (r *Recorder) account(entry *Entry) {
	if entry.ID > firstEntries && entry.ID <= firstEntries+r.view.Omitted {
		return
	}
	size := entry.measured()
	r.size, entry.size, entry.revision = r.size+size-entry.size, size, r.view.Revision
	for len(r.entries) > firstEntries+1 && (len(r.entries) > mostEntries || r.size > mostEntryBytes) {
		r.size -= r.entries[firstEntries].size
		r.entries = slices.Delete(r.entries, firstEntries, firstEntries+1)
		r.view.Omitted, r.view.OmittedAfter = r.view.Omitted+1, firstEntries
	}
}

func (r *Recorder) shotOf(frame *host.Frame) *Shot {
	if frame == nil {
		return nil
	}
	shot := &Shot{Width: frame.Width, Height: frame.Height, Target: frame.Target, URL: r.url, Title: r.title}
	if !frame.Withheld {
		shot.Picture = r.pictures.add(frame.Image.Data)
	}
	return shot
}
