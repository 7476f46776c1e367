package ui

import (
	"context"
	"io"

	"github.com/rackpulse/rackpulse/web/internal/table"
)

type downloadKey struct{}

// FindDownload returns the table that the URL asks for as CSV, or nil. It finds the
// table by rendering the page, so that handlers need no code for downloads.
func (p Page) FindDownload(ctx context.Context) (found *table.Table, err error) {
	if p.Body != nil {
		err = p.Body.Render(context.WithValue(ctx, downloadKey{}, &found), io.Discard)
	}
	return found, err
}

func recordDownload(ctx context.Context, t *table.Table) {
	if found, wanted := ctx.Value(downloadKey{}).(**table.Table); wanted && t.CSV != nil {
		*found = t
	}
}
