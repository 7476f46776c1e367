package kafka

import (
	"context"
	"strings"

	"github.com/rackpulse/rackpulse/lab/internal/proc"
)

// Listener is an extra listener on every broker. It bypasses the proxy.
type Listener struct {
	Name     string // in capitals, as in the keys listener.name.NAME.*
	Protocol string // PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL
	// Advertised overrides the address that each broker advertises, in order of broker id.
	Advertised []string
}

// ListenerAddr returns where one of the configured listeners accepts connections.
func (b *Broker) ListenerAddr(name string) string { return b.listenerAddrs[name] }

func (b *Broker) reserveListeners(ctx context.Context, listeners []Listener) (err error) {
	b.listenerAddrs = map[string]string{}
	for _, l := range listeners {
		b.listenerAddrs[l.Name], err = proc.FreeAddr(ctx)
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *Broker) addListeners(properties map[string]string, listeners []Listener) {
	add := func(key string, parts ...string) { properties[key] += "," + strings.Join(parts, "") }
	for _, l := range listeners {
		advertised := b.listenerAddrs[l.Name]
		if l.Advertised != nil {
			advertised = l.Advertised[b.ID-1]
		}
		add("listeners", l.Name, "://", b.listenerAddrs[l.Name])
		add("advertised.listeners", l.Name, "://", advertised)
		add("listener.security.protocol.map", l.Name, ":", l.Protocol)
	}
}

// HasSecurity reports whether KRaft has its authorizer, SCRAM and JWT validation.
func (c *Cluster) HasSecurity() bool { return c.atLeast("3.5") }

// ACLs runs kafka-acls.sh with those arguments on the internal listener.
// User:ANONYMOUS must be a super user.
func (c *Cluster) ACLs(ctx context.Context, args ...string) error {
	class := c.toolClass("org.apache.kafka.tools.AclCommand", "kafka.admin.AclCommand")
	_, err := c.Tool(ctx, class, append([]string{"--bootstrap-server", c.Brokers[0].internalAddr}, args...)...)
	return err
}
