package clientmetrics

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// LenientJSON accepts what exporters write, and spares a decoder from remembering names.
var LenientJSON = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// DecodeJSON unmarshals text, which should be in the named format. It limits the number of
// values, and so the time that it takes. It uses the successor to encoding/json, which
// skips unused fields several times faster. options may be nil.
func DecodeJSON(text []byte, into any, format string, options json.Options) error {
	if bytes.Count(text, []byte(",")) > MaxJSONValues {
		return &LimitError{MaxJSONValues, "JSON values"}
	}
	return JSONError(json.Unmarshal(text, into, LenientJSON, options), format)
}

// JSONError rewords a decoder's error as a clause about the text, which it does not quote.
func JSONError(err error, format string) error {
	if limit, ok := errors.AsType[*LimitError](err); ok {
		return limit
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("it is not JSON, from byte %d", syntax.ByteOffset)
	}
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok {
		return fmt.Errorf("it is not %s: %.100q has the wrong type", format, cmp.Or(wrong.JSONPointer, "/"))
	}
	return err
}
