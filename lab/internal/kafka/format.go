package kafka

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
)

// format prepares the brokers' storage. Kafka's tool formats the first and
// the others get a copy under their own id, which saves starting two JVMs.
func (c *Cluster) format(ctx context.Context) error {
	id := newClusterID()
	first := c.Brokers[0]
	if _, err := c.Tool(ctx, "kafka.tools.StorageTool", "format", "--cluster-id", id, "--config", first.propertiesPath()); err != nil {
		return err
	}
	for _, broker := range c.Brokers[1:] {
		if err := os.CopyFS(broker.dataDir(), os.DirFS(first.dataDir())); err != nil {
			return err
		}
		meta := fmt.Appendf(nil, "version=1\ncluster.id=%s\nnode.id=%d\n", id, broker.ID)
		if err := os.WriteFile(filepath.Join(broker.dataDir(), "meta.properties"), meta, 0o600); err != nil {
			return err
		}
	}
	return nil
}

func newClusterID() string {
	var id [16]byte
	_, _ = rand.Read(id[:]) // never fails
	id[0] &= 0x7f           // otherwise the id could start with a dash and be parsed as a flag
	return base64.RawURLEncoding.EncodeToString(id[:])
}
