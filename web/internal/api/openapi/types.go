package openapi

import (
	"cmp"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"
	"time"
)

// Types turns Go types into schemas, and names each struct once. A pointer or a
// map may be null, and so may a value with a method Get() (T, bool), which stands
// for a T. A slice may not. A field's `doc` tag is its description.
type Types struct {
	home    string
	schemas map[string]*Schema
	named   map[string]reflect.Type
	errs    []error
}

// NewTypes returns an empty set. The name of a type from outside the package at
// the import path home begins with its own package's, less any "json" at its end.
func NewTypes(home string) *Types {
	return &Types{home: home, schemas: map[string]*Schema{}, named: map[string]reflect.Type{}}
}

// Define gives the schema of a type that writes its own JSON.
func (ts *Types) Define(t reflect.Type, schema *Schema) {
	name := ts.name(t)
	ts.named[name], ts.schemas[name] = t, schema
}

// Schemas returns the named schemas, and what could not be described.
func (ts *Types) Schemas() (map[string]*Schema, error) { return ts.schemas, errors.Join(ts.errs...) }

// Of returns the schema of t's JSON.
func (ts *Types) Of(t reflect.Type) *Schema {
	switch value, optional := maybe(t); {
	case ts.named[ts.name(t)] == t:
		return ts.ref(t)
	case t.Kind() == reflect.Pointer:
		return nullable(ts.Of(t.Elem()))
	case optional:
		return nullable(ts.Of(value))
	case t == reflect.TypeFor[time.Time]():
		return &Schema{Type: "string", Format: "date-time"}
	case t.Implements(reflect.TypeFor[json.Marshaler]()):
		return ts.refuse("%v writes its own JSON, so its schema must be defined", t)
	case t.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		return &Schema{Type: "string"}
	}
	switch t.Kind() {
	case reflect.String:
		return &Schema{Type: "string"}
	case reflect.Bool:
		return &Schema{Type: "boolean"}
	case reflect.Int8, reflect.Int16, reflect.Int32, reflect.Uint16:
		return &Schema{Type: "integer", Format: "int32"}
	case reflect.Int, reflect.Int64, reflect.Uint32:
		return &Schema{Type: "integer", Format: "int64"}
	case reflect.Float64:
		return &Schema{Type: "number", Format: "double"}
	case reflect.Slice, reflect.Array:
		return &Schema{Type: "array", Items: ts.Of(t.Elem())}
	case reflect.Map:
		return &Schema{Type: "object", Nullable: true, AdditionalProperties: ts.Of(t.Elem())}
	case reflect.Struct:
		return ts.object(t)
	default:
		return ts.refuse("%v has no schema", t)
	}
}

func (ts *Types) object(t reflect.Type) *Schema {
	if other, taken := ts.named[ts.name(t)]; taken {
		return ts.refuse("%v and %v would share the name %s", t, other, ts.name(t))
	}
	object := &Schema{Type: "object", Properties: map[string]*Schema{}}
	if t.Name() == "" {
		ts.addFields(object, t)
		return object
	}
	ts.Define(t, object) // first, in case it holds itself
	ts.addFields(object, t)
	return ts.ref(t)
}

func (ts *Types) addFields(object *Schema, t reflect.Type) {
	for field := range t.Fields() {
		tag := strings.Split(field.Tag.Get("json"), ",")
		name := cmp.Or(tag[0], field.Name)
		switch {
		case field.Anonymous && tag[0] == "" && field.Type.Kind() == reflect.Struct:
			ts.addFields(object, field.Type)
			continue
		case !field.IsExported() || name == "-":
			continue
		case object.Properties[name] != nil:
			ts.refuse("%v has a field %q that hides or is hidden by another", t, name)
		}
		property := ts.Of(field.Type)
		if doc := field.Tag.Get("doc"); doc != "" {
			property = beside(property)
			property.Description = doc
		}
		object.Properties[name] = property
		if !slices.Contains(tag[1:], "omitempty") && !slices.Contains(tag[1:], "omitzero") {
			object.Required = append(object.Required, name)
		}
	}
}

func (ts *Types) ref(t reflect.Type) *Schema {
	return &Schema{Ref: "#/components/schemas/" + ts.name(t)}
}

func (ts *Types) name(t reflect.Type) string {
	if t.Name() == "" {
		return ""
	}
	name, prefix := capital(t.Name()), capital(strings.TrimSuffix(path.Base(t.PkgPath()), "json"))
	if t.PkgPath() == ts.home || strings.HasPrefix(name, prefix) {
		return name
	}
	return prefix + name
}

func (ts *Types) refuse(format string, args ...any) *Schema {
	ts.errs = append(ts.errs, fmt.Errorf(format, args...))
	return &Schema{}
}

// maybe returns the T of a type that is written as a T or null.
func maybe(t reflect.Type) (reflect.Type, bool) {
	get, ok := t.MethodByName("Get")
	if !ok || get.Type.NumOut() != 2 || !t.Implements(reflect.TypeFor[json.Marshaler]()) {
		return nil, false
	}
	return get.Type.Out(0), true
}

func nullable(s *Schema) *Schema {
	s = beside(s)
	s.Nullable = true
	return s
}

// beside returns s in a form that takes more keys, which a reference does not.
func beside(s *Schema) *Schema {
	if s.Ref == "" {
		return s
	}
	return &Schema{AllOf: []*Schema{s}}
}

func capital(word string) string { return strings.ToUpper(word[:1]) + word[1:] }
