package credentials

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/rackpulse/rackpulse/internal/textfile"
)

// Secret yields a password or token. It is a function so that nothing can print
// or marshal it, and so that a file that is replaced is read afresh. Nil is none.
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
		data, err := readFile(path)
		text := strings.TrimSpace(string(textfile.Decode(data)))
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

const maxFileBytes = 1 << 20

func readFile(path string) (data []byte, err error) {
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		data, err = io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s cannot be read: %w", path, err)
	case len(data) > maxFileBytes:
		return nil, fmt.Errorf("%s is larger than the limit of 1 MiB", path)
	}
	return data, nil
}
