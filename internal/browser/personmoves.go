package browser

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/bridle/bridle/actionabi"
)

// Move is something that a person did, as an action with lasting targets.
type Move struct {
	Action string
	Args   map[string]any
	// Password is set when the value went into a password field.
	Password bool
	// Page is the address at which a goto was typed.
	Page string

	// focuses is set for a click that only puts the caret in a field.
	focuses bool
	at      time.Time
}

// moveList joins the moves that are one step of a flow.
type moveList []Move

func (list moveList) last() Move {
	if len(list) == 0 {
		return Move{}
	}
	return list[len(list)-1]
}

// dropIf removes the last move if a condition holds.
func (list *moveList) dropIf(condition bool) bool {
	if condition {
		*list = (*list)[:len(*list)-1]
	}
	return condition
}

func (list *moveList) add(move Move) {
	follows := func(action string) bool {
		return list.last().Action == action && list.last().Args["target"] == move.Args["target"]
	}
	switch last := list.last(); move.Action {
	case "fill", "select":
		for list.dropIf(follows(move.Action) || (list.last().focuses && list.last().Args["target"] == move.Args["target"])) {
			move.Password = move.Password || last.Password
		}
	case "drag":
		list.dropIf(last.Action == "click")
	case "upload":
		if list.dropIf(move.Args["target"] == nil && last.Action == "click") {
			move.Args["target"] = last.Args["target"]
		}
	case "press":
		if repeat, _ := last.Args["repeat"].(int); list.dropIf(follows("press") && last.Args["key"] == move.Args["key"] && repeat < 100) {
			move.Args["repeat"] = max(repeat, 1) + 1
		}
	case "goto":
		if list.dropIf(last.Action == "tab-new" && len(last.Args) == 0) {
			move.Action = "tab-new"
		}
	}
	move.at = time.Now()
	*list = append(*list, move)
}

// double joins the last two clicks.
func (list *moveList) double() {
	second := list.last()
	if count := len(*list); count > 1 && second.Action == "click" && (*list)[count-2].Action == "click" && reflect.DeepEqual(second.Args, (*list)[count-2].Args) {
		*list = (*list)[:count-1]
		(*list)[count-2].Action = "dblclick"
	}
}

// withoutClosing leaves out how the person ended the recording.
func (list moveList) withoutClosing() []Move {
	for list.last().Action == "tab-close" {
		list = list[:len(list)-1]
	}
	return list
}

// report is what the watcher in a page says.
type report struct {
	Kind, Action, Text string
	Args               map[string]any
	Target, To         *spot
	// Top is set for a tab's own page, and Framed for a document that shows frames.
	Top, Framed       bool
	Password, Focuses bool
	Count             int
}

// spot is an element and perhaps a place in it, or else a point of the page.
type spot struct {
	Steps        []step
	Place, Point string
}

func (r *Recording) hear(ctx context.Context, t *watchedTab, from world, told report, at time.Time) {
	var err error
	switch told.Kind {
	case "ready":
		delete(t.frames, from)
		t.stale = true
	case "look":
		if t.stale = true; !told.Top {
			_, _ = r.frameTarget(ctx, t, from) // a move asks again
		}
	case "travels":
		t.travelled = at
	case "closes":
		t.closesItself = true
	case "warning":
		r.warn("%s", told.Text)
	case "undo":
		r.moves.dropIf(r.moves.last().Action == "click")
	case "double":
		r.moves.double()
	case "files":
		if told.Args, err = r.passFiles(ctx, t, from, told.Count); err == nil {
			err = r.addMove(ctx, t, from, told)
		}
	case "move":
		err, t.stale = r.addMove(ctx, t, from, told), t.stale || told.Action != "fill"
	}
	if failure := actionabi.AsError(err, actionabi.ActionFailed); failure != nil {
		r.warn("The %s was not recorded. %s %s", told.Action, failure.Message, failure.Fix)
	}
}

func (r *Recording) addMove(ctx context.Context, t *watchedTab, from world, told report) (err error) {
	for argument, where := range map[string]*spot{"target": told.Target, "to": told.To} {
		if where != nil && err == nil {
			told.Args[argument], err = r.targetOf(ctx, t, from, told, *where)
		}
	}
	if err == nil {
		r.addIn(t, Move{Action: told.Action, Args: told.Args, Password: told.Password, focuses: told.Focuses})
	}
	return err
}

// addIn adds a move, after a switch to its tab if a replay might be in another.
func (r *Recording) addIn(t *watchedTab, move Move) {
	if index := slices.Index(r.tabs, t); r.current != t && index >= 0 && len(r.tabs) > 1 {
		r.moves.add(Move{Action: "tab-select", Args: params{"index": index}})
	}
	r.current = t
	r.moves.add(move)
}

