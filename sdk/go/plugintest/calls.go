package plugintest

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"

	"github.com/bridle/bridle/actionabi"
)

// Key is the value of every credential. It is added to a request as the manifest says.
const Key = "test-key"

type credentialKey struct{}

// Credential returns the name of the credential that a plugin's request named, or "".
func Credential(request *http.Request) string {
	name, _ := request.Context().Value(credentialKey{}).(string)
	return name
}

func notGranted(what string) error {
	return actionabi.Errorf(actionabi.NotGranted, "The plugin does not ask for %s.", what).WithFix("Add that to its Capabilities.")
}

func (h *Harness) answer(during actionabi.Method, call actionabi.HostRequest) (actionabi.HostResponse, error) {
	needsAction := call.Method == actionabi.DoAction || call.Method == actionabi.AskModel
	if needsAction && during != actionabi.RunAction {
		return actionabi.HostResponse{}, actionabi.Errorf(actionabi.NotGranted, "The call %s is not available during %s.", call.Method, during).
			WithFix("Make it from an action.")
	}
	switch call.Method {
	case actionabi.DoAction:
		return h.do(call)
	case actionabi.AskModel:
		return h.askModel(*call.Model)
	case actionabi.SendHTTP:
		return h.fetch(*call.HTTP)
	default:
		return h.useStore(call)
	}
}

func (h *Harness) do(call actionabi.HostRequest) (actionabi.HostResponse, error) {
	if asked := h.plugin.Capabilities.Actions; !slices.Contains(asked, "*") && !slices.Contains(asked, call.Action) {
		return actionabi.HostResponse{}, notGranted("the action " + call.Action)
	}
	run := h.actions[call.Action]
	if run == nil {
		return actionabi.HostResponse{}, actionabi.Errorf(actionabi.UnknownAction, "The test has no action %s.", call.Action).WithFix("Add it with OnAction.")
	}
	var args map[string]any
	h.decode(call.Args, &args)
	reply, err := run(args)
	if err == nil && reply.Error != nil {
		err = reply.Error
	}
	reply.Error = actionabi.AsError(err, actionabi.ActionFailed)
	return actionabi.HostResponse{Reply: &reply}, err
}

func (h *Harness) askModel(request actionabi.ModelRequest) (actionabi.HostResponse, error) {
	if !h.plugin.Capabilities.Model {
		return actionabi.HostResponse{}, notGranted("the model")
	}
	if h.model == nil {
		return actionabi.HostResponse{}, actionabi.Errorf(actionabi.ModelFailed, "The test has no model.").WithFix("Add one with OnModel.")
	}
	turn, err := h.model(request)
	if err != nil {
		return actionabi.HostResponse{Turn: &turn}, actionabi.AsError(err, actionabi.ModelFailed)
	}
	return actionabi.HostResponse{Turn: &turn}, nil
}

func (h *Harness) fetch(asked actionabi.HTTPRequest) (actionabi.HostResponse, error) {
	capabilities := h.plugin.Capabilities
	if len(capabilities.HTTP) == 0 {
		return actionabi.HostResponse{}, notGranted("HTTP")
	}
	ctx := context.WithValue(h.t.Context(), credentialKey{}, asked.Credential)
	request, err := http.NewRequestWithContext(ctx, asked.Method, asked.URL, bytes.NewReader(asked.Body))
	if err != nil {
		return actionabi.HostResponse{}, actionabi.Errorf(actionabi.InvalidArguments, "The request is malformed: %w.", err).WithFix("Correct its method or URL.")
	}
	for name, value := range asked.Headers {
		request.Header.Set(name, value)
	}
	if asked.Credential != "" {
		at := slices.IndexFunc(capabilities.Credentials, func(c actionabi.Credential) bool { return c.Name == asked.Credential })
		if at < 0 {
			return actionabi.HostResponse{}, notGranted("the credential " + asked.Credential)
		}
		credential := capabilities.Credentials[at]
		if credential.Header == "" {
			credential.Prefix = "Bearer "
		}
		request.Header.Set(cmp.Or(credential.Header, "Authorization"), credential.Prefix+Key)
	}
	if h.server == nil {
		return actionabi.HostResponse{}, actionabi.Errorf(actionabi.HTTPFailed, "The test has no server.").WithFix("Add one with OnHTTP.")
	}
	recorder := httptest.NewRecorder()
	h.server.ServeHTTP(recorder, request)
	response := actionabi.HTTPResponse{Status: recorder.Code, Headers: map[string]string{}, Body: recorder.Body.Bytes()}
	for name, values := range recorder.Header() {
		response.Headers[strings.ToLower(name)] = strings.Join(values, ", ")
	}
	return actionabi.HostResponse{HTTP: &response}, nil
}

func (h *Harness) useStore(call actionabi.HostRequest) (response actionabi.HostResponse, err error) {
	switch {
	case !h.plugin.Capabilities.Store:
		err = notGranted("a store")
	case call.Method == actionabi.StoreGet:
		response.Value = h.Store[call.Key]
	case call.Method == actionabi.StoreKeys:
		response.Keys = slices.Sorted(maps.Keys(h.Store))
	case call.Value == nil || string(call.Value) == "null":
		delete(h.Store, call.Key)
	default:
		h.Store[call.Key] = call.Value
	}
	return response, err
}
