package config

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
)

// Secret is text that never prints.
type Secret string

func (Secret) String() string { return "[secret]" }

// GoString hides it from %#v too.
func (s Secret) GoString() string { return s.String() }

// parseToken takes what can follow "Bearer" in a header.
func parseToken(text string) (Secret, error) {
	switch {
	case text == "":
		return "", errors.New("the token is empty")
	case strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' }):
		return "", errors.New("a token is one word of printable ASCII, such as the output of openssl rand -hex 32")
	}
	return Secret(text), nil
}

// secretFile parses the secret in the file that a path names.
func secretFile(parse parser[Secret]) parser[Secret] {
	return func(path string) (Secret, error) {
		data, err := readLimited(path)
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
		if err != nil {
			return "", fmt.Errorf("%s cannot be read: %w", path, err)
		}
		secret, err := parse(strings.TrimSpace(plainText(data)))
		if err != nil {
			return "", fmt.Errorf("%s: %w", path, err)
		}
		return secret, nil
	}
}
