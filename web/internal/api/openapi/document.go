// Package openapi writes OpenAPI 3.0 documents whose schemas come from Go types,
// so that a description cannot drift from what encoding/json sends.
package openapi

// Version is the newest OpenAPI version that all common client generators read.
const Version = "3.0.3"

// Document and the types below are the OpenAPI objects of the same names.
type Document struct {
	OpenAPI    string                `json:"openapi"`
	Info       Info                  `json:"info"`
	Security   []map[string][]string `json:"security,omitempty"` // alternatives
	Paths      map[string]Path       `json:"paths"`
	Components Components            `json:"components"`
}

type Info struct {
	Title       string `json:"title"`
	Version     string `json:"version"`
	Description string `json:"description"`
}

type Path struct {
	Get  *Operation `json:"get,omitempty"`
	Post *Operation `json:"post,omitempty"`
}

type Operation struct {
	ID         string              `json:"operationId"`
	Summary    string              `json:"summary"`
	Parameters []Parameter         `json:"parameters,omitempty"`
	Request    *Response           `json:"requestBody,omitempty"` // it has the same shape as a response
	Responses  map[string]Response `json:"responses"`             // by status, or "default"
}

type Parameter struct {
	Name        string  `json:"name"`
	In          string  `json:"in"`
	Description string  `json:"description"`
	Required    bool    `json:"required,omitempty"`
	Schema      *Schema `json:"schema"`
}

type Response struct {
	Description string          `json:"description"`
	Content     map[string]Body `json:"content"` // by media type
}

type Body struct {
	Schema *Schema `json:"schema"`
}

// JSON returns a response that is JSON of that schema.
func JSON(description string, schema *Schema) Response {
	return Response{description, map[string]Body{"application/json": {schema}}}
}

type Components struct {
	SecuritySchemes map[string]SecurityScheme `json:"securitySchemes,omitempty"`
	Schemas         map[string]*Schema        `json:"schemas"`
}

type SecurityScheme struct {
	Type        string `json:"type"`
	Scheme      string `json:"scheme"`
	Description string `json:"description"`
}

type Schema struct {
	Ref         string    `json:"$ref,omitempty"`
	Description string    `json:"description,omitempty"`
	Type        string    `json:"type,omitempty"`
	Format      string    `json:"format,omitempty"`
	Nullable    bool      `json:"nullable,omitempty"`
	Enum        []string  `json:"enum,omitempty"`
	Minimum     *int      `json:"minimum,omitempty"`
	Maximum     *int      `json:"maximum,omitempty"`
	Default     *int      `json:"default,omitempty"`
	AllOf       []*Schema `json:"allOf,omitempty"`
	OneOf       []*Schema `json:"oneOf,omitempty"`
	Items       *Schema   `json:"items,omitempty"`

	Required             []string           `json:"required,omitempty"`
	Properties           map[string]*Schema `json:"properties,omitempty"`
	AdditionalProperties *Schema            `json:"additionalProperties,omitempty"`
}
