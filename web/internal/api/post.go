package api

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"reflect"
	"slices"
)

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
