package admin

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/rackpulse/rackpulse/collector/internal/wire"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/platform"
)

var platformKeys = platform.ConfigKeys()

// detectPlatform uses only what the cycle has read anyway.
func (r *Reader) detectPlatform(metadata *wire.Metadata) cluster.Figure[cluster.Platform] {
	signs := platform.Signs{Bootstrap: r.settings.Seeds(), ClusterID: metadata.ClusterID}
	for _, b := range r.brokers {
		signs.Advertised = append(signs.Advertised, b.link.Address())
		if b.config.known {
			signs.Configs = cluster.Some(append(signs.Configs.Value, b.config.platformKeys...))
		}
		if b.link.Versions() != nil {
			signs.ServesTxnMarkers = cluster.Some(signs.ServesTxnMarkers.Value || b.serves(kmsg.WriteTxnMarkers, 0))
		}
	}
	return platform.Detect(signs)
}

// present returns those of the keys that the response names, whatever their values.
func (c configValues) present(keys []string) (found []string) {
	for _, key := range keys {
		if _, ok := c.text(key); ok {
			found = append(found, key)
		}
	}
	return found
}
