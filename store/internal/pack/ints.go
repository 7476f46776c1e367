package pack

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

const (
	// runLength numbers share a base and a width, so an outlier widens only them.
	runLength = 64
	// deltaFlag marks a run of differences, in the byte that holds its width.
	deltaFlag = 0x80
)

// AppendInts appends a list of numbers. Each run is packed as values or as
// differences, whichever is narrower. Differences wrap, so no value is too big.
func AppendInts(buf []byte, values []int64) []byte {
	buf = AppendUint(buf, len(values))
	if len(values) == 0 {
		return buf
	}
	previous := values[0]
	buf = AppendInt(buf, previous)

	var deltas [runLength]int64
	for run := range slices.Chunk(values[1:], runLength) {
		for i, v := range run {
			deltas[i], previous = v-previous, v
		}
		base, width := frame(run)
		head := byte(width)
		if deltaBase, deltaWidth := frame(deltas[:len(run)]); deltaWidth <= width {
			run, base, width, head = deltas[:len(run)], deltaBase, deltaWidth, byte(deltaWidth)|deltaFlag
		}
		buf = appendBits(AppendInt(append(buf, head), base), run, base, width)
	}
	return buf
}

// frame returns the least number and the bits that the rest need above it.
func frame(run []int64) (base int64, width int) {
	base, top := run[0], run[0]
	for _, v := range run {
		base, top = min(base, v), max(top, v)
	}
	return base, bits.Len64(uint64(top - base))
}

func appendBits(buf []byte, run []int64, base int64, width int) []byte {
	var word uint64
	used := 0
	for _, v := range run {
		offset := uint64(v - base)
		word |= offset << used
		if used += width; used >= 64 {
			buf = binary.LittleEndian.AppendUint64(buf, word)
			used -= 64
			word = offset >> (width - used)
		}
	}
	for ; used > 0; used -= 8 {
		buf = append(buf, byte(word))
		word >>= 8
	}
	return buf
}

// Ints reads what AppendInts wrote, and overwrites values with it.
func (r *Reader) Ints(values []int64) []int64 {
	n := r.Uint()
	if n/runLength > len(r.rest) {
		r.fail()
		return nil
	}
	values = slices.Grow(values[:0], n)[:n]
	if n == 0 {
		return values
	}
	previous := r.Int()
	values[0] = previous

	// Room for the widest run, and for reading a whole word at its end.
	var packed [runLength*8 + 16]byte
	for start := 1; start < n; start += runLength {
		run := values[start:min(start+runLength, n)]
		head, base := r.Bytes(1), r.Int()
		if r.failed || head[0]&^deltaFlag > 64 {
			r.fail()
			return nil
		}
		width := int(head[0] &^ deltaFlag)
		copy(packed[:], r.Bytes((len(run)*width+7)/8))
		mask := uint64(1)<<width - 1
		for i := range run {
			at, shift := uint(i*width)/8, uint(i*width)%8
			word := binary.LittleEndian.Uint64(packed[at:])>>shift | uint64(packed[at+8])<<(64-shift)
			v := base + int64(word&mask)
			if head[0]&deltaFlag != 0 {
				v += previous
			}
			run[i], previous = v, v
		}
	}
	return values
}
