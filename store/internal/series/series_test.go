package series

import (
	"bytes"
	"encoding/hex"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/store/internal/pack"
)

type sampleKey struct {
	ID
	at int64
}

// writtenChain is a chain of entity 7, whose samples fit in one block.
type writtenChain struct {
	ChainWriter
	rows []Changes
	last Blobs
}

type keyedSample struct {
	ID
	value int64
}

func (w *writtenChain) add(at, interval int64, samples []keyedSample) {
	w.Begin(at, interval)
	var main, partitions Samples
	for _, s := range samples {
		if ofPartitions(s.Metric) {
			partitions.Add(s.Metric, []byte(s.Key), s.value)
		} else {
			main.Add(s.Metric, []byte(s.Key), s.value)
		}
	}
	if len(samples) > 0 {
		w.Entity(7).Set(MainPart, &main)
		w.Entity(7).Set(PartitionPart, &partitions)
	}
	w.Finish(func(_ Place, blobs Blobs) { w.rows, w.last = append(w.rows, OpenChanges(w.Len()-1, blobs)), blobs })
}

func (w *writtenChain) replay() *Detail {
	detail, chain := new(Detail), DecodeChain(w.Encode())
	detail.Replay(&chain, w.rows, 7, All)
	return detail
}

// randomDetail passes random samples through a chain, and returns them too. Many cycles
// repeat the one before, or most of it.
func randomDetail(t *testing.T, random *rand.Rand) (*Detail, map[sampleKey]int64) {
	t.Helper()
	ids := []ID{{1, ""}, {300, ""}, {202, "t-9"}, {203, "t-9"}, {202, "t-10"}, {200, "\x00\xff"}, {200, ""}}
	var w writtenChain
	var samples []keyedSample
	want := map[sampleKey]int64{}
	at, shift, oneIn := Day, random.IntN(64), 1+random.IntN(100)
	for i := range 1 + random.IntN(100) {
		at += 10_000
		switch kind := random.IntN(10); {
		case kind == 0 && i > 0:
			samples = nil
		case kind == 1:
			at += 2000 + random.Int64N(60_000)
		case kind == 2 && len(samples) > 0:
			samples[random.IntN(len(samples))].value = int64(random.Uint64()) >> shift
		case kind < 5 || i == 0:
			samples = nil
			for _, i := range random.Perm(len(ids)) {
				if random.IntN(oneIn+1) > 0 {
					samples = append(samples, keyedSample{ids[i], int64(random.Uint64()) >> shift})
				}
			}
		}
		for _, s := range samples {
			want[sampleKey{s.ID, at}] = s.value
		}
		w.add(at, 10_000, samples)
	}
	return w.replay(), want
}

func setOf(d *Detail, step int64) *Set {
	set := NewSet(step)
	set.AddDetail(d, All)
	return set
}

func cellsOf(s *Set) map[sampleKey]cell {
	all := map[sampleKey]cell{}
	for id, cells := range s.cells {
		for _, c := range cells {
			all[sampleKey{id, c.at}] = c
		}
	}
	return all
}

func valuesOf(d *Detail) map[sampleKey]int64 {
	values := map[sampleKey]int64{}
	for key, c := range cellsOf(setOf(d, Exact)) {
		values[key] = c.min
	}
	return values
}

func TestDetailKeepsEverySample(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		detail, want := randomDetail(t, random)
		main, partitions := detail.EncodeSplit()
		if random.IntN(2) == 0 {
			main, partitions = detail.Encode(), nil
		}
		decoded, err := DecodeDetail(main, partitions, All)
		if err != nil {
			t.Fatal(err)
		}
		if got := valuesOf(decoded); !maps.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}

		from, to := Day+random.Int64N(Hour/2), Day+random.Int64N(Hour)
		maps.DeleteFunc(want, func(key sampleKey, _ int64) bool { return key.at < from || key.at > to })
		if got := valuesOf(decoded.Excerpt(from, to, 1)); !maps.Equal(got, want) {
			t.Fatalf("excerpt: got %v, want %v", got, want)
		}
	}
}

func TestRollupKeepsEveryCell(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	keyless := func(m history.Metric) bool { return m == 1 || m == 300 }
	for range 300 {
		detail, _ := randomDetail(t, random)
		want, got := NewSet(FiveMinutes), NewSet(FiveMinutes)
		want.AddDetail(detail, keyless)
		if err := got.AddRollup(want.Encode(), All); err != nil || !maps.Equal(cellsOf(got), cellsOf(want)) {
			t.Fatalf("got %v (%v), want %v", got, err, want)
		}
	}
}

