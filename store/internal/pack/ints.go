package pack

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

const (
	// runLength is how many numbers share a base and a bit width. An outlier widens only its run.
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
		base, width := baseAndWidth(run)
		head := byte(width)
		if deltaBase, deltaWidth := baseAndWidth(deltas[:len(run)]); deltaWidth <= width {
			run, base, width, head = deltas[:len(run)], deltaBase, deltaWidth, byte(deltaWidth)|deltaFlag
		}
		buf = appendBits(AppendInt(append(buf, head), base), run, base, width)
	}
	return buf
}

// baseAndWidth returns the run's minimum, and the bits needed for each offset from it.
func baseAndWidth(run []int64) (base int64, width int) {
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
		used += width
		if used >= 64 {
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

	var packed packedRun
	for start := 1; start < n; start += runLength {
		run := values[start:min(start+runLength, n)]
		head, base := r.Bytes(1), r.Int()
		if r.failed || head[0]&^deltaFlag > 64 {
			r.fail()
			return nil
		}
		width := uint(head[0] &^ deltaFlag)
		copy(packed[:], r.Bytes((len(run)*int(width)+7)/8))
		packed.read(run, base, width)
		if head[0]&deltaFlag != 0 {
			for i, delta := range run {
				previous += delta
				run[i] = previous
			}
		}
		previous = run[len(run)-1]
	}
	return values
}

// packedRun has room for the widest run, and for reading a whole word at its end.
type packedRun [runLength*8 + 8]byte

func (p *packedRun) read(run []int64, base int64, width uint) {
	// The modulo changes no index, but lets the compiler drop the bounds check.
	word := func(bit uint) uint64 { return binary.LittleEndian.Uint64(p[bit/8%(runLength*8):]) >> (bit % 8) }
	mask, bit := uint64(1)<<width-1, uint(0)
	switch {
	case width == 0:
		for i := range run {
			run[i] = base
		}
	case width <= 64-7: // one word holds a number, wherever in a byte it begins
		for i := range run {
			run[i] = base + int64(word(bit)&mask)
			bit += width
		}
	default:
		for i := range run {
			run[i] = base + int64((word(bit)|word(bit+32)<<32)&mask)
			bit += width
		}
	}
}
