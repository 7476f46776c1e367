// Package pack has the building blocks of every blob: an envelope with a version and
// a checksum, varints, front-coded keys and bit-packed integers.
package pack

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
)

// ErrDamaged means that a blob is not what was written.
var ErrDamaged = errors.New("damaged blob")

// Version is a blob's first byte. A number is never reused for another layout.
type Version byte

// The layouts.
const (
	Tick Version = 1 + iota
	Detail
	Rollup
	Tally
	TickPartitions
	DetailPartitions
	Timers
	Chain
	Changes
	RepeatedDetail
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Begin starts a blob in buf, which may be nil.
func Begin(buf []byte, v Version) []byte { return append(buf[:0], byte(v)) }

// Finish appends the checksum.
func Finish(blob []byte) []byte {
	return binary.LittleEndian.AppendUint32(blob, crc32.Checksum(blob, castagnoli))
}

// Open checks a blob's version and checksum, and returns a reader of its body.
func Open(blob []byte, v Version) (Reader, error) {
	end := len(blob) - crc32.Size
	if end < 1 || Version(blob[0]) != v ||
		binary.LittleEndian.Uint32(blob[end:]) != crc32.Checksum(blob[:end], castagnoli) {
		return Reader{}, ErrDamaged
	}
	return Reader{rest: blob[1:end]}, nil
}

// AppendUint appends a number that is not negative.
func AppendUint(buf []byte, n int) []byte { return binary.AppendUvarint(buf, uint64(n)) }

// AppendInt appends any number; small ones take less space.
func AppendInt(buf []byte, n int64) []byte { return binary.AppendVarint(buf, n) }

// AppendSection appends bytes that a reader can skip.
func AppendSection(buf, section []byte) []byte {
	return append(AppendUint(buf, len(section)), section...)
}

// AppendKey appends key as the length of the prefix that it shares with previous, and the rest.
func AppendKey[K string | []byte](buf []byte, previous, key K) []byte {
	shared := 0
	for shared < len(key) && shared < len(previous) && key[shared] == previous[shared] {
		shared++
	}
	return append(AppendUint(AppendUint(buf, shared), len(key)-shared), key[shared:]...)
}
