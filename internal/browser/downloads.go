package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"github.com/mxschmitt/playwright-go"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/weburl"
)

// downloads is guarded by the window's lock.
type downloads struct {
	starts  []time.Time
	running map[*download]bool
	// files are what has been saved since [Window.TakeFiles]. failure is a loss that no reply has told of.
	files   []string
	failure *actionabi.Error
}

type download struct {
	name    string
	started time.Time
}

func (w *Window) addDownload(handle playwright.Download) {
	job := &download{name: safeName(w.options.Secrets.Redact(handle.SuggestedFilename())), started: time.Now()}
	w.update(func() {
		w.saving.starts = noteTime(w.saving.starts)
		if w.saving.running == nil {
			w.saving.running = map[*download]bool{}
		}
		w.saving.running[job] = true
	})
	go func() {
		path, err := w.keep(handle, job.name)
		w.update(func() {
			delete(w.saving.running, job)
			if err != nil {
				w.saving.failure = actionabi.AsError(err, actionabi.DownloadFailed)
				w.news.warnings = append(w.news.warnings, refusalLine(err))
				return
			}
			w.saving.files = append(w.saving.files, path)
			w.news.downloads = append(w.news.downloads, path)
		})
		_ = handle.Delete() // the browser's own copy
	}()
}

// keep waits for a download and saves it. Closing the context ends the wait.
func (w *Window) keep(handle playwright.Download, name string) (string, error) {
	source, _ := weburl.Parse(handle.URL())
	question := &actionabi.FileQuestion{Direction: actionabi.Download, Path: filepath.Join(w.options.OutputDir, name), URL: source}
	if err := w.options.Ask(w.life, actionabi.Question{Kind: actionabi.AboutFile, File: question}); err != nil {
		_ = handle.Cancel()
		return "", err
	}
	if err := handle.Failure(); err != nil {
		return "", actionabi.Errorf(actionabi.DownloadFailed, "The download of %s failed: %s.", name, firstLine(err)).WithFix("Start it again.")
	}
	return w.writeOutput(name, handle.SaveAs)
}

// writeOutput writes a file in the output folder, under a name that no other file has.
func (w *Window) writeOutput(name string, write func(path string) error) (string, error) {
	extension := filepath.Ext(name)
	path := filepath.Join(w.options.OutputDir, name)
	err := os.MkdirAll(w.options.OutputDir, 0o700)
	for copyNumber := 2; err == nil; copyNumber++ {
		var file *os.File
		if file, err = os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600); errors.Is(err, fs.ErrExist) {
			path, err = filepath.Join(w.options.OutputDir, fmt.Sprintf("%s-%d%s", strings.TrimSuffix(name, extension), copyNumber, extension)), nil
		} else if err == nil {
			if err = errors.Join(file.Close(), write(path), os.Chmod(path, 0o600)); err == nil {
				return path, nil
			}
			_ = os.Remove(path)
		}
	}
	return "", actionabi.Errorf(actionabi.DownloadFailed, "%s could not be saved: %s.", name, firstLine(err)).
		WithFix("Name a folder that can be written with --output-dir.")
}

// safeName makes a plain, visible file name of one that a page or a model chose.
func safeName(name string) string {
	name = strings.Map(func(r rune) rune {
		if strings.ContainsRune(`/\:*?"<>|`, r) || !unicode.IsGraphic(r) {
			return '_'
		}
		return r
	}, name)
	if excess := len(name) - 200; excess > 0 {
		name = strings.ToValidUTF8(name[excess:], "")
	}
	return cmp.Or(strings.Trim(name, ". "), "download")
}

// AwaitDownloads returns once no download is running.
func (w *Window) AwaitDownloads(ctx context.Context) error {
	for {
		changed := w.nextChange()
		if locked(w, func() int { return len(w.saving.running) }) == 0 {
			return nil
		}
		if err := w.pause(ctx, changed, time.Minute); err != nil {
			return err
		}
	}
}

// TakeFiles returns the files saved since it was last called, and the failure of a download
// that no reply has told of yet.
func (w *Window) TakeFiles() (files []string, untold *actionabi.Error) {
	w.update(func() {
		files, untold = w.saving.files, w.saving.failure
		w.saving.files, w.saving.failure = nil, nil
	})
	return files, untold
}
