package pack

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestIntsRoundTrip(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		values := make([]int64, random.IntN(200))
		base, shift, climbs := int64(random.Uint64()), random.IntN(65), random.IntN(2) == 0
		for i := range values {
			values[i] = base + int64(random.Uint64()>>shift)
			if climbs {
				base = values[i]
			}
			if random.IntN(300) == 0 {
				values[i] = []int64{math.MinInt64, math.MaxInt64}[random.IntN(2)]
			}
		}
		r := Reader{rest: AppendInts(nil, values)}
		if got := r.Ints(nil); !slices.Equal(got, values) || r.Err() != nil || r.More() {
			t.Fatalf("got %v (%v), want %v", got, r.Err(), values)
		}
	}
}

func TestSteadyIncreaseTakesAlmostNoSpace(t *testing.T) {
	values := make([]int64, 360)
	for i := range values {
		values[i] = 1<<60 + int64(i)*10_000
	}
	if size := len(AppendInts(nil, values)); size > 40 {
		t.Errorf("%d bytes, want at most 40", size)
	}
}

func TestTruncatedIntsFail(t *testing.T) {
	whole := AppendInts(nil, []int64{5, -90_000, 12, math.MaxInt64})
	for size := range whole {
		r := Reader{rest: whole[:size]}
		r.Ints(nil)
		if r.Err() == nil {
			t.Errorf("%d of %d bytes were read without error", size, len(whole))
		}
	}
}

func TestKeysRoundTrip(t *testing.T) {
	keys := []string{"orders-9", "orders-10", "orders-1", "", "\x00\xff", "\x00\xff"}
	var buf []byte
	previous := ""
	for _, key := range keys {
		buf, previous = AppendKey(buf, previous, key), key
	}
	r := Reader{rest: buf}
	var key []byte
	for _, want := range keys {
		key = r.Key(key)
		if string(key) != want {
			t.Errorf("got %q, want %q", key, want)
		}
	}
}

func TestAnyFlippedBitIsNoticed(t *testing.T) {
	blob := Finish(AppendInts(Begin(nil, Detail), []int64{1, 5, 9}))
	if _, err := Open(blob, Detail); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(blob, Rollup); err == nil {
		t.Error("opened as another version")
	}
	for bit := range len(blob) * 8 {
		damaged := bytes.Clone(blob)
		damaged[bit/8] ^= 1 << (bit % 8)
		if _, err := Open(damaged, Detail); err == nil {
			t.Errorf("bit %d went unnoticed", bit)
		}
	}
}
