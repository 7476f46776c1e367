package store

import (
	"fmt"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/store/internal/pack"
	"github.com/rackpulse/rackpulse/store/internal/series"
)

// wideCycle is a cycle whose group reads partitions [first, end). Each has its number plus lag as its lag.
func wideCycle(at time.Time, first, end int32, lag int64) *insight.Cluster {
	c := cycle(at, time.Minute, lag)
	g := &c.Groups[0]
	g.Partitions = nil
	for p := first; p < end; p++ {
		g.Partitions = append(g.Partitions, insight.Partition{
			TopicPartition: cluster.TopicPartition{Topic: "t", Partition: p}, Lag: partitionLag(lag + int64(p)),
		})
		g.Members = append(g.Members, insight.Member{Name: fmt.Sprint("t-", p), Poll: insight.Timer{Cycle: measured(time.Duration(lag+int64(p)) * time.Second)}})
	}
	return c
}

// means returns the mean of each point of billing's series of one metric, by key.
func (f *fixture) means(metric history.Metric) map[string][]float64 {
	all := map[string][]float64{}
	for _, s := range f.series("billing", midnight, midnight.Add(time.Hour), 100, metric) {
		for _, p := range s.Points {
			all[s.Key] = append(all[s.Key], p.Mean)
		}
	}
	return all
}

func TestWideGroupIsSealedInBlocks(t *testing.T) {
	const width = 3 * series.BlockKeys
	f := newFixture(t, Retention{})
	want := map[string][]float64{}
	// A first partition that comes and goes moves others from block to block.
	for i, first := range []int32{0, 1, 1, 0} {
		f.save(wideCycle(midnight.Add(time.Duration(i)*time.Minute), first, width, int64(i)))
		for p := first; p < width; p++ {
			key := fmt.Sprint("t-", p)
			want[key] = append(want[key], float64(i)+float64(p))
		}
	}
	for _, now := range []time.Time{midnight, midnight.Add(time.Hour)} {
		f.maintain(now)
		equal(t, "partitions", f.means(history.PartitionLag), want)
		equal(t, "members", f.means(history.MemberPollGap), want)
		equal(t, "group", f.means(history.GroupLag), map[string][]float64{"": {0, 1, 2, 3}})
	}
	equal(t, "blocks", f.number(`SELECT count(DISTINCT block) FROM detail`), 3)
}

// oldTick returns the blobs that format 4 wrote for a group with that many partitions.
func oldTick(entity int64, partitions int, lag int64) (main, wide []byte) {
	main = pack.AppendInt(pack.AppendInt(pack.Begin(nil, pack.Tick), time.Minute.Milliseconds()), entity)
	main = pack.AppendSection(pack.AppendSection(main, pack.AppendInt(nil, 2*int64(history.GroupLag))), pack.AppendInt(nil, lag))
	var layout, values []byte
	head := 2*int64(history.PartitionLag) + 1
	for p := range partitions {
		layout = pack.AppendKey(pack.AppendInt(layout, head), "", fmt.Sprint("t-", p))
		values, head = pack.AppendInt(values, lag+int64(p)), 1
	}
	return pack.Finish(main), pack.Finish(pack.AppendSection(pack.AppendSection(pack.Begin(nil, pack.TickPartitions), layout), values))
}

func TestTicksOfAnOlderFormatAreReadAndSealedInBlocks(t *testing.T) {
	const width = 2*series.BlockKeys + 1
	f := newFixture(t, Retention{})
	f.save(wideCycle(midnight.Add(2*time.Minute), 0, width, 2))
	entity := f.number(`SELECT id FROM entities WHERE name = 'billing'`)
	for i := range int64(2) {
		main, partitions := oldTick(entity, width, i)
		f.sql(`INSERT INTO ticks (cluster_id, at, shard, data, partitions) VALUES (1, ?, 0, ?, ?)`, midnight.UnixMilli()+i*60_000, main, partitions)
	}
	want := map[string][]float64{}
	for p := range width {
		want[fmt.Sprint("t-", p)] = []float64{float64(p), float64(p + 1), float64(p + 2)}
	}
	for _, now := range []time.Time{midnight, midnight.Add(time.Hour)} {
		f.maintain(now)
		equal(t, "partitions", f.means(history.PartitionLag), want)
		equal(t, "group", f.means(history.GroupLag), map[string][]float64{"": {0, 1, 2}})
	}
	equal(t, "blocks", f.number(`SELECT count(DISTINCT block) FROM detail`), 3)
	equal(t, "ticks left", f.number(`SELECT count(*) FROM ticks`), 0)
}

func TestOnlyChosenSeriesOfAWideGroupGetPoints(t *testing.T) {
	const width, highest = 300, 20
	f := newFixture(t, Retention{})
	for i, lag := range []int64{1_000_000, 0, 0, 0} {
		c := wideCycle(minute(58+i), 0, width, 0)
		c.Groups[0].Partitions[7].Lag.Value += lag // before the range
		c.Groups[0].Partitions[8].Lag.Value += int64(1000 * (i % 2))
		f.save(c)
	}
	f.maintain(minute(61))
	read := func(from time.Time, page history.Page) (all []history.Series, chosen []string) {
		all, err := f.Series(t.Context(), history.SeriesQuery{
			Cluster: "main", Subject: "billing", Metrics: []history.Metric{history.GroupLag, history.PartitionLag},
			Range: history.Range{From: from, To: minute(62)}, MaxPoints: 100, Page: page, Highest: highest,
		})
		f.ok(err)
		equal(t, "series listed", len(all), 1+width)
		for _, s := range all {
			if len(s.Points) > 0 {
				chosen = append(chosen, s.Key)
			}
		}
		return all, chosen
	}

	want := []string{""}
	for p := width - highest + 1; p < width; p++ {
		want = append(want, fmt.Sprint("t-", p))
	}
	_, chosen := read(minute(59), history.Page{})
	equal(t, "the highest", chosen, append(want, "t-8"))

	for _, from := range []time.Time{minute(59), midnight.Add(-day)} { // the second reads rollups too
		whole, _ := read(from, history.Page{Limit: 1000})
		part, chosen := read(from, history.Page{Offset: 150, Limit: 10})
		equal(t, "a page", part[150:160], whole[150:160])
		if len(chosen) > 13 {
			t.Errorf("a page of 10 has the points of %d series", len(chosen))
		}
	}
}
