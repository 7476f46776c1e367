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

// Written is what a config file said at one time, for telling later which of its
// keys have changed. It holds only digests, by key in the file's own spelling.
type Written map[string][sha256.Size]byte

// Written reads the config file, if there is one. The value of a key that names a
// file takes in that file's contents, so that a new secret counts as a change. What
// cannot be read is left out, for Load to report.
func (f Flags) Written(getenv func(string) string) Written {
	name, written := f.options(getenv).file, Written{}
	if info, err := os.Stat(name.text); err != nil || !info.Mode().IsRegular() {
		return written // a pipe can be read only once
	}
	_ = walkFile(name.text, written.note)
	return written
}

func (w Written) note(n node) error {
	switch n.Kind {
	case yaml.MappingNode:
		return n.entries(fold, func(_, value node) error { return value.read(w.note) })
	case yaml.SequenceNode:
		return list(w.note)(n)
	}
	var contents []byte
	if strings.HasSuffix(fold(n.key), "file") {
		_ = path(&contents, textfile.ReadBytes)(n)
	}
	w[n.key] = sha256.Sum256(fmt.Appendf(nil, "%q %s", n.Value, contents))
	return nil
}

// Changed returns the keys that differ in later, sorted, and leaves out those
// under the given top-level ones.
func (w Written) Changed(later Written, except ...string) []string {
	keys := slices.Concat(slices.Collect(maps.Keys(w)), slices.Collect(maps.Keys(later)))
	slices.Sort(keys)
	return slices.DeleteFunc(slices.Compact(keys), func(key string) bool {
		top := key[:strings.IndexAny(key+".", ".[")]
		return w[key] == later[key] || slices.ContainsFunc(except, func(name string) bool { return fold(name) == fold(top) })
	})
}
