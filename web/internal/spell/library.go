package spell

import "github.com/rackpulse/rackpulse/internal/cluster"

// Library spells a client library as its makers do.
func Library(l cluster.Library) string {
	if l == cluster.Java || l == cluster.Sarama {
		return Capital(string(l))
	}
	return string(l)
}
