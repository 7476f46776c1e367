package web

import (
	"io"
	"net/http"

	"github.com/go-chi/chi/v5/middleware"
	"github.com/klauspost/compress/gzip"
)

// compress uses a gzip that takes about half the CPU of the standard library's.
func compress() func(http.Handler) http.Handler {
	compressor := middleware.NewCompressor(gzip.BestSpeed)
	compressor.SetEncoder("gzip", func(w io.Writer, level int) io.Writer {
		encoder, _ := gzip.NewWriterLevel(w, level) // fails only for an unknown level
		return encoder
	})
	return compressor.Handler
}
