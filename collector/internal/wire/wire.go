// Package wire decodes the four responses that grow with a cluster and are read in every
// cycle. The client libraries allocate for each partition, which cost more than all else
// that the collector does. These types reuse their memory instead, so a response's slices
// are valid only until it is decoded into again.
package wire

import (
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
)

// buffer holds a response's bytes.
type buffer []byte

// Space returns room for the next response, in place of the last.
func (b *buffer) Space(size int) []byte {
	if size > cap(*b) || size < cap(*b)/4 {
		*b = make([]byte, size, size+size/8)
	}
	return (*b)[:size]
}

// reuse empties s. It keeps the memory unless most of it went unused.
func reuse[T any](s []T) []T {
	if len(s) < cap(s)/4 {
		return nil
	}
	clear(s)
	return s[:0]
}

// reader reads the fields whose encoding changed with flexible versions (KIP-482).
type reader struct {
	kbin.Reader
	version  int16
	flexible bool
}

func newReader(body []byte, version, firstFlexible int16) reader {
	return reader{kbin.Reader{Src: body}, version, version >= firstFlexible}
}

// count reads an array's length, which is never more than the bytes that are left.
func (r *reader) count() int {
	if r.flexible {
		return max(int(r.CompactArrayLen()), 0)
	}
	return max(int(r.ArrayLen()), 0)
}

// text reads a string without copying it. Null is empty.
func (r *reader) text() []byte {
	if r.flexible {
		return r.CompactNullableBytes()
	}
	return r.Span(max(int(r.Int16()), 0))
}

func (r *reader) skipTags() {
	if !r.flexible {
		return
	}
	for tags := r.Uvarint(); tags > 0 && r.Ok(); tags-- {
		r.Uvarint()
		r.Span(int(r.Uvarint()))
	}
}

// throttle reads the quota's delay, which begins a response from that version on.
func (r *reader) throttle(since int16) time.Duration {
	if r.version < since {
		return 0
	}
	return time.Duration(r.Int32()) * time.Millisecond
}
