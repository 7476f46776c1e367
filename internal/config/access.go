package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rackpulse/rackpulse/internal/auth"
)

// Browsers keep no cookie for longer than 400 days.
var parseSession = durationWithin("5m", "400d")

func signIn(dst *auth.Settings) reader {
	return keys{
		"session": value(&dst.Session, parseSession),
		"users":   list(user(dst)),
		"oidc":    into(&dst.OIDC, identityProvider),
	}.read
}

func user(dst *auth.Settings) reader {
	return func(n node) error {
		u := auth.User{Role: auth.Viewer}
		err := keys{
			"name":               value(&u.Name, parseText),
			"role":               value(&u.Role, parseRole),
			"session":            value(&u.Session, parseSession),
			"password_hash":      value(&u.Hash, auth.ParseHash),
			"password_hash_file": path(&u.Hash, secretFile(auth.ParseHash)),
			"password": func(n node) error {
				return n.errorf(`a password does not belong in the config file: give password_hash, from "rackpulse hash-password"`)
			},
		}.read(n)
		switch {
		case err != nil:
			return err
		case u.Name == "":
			return n.errorf("name is missing")
		case u.Hash == "":
			return n.errorf(`password_hash is missing: make one with "rackpulse hash-password"`)
		case dst.User(u.Name) != nil:
			return n.errorf("there is already a user named %q", u.Name)
		}
		dst.Users = append(dst.Users, u)
		return nil
	}
}

func parseRole(text string) (auth.Role, error) {
	word, err := oneOf(auth.Viewer.String(), auth.Operator.String())(text)
	if word == auth.Operator.String() {
		return auth.Operator, nil
	}
	return auth.Viewer, err
}

func identityProvider(n node) (*auth.OIDC, error) {
	o := auth.OIDC{GroupsClaim: "groups"}
	err := keys{
		"issuer":             value(&o.Issuer, parseIssuer),
		"client_id":          value(&o.ClientID, parseText),
		"client_secret_file": path(&o.ClientSecret, secretFile(parsePassword)),
		"client_secret":      refuseSecret("client_secret_file", "RACKPULSE_OIDC_CLIENT_SECRET"),
		"label":              value(&o.Label, parseText),
		"scopes":             values(&o.Scopes, each(parseText)),
		"groups_claim":       value(&o.GroupsClaim, parseText),
		"viewers":            values(&o.Viewers, parseName), // an LDAP group's name has commas
		"operators":          values(&o.Operators, parseName),
	}.read(n)
	switch {
	case err != nil:
	case o.Issuer == "":
		err = n.errorf("issuer is missing: give the provider's URL, such as https://login.example.com")
	case o.ClientID == "":
		err = n.errorf("client_id is missing: give the one that the provider has for Rackpulse")
	case o.Viewers == nil && o.Operators == nil:
		err = n.errorf(`nobody could sign in: list groups under viewers or operators, or "*" for all whom the provider knows`)
	}
	return &o, err
}

// parseIssuer keeps a trailing slash, since an issuer must match exactly.
func parseIssuer(text string) (string, error) {
	if u, ok := httpURL(text); !ok || !isSecure(u) || u.User != nil || strings.ContainsAny(text, "?#") {
		return "", fmt.Errorf("%q is not an issuer: write a plain https URL, such as https://login.example.com", redacted(text))
	}
	if issuer, _, found := strings.Cut(text, "/.well-known/"); found {
		return "", fmt.Errorf("this is the discovery document: write the issuer that it names, which is likely %s", issuer)
	}
	return text, nil
}

func parseHost(name string) (string, error) {
	if host, _, ok := splitAddress(name); ok {
		name = host
	}
	if !hostName.MatchString(name) {
		return "", fmt.Errorf("%q is not a host's name, such as rackpulse.internal", redacted(name))
	}
	return strings.TrimSuffix(strings.ToLower(name), "."), nil
}

