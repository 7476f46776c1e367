package cluster

// Identity is who Rackpulse is to the brokers, and so the principal that an ACL must
// name. The zero value is an anonymous client of a plaintext listener.
type Identity struct {
	Kind    IdentityKind
	User    string // a NamedUser's name in ACLs; empty if only the brokers know it
	Secured bool   // the listener has TLS or SASL
}

// IdentityKind says how permissions are granted.
type IdentityKind int

// The kinds of identity.
const (
	Anonymous IdentityKind = iota
	NamedUser
	IAMRole
)