func TestCondensingChangesNoPoint(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	for range 100 {
		view := View{
			From: Day + random.Int64N(Hour), To: 2 * Day, MaxPoints: 1 + random.IntN(60),
			Scale: func(history.Metric) float64 { return 1 },
		}
		whole, condensed := NewSet(Exact), NewSet(Exact)
		for range 4 {
			detail, _ := randomDetail(t, random)
			for i, shift := 0, random.Int64N(5)*Hour; i < len(detail.ticks); i++ {
				detail.ticks[i].at += shift
			}
			whole.AddDetail(detail, All)
			condensed.AddDetail(detail, All)
			condensed.Condense(view)
		}
		// A mean is summed in another order, so it may round another way.
		same := func(a, b history.Point) bool {
			alike := math.Abs(a.Mean-b.Mean) <= (a.Max-a.Min)*1e-9
			a.Mean = b.Mean
			return alike && a == b
		}
		got, want := condensed.Series(view), whole.Series(view)
		if !slices.EqualFunc(got, want, func(a, b history.Series) bool { return slices.EqualFunc(a.Points, b.Points, same) }) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}

// A corrupt body with a valid checksum is refused or read, but never panics.
func TestMalformedBlobsDoNotPanic(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	detail, _ := randomDetail(t, random)
	mangle := func(blob []byte) []byte {
		blob = bytes.Clone(blob[:len(blob)-4])
		blob[1+random.IntN(len(blob)-1)] = byte(random.Uint32())
		return pack.Finish(blob)
	}
	detailBlob, partitionsBlob := detail.EncodeSplit()
	rollupBlob := setOf(detail, FiveMinutes).Encode()
	refused := 0
	for range 3000 {
		if decoded, err := DecodeDetail(mangle(detailBlob), mangle(partitionsBlob), All); err == nil {
			setOf(decoded.Excerpt(0, 2*Day, 2), Exact)
		} else {
			refused++
		}
		if NewSet(FiveMinutes).AddRollup(mangle(rollupBlob), All) != nil {
			refused++
		}
	}
	if refused == 0 {
		t.Error("none was refused")
	}
}

// Released databases contain these bytes. A change to them needs a new version.
func TestLayoutsAreFixed(t *testing.T) {
	var w writtenChain
	for i, lag := range []int64{5, 9, 6} {
		samples := []keyedSample{{ID{history.GroupLag, ""}, lag}}
		if i != 1 {
			samples = append(samples, keyedSample{ID{history.PartitionLag, "t-0"}, lag})
		}
		w.add(int64(i)*10, 10, samples)
	}
	detail := w.replay()
	_, sealedPartitions := detail.EncodeSplit()
	rollup := NewSet(Hour)
	rollup.AddDetail(detail, func(m history.Metric) bool { return m == history.GroupLag })

	for want, blob := range map[string][]byte{
		"080300801403148000b8df20dc":       w.Encode(),
		"090e010520c6d5ac":                 w.last[MainPart],
		"090f07aa060003742d30010cc2848c3c": w.last[PartitionPart],
		"0a030080140314800003008000030080006400000600030a020c03ca010003742d30060105020a80029a1eb280": detail.Encode(),
		"06ca010003742d30060105020a80023d21c4b3":                                                     sealedPartitions,
		"03640c010001140106010a0108010a45415fad":                                                     rollup.Encode(),
	} {
		if got := hex.EncodeToString(blob); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}

	// Older formats wrote the same samples in these.
	unhex := func(text string) []byte {
		blob, _ := hex.DecodeString(text)
		return blob
	}
	old, err := DecodeDetail(unhex("0203008014031480006400000600030a020c03ca010003742d30060105020a80020734d568"), nil, All)
	if err != nil || !maps.Equal(valuesOf(old), valuesOf(detail)) {
		t.Errorf("detail of version 2 reads as %v (%v)", old, err)
	}
	var last Detail
	err = SplitTick(20, unhex("01140e029003010cff4ff98a"), unhex("0507aa060003742d30010c99781f85"), func(_ int64, tick Tick) { last.AddTick(tick, All) })
	if err != nil || !maps.Equal(valuesOf(&last), valuesOf(detail.Excerpt(20, 20, 1))) {
		t.Errorf("a tick reads as %v (%v)", last, err)
	}
}
