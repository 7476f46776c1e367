package metrics

import (
	"fmt"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// view is a cluster with the options of one scrape.
type view struct {
	*insight.Cluster
	// current is false while the figures are stale. They are then left out, or an old
	// healthy value would show for the whole outage.
	current bool
	// detailed holds the topics that get a series for each partition.
	detailed map[string]bool
	// overLimit counts the topics that max_partition_series kept out of detailed.
	overLimit int
}

func selectViews(clusters []*insight.Cluster, rawQuery string, now time.Time) ([]view, error) {
	query, err := url.ParseQuery(rawQuery)
	if err != nil {
		return nil, fmt.Errorf("the query cannot be read (%w); percent-encode its values", err)
	}
	limit := math.MaxInt
	if text := query.Get("max_partition_series"); text != "" {
		limit, err = strconv.Atoi(text)
		if err != nil || limit < 0 {
			return nil, fmt.Errorf("max_partition_series must be a whole number from 0, not %.80q", text)
		}
	}

	var views []view
	var names []string
	for _, c := range clusters {
		names = append(names, c.Name)
		if !query.Has("cluster") || slices.Contains(query["cluster"], c.Name) {
			v := view{Cluster: c, current: !c.Stale(now)}
			v.chooseDetail(query["partitions_of"], limit)
			views = append(views, v)
		}
	}
	for _, name := range query["cluster"] {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("there is no cluster %.80q; the clusters are: %s", name, strings.Join(names, ", "))
		}
	}
	return views, nil
}

// chooseDetail takes the matching topics in order of name. It takes a topic only if all
// its series fit, because a sum over some partitions would be mistaken for the topic's.
func (v *view) chooseDetail(patterns []string, limit int) {
	commits := map[string]int{}
	for i := range v.Groups {
		for j := range v.Groups[i].Partitions {
			if p := &v.Groups[i].Partitions[j]; p.Commit.Known {
				commits[p.Topic]++
			}
		}
	}
	v.detailed = map[string]bool{}
	for i := range v.Topics {
		t := &v.Topics[i]
		switch series := len(t.Partitions)*len(partitionFamilies) + commits[t.Name]*len(commitFamilies); {
		case len(patterns) > 0 && !attribution.MatchesAny(patterns, t.Name):
		case series > limit:
			v.overLimit++
		default:
			v.detailed[t.Name], limit = true, limit-series
		}
	}
}
