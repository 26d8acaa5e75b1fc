package api

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/bridle/bridle/actionabi"
)

type object = map[string]any

// Failure is the body of a request that was refused.
type Failure struct {
	Error actionabi.Error `json:"error"`
}

// describeRoutes comes after all others.
func (s *Server) describeRoutes() {
	document := sync.OnceValues(s.openAPI)
	handleJSON(s, route{pattern: "GET /v1/openapi.json", name: "describeAPI", summary: "Get this document"},
		func(*http.Request, none) (object, error) { return document() })
	described := s.routes
	s.handle(route{pattern: "/"}, func(_ http.ResponseWriter, request *http.Request) error {
		return actionabi.Errorf(NotFound, "There is no operation %.10s %.200q.", request.Method, request.URL.Path).WithFix("See GET /v1/openapi.json.")
	})
	s.routes = described
}

// openAPI is made from the routes' own types, and the actions' own schemas.
func (s *Server) openAPI() (object, error) {
	d := describer{paths: map[string]object{}, schemas: object{}}
	for _, r := range s.routes {
		if r.pattern != actionPattern {
			d.add(r, d.schemaOf(r.in))
			continue
		}
		for _, spec := range s.specs() {
			r.pattern, r.name, r.summary = strings.Replace(actionPattern, "{action}", spec.Name, 1), "do-"+spec.Name, spec.Description
			d.add(r, spec.Schema)
		}
	}
	return object{
		"openapi": "3.1.0", "info": object{"title": "bridle", "version": cmp.Or(s.config.Version, "1")},
		"paths": d.paths, "security": []object{{"token": []string{}}},
		"components": object{"schemas": d.schemas, "securitySchemes": object{"token": object{"type": "http", "scheme": "bearer"}}},
	}, d.err
}

type describer struct {
	paths   map[string]object
	schemas object
	err     error
}

var pathParameter = regexp.MustCompile(`\{(\w+)\}`)

func content(mediaType string, schema any) object { return object{mediaType: object{"schema": schema}} }

func (d *describer) add(r route, takes any) {
	method, path, _ := strings.Cut(strings.TrimSuffix(r.pattern, "{$}"), " ")
	parameters := []object{}
	for _, found := range pathParameter.FindAllStringSubmatch(path, -1) {
		parameters = append(parameters, object{"name": found[1], "in": "path", "required": true, "schema": object{"type": "string"}})
	}
	for _, name := range slices.Sorted(maps.Keys(r.query)) {
		kind := map[bool]string{true: "integer", false: "boolean"}[name == "after"]
		parameters = append(parameters, object{"name": name, "in": "query", "description": r.query[name], "schema": object{"type": kind}})
	}
	success := object{"description": "Done"}
	if r.gives != "" {
		success["content"] = content(r.gives, object{})
	} else if r.out != nil {
		success["content"] = content("application/json", cmp.Or(d.schemaOf(r.out), any(object{"type": "object"})))
	}
	responses := object{"default": object{"description": "Refused, or failed", "content": content("application/json", d.schemaOf(reflect.TypeFor[Failure]()))}}
	if responses[strconv.Itoa(cmp.Or(r.status, http.StatusOK))] = success; r.out == reflect.TypeFor[submitted]() {
		responses["202"] = success
	}
	operation := object{"operationId": r.name, "summary": r.summary, "parameters": parameters, "responses": responses}
	if r.takes != "" {
		operation["requestBody"] = object{"content": content(r.takes, object{})}
	} else if takes != nil {
		operation["requestBody"] = object{"content": content("application/json", takes)}
	}
	if r.open {
		operation["security"] = []object{}
	}
	if d.paths[path] == nil {
		d.paths[path] = object{}
	}
	d.paths[path][strings.ToLower(method)] = operation
}

// schemaOf returns nil for no body, and a reference for a type that has a name.
func (d *describer) schemaOf(t reflect.Type) any {
	switch {
	case t == nil || t == reflect.TypeFor[none]():
		return nil
	case t == reflect.TypeFor[submitted]():
		t = reflect.TypeFor[TaskInfo]()
	case t == reflect.TypeFor[json.RawMessage]() || t.Kind() == reflect.Map:
		return object{"type": "object"}
	case t.Kind() == reflect.Slice:
		return object{"type": "array", "items": d.schemaOf(t.Elem())}
	}
	schema, err := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[json.RawMessage](): {},
		reflect.TypeFor[[]byte]():          {Type: "string", ContentEncoding: "base64"},
	}})
	if err != nil {
		d.err = err
		return nil
	}
	switch t {
	case reflect.TypeFor[TaskRequest](), reflect.TypeFor[ModelAnswer]():
		schema.Required = nil
	case reflect.TypeFor[TaskInfo]():
		schema.Required = []string{"id", "session", "task", "created", "status"} // the result comes at the end
	case reflect.TypeFor[Failure]():
		schema.AdditionalProperties = nil // an action's failure is a whole reply
	}
	d.schemas[t.Name()] = schema
	return object{"$ref": "#/components/schemas/" + t.Name()}
}
