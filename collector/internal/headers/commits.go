package headers

import "github.com/rackpulse/rackpulse/internal/cluster"

// commitHistory holds each group's commits of the previous cycle.
type commitHistory map[string]earlierCommits

func commitsOf(groups []cluster.Group) commitHistory {
	h := make(commitHistory, len(groups))
	for i := range groups {
		h[groups[i].Name] = groups[i].Commits
	}
	return h
}

// earlierCommits are sorted by partition.
type earlierCommits []cluster.Commit

// moved reports whether c stood elsewhere. It drops the commits before c's, so ask
// in order.
func (e *earlierCommits) moved(c *cluster.Commit) bool {
	for len(*e) > 0 && (*e)[0].Compare(c.TopicPartition) < 0 {
		*e = (*e)[1:]
	}
	return len(*e) > 0 && (*e)[0].TopicPartition == c.TopicPartition && (*e)[0].Offset != c.Offset
}
