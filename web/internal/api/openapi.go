package api

//go:generate go test -run TestTheCommittedDocumentIsCurrent -update

import (
	"net/http"
	"reflect"
	"regexp"
	"strings"

	"github.com/rackpulse/rackpulse/internal/report"
	"github.com/rackpulse/rackpulse/web/internal/api/openapi"
)

const (
	mountedAt    = "/api/v1"
	documentPath = "/openapi.json"
)

const about = "Why Kafka consumers are in trouble, and what they cost. Answers come from memory or the database, never " +
	"from a call to Kafka. Unknown is null, never 0 or -1, and each figure has an evidence field that says how it is known. " +
	"Later versions add routes, fields and values of a field, and remove none."

func describe(routes []route) (*openapi.Document, error) {
	types := openapi.NewTypes(reflect.TypeFor[route]().PkgPath())
	types.Define(reflect.TypeFor[report.Text](), &openapi.Schema{
		Description: "Text, or the bytes of a name that is not UTF-8",
		OneOf: []*openapi.Schema{
			{Type: "string"},
			{Type: "object", Required: []string{"base64"}, Properties: map[string]*openapi.Schema{"base64": {Type: "string", Format: "byte"}}},
		},
	})
	failure := openapi.JSON("Why the request failed", types.Of(reflect.TypeFor[errorResponse]()))

	paths := map[string]openapi.Path{}
	for _, r := range routes {
		operation := &openapi.Operation{
			ID:         operationID(r.method, r.path),
			Summary:    r.summary,
			Parameters: mapSlice(r.parameters, func(p *parameter) openapi.Parameter { return p.Parameter }),
			Responses:  map[string]openapi.Response{"200": openapi.JSON("The answer", types.Of(r.response)), "default": failure},
		}
		path := paths[mountedAt+r.path]
		switch {
		case r.method == http.MethodGet:
			path.Get = operation
		case !r.mutates():
			text := map[string]openapi.Body{"text/plain": {Schema: &openapi.Schema{Type: "string"}}}
			path.Post, operation.Request = operation, &openapi.Response{Description: "The text to inspect", Content: text}
		default:
			path.Post, operation.Request = operation, new(openapi.JSON("Only an operator may send it", types.Of(r.body)))
		}
		paths[mountedAt+r.path] = path
	}
	schemas, err := types.Schemas()
	return &openapi.Document{
		OpenAPI:  openapi.Version,
		Info:     openapi.Info{Title: "Rackpulse", Version: "1", Description: about},
		Security: []map[string][]string{{}, {"token": {}}},
		Paths:    paths,
		Components: openapi.Components{
			SecuritySchemes: map[string]openapi.SecurityScheme{"token": {Type: "http", Scheme: "bearer", Description: "Needed where sign-in is on"}},
			Schemas:         schemas,
		},
	}, err
}

var wordStart = regexp.MustCompile(`[/-][a-z]`)

// operationID names a route in generated clients: getFindingSeries for
// /clusters/{cluster}/findings/{id}/series.
func operationID(method, path string) string {
	path = strings.NewReplacer("/clusters/{cluster}", "", "s/{id}", "").Replace(path)
	return strings.ToLower(method) + wordStart.ReplaceAllStringFunc(path, func(start string) string { return strings.ToUpper(start[1:]) })
}
