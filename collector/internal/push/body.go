package push

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"weak"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/sync/semaphore"
)

const (
	maxBodyBytes         = 16 << 20
	maxDecompressedBytes = 32 << 20
	maxBytesInFlight     = 32 << 20 // as sent, for one cluster
	maxPooledBytes       = 2 << 20
	// maxBytesDecoding is how much content all clusters decode at once. A larger push is
	// decoded alone.
	maxBytesDecoding = 2 << 20
	maxWait          = 20 * time.Second
)

var (
	errBodyTooLarge = refuse(http.StatusRequestEntityTooLarge,
		"the body is larger than the limit of %d MiB: send smaller batches", maxBodyBytes>>20)
	errDecompressedTooLarge = refuse(http.StatusRequestEntityTooLarge,
		"the body decompresses to more than the limit of %d MiB: send smaller batches", maxDecompressedBytes>>20)
	errBusy = refuse(http.StatusTooManyRequests,
		"more than the limit of %d MiB of pushes are being read at once", maxBytesInFlight>>20)
	errWaited = refuse(http.StatusTooManyRequests, "the push waited behind other pushes for more than the limit of %v", maxWait)
	// The status is 503 because an OTLP sender retries that, but not a 400 or a 408.
	errSlow = refuse(http.StatusServiceUnavailable, "the body did not arrive in time")
)

// decoding bounds the memory that pushes unpack to, which can be thousands of times what was
// sent. A push takes its share only once it has arrived, so a slow sender holds up no other.
var decoding = semaphore.NewWeighted(maxBytesDecoding)

// body is a request's body as it was sent. Bodies are pooled.
type body struct {
	sent     bytes.Buffer
	zipped   bool
	unzipper gzip.Reader

	source   io.Reader
	inFlight *atomic.Int64 // the bytes that all bodies hold
	held     int64
}

var (
	bodies   = sync.Pool{New: func() any { return new(body) }}
	contents = sync.Pool{New: func() any { return new([]byte) }}
	// largeContent is the buffer of the last push that was decoded alone. The next reuses it, and
	// it is freed if none follows.
	largeContent weak.Pointer[[]byte]
)

func newBody(inFlight *atomic.Int64) *body {
	b := bodies.Get().(*body)
	b.inFlight = inFlight
	return b
}

func (b *body) release() {
	b.inFlight.Add(-b.held)
	b.source, b.held = nil, 0
	b.sent.Reset()
	if b.sent.Cap() <= maxPooledBytes {
		bodies.Put(b)
	}
}

func (b *body) fill(w http.ResponseWriter, r *http.Request) error {
	if r.ContentLength > maxBodyBytes {
		return errBodyTooLarge
	}
	switch strings.ToLower(r.Header.Get("Content-Encoding")) {
	case "", "identity":
		b.zipped = false
	case "gzip", "x-gzip":
		b.zipped = true
	default:
		return refuse(http.StatusUnsupportedMediaType, "the only Content-Encoding that is read is gzip")
	}
	b.source = http.MaxBytesReader(w, r.Body, maxBodyBytes)
	_, err := b.sent.ReadFrom(b)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return errBodyTooLarge
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return errSlow
	}
	return err
}

// Read reads from b.source, and enforces the limit on bytes in flight.
func (b *body) Read(p []byte) (int, error) {
	n, err := b.source.Read(p)
	b.held += int64(n)
	inFlight := b.inFlight.Add(int64(n))
	if inFlight > maxBytesInFlight {
		return n, errBusy
	}
	return n, err
}

// unpack waits until there is memory for the body's content, and passes it to use. The content
// is valid only during that call.
func (b *body) unpack(ctx context.Context, use func(content []byte) error) error {
	size, err := b.contentSize()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	share := int64(min(size, maxBytesDecoding))
	if err := decoding.Acquire(ctx, share); err != nil {
		return errWaited
	}
	defer decoding.Release(share)
	if !b.zipped {
		return use(b.sent.Bytes())
	}

	var content *[]byte
	if size <= maxBytesDecoding {
		content = contents.Get().(*[]byte)
		defer contents.Put(content)
	} else {
		content = cmp.Or(largeContent.Value(), new([]byte))
		largeContent = weak.Make(content)
		defer runtime.KeepAlive(content)
	}
	*content = slices.Grow((*content)[:0], size)[:size]
	if err := b.unzipper.Reset(bytes.NewReader(b.sent.Bytes())); err != nil {
		return err
	}
	if _, err := io.ReadFull(&b.unzipper, *content); err != nil {
		return err
	}
	return use(*content)
}

// contentSize decompresses without keeping anything, as the size that gzip states may be false.
func (b *body) contentSize() (int, error) {
	if !b.zipped {
		return b.sent.Len(), nil
	}
	if err := b.unzipper.Reset(bytes.NewReader(b.sent.Bytes())); err != nil {
		return 0, err
	}
	size, err := io.Copy(io.Discard, io.LimitReader(&b.unzipper, maxDecompressedBytes+1))
	if size > maxDecompressedBytes {
		return 0, errDecompressedTooLarge
	}
	return int(size), err
}
