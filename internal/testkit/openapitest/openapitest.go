// Package openapitest validates responses against an OpenAPI document. It uses
// kin-openapi, which shares no code with what produced the document or the responses.
package openapitest

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/go-chi/chi/v5"
)

// Contract is a valid document, read strictly: an object may have no field that
// the document leaves out.
type Contract struct {
	doc    *openapi3.T
	router *chi.Mux
}

// Load reads and validates a document.
func Load(ctx context.Context, document []byte) (*Contract, error) {
	doc, err := openapi3.NewLoader().LoadFromData(document)
	if err != nil {
		return nil, err
	}
	if err := doc.Validate(ctx); err != nil {
		return nil, err
	}
	for _, schema := range doc.Components.Schemas {
		if len(schema.Value.Properties) > 0 {
			schema.Value.AdditionalProperties.Has = new(false)
		}
	}
	c := &Contract{doc, chi.NewRouter()}
	for _, path := range c.Paths() {
		c.router.Get(path, http.NotFound)
	}
	return c, nil
}

// Paths returns the described routes, sorted.
func (c *Contract) Paths() []string { return slices.Sorted(maps.Keys(c.doc.Paths.Map())) }

// Check returns how the response to a GET of path differs from its description. path has no query.
func (c *Contract) Check(path string, status int, body []byte) error {
	return c.CheckMethod(http.MethodGet, path, status, body)
}

// Reads reports whether a described route takes a GET.
func (c *Contract) Reads(path string) bool { return c.doc.Paths.Value(path).Get != nil }

// CheckMethod is Check for any method. One that the route does not take must be refused.
func (c *Contract) CheckMethod(method, path string, status int, body []byte) error {
	item := c.doc.Paths.Value(c.router.Find(chi.NewRouteContext(), http.MethodGet, path))
	if item == nil || item.GetOperation(method) == nil {
		if status == http.StatusNotFound || status == http.StatusMethodNotAllowed {
			return nil
		}
		return fmt.Errorf("%s answers %d but is not described", path, status)
	}
	response := item.GetOperation(method).Responses.Default()
	if status == http.StatusOK {
		response = item.GetOperation(method).Responses.Status(status)
	}
	var value any
	if err := json.Unmarshal(body, &value); err != nil {
		return err
	}
	schema := response.Value.Content.Get("application/json").Schema.Value
	brief := openapi3.SetSchemaErrorMessageCustomizer(func(e *openapi3.SchemaError) string {
		return fmt.Sprintf("%v: %s", e.JSONPointer(), e.Reason)
	})
	if err := schema.VisitJSON(value, openapi3.MultiErrors(), brief); err != nil {
		return fmt.Errorf("%s is not as described: %w", path, err)
	}
	return nil
}
