package credentials

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/rackpulse/rackpulse/internal/textfile"
)

// Secret returns a password or token. It is a function so that it cannot be printed or
// marshalled, and so that a replaced file is read again. Nil means no secret.
type Secret func() (string, error)

// Text returns a secret that is already known, or nil for the empty string.
func Text(text string) Secret {
	if text == "" {
		return nil
	}
	return func() (string, error) { return text, nil }
}

// FromFile returns the secret in a file, without the space around it.
func FromFile(path string) Secret {
	return func() (string, error) {
		text, err := textfile.Read(path)
		text = strings.TrimSpace(text)
		switch {
		case err != nil:
			return "", err
		case text == "":
			return "", fmt.Errorf("%s is empty", path)
		case strings.Contains(text, "\n"):
			return "", fmt.Errorf("%s has several lines, and must hold the secret alone", path)
		}
		return text, nil
	}
}

// FromVariable returns the secret in an environment variable.
func FromVariable(name string) Secret {
	return func() (string, error) {
		if text := strings.TrimSpace(os.Getenv(name)); text != "" {
			return text, nil
		}
		return "", fmt.Errorf("the variable %s is not set", name)
	}
}

// Read returns the secret, or "" if there is none.
func (s Secret) Read() (string, error) {
	if s == nil {
		return "", nil
	}
	return s()
}

func (s Secret) check(ifMissing string) error {
	if s == nil {
		return errors.New(ifMissing)
	}
	_, err := s()
	return err
}

// Redacted is a string that never prints.
type Redacted string

func (Redacted) String() string { return "[secret]" }

// GoString hides it from %#v too.
func (t Redacted) GoString() string { return t.String() }

// MarshalText hides it from JSON and structured logs.
func (t Redacted) MarshalText() ([]byte, error) { return []byte(t.String()), nil }
