package browser

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"github.com/bridle/bridle/actionabi"
)

// The kinds of recording, named as their actions are.
const (
	Tracing = "tracing"
	Video   = "video"
)

// finishLimit is for writing out a recording.
const finishLimit = time.Minute

// recordings are those that are running, by kind. They have their own lock, which is held
// across calls, since Close may come at any time.
type recordings struct {
	sync.Mutex
	running map[string]*recording
	closed  bool
}

type recording struct {
	name string
	// finish ends it, and writes its file at a path.
	finish func(ctx context.Context, path string) error
	// refusal is set once it has seen something that it may not keep.
	refusal error
}

func (w *Window) startRecording(ctx context.Context, kind, name string, begin func() (finish func(context.Context, string) error, err error)) error {
	if w.options.Secrets != nil {
		return withheld(kind, "the session has secrets")
	}
	w.recordings.Lock()
	defer w.recordings.Unlock()
	if w.recordings.closed {
		return errClosed
	}
	if w.recordings.running[kind] != nil {
		return actionabi.Errorf(actionabi.ActionFailed, "%s has already been started.", kind).WithFix("Stop it first.")
	}
	if _, err := w.readyTab(ctx); err != nil {
		return err
	}
	if err := w.mayKeepPage(ctx, kind); err != nil {
		return err
	}
	finish, err := begin()
	if err != nil {
		return err
	}
	if w.recordings.running == nil {
		w.recordings.running = map[string]*recording{}
	}
	w.recordings.running[kind] = &recording{name: name, finish: finish}
	return nil
}

// StopRecording saves a trace or a video, under a name or else the one that it was started with, and returns its path.
func (w *Window) StopRecording(ctx context.Context, kind, name string) (saved string, err error) {
	w.recordings.Lock()
	defer w.recordings.Unlock()
	r := w.recordings.running[kind]
	if r == nil {
		return "", actionabi.Errorf(actionabi.ActionFailed, "%s has not been started.", kind).WithFix("Start it first.")
	}
	delete(w.recordings.running, kind)
	if name == "" {
		name = r.name
	}
	// What has been recorded cannot be had again, so a caller's giving up does not cut this short.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), finishLimit)
	defer cancel()
	err = throughFile(func(scratch string) (err error) {
		if err := r.finish(ctx, scratch); err != nil || r.refusal != nil {
			return errors.Join(r.refusal, err)
		}
		saved, err = w.save(withExtension(name, map[string]string{Tracing: ".zip", Video: ".webm"}[kind]), func(path string) error { return copyFile(scratch, path) })
		return err
	})
	return saved, err
}

func (w *Window) runningRecordings() map[string]*recording {
	w.recordings.Lock()
	defer w.recordings.Unlock()
	return maps.Clone(w.recordings.running)
}

// RecordingsFromNow returns what saves the recordings that have been started since, and are still running.
func (w *Window) RecordingsFromNow() (finish func(context.Context) error) {
	earlier := w.runningRecordings()
	return func(ctx context.Context) error { return w.finishRecordings(ctx, earlier) }
}

// closeRecordings saves those that are running, and lets no more start.
func (w *Window) closeRecordings(ctx context.Context) error {
	w.recordings.Lock()
	w.recordings.closed = true
	w.recordings.Unlock()
	return w.finishRecordings(ctx, nil)
}

func (w *Window) finishRecordings(ctx context.Context, except map[string]*recording) (err error) {
	for kind, r := range w.runningRecordings() {
		if r != except[kind] {
			_, failure := w.StopRecording(ctx, kind, "")
			err = errors.Join(err, failure)
		}
	}
	return err
}

// refuseRecording has a recording withheld when it ends, and says so now.
func (w *Window) refuseRecording(r *recording, refusal error) {
	w.recordings.Lock()
	defer w.recordings.Unlock()
	if r.refusal == nil {
		r.refusal = refusal
		w.warnOnce(refusalLine(refusal))
	}
}

// RecordAction tells any recordings that an action is starting. The function that it returns tells of its end.
func (w *Window) RecordAction(ctx context.Context, title func() string) (ended func()) {
	running := w.runningRecordings()
	if len(running) == 0 {
		return func() {}
	}
	endGroup := func() {}
	if running[Tracing] != nil {
		endGroup = w.groupInTrace(ctx, title())
	}
	return func() {
		endGroup()
		for kind, r := range running {
			// A page that cannot be read now has been recorded all the same, unless it is between two.
			if err := w.mayKeepPage(context.WithoutCancel(ctx), kind); unlessMovedOn(err) != nil {
				w.refuseRecording(r, err)
			}
		}
	}
}
