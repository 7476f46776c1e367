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

const largestBody = 16 << 10

// post routes to an endpoint that changes something, and so is for operators only.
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

// permit refuses a change to whoever is not an operator.
func (r route) permit(ctx context.Context) error {
	if r.changes() && !auth.From(ctx).CanOperate() {
		return &refusal{http.StatusForbidden, "only an operator may do this"}
	}
	return nil
}

// decode takes an empty body for an empty object. It refuses an unknown field, as a
// misspelt condition would widen a silence.
func decode(body io.ReadCloser, into any) error {
	decoder := json.NewDecoder(http.MaxBytesReader(nil, body, largestBody))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return &refusal{http.StatusRequestEntityTooLarge, "the body is larger than the limit of 16 KiB"}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return badRequest("the body must be a JSON object with this route's fields, and RFC 3339 times: %.200v", err)
	}
	return nil
}
