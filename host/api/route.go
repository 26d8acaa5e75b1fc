package api

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"reflect"
	"strings"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/guard"
)

// largestBody leaves room for a flow, a schema and a model's reply, each of which has a lower limit of its own.
const largestBody = 4 << 20

// The types of error that only the server has.
const (
	NotFound actionabi.ErrorType = "not_found"
	Conflict actionabi.ErrorType = "conflict"
	Busy     actionabi.ErrorType = "too_many_sessions"
	TooLarge actionabi.ErrorType = "too_large"
)

// route is one operation, as it is served and described.
type route struct {
	// pattern is a method and a path, as [http.ServeMux] takes them. name is the operation's id.
	pattern, name, summary string
	// query describes parameters by their names.
	query map[string]string
	// in and out are the types of the JSON bodies, if there are any. Otherwise takes and gives are media types.
	in, out      reflect.Type
	takes, gives string
	// status is that of a success, 200 by default.
	status int
	// open is set for what holds nothing private, and so needs no token.
	open bool
}

// none is the body of a request or a response that has none.
type none struct{}

// handle serves a route with a function that writes its own response, unless it fails first.
func (s *Server) handle(r route, serve func(http.ResponseWriter, *http.Request) error) {
	s.routes = append(s.routes, r)
	s.mux.HandleFunc(r.pattern, func(w http.ResponseWriter, request *http.Request) {
		if status, refusal := s.rules.Check(request); refusal != nil && !s.config.Private && !(r.open && status == http.StatusUnauthorized) {
			guard.Refuse(w, status, refusal)
		} else if failure := actionabi.AsError(serve(w, request), actionabi.ActionFailed); failure != nil {
			guard.Refuse(w, statusOf(failure), failure)
		}
	})
}

// handleJSON serves a route whose bodies are the JSON of two types.
func handleJSON[In, Out any](s *Server, r route, serve func(*http.Request, In) (Out, error)) {
	r.in, r.out = reflect.TypeFor[In](), reflect.TypeFor[Out]()
	s.handle(r, func(w http.ResponseWriter, request *http.Request) error {
		var in In
		if err := readJSON(w, request, &in); err != nil {
			return err
		}
		out, err := serve(request, in)
		if err != nil {
			return err
		}
		status := cmp.Or(r.status, http.StatusOK)
		if own, has := any(out).(interface{ httpStatus() int }); has {
			status = own.httpStatus()
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		encoder := json.NewEncoder(w)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(out) // the client may have gone
		return nil
	})
}

// readJSON leaves the value alone for an empty body.
func readJSON(w http.ResponseWriter, request *http.Request, into any) error {
	body, err := io.ReadAll(http.MaxBytesReader(w, request.Body, largestBody))
	if tooLarge := new(*http.MaxBytesError); errors.As(err, tooLarge) {
		return actionabi.Errorf(TooLarge, "The request is over %d MiB.", largestBody>>20).WithFix("Send less.")
	}
	if body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\ufeff"))); err == nil && len(body) > 0 {
		err = decodeStrictly(body, into)
	}
	if err != nil {
		return badRequest("The request does not fit: %.300s.", strings.TrimPrefix(err.Error(), "json: ")).WithFix("Send one JSON object, as GET /v1/openapi.json describes it.")
	}
	return nil
}

func decodeStrictly(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if err == nil && decoder.InputOffset() < int64(len(data)) {
		return errors.New("it goes on after its first value")
	}
	return err
}

func badRequest(format string, args ...any) *actionabi.Error {
	return actionabi.Errorf(actionabi.InvalidArguments, format, args...)
}

func statusOf(failure *actionabi.Error) int {
	return cmp.Or(map[actionabi.ErrorType]int{
		actionabi.InvalidArguments:   http.StatusBadRequest,
		actionabi.InvalidSettings:    http.StatusBadRequest,
		actionabi.Denied:             http.StatusForbidden,
		actionabi.UnknownAction:      http.StatusNotFound,
		NotFound:                     http.StatusNotFound,
		Conflict:                     http.StatusConflict,
		TooLarge:                     http.StatusRequestEntityTooLarge,
		Busy:                         http.StatusTooManyRequests,
		actionabi.BrowserUnavailable: http.StatusServiceUnavailable,
	}[failure.Type], http.StatusUnprocessableEntity)
}

// isSet reads a parameter such as ?wait or ?wait=true.
func isSet(request *http.Request, name string) bool {
	query := request.URL.Query()
	value := strings.ToLower(query.Get(name))
	return query.Has(name) && value != "false" && value != "0"
}
