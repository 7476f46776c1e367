package oidc

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	gooidc "github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/rackpulse/rackpulse/internal/auth"
)

// claims are the fields of an ID token or a UserInfo response.
type claims map[string]json.RawMessage

// readClaims drops null and empty claims, which OpenID Connect Core 5.3.2 discourages
// but allows in place of absent ones.
func readClaims(decode func(any) error) (fields claims, err error) {
	err = decode(&fields)
	maps.DeleteFunc(fields, func(_ string, value json.RawMessage) bool { return string(value) == "null" || string(value) == `""` })
	return fields, err
}

// verify follows OpenID Connect Core 3.1.3.7. The library checks the signature,
// issuer, audience and expiry, and leaves the rest to its caller.
func (d *discovery) verify(ctx context.Context, a Attempt, tokens *oauth2.Token) (subject string, fields claims, err error) {
	raw, _ := tokens.Extra("id_token").(string)
	if raw == "" {
		return "", nil, errors.New("none was sent")
	}
	token, err := d.Verifier(&gooidc.Config{ClientID: d.oauth.ClientID}).Verify(ctx, raw)
	if err == nil {
		fields, err = readClaims(token.Claims)
	}
	switch party := fields.text("azp"); {
	case err != nil:
		return "", nil, err
	case token.Nonce != a.nonce():
		return "", nil, errors.New("its nonce is not that of this sign-in")
	case token.Subject == "":
		return "", nil, errors.New("it has no subject")
	case (party != "" || len(token.Audience) > 1) && party != d.oauth.ClientID:
		return "", nil, fmt.Errorf("its authorized party is %.100q", party)
	}
	return token.Subject, fields, nil
}

// incomplete reports whether a claim that the identity needs is missing.
func (c claims) incomplete(groupsClaim string) bool {
	return c.find(groupsClaim) == nil || c.name() == "" || groupsClaim == "email" && c["email_verified"] == nil
}

// addUserInfo fills in what the ID token left out.
func (d *discovery) addUserInfo(ctx context.Context, subject string, fields claims, tokens *oauth2.Token) (claims, error) {
	info, err := d.UserInfo(ctx, oauth2.StaticTokenSource(tokens))
	if err != nil {
		return nil, err
	}
	if info.Subject != subject { // Core 5.3.2
		return nil, errors.New("it is for another subject")
	}
	more, err := readClaims(info.Claims)
	if err != nil {
		return nil, err
	}
	// email_verified applies only to the address that came with it.
	if address := fields.text("email"); address == "" {
		delete(fields, "email_verified")
	} else if address != more.text("email") {
		delete(more, "email_verified")
	}
	maps.Copy(more, fields)
	return more, nil
}

func (c claims) identity(subject, groupsClaim string) auth.Identity {
	who := auth.Identity{Name: cmp.Or(c.name(), subject)}
	// If addresses are used as groups, an unverified one counts for nothing: anyone can claim it.
	if groupsClaim == "email" && strings.Trim(string(c["email_verified"]), `"`) != "true" {
		return who
	}
	if one := c.text(groupsClaim); one != "" {
		who.Groups = []string{one}
	} else if json.Unmarshal(c.find(groupsClaim), &who.Groups) != nil {
		who.Groups = nil
	}
	return who
}

func (c claims) name() string {
	return cmp.Or(c.text("preferred_username"), c.text("email"), c.text("name"))
}

// text is empty for a claim that is absent or not a string.
func (c claims) text(name string) (text string) {
	_ = json.Unmarshal(c.find(name), &text)
	return text
}

// find takes a claim's whole name, which may be a URL, or else a path such as
// realm_access.roles.
func (c claims) find(name string) json.RawMessage {
	outer, rest, nested := strings.Cut(name, ".")
	var inner claims
	if c[name] != nil || !nested || json.Unmarshal(c[outer], &inner) != nil {
		return c[name]
	}
	return inner.find(rest)
}
