// Package auth decides who is asking, and what they may do.
package auth

import "context"

// Role is what a visitor may do. Each role may do all that a lesser one may.
type Role int

// The roles. Nobody is the zero value, so a request that nothing has vouched for
// gets nowhere.
const (
	Nobody Role = iota
	Viewer
	Operator
)

func (r Role) String() string { return [...]string{"nobody", "viewer", "operator"}[r] }

// Visitor is who sent a request.
type Visitor struct {
	// Name is untrusted text. It is empty for a token, and where no sign-in is configured.
	Name string
	Role Role
}

// CanOperate reports whether the visitor may change things, as by silencing an alert.
func (v Visitor) CanOperate() bool { return v.Role >= Operator }

type visitorKey struct{}

// With returns the context of a request that v has sent.
func With(ctx context.Context, v Visitor) context.Context {
	return context.WithValue(ctx, visitorKey{}, v)
}

// From returns who sent the request that ctx belongs to.
func From(ctx context.Context) Visitor {
	v, _ := ctx.Value(visitorKey{}).(Visitor)
	return v
}
