package web

import (
	"io"
	"net/http"

	"github.com/go-chi/chi/v5/middleware"
	"github.com/klauspost/compress/gzip"
)

// contentPolicy allows nothing inline and nothing from another host, so a badly escaped
// name could neither run a script nor send a request.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

func secureHeaders(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", contentPolicy)
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("Referrer-Policy", "same-origin")
		h.Set("Cache-Control", "no-cache")
		next.ServeHTTP(w, r)
	})
}

// compress uses klauspost's gzip, which takes about half the CPU of the standard library's.
func compress() func(http.Handler) http.Handler {
	compressor := middleware.NewCompressor(gzip.BestSpeed)
	compressor.SetEncoder("gzip", func(w io.Writer, level int) io.Writer {
		encoder, _ := gzip.NewWriterLevel(w, level) // fails only for an unknown level
		return encoder
	})
	return compressor.Handler
}
