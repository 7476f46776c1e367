package config

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/rackpulse/rackpulse/internal/textfile"
)

// Digests holds a digest of each value in a config file, by key as the file writes
// it. Comparing two shows which keys have changed.
type Digests map[string][sha256.Size]byte

// Digests reads the config file, if there is one. The digest of a key that names a
// file includes that file's contents, so that a new secret counts as a change.
// Anything unreadable is left out, since Load reports it.
func (f Flags) Digests(getenv func(string) string) Digests {
	name, digests := f.options(getenv).file, Digests{}
	if info, err := os.Stat(name.text); err != nil || !info.Mode().IsRegular() {
		return digests // a pipe can be read only once
	}
	_ = walkFile(name.text, digests.add)
	return digests
}

func (d Digests) add(n node) error {
	switch n.Kind {
	case yaml.MappingNode:
		return n.entries(normalizeKey, func(_, value node) error { return value.read(d.add) })
	case yaml.SequenceNode:
		return list(d.add)(n)
	}
	var contents []byte
	if strings.HasSuffix(normalizeKey(n.key), "file") {
		_ = path(&contents, textfile.ReadBytes)(n)
	}
	d[n.key] = sha256.Sum256(fmt.Appendf(nil, "%q %s", n.Value, contents))
	return nil
}

// Changed returns the keys that differ in later, sorted. It omits those under the
// top-level keys in except.
func (d Digests) Changed(later Digests, except ...string) []string {
	keys := slices.Concat(slices.Collect(maps.Keys(d)), slices.Collect(maps.Keys(later)))
	slices.Sort(keys)
	return slices.DeleteFunc(slices.Compact(keys), func(key string) bool {
		top := key[:strings.IndexAny(key+".", ".[")]
		return d[key] == later[key] || slices.ContainsFunc(except, func(name string) bool { return normalizeKey(name) == normalizeKey(top) })
	})
}
