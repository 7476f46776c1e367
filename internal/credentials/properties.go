package credentials

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/rackpulse/rackpulse/internal/textfile"
)

// properties holds a properties file's entries, under lower-case keys.
type properties struct {
	dir     string
	entries map[string]textfile.Property
	err     error // of the first reference that could not be resolved
}

func readProperties(path string) (*properties, error) {
	data, err := textfile.ReadBytes(path)
	if err != nil {
		return nil, err
	}
	entries, err := textfile.ParseProperties(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	f := &properties{dir: filepath.Dir(path), entries: map[string]textfile.Property{}}
	for _, entry := range entries {
		f.entries[strings.ToLower(entry.Key)] = entry
	}
	return f, nil
}

func (f *properties) has(key string) bool {
	_, ok := f.entries[key]
	return ok
}

func (f *properties) hasKeyPrefix(prefix string) bool {
	for key := range f.entries {
		if strings.HasPrefix(key, prefix) {
			return true
		}
	}
	return false
}

// errorAt prefixes err with a key and its line.
func (f *properties) errorAt(key string, err error) error {
	if !f.has(key) {
		return fmt.Errorf("%s: %w", key, err)
	}
	return fmt.Errorf("line %d: %s: %w", f.entries[key].Line, key, err)
}

// reference matches a call of a Kafka config provider: ${provider:[path:]key}.
var reference = regexp.MustCompile(`\$\{([^}:]*):(?:([^}]*):)?([^}]*)\}`)

// get returns the value of the first key that has one, with references resolved.
func (f *properties) get(keys ...string) string {
	for _, key := range keys {
		value := reference.ReplaceAllStringFunc(f.entries[key].Value, func(text string) string {
			resolved, err := f.resolve(text)
			if err != nil {
				f.err = cmp.Or(f.err, f.errorAt(key, err))
			}
			return resolved
		})
		if value != "" {
			return value
		}
	}
	return ""
}

func (f *properties) resolve(text string) (string, error) {
	parts := reference.FindStringSubmatch(text)
	provider, path, key := strings.ToLower(parts[1]), parts[2], parts[3]
	class := f.entries["config.providers."+provider+".class"].Value
	switch cmp.Or(strings.TrimPrefix(class, "org.apache.kafka.common.config.provider."), provider) {
	case "EnvVarConfigProvider", "env":
		return FromVariable(key)()
	case "DirectoryConfigProvider", "directory":
		return FromFile(f.locate(filepath.Join(path, key)))()
	case "FileConfigProvider", "file":
		other, err := readProperties(f.locate(path))
		if err != nil {
			return "", err
		}
		if entry, ok := other.entries[strings.ToLower(key)]; ok {
			return entry.Value, nil
		}
		return "", fmt.Errorf("%s has no key %q", path, key)
	}
	if class != "" {
		return "", errors.New("only Kafka's own config providers are supported: for files, directories and variables")
	}
	return text, nil // a password may look like a reference
}

// locate finds a relative path as Java does, in the working directory, or else
// beside the properties file.
func (f *properties) locate(path string) string {
	if _, err := os.Stat(path); err == nil || path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(f.dir, path)
}

func (f *properties) store(path string, password Secret) *Store {
	return StoreFile(f.locate(path), password)
}

// inline returns a store for PEM text in the properties file itself, or nil.
func (f *properties) inline(keys ...string) *Store {
	for _, key := range keys {
		if text := f.get(key); text != "" {
			return &Store{name: key, read: func() ([]byte, error) { return []byte(text), nil }}
		}
	}
	return nil
}
