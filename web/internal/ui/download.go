package ui

import (
	"context"
	"io"

	"github.com/rackpulse/rackpulse/web/internal/table"
)

type downloadKey struct{}

// Downloaded returns the table of the page that its URL asks for as CSV, or nil.
// Looking for it in the rendered page lets every table be had that way, with
// nothing to do in its handler.
func (p Page) Downloaded(ctx context.Context) (found *table.Table, err error) {
	if p.Body != nil {
		err = p.Body.Render(context.WithValue(ctx, downloadKey{}, &found), io.Discard)
	}
	return found, err
}

func offer(ctx context.Context, t *table.Table) {
	if found, wanted := ctx.Value(downloadKey{}).(**table.Table); wanted && t.CSV != nil {
		*found = t
	}
}
