package api

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"reflect"
	"slices"

	"github.com/rackpulse/rackpulse/internal/auth"
)

const maxBodyBytes = 16 << 10

// post declares a route that changes something, and so is for operators only.
func post[B, T any](path, summary string, endpoint func(context.Context, request, B) (T, error), parameters ...parameter) route {
	r := get(path, summary, func(ctx context.Context, req request) (response T, err error) {
		var body B
		if err := decode(req.body, &body); err != nil {
			return response, err
		}
		return endpoint(ctx, req, body)
	}, parameters...)
	r.method, r.body = http.MethodPost, reflect.TypeFor[B]()
	r.parameters = slices.DeleteFunc(r.parameters, func(p parameter) bool { return p.In == "query" })
	return r
}

// authorize rejects a change by anyone but an operator.
func (r route) authorize(ctx context.Context) error {
	if r.mutates() && !auth.From(ctx).CanOperate() {
		return &statusError{http.StatusForbidden, "only an operator may do this"}
	}
	return nil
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
