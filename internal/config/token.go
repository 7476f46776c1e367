package config

import (
	"fmt"
	"strings"

	"github.com/rackpulse/rackpulse/internal/auth"
	"github.com/rackpulse/rackpulse/internal/credentials"
)

// Secret is text that never prints.
type Secret = credentials.Redacted

// minTokenLength makes guessing infeasible, since wrong tokens are not throttled.
const minTokenLength = 16

func bearerToken(n node) (t auth.Token, err error) {
	err = keys{
		"scope":      value(&t.Scope, oneOf(auth.Read, auth.Operate, auth.Ingest)),
		"token_file": path(&t.Secret, secretFile(parseToken)),
		"token":      refuseSecret("token_file", "RACKPULSE_READ_TOKEN, RACKPULSE_OPERATE_TOKEN or RACKPULSE_INGEST_TOKEN"),
	}.read(n)
	switch {
	case err != nil:
	case t.Scope == "":
		err = n.errorf("scope is missing: write read, operate or ingest")
	case t.Secret == "":
		err = n.errorf("token_file is missing: make one with openssl rand -hex 32")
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

// secretFile returns a parser that takes a path, and parses the secret in that file.
func secretFile(parse parser[Secret]) parser[Secret] {
	return func(path string) (Secret, error) {
		text, err := credentials.FromFile(path)()
		if err != nil {
			return "", err
		}
		parsed, err := parse(text)
		if err != nil {
			return "", fmt.Errorf("%s: %w", path, err)
		}
		return parsed, nil
	}
}
