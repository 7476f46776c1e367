package api

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/rackpulse/rackpulse/web/internal/api/openapi"
)

// route is an endpoint with its OpenAPI description.
type route struct {
	method, path, summary string
	// The endpoint receives only these parameters, so each must be described.
	parameters []parameter
	body       reflect.Type // nil unless it takes JSON
	response   reflect.Type
	handle     func(request) (any, error)
}

// get declares a GET route, whose endpoint turns a request into a response struct. A
// route under a cluster also takes team, and a list also takes limit and offset.
func get[T any](path, summary string, endpoint func(request) (T, error), parameters ...parameter) route {
	r := route{method: http.MethodGet, path: path, summary: summary, parameters: parameters, response: reflect.TypeFor[T]()}
	r.handle = func(req request) (any, error) { return endpoint(req) }
	if r.response.Kind() == reflect.Pointer {
		r.response = r.response.Elem()
	}
	if r.inCluster() {
		r.parameters = slices.Insert(r.parameters, 0, pathParam("cluster", "The cluster's name"))
		r.parameters = append(r.parameters, stringParam("team", "Keeps only this team's items. Use unattributed for items with no team"))
	}
	if _, isList := r.response.FieldByName("paging"); isList {
		r.parameters = append(r.parameters,
			intParamWithDefault("limit", "The most items to return", defaultLimit, 1, maxLimit),
			intParamWithDefault("offset", "How many items to skip", 0, 0, maxOffset))
	}
	return r
}

// postText declares a POST of plain text. It changes nothing, so a viewer may send it.
func postText[T any](path, summary string, endpoint func(request) (T, error), parameters ...parameter) route {
	r := get(path, summary, endpoint, parameters...)
	r.method = http.MethodPost
	return r
}

// mutates reports whether the route changes something. All that take JSON do.
func (r route) mutates() bool { return r.body != nil }

func (r route) inCluster() bool { return strings.Contains(r.path, "{cluster}") }

// parameter is a path or query parameter with its OpenAPI description.
type parameter struct {
	openapi.Parameter
	choices []string // unless nil, any other value is refused before the endpoint is called
}

func stringParam(name, description string) parameter {
	return parameter{Parameter: openapi.Parameter{Name: name, In: "query", Description: description, Schema: &openapi.Schema{Type: "string"}}}
}

func pathParam(name, description string) parameter {
	p := stringParam(name, description).required()
	p.In = "path"
	return p
}

func timeParam(name, description string) parameter {
	p := stringParam(name, description)
	p.Schema.Format = "date-time"
	return p
}

func enumParam[S ~string](name, description string, among []S) parameter {
	p := stringParam(name, description)
	p.Schema.Enum = mapSlice(among, func(s *S) string { return string(*s) })
	p.choices = p.Schema.Enum
	return p
}

func intParam(name, description string, least, most int) parameter {
	p := stringParam(name, description)
	p.Schema = &openapi.Schema{Type: "integer", Minimum: &least, Maximum: &most}
	return p
}

func intParamWithDefault(name, description string, fallback, least, most int) parameter {
	p := intParam(name, description, least, most)
	p.Schema.Default = &fallback
	return p
}

func (p parameter) required() parameter {
	p.Required = true
	return p
}

// checkedByEndpoint leaves the check of an enumParam to an endpoint that has its own rules.
func (p parameter) checkedByEndpoint() parameter {
	p.choices = nil
	return p
}

func (p parameter) repeated() parameter {
	p.Schema = &openapi.Schema{Type: "array", Items: p.Schema}
	return p
}

const maxBodyBytes = 16 << 10

// post declares a route that changes something, and so is for operators only.
func post[B, T any](path, summary string, endpoint func(request, B) (T, error), parameters ...parameter) route {
	r := get(path, summary, func(req request) (response T, err error) {
		var body B
		if err := decode(req.http.Body, &body); err != nil {
			return response, err
		}
		return endpoint(req, body)
	}, parameters...)
	r.method, r.body = http.MethodPost, reflect.TypeFor[B]()
	r.parameters = slices.DeleteFunc(r.parameters, func(p parameter) bool { return p.In == "query" })
	return r
}

// decode treats an empty body as an empty object. It rejects unknown fields, because a
// misspelt condition would widen a silence.
func decode(body io.ReadCloser, into any) error {
	decoder := json.NewDecoder(http.MaxBytesReader(nil, body, maxBodyBytes))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return &statusError{http.StatusRequestEntityTooLarge, "the body is larger than the limit of 16 KiB"}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return badRequest("the body must be a JSON object with this route's fields, and RFC 3339 times: %.200v", err)
	}
	return nil
}
