package gohost

import (
	"errors"
	"fmt"
	"time"
)

var errNoSetting = errors.New("the lab has no setting for it in this library")

// setAll passes each property to set. Properties have Java's names, because the
// Go libraries have no property names.
func setAll(properties map[string]string, set func(key, value string) error) error {
	for key, value := range properties {
		if key == "bootstrap.servers" || key == "group.id" { // arguments of the constructors
			continue
		}
		if err := set(key, value); err != nil {
			return fmt.Errorf("property %s=%s: %w", key, value, err)
		}
	}
	return nil
}

func parseMillis(value string) (time.Duration, error) { return time.ParseDuration(value + "ms") }

func choose[T any](name string, choices map[string]T) (T, error) {
	choice, ok := choices[name]
	if !ok {
		return choice, errors.New("unknown value")
	}
	return choice, nil
}
