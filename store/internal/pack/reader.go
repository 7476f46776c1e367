package pack

import (
	"encoding/binary"
	"math"
)

// Reader reads what the Append functions wrote. After its first error it is empty and
// returns zeros, so Err need only be checked at the end.
type Reader struct {
	rest   []byte
	failed bool
}

// NewReader returns a reader of part of a blob that has been opened.
func NewReader(part []byte) Reader { return Reader{rest: part} }

// More reports whether anything is left.
func (r *Reader) More() bool { return len(r.rest) > 0 }

// Err returns ErrDamaged if any read failed.
func (r *Reader) Err() error {
	if r.failed {
		return ErrDamaged
	}
	return nil
}

func (r *Reader) fail() { *r = Reader{failed: true} }

// Uint reads what AppendUint wrote.
func (r *Reader) Uint() int {
	n, size := binary.Uvarint(r.rest)
	if size <= 0 || n > math.MaxInt32 {
		r.fail()
		return 0
	}
	r.rest = r.rest[size:]
	return int(n)
}

// Int reads what AppendInt wrote.
func (r *Reader) Int() int64 {
	n, size := binary.Varint(r.rest)
	if size <= 0 {
		r.fail()
		return 0
	}
	r.rest = r.rest[size:]
	return n
}

// Bytes returns the next n bytes without copying them, or nil if it fails.
func (r *Reader) Bytes(n int) []byte {
	if n > len(r.rest) {
		r.fail()
		return nil
	}
	b := r.rest[:n]
	r.rest = r.rest[n:]
	return b
}

// Rest returns all that is left, without copying it.
func (r *Reader) Rest() []byte { return r.Bytes(len(r.rest)) }

// Section returns a reader of what AppendSection wrote.
func (r *Reader) Section() Reader {
	section := r.Bytes(r.Uint())
	return Reader{rest: section, failed: r.failed}
}

// Key reads what AppendKey wrote, and overwrites previous with it.
func (r *Reader) Key(previous []byte) []byte {
	shared := r.Uint()
	if shared > len(previous) {
		r.fail()
		return nil
	}
	return append(previous[:shared], r.Bytes(r.Uint())...)
}
