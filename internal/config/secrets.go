package config

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strings"

	"github.com/rackpulse/rackpulse/internal/credentials"
)

// Secret is text that never prints.
type Secret = credentials.Redacted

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

func refuseSecret(key, variable string) reader {
	return func(n node) error {
		return n.errorf("a secret does not belong in the config file: use %s, or set %s", key, variable)
	}
}

func parsePassword(text string) (Secret, error) {
	if strings.Contains(text, "\n") {
		return "", errors.New("it must hold the password alone, on one line")
	}
	return Secret(text), nil
}

var upperCaseVariable = regexp.MustCompile(`^[A-Z_][A-Z0-9_]*$`)

// withSecret adds the keys NAME_file and NAME_env, and refuses NAME itself.
func (k keys) withSecret(name string, dst *credentials.Secret) keys {
	once := func(read reader) reader {
		return func(n node) error {
			if *dst != nil {
				return n.errorf("give either %s_file or %s_env", name, name)
			}
			return read(n)
		}
	}
	maps.Copy(k, keys{
		name: func(n node) error {
			return n.errorf("a secret does not belong in this file: use %s_file or %s_env", name, name)
		},
		name + "_file": once(path(dst, func(path string) (credentials.Secret, error) { return credentials.FromFile(path), nil })),
		name + "_env": once(value(dst, func(variable string) (credentials.Secret, error) {
			if !upperCaseVariable.MatchString(variable) {
				return nil, errors.New("the name of a variable belongs here, in capitals, such as KAFKA_PASSWORD")
			}
			return credentials.FromVariable(variable), nil
		})),
	})
	return k
}
