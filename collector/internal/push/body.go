package push

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"
)

const (
	maxBodyBytes         = 16 << 20
	maxDecompressedBytes = 32 << 20
	maxBytesInFlight     = 256 << 20
	maxPooledBytes       = 4 << 20
)

var (
	errBodyTooLarge = refuse(http.StatusRequestEntityTooLarge,
		"the body is larger than the limit of %d MiB: send smaller batches", maxBodyBytes>>20)
	errDecompressedTooLarge = refuse(http.StatusRequestEntityTooLarge,
		"the body decompresses to more than the limit of %d MiB: send smaller batches", maxDecompressedBytes>>20)
	errBusy = refuse(http.StatusTooManyRequests,
		"more than the limit of %d MiB of pushes are being read at once", maxBytesInFlight>>20)
	// The status is 503 because an OTLP sender retries that, but not a 400 or a 408.
	errSlow = refuse(http.StatusServiceUnavailable, "the body did not arrive in time")
)

// body is a request's decompressed content. Bodies are pooled.
type body struct {
	content  bytes.Buffer
	unzipper gzip.Reader

	source   io.Reader
	inFlight *atomic.Int64 // the bytes that all bodies hold
	held     int64
}

var bodies = sync.Pool{New: func() any { return new(body) }}

func newBody(inFlight *atomic.Int64) *body {
	b := bodies.Get().(*body)
	b.inFlight = inFlight
	return b
}

func (b *body) release() {
	b.inFlight.Add(-b.held)
	b.source, b.held = nil, 0
	b.content.Reset()
	if b.content.Cap() <= maxPooledBytes {
		bodies.Put(b)
	}
}

func (b *body) fill(w http.ResponseWriter, r *http.Request) (err error) {
	if r.ContentLength > maxBodyBytes {
		return errBodyTooLarge
	}
	b.source = http.MaxBytesReader(w, r.Body, maxBodyBytes)
	switch strings.ToLower(r.Header.Get("Content-Encoding")) {
	case "", "identity":
	case "gzip", "x-gzip":
		err = b.unzipper.Reset(b.source)
		b.source = &b.unzipper
	default:
		return refuse(http.StatusUnsupportedMediaType, "the only Content-Encoding that is read is gzip")
	}
	if err == nil {
		_, err = b.content.ReadFrom(b)
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return errBodyTooLarge
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return errSlow
	}
	return err
}

// Read reads from b.source, and enforces the size limits.
func (b *body) Read(p []byte) (int, error) {
	n, err := b.source.Read(p)
	b.held += int64(n)
	inFlight := b.inFlight.Add(int64(n))
	switch {
	case b.held > maxDecompressedBytes:
		return n, errDecompressedTooLarge
	case inFlight > maxBytesInFlight:
		return n, errBusy
	}
	return n, err
}
