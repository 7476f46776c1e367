package config

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
	"go.yaml.in/yaml/v3"
)

// These limit how far a small file can expand: through its aliases, and through a key, which is
// repeated in the path of each value below it.
const (
	maxValues        = 100_000
	maxExpandedBytes = 4 << 20
	maxPathBytes     = 1000
)

type file struct {
	path   string
	values int // read so far
}

// node is a YAML value with its file and key. Walking nodes, instead of
// unmarshalling, lets every error name its line and its key.
type node struct {
	*yaml.Node
	file *file
	key  string // the path to it, as in clusters[0].brokers
}

// reader parses a node and stores the setting.
type reader func(node) error

func (n node) errorf(format string, args ...any) error {
	where := fmt.Sprintf("%s:%d", n.file.path, n.Line)
	if n.key != "" {
		where += ": " + n.key
	}
	return fmt.Errorf("%s: %w", where, fmt.Errorf(format, args...))
}

func (n node) child(value *yaml.Node, step string) node {
	return node{value, n.file, strings.TrimPrefix(n.key+step, ".")}
}

func (n node) empty() bool { return n.ShortTag() == "!!null" }

// read follows an alias, and treats a key with no value as absent.
func (n node) read(read reader) error {
	n.file.values++
	if n.file.values > maxValues {
		return n.errorf("the file holds more than %d values", maxValues)
	}
	if len(n.key) > maxPathBytes {
		return fmt.Errorf("%s:%d: this key and those above it are longer than the limit of %d bytes", n.file.path, n.Line, maxPathBytes)
	}
	if n.Kind == yaml.AliasNode {
		n.Node = n.Alias
	}
	if n.empty() {
		return nil
	}
	return read(n)
}

func (n node) text() (string, error) {
	switch {
	case n.Kind != yaml.ScalarNode:
		return "", n.errorf("one value belongs here, not a list or more keys")
	case strings.ContainsRune(n.Value, utf8.RuneError): // left by a faulty conversion
		return "", n.errorf("this is not UTF-8: save the file as UTF-8")
	}
	return n.Value, nil
}

// value reads one value into dst.
func value[T any](dst *T, parse parser[T]) reader {
	return func(n node) error {
		text, err := n.text()
		if err != nil {
			return err
		}
		*dst, err = parse(strings.TrimSpace(text))
		if err != nil {
			return n.errorf("%w", err)
		}
		return nil
	}
}

// into stores in dst what decode makes of a node.
func into[T any](dst *T, decode func(node) (T, error)) reader {
	return func(n node) (err error) {
		*dst, err = decode(n)
		return err
	}
}

// items appends to dst what decode makes of each item of a list.
func items[T any](dst *[]T, decode func(node) (T, error)) reader {
	return list(func(n node) error {
		item, err := decode(n)
		*dst = append(*dst, item)
		return err
	})
}

// values appends a list to dst. One item may parse to several values.
func values[T any](dst *[]T, parse parser[[]T]) reader {
	return list(func(n node) error {
		var some []T
		err := value(&some, parse)(n)
		*dst = append(*dst, some...)
		return err
	})
}

// list reads each item of a sequence. Any other node counts as a single item.
func list(item reader) reader {
	return func(n node) error {
		if n.Kind != yaml.SequenceNode {
			return item(n)
		}
		for i, value := range n.Content {
			if err := n.child(value, fmt.Sprintf("[%d]", i)).read(item); err != nil {
				return err
			}
		}
		return nil
	}
}

// keys reads a mapping whose keys are fixed. They match in any case, and with
// any separator between their words.
type keys map[string]reader

func (k keys) read(n node) error {
	names := slices.Sorted(maps.Keys(k))
	if n.Kind != yaml.MappingNode {
		return n.errorf("keys belong here, each written as \"key: value\": %s", strings.Join(names, ", "))
	}
	return n.entries(normalizeKey, func(key, value node) error {
		for _, name := range names {
			if normalizeKey(name) == normalizeKey(key.Value) {
				return value.read(k[name])
			}
		}
		return key.errorf("unknown key %q; %s", key.Value, suggest(key.Value, names))
	})
}

// entries visits a mapping's own entries, then those that it merges in with "<<"
// and does not override. Keys with equal identities are the same key.
func (n node) entries(identity func(string) string, visit func(key, value node) error) error {
	visited := map[string]bool{}
	var walk reader
	walk = func(n node) error {
		if n.Kind != yaml.MappingNode {
			return n.errorf(`only keys can be merged in with "<<"`)
		}
		lines := map[string]int{}
		var merged []node
		for pair := range slices.Chunk(n.Content, 2) {
			key := n.child(pair[0], "")
			if key.ShortTag() == "!!merge" {
				merged = append(merged, n.child(pair[1], ""))
				continue
			}
			name, err := key.text()
			if err != nil {
				return err
			}
			id := identity(name)
			if line, repeated := lines[id]; repeated {
				return key.errorf("%q is already set on line %d", name, line)
			}
			lines[id] = key.Line
			if visited[id] {
				continue
			}
			visited[id] = true
			if err := visit(key, n.child(pair[1], "."+name)); err != nil {
				return err
			}
		}
		for _, more := range merged {
			if err := more.read(list(walk)); err != nil {
				return err
			}
		}
		return nil
	}
	return walk(n)
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

func normalizeKey(key string) string { return separators.Replace(strings.ToLower(key)) }

// suggest names the key that was probably meant, or else lists all valid keys.
func suggest(wrong string, names []string) string {
	wrong = normalizeKey(wrong)
	distance := func(name string) int {
		if len(wrong) >= 4 && (strings.Contains(normalizeKey(name), wrong) || strings.Contains(wrong, normalizeKey(name))) {
			return 1
		}
		return levenshtein.ComputeDistance(wrong, normalizeKey(name))
	}
	nearest := slices.MinFunc(names, func(a, b string) int { return distance(a) - distance(b) })
	if distance(nearest) <= min(2, len(nearest)/2) {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return "the keys here are " + strings.Join(names, ", ")
}

// path resolves a file name against the config file's directory, and parses it.
func path[T any](dst *T, parse parser[T]) reader {
	return func(n node) error {
		return value(dst, func(name string) (parsed T, err error) {
			if _, err := parseText(name); err != nil {
				return parsed, err
			}
			if strings.Contains(name, "://") {
				return parsed, errors.New("a file's name belongs here, not a URL") // which may be a secret
			}
			if !filepath.IsAbs(name) {
				name = filepath.Join(filepath.Dir(n.file.path), name)
			}
			return parse(name)
		})(n)
	}
}