// completeAccess applies the access flags and variables, after the file and the public
// URL. Secrets have no flags, because every user of the host can see a command line.
func (c *Config) completeAccess(o options, env environment) error {
	a := &c.Access
	err := errors.Join(
		override(&a.AllowAnonymous, o.allowAnonymous, parseSwitch),
		override(&a.Hosts, o.hosts, each(parseHost)),
		addToken(&a.Tokens, auth.Read, env.option("RACKPULSE_READ_TOKEN")),
		addToken(&a.Tokens, auth.Operate, env.option("RACKPULSE_OPERATE_TOKEN")),
		addToken(&a.Tokens, auth.Ingest, env.option("RACKPULSE_INGEST_TOKEN")))
	if clientSecret := env.option("RACKPULSE_OIDC_CLIENT_SECRET"); a.OIDC != nil {
		err = errors.Join(err, override(&a.OIDC.ClientSecret, clientSecret, parsePassword))
	}
	hasTwoScopes := func(t auth.Token) bool {
		return slices.ContainsFunc(a.Tokens, func(other auth.Token) bool { return other.Secret == t.Secret && other.Scope != t.Scope })
	}
	switch {
	case err != nil:
		return err
	case a.OIDC != nil && c.PublicURL == "":
		return errors.New("sign_in.oidc needs public_url, the address to which the provider sends people after they sign in")
	case a.AllowAnonymous && a.Required():
		return errors.New("--allow-anonymous cannot be combined with a sign-in, or a read or operate token: remove one or the other")
	case slices.ContainsFunc(a.Tokens, hasTwoScopes):
		return errors.New("the same token is given for two scopes, so anyone who has it gets both: make a separate token for each scope")
	}
	return c.resolveTokenClusters()
}

// resolveTokenClusters spells each token's clusters as the clusters' own entries do.
func (c *Config) resolveTokenClusters() error {
	var known []string
	for i := range c.Clusters {
		known = append(known, c.Clusters[i].Name)
	}
	tokens := c.Access.Tokens
	for i, t := range tokens {
		for j, name := range t.Clusters {
			at := slices.IndexFunc(known, func(k string) bool { return strings.EqualFold(k, name) })
			if at < 0 {
				return fmt.Errorf("tokens[%d]: there is no cluster %q; %s", i, name, choices("clusters", known))
			}
			t.Clusters[j] = known[at]
		}
		slices.Sort(t.Clusters)
		if slices.ContainsFunc(tokens[:i], func(other auth.Token) bool {
			return other.Secret == t.Secret && !slices.Equal(other.Clusters, t.Clusters)
		}) {
			return errors.New("one token is given twice, for different clusters: give it once, with all of its clusters")
		}
	}
	return nil
}

// minTokenLength makes guessing infeasible, since wrong tokens are not throttled.
const minTokenLength = 16

func bearerToken(n node) (t auth.Token, err error) {
	err = keys{
		"scope":      value(&t.Scope, oneOf(auth.Read, auth.Operate, auth.Ingest)),
		"clusters":   values(&t.Clusters, each(parseText)),
		"token_file": path(&t.Secret, secretFile(parseToken)),
		"token":      refuseSecret("token_file", "RACKPULSE_READ_TOKEN, RACKPULSE_OPERATE_TOKEN or RACKPULSE_INGEST_TOKEN"),
	}.read(n)
	switch {
	case err != nil:
	case t.Scope == "":
		err = n.errorf("scope is missing: write read, operate or ingest")
	case t.Secret == "":
		err = n.errorf("token_file is missing: make one with openssl rand -hex 32")
	case t.Clusters == nil: // an empty list must not come to mean every cluster
		err = n.entries(normalizeKey, func(key, _ node) error {
			if normalizeKey(key.Value) == "clusters" {
				return key.errorf("clusters is empty: name at least one, or leave the key out to allow all")
			}
			return nil
		})
	}
	return t, err
}

// addToken adds the token in an environment variable, if the variable is set.
func addToken(dst *[]auth.Token, scope auth.Scope, o option) error {
	t := auth.Token{Scope: scope}
	err := override(&t.Secret, o, parseToken)
	if t.Secret != "" {
		*dst = append(*dst, t)
	}
	return err
}

// parseToken accepts text that can follow "Bearer" in a header.
func parseToken(text string) (Secret, error) {
	if len(text) < minTokenLength || strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", fmt.Errorf("a token is one word of at least %d printable ASCII characters, such as the output of openssl rand -hex 32", minTokenLength)
	}
	return Secret(text), nil
}