// targetOf completes what the watcher found in its own document.
func (r *Recording) targetOf(ctx context.Context, t *watchedTab, from world, told report, where spot) (_ string, err error) {
	if where.Point != "" {
		return where.Point, nil
	}
	if len(where.Steps) == 0 {
		return "", actionabi.Errorf(actionabi.AmbiguousTarget, "Nothing that lasts tells its element from others.").WithFix("Add the step by hand.")
	}
	var parts []string
	if !told.Top {
		parts = []string{""}
		if parts[0], err = r.frameTarget(ctx, t, from); err != nil {
			return "", err
		}
	}
	if told.Framed && !strings.HasSuffix(strings.Join(parts, ""), documentStep) && r.matchesInFrames(ctx, t, from, where.Steps) {
		parts = append(parts, documentStep)
	}
	for _, each := range where.Steps {
		parts = append(parts, each.String())
	}
	if where.Place != "" {
		parts = append(parts, "at="+where.Place)
	}
	return strings.Join(parts, " >> "), nil
}

// documentAt returns the host's observer in a watcher's document, and makes its tab the one in which targets are looked for.
func (r *Recording) documentAt(ctx context.Context, t *watchedTab, from world) (*document, error) {
	r.window.update(func() {
		if !t.closed {
			r.window.current = t.tab
		}
	})
	for range 2 {
		for d := range t.documents {
			if (world{d.link, d.world}) == from && t.knownDocument(d.frame) == d {
				return d, nil
			}
		}
		_ = r.survey(ctx, t)
	}
	return nil, actionabi.Errorf(actionabi.StaleRef, "Its frame was gone before it could be named.").WithFix("Add the step by hand.")
}

func (r *Recording) frameTarget(ctx context.Context, t *watchedTab, from world) (string, error) {
	for t.frames[from] == "" {
		changed := r.window.nextChange()
		// A dialog, which the move itself may have opened, holds up every call until the person answers it.
		if actionabi.IsType(from.link.obstacle(), actionabi.DialogOpen) {
			if err := r.window.pause(r.life, changed, time.Second); err != nil {
				return "", err
			}
			continue
		}
		d, err := r.documentAt(ctx, t, from)
		if err == nil {
			t.frames[from], err = d.frameAddress(ctx, r.purpose.Hint)
		}
		if err != nil && !actionabi.IsType(from.link.obstacle(), actionabi.DialogOpen) {
			return "", err
		}
	}
	return t.frames[from], nil
}

// matchesInFrames reports whether a target would also match in a document's frames, as far as they are still there.
func (r *Recording) matchesInFrames(ctx context.Context, t *watchedTab, from world, steps []step) (matches bool) {
	if d, err := r.documentAt(ctx, t, from); err == nil {
		_ = d.eachDocument(ctx, func(each *document) (err error) {
			var found struct{ Count int }
			if each != d {
				err = each.call(ctx, "locate", params{"steps": steps}, &found)
			}
			matches = matches || found.Count > 0
			return err
		})
	}
	return matches
}

func (r *Recording) onChooser(ctx context.Context, t *watchedTab, l *link, e event) {
	if t.knownDocument(e.text("frameId")) == nil {
		_ = r.survey(ctx, t)
	}
	err := error(errGone)
	if d := t.knownDocument(e.text("frameId")); d != nil {
		var input string
		if input, err = l.resolve(ctx, params{"backendNodeId": e.number("backendNodeId"), "executionContextId": d.world}); err == nil {
			_, err = l.evaluate(ctx, "Runtime.callFunctionOn", params{"objectId": input, "functionDeclaration": "function () { " + personState + ".onChooser(this) }"})
		}
	}
	if err != nil {
		r.warn("The files that this chooser gives the page may not be recorded.")
		return
	}
	r.window.engine.options.Logger.Debug("watching a file chooser")
}

// passFiles gives the page the files that the watcher has held back, as an upload does, and returns that action's arguments.
func (r *Recording) passFiles(ctx context.Context, t *watchedTab, from world, count int) (params, error) {
	w, l := r.window, from.link
	defer l.release(ctx)
	describe := func(expression, method string, reply any) error {
		found, err := l.evaluate(ctx, "Runtime.evaluate", params{"expression": expression, "contextId": from.id, "objectGroup": scratchGroup})
		if err != nil {
			return err
		}
		return l.send(ctx, method, params{"objectId": found.ObjectID}, reply)
	}
	d, err := r.documentAt(ctx, t, from)
	var paths []string
	var written []any
	here, _ := os.Getwd()
	for index := 0; index < count && err == nil; index++ {
		var file struct{ Path string }
		err = describe(fmt.Sprintf("%s.upload.files[%d]", personState, index), "DOM.getFileInfo", &file)
		if paths = append(paths, file.Path); here != "" {
			if relative, err := filepath.Rel(here, file.Path); err == nil && filepath.IsLocal(relative) {
				file.Path = filepath.ToSlash(relative)
			}
		}
		written = append(written, file.Path)
	}
	files, missing := w.FindUploads(paths)
	var input struct{ Node nodeInfo }
	if err = errors.Join(err, missing); err == nil {
		err = describe(personState+".allowed = "+personState+".upload.input", "DOM.describeNode", &input)
	}
	if err != nil {
		return nil, err
	}
	w.update(func() {
		w.chooser = &fileChooser{link: l, frame: d.frame, node: input.Node.BackendNodeID, multiple: hasAttribute(input.Node, "multiple")}
	})
	if err = w.Upload(ctx, files); err != nil {
		_, _ = l.evaluate(ctx, "Runtime.evaluate", params{"expression": personState + ".allowed = null", "contextId": from.id})
	}
	return params{"paths": written}, err
}
