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

// moved reports whether c's offset differs from the previous cycle's. It discards the
// commits that sort before c, so it must be called in partition order.
func (e *earlierCommits) moved(c *cluster.Commit) bool {
	for len(*e) > 0 && (*e)[0].Compare(c.TopicPartition) < 0 {
		*e = (*e)[1:]
	}
	return len(*e) > 0 && (*e)[0].TopicPartition == c.TopicPartition && (*e)[0].Offset != c.Offset
}
