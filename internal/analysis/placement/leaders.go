package placement

import (
	"math"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// maxLeaderSkew is how far above an even share a broker may be before it is overloaded.
const maxLeaderSkew = 0.2

// Leadership says how evenly the brokers share partition leadership.
type Leadership struct {
	Leaders   []Leader // by broker id
	EvenShare float64  // partitions for each broker that is up
	// Skew is how far the busiest broker is above an even share: 0.5 is 50% more.
	// It is unknown if no partition has a leader.
	Skew cluster.Maybe[float64]
}

// Leader is a broker with the partitions that it leads.
type Leader struct {
	*insight.Broker
	Partitions int
	Overloaded bool // it leads well over an even share, and could lead fewer
}

func leadershipOf(c *insight.Cluster, led map[int32]int) (l Leadership) {
	var total, most, up int
	for i := range c.Brokers {
		b := &c.Brokers[i]
		l.Leaders = append(l.Leaders, Leader{Broker: b, Partitions: led[b.ID]})
		total, most = total+led[b.ID], max(most, led[b.ID])
		if !b.Down() || led[b.ID] > 0 {
			up++
		}
	}
	if total == 0 {
		return l
	}
	l.EvenShare = float64(total) / float64(up)
	l.Skew = cluster.Some(float64(most)/l.EvenShare - 1)
	for i := range l.Leaders {
		l.Leaders[i].Overloaded = float64(l.Leaders[i].Partitions) > max(math.Ceil(l.EvenShare), l.EvenShare*(1+maxLeaderSkew))
	}
	return l
}
