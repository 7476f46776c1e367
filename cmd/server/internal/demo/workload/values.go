package workload

import "math/rand/v2"

// valueCount is a prime larger than any batch, so that a batch, which takes
// every nth value, holds none twice.
const valueCount = 199

// values returns record values from one buffer. Half of it is random and half
// repeats, so that it compresses as an event full of ids does.
type values struct {
	buffer   []byte
	size, at int
}

func newValues(size int) *values {
	const repeated = `","currency":"USD","channel":"web","country":"US","reference":"`
	noise := rand.New(rand.NewPCG(1, uint64(size)))
	v := &values{size: size}
	for len(v.buffer) < valueCount*size {
		v.buffer = append(v.buffer, repeated...)
		for range len(repeated) {
			v.buffer = append(v.buffer, byte('a'+noise.IntN(26)))
		}
	}
	return v
}

func (v *values) next() []byte {
	v.at = (v.at + 1) % valueCount
	return v.buffer[v.at*v.size:][:v.size]
}
