package api

import (
	"errors"
	"io"
	"mime"
	"net/http"
	"os"
	"path/filepath"

	"github.com/bridle/bridle/actionabi"
)

const largestFile = 256 << 20

func (s *Server) fileRoutes() {
	const bytes = "application/octet-stream"
	withSession := func(serve func(http.ResponseWriter, *http.Request, string, string) error) func(http.ResponseWriter, *http.Request) error {
		return func(w http.ResponseWriter, request *http.Request) error {
			in, err := s.sessionOf(request)
			if err != nil {
				return err
			}
			name := request.PathValue("name")
			if !filepath.IsLocal(name) || name != filepath.Base(name) || name == "." {
				return badRequest("%.200q is not a plain file name.", name).WithFix("Give the last part of a path in a reply.")
			}
			return serve(w, request, in.OutputDir(), name)
		}
	}
	s.handle(route{pattern: "PUT /v1/sessions/{session}/files/{name}", name: "sendFile", summary: "Give a session a file to upload", takes: bytes, status: http.StatusCreated}, withSession(receiveFile))
	s.handle(route{pattern: "GET /v1/sessions/{session}/files/{name}", name: "getSessionFile", summary: "Fetch a file that a session has saved", gives: bytes}, withSession(sendFile))
	s.handle(route{pattern: "GET /v1/tasks/{task}/files/{name}", name: "getTaskFile", summary: "Fetch a file that a task has saved", gives: bytes}, withSession(sendFile))
}

// sessionOf returns the session that a path names, or that of the task that it names, even if that has closed.
func (s *Server) sessionOf(request *http.Request) (*session, error) {
	if request.PathValue("task") == "" {
		return s.session(request.PathValue("session"))
	}
	t, err := s.task(request.PathValue("task"))
	if err != nil {
		return nil, err
	}
	return t.in, nil
}

func sendFile(w http.ResponseWriter, request *http.Request, folder, name string) error {
	file, err := os.OpenInRoot(folder, name)
	var info os.FileInfo
	if err == nil {
		defer file.Close()
		info, err = file.Stat()
	}
	if err != nil || info.IsDir() {
		return actionabi.Errorf(NotFound, "The session has no file %.200q.", name).WithFix("Give the last part of a path in a reply.")
	}
	// A page's download must not run as a page of this server.
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	http.ServeContent(w, request, "", info.ModTime(), file)
	return nil
}

func receiveFile(w http.ResponseWriter, request *http.Request, folder, name string) error {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	path := filepath.Join(folder, name)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, os.ErrExist) {
		return actionabi.Errorf(Conflict, "The session has a file %.200q already.", name).WithFix("Choose another name.")
	} else if err != nil {
		return badRequest("The file cannot be kept under that name: %w.", errors.Unwrap(err)).WithFix("Choose another name.")
	}
	_, err = io.Copy(file, http.MaxBytesReader(w, request.Body, largestFile))
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(path)
		if errors.As(err, new(*http.MaxBytesError)) {
			return actionabi.Errorf(TooLarge, "The file is over %d MiB.", largestFile>>20).WithFix("Send a smaller one.")
		}
		return actionabi.Errorf(actionabi.ActionFailed, "The file was not kept: %w.", err).WithFix("Send it again.")
	}
	w.WriteHeader(http.StatusCreated)
	return nil
}
