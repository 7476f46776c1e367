package credentials

import (
	"crypto/x509/pkix"
	"encoding/asn1"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// Identity returns Rackpulse's principal under Kafka's default naming rules.
func (c Credentials) Identity() cluster.Identity {
	switch {
	case c.SASL == nil && (c.TLS == nil || c.TLS.Certificate == nil):
		return cluster.Identity{Secured: c.TLS != nil}
	case c.SASL == nil:
		return cluster.Identity{Secured: true, Kind: cluster.NamedUser, User: c.TLS.subject()}
	case c.SASL.Mechanism == MSKIAM:
		return cluster.Identity{Secured: true, Kind: cluster.IAMRole}
	case c.SASL.Mechanism == OAuthBearer: // the broker chooses a claim of the token
		return cluster.Identity{Secured: true, Kind: cluster.NamedUser}
	}
	return cluster.Identity{Secured: true, Kind: cluster.NamedUser, User: c.SASL.Username}
}

// subject keeps the order of the certificate's own names, as Java does and
// pkix.Name does not.
func (t *TLS) subject() string {
	identity, err := t.identity()
	if err != nil {
		return ""
	}
	var names pkix.RDNSequence
	if _, err := asn1.Unmarshal(identity.Leaf.RawSubject, &names); err != nil {
		return ""
	}
	return names.String()
}
