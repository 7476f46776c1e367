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
	// These are the groups and members that get series.
	groups         []*insight.Group
	members        []groupMember
	inactiveGroups int
	// These count what max_partition_series kept out of detailed and of members.
	topicsOverLimit, groupsOverLimit int
}

// topicPatterns are the values of partitions_of. Without any, every topic matches.
type topicPatterns []string

func (patterns topicPatterns) match(topic string) bool {
	return len(patterns) == 0 || attribution.MatchesAny(patterns, topic)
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

	inactive := query.Get("inactive_groups")
	if inactive != "" && inactive != "keep" && inactive != "omit" {
		return nil, fmt.Errorf("inactive_groups must be keep or omit, not %.80q", inactive)
	}

	var views []view
	var names []string
	for _, c := range clusters {
		names = append(names, c.Name)
		if !query.Has("cluster") || slices.Contains(query["cluster"], c.Name) {
			v := view{Cluster: c, current: !c.Stale(now)}
			v.chooseGroups(inactive == "omit")
			left := v.chooseDetail(query["partitions_of"], limit)
			v.chooseMembers(query["partitions_of"], left)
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

func (v *view) chooseGroups(omitInactive bool) {
	v.groups = make([]*insight.Group, 0, len(v.Groups))
	for i := range v.Groups {
		g := &v.Groups[i]
		if isInactive(g) {
			v.inactiveGroups++
		}
		if !omitInactive || !isInactive(g) {
			v.groups = append(v.groups, g)
		}
	}
}

// isInactive goes by the verdict, as a group that assigns its own partitions reads with no members.
func isInactive(g *insight.Group) bool {
	return g.Verdict == insight.NoMembers && !g.Severity.NeedsAttention() && !g.Job.Known
}

// chooseDetail takes the matching topics in order of name. It takes a topic only if all
// its series fit, because a sum over some partitions would be mistaken for the topic's.
// It returns what is left of the limit.
func (v *view) chooseDetail(wanted topicPatterns, limit int) int {
	commits := map[string]int{}
	for _, partitions := range v.partitionsByTopic() {
		known := 0
		for i := range partitions {
			known += int(boolValue(partitions[i].Commit.Known))
		}
		commits[partitions[0].Topic] += known
	}
	v.detailed = map[string]bool{}
	for i := range v.Topics {
		t := &v.Topics[i]
		switch series := len(t.Partitions)*len(partitionFamilies) + commits[t.Name]*len(commitFamilies); {
		case !wanted.match(t.Name):
		case series > limit:
			v.topicsOverLimit++
		default:
			v.detailed[t.Name], limit = true, limit-series
		}
	}
	return limit
}
