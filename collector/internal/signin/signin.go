// Package signin turns credentials into the SASL mechanism that both Kafka
// libraries sign in with, and keeps the tokens and AWS keys behind it fresh.
package signin

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/rackpulse/rackpulse/internal/credentials"
)

// Mechanism is safe for concurrent use. Its errors hold no secret.
type Mechanism struct {
	sasl.Mechanism
	// Refusal says, for a person, what it means when a broker refuses it.
	Refusal string

	lastSecret atomic.Pointer[string]
}

// New returns the mechanism for those credentials. It asks nobody for anything.
func New(c *credentials.SASL) (*Mechanism, error) {
	m := &Mechanism{Refusal: fmt.Sprintf("the username or password of %q is wrong", c.Username)}
	scramAuth := func(context.Context) (scram.Auth, error) {
		password, err := m.remember(c.Password.Read())
		return scram.Auth{User: c.Username, Pass: password}, err
	}
	switch c.Mechanism {
	case credentials.Plain:
		m.Mechanism = plain.Plain(func(context.Context) (plain.Auth, error) {
			password, err := m.remember(c.Password.Read())
			return plain.Auth{User: c.Username, Pass: password}, err
		})
	case credentials.ScramSHA256:
		m.Mechanism = scram.Sha256(scramAuth)
	case credentials.ScramSHA512:
		m.Mechanism = scram.Sha512(scramAuth)
	case credentials.OAuthBearer:
		source := &tokens{OAuth: c.OAuth}
		m.Refusal = "it does not accept the token, so check the token's issuer, audience and scope"
		m.Mechanism = oauth.Oauth(func(ctx context.Context) (oauth.Auth, error) {
			token, err := m.remember(source.token(ctx))
			return oauth.Auth{Token: token, Extensions: c.OAuth.Extensions}, err
		})
	case credentials.MSKIAM:
		m.Refusal = "the AWS credentials are not valid, or their IAM policy lacks kafka-cluster:Connect"
		m.Mechanism = &iam{AWS: c.AWS, remember: m.remember}
	default:
		return nil, fmt.Errorf("the SASL mechanism %q is not supported", c.Mechanism)
	}
	return m, nil
}

func (m *Mechanism) remember(secret string, err error) (string, error) {
	if secret != "" {
		m.lastSecret.Store(&secret)
	}
	return secret, err
}

// Quote makes a broker's words safe to show, should they echo what it was sent.
func (m *Mechanism) Quote(words string) string {
	if secret := m.lastSecret.Load(); secret != nil {
		return quote(words, *secret)
	}
	return quote(words)
}

const maxQuoteBytes = 300

// quote puts another party's words on one short line, without the secrets.
func quote(words string, secrets ...string) string {
	for _, secret := range secrets {
		words = strings.ReplaceAll(words, secret, "[secret]")
	}
	if words = strings.Join(strings.Fields(words), " "); len(words) > maxQuoteBytes {
		words = words[:maxQuoteBytes] + "…"
	}
	return strings.ToValidUTF8(words, "")
}
