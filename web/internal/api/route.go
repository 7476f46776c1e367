package api

import (
	"context"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/rackpulse/rackpulse/web/internal/api/openapi"
)

// route is an endpoint with all that the OpenAPI document says of it.
type route struct {
	method, path, summary string
	// An endpoint sees no other parameters, so none can go undescribed.
	parameters []parameter
	body       reflect.Type // nil unless it takes JSON
	response   reflect.Type
	answer     func(context.Context, request) (any, error)
}

// get routes to an endpoint, which turns a request into a response struct. A route
// under a cluster also takes team, and a list limit and offset.
func get[T any](path, summary string, endpoint func(context.Context, request) (T, error), parameters ...parameter) route {
	r := route{method: http.MethodGet, path: path, summary: summary, parameters: parameters, response: reflect.TypeFor[T]()}
	r.answer = func(ctx context.Context, req request) (any, error) { return endpoint(ctx, req) }
	if r.response.Kind() == reflect.Pointer {
		r.response = r.response.Elem()
	}
	if r.inCluster() {
		r.parameters = slices.Insert(r.parameters, 0, segment("cluster", "The cluster's name"))
		r.parameters = append(r.parameters, word("team", "Keeps what is this team's, or unattributed"))
	}
	if _, isList := r.response.FieldByName("paging"); isList {
		r.parameters = append(r.parameters,
			number("limit", "The most items to return", defaultLimit, 1, maxLimit),
			number("offset", "How many items to skip", 0, 0, maxOffset))
	}
	return r
}

// inspect routes a POST of plain text that changes nothing, so a viewer may send it.
func inspect[T any](path, summary string, endpoint func(context.Context, request) (T, error), parameters ...parameter) route {
	r := get(path, summary, endpoint, parameters...)
	r.method = http.MethodPost
	return r
}

// changes reports whether the route takes JSON, and changes something by it.
func (r route) changes() bool { return r.body != nil }

func (r route) inCluster() bool { return strings.Contains(r.path, "{cluster}") }

func (r route) takes(name string) bool {
	return slices.ContainsFunc(r.parameters, func(p parameter) bool { return p.In == "query" && p.Name == name })
}

type parameter openapi.Parameter

func word(name, description string) parameter {
	return parameter{Name: name, In: "query", Description: description, Schema: &openapi.Schema{Type: "string"}}
}

func segment(name, description string) parameter {
	p := word(name, description).required()
	p.In = "path"
	return p
}

func moment(name, description string) parameter {
	p := word(name, description)
	p.Schema.Format = "date-time"
	return p
}

func choice[S ~string](name, description string, among []S) parameter {
	p := word(name, description)
	p.Schema.Enum = each(among, func(s *S) string { return string(*s) })
	return p
}

func bounded(name, description string, least, most int) parameter {
	p := word(name, description)
	p.Schema = &openapi.Schema{Type: "integer", Minimum: &least, Maximum: &most}
	return p
}

func number(name, description string, fallback, least, most int) parameter {
	p := bounded(name, description, least, most)
	p.Schema.Default = &fallback
	return p
}

func (p parameter) required() parameter {
	p.Required = true
	return p
}

func (p parameter) repeated() parameter {
	p.Schema = &openapi.Schema{Type: "array", Items: p.Schema}
	return p
}
