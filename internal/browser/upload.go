package browser

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/weburl"
)

// fileChooser is a file input that waits for files.
type fileChooser struct {
	link     *link
	frame    string
	node     int
	multiple bool
}

// noteFileChooser needs the lock.
func (w *Window) noteFileChooser(l *link, e event) {
	if node := e.number("backendNodeId"); node != 0 {
		w.chooser = &fileChooser{link: l, frame: e.text("frameId"), node: node, multiple: e.text("mode") == "selectMultiple"}
		w.news.chooser = true
	}
}

// UploadFile is a file that exists.
type UploadFile struct {
	Path string
	size int64
}

// FindUploads resolves paths to files, following links. A relative path is looked for in
// the working folder and then in the output folder.
func (w *Window) FindUploads(paths []string) ([]UploadFile, error) {
	files := make([]UploadFile, len(paths))
	for index, path := range paths {
		resolved, err := filepath.Abs(path)
		if _, missing := os.Lstat(resolved); (missing != nil || w.options.OwnFilesOnly) && filepath.IsLocal(path) {
			resolved = filepath.Join(w.options.OutputDir, path)
		}
		if inside, _ := filepath.Rel(w.options.OutputDir, resolved); w.options.OwnFilesOnly && !filepath.IsLocal(inside) {
			return nil, actionabi.Errorf(actionabi.Denied, "This session reads only its own files, and %.200q is not one.", path).WithFix("Send the file to the session first, and give its name.")
		}
		if err == nil {
			resolved, err = filepath.EvalSymlinks(resolved)
		}
		if err == nil && w.isSiblings(resolved) {
			return nil, actionabi.Errorf(actionabi.Denied, "%.200q is another session's file.", path).WithFix("Copy it into the working folder first.")
		}
		info, statErr := os.Stat(resolved)
		if err != nil || statErr != nil || !info.Mode().IsRegular() {
			return nil, actionabi.Errorf(actionabi.InvalidArguments, "There is no file %q.", path).
				WithFix("Give the path of a file in the output folder or, for a local session, the working folder.")
		}
		files[index] = UploadFile{resolved, info.Size()}
	}
	return files, nil
}

// ChooseInput makes an element the one that [Window.Upload] fills, if it is a file input.
// Otherwise no chooser is open afterwards.
func (w *Window) ChooseInput(ctx context.Context, element *actionabi.Element) (isInput bool, err error) {
	d, err := w.enter(ctx, element)
	if err != nil {
		return false, err
	}
	node, err := d.node(ctx, "fileInput", element.Ref)
	w.update(func() {
		w.chooser = nil
		if isInput = node.BackendNodeID != 0; isInput {
			w.chooser = &fileChooser{link: d.link, frame: d.frame, node: node.BackendNodeID, multiple: hasAttribute(node, "multiple")}
		}
	})
	return isInput, err
}

func hasAttribute(node nodeInfo, name string) bool {
	for pair := range slices.Chunk(node.Attributes, 2) {
		if pair[0] == name {
			return true
		}
	}
	return false
}

// Upload gives files to the open chooser, once the policies allow each of them.
func (w *Window) Upload(ctx context.Context, files []UploadFile) error {
	chooser, d, err := w.openChooser()
	if err != nil {
		return err
	}
	if len(files) > 1 && !chooser.multiple {
		return actionabi.Errorf(actionabi.InvalidArguments, "This input takes one file, not %d.", len(files)).WithFix("Upload them one at a time.")
	}
	var address string
	if err := d.call(ctx, "address", nil, &address); err != nil {
		return err
	}
	receiver, _ := weburl.Parse(address)
	paths, err := w.clearUploads(ctx, files, receiver)
	if err != nil {
		return err
	}
	w.update(func() { w.chooser, w.news.chooser = nil, false })
	w.begin()
	if chooser.link.process.attached {
		return chooser.sendFiles(ctx, files)
	}
	return chooser.link.input(ctx, pageLimit, func() error {
		_, err := chooser.link.session.Send("DOM.setFileInputFiles", params{"backendNodeId": chooser.node, "files": paths})
		return err
	})
}

func (w *Window) openChooser() (*fileChooser, *document, error) {
	if chooser := locked(w, func() *fileChooser { return w.chooser }); chooser != nil {
		if d := chooser.link.tab.knownDocument(chooser.frame); d != nil {
			return chooser, d, nil
		}
	}
	return nil, nil, actionabi.Errorf(actionabi.WrongElement, "No file chooser is open.").
		WithFix("Give as the target a file input, or the button that opens the chooser.")
}

// CancelChooser closes the open chooser with no file, and tells its input so.
func (w *Window) CancelChooser(ctx context.Context) error {
	chooser, d, err := w.openChooser()
	if err != nil {
		return err
	}
	w.update(func() { w.chooser, w.news.chooser = nil, false })
	w.begin()
	input, err := d.link.resolve(ctx, params{"backendNodeId": chooser.node, "executionContextId": d.world, "objectGroup": scratchGroup})
	if err == nil {
		defer d.link.release(ctx)
		err = d.call(ctx, "announceAct", nil, nil)
	}
	if err == nil {
		err = d.link.send(ctx, "Runtime.callFunctionOn", params{"objectId": input, "functionDeclaration": "function () { this.dispatchEvent(new Event('cancel', { bubbles: true })) }"}, nil)
	}
	return unlessMovedOn(err)
}

// clearUploads returns the paths of some files, once the policies allow each to go to an address.
func (w *Window) clearUploads(ctx context.Context, files []UploadFile, receiver actionabi.URL) ([]string, error) {
	paths := make([]string, len(files))
	for index, file := range files {
		question := &actionabi.FileQuestion{Direction: actionabi.Upload, Path: file.Path, Size: file.size, URL: receiver}
		if err := w.options.Ask(ctx, actionabi.Question{Kind: actionabi.AboutFile, File: question}); err != nil {
			return nil, err
		}
		paths[index] = file.Path
	}
	return paths, nil
}

// ReadText reads a text file of up to some bytes that the current page could be given as an upload.
func (w *Window) ReadText(ctx context.Context, path string, largest int64) (string, error) {
	files, err := w.FindUploads([]string{path})
	if err == nil {
		_, err = w.clearUploads(ctx, files, w.PageOf(nil))
	}
	if err != nil {
		return "", err
	}
	if files[0].size > largest {
		return "", actionabi.Errorf(actionabi.LimitReached, "%.200q is larger than %d KiB.", path, largest>>10).WithFix("Give a smaller file.")
	}
	data, err := os.ReadFile(files[0].Path)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), data)
	}
	if err != nil {
		return "", actionabi.Errorf(actionabi.InvalidArguments, "%.200q cannot be read as text: %w.", path, err).WithFix("Give a readable file in UTF-8.")
	}
	return string(data), nil
}
