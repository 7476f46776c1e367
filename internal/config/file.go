package config

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/rackpulse/rackpulse/internal/textfile"
)

// walkFile gives read the one YAML document in the file at path, unless it is empty.
func walkFile(path string, read reader) error {
	data, err := textfile.ReadBytes(path)
	if err != nil {
		return fmt.Errorf("the config file %w", err)
	}
	return walkText(path, data, read)
}

func walkText(path string, data []byte, read reader) error {
	text, err := textfile.Decode(data)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var documents []*yaml.Node
	for found := false; ; {
		var doc yaml.Node
		if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return syntaxError(path, text, err)
		}
		documents = append(documents, &doc) // an alias may name an anchor of an earlier one
		root := node{Node: doc.Content[0], file: &file{path: path}}
		switch {
		case root.empty():
			continue
		case found:
			return root.errorf(`a second YAML document begins here: remove the "---" above it`)
		}
		found = true
		if err := textfile.CheckAliases(maxExpandedBytes, documents...); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		if err := root.read(read); err != nil {
			return err
		}
	}
}

var yamlError = regexp.MustCompile(`^(?:yaml: )?(?:line (\d+): )?(?s)(.*)`)

// yamlMistakes are those for which the YAML parser's own error is of little help.
var yamlMistakes = []struct {
	pattern *regexp.Regexp
	advice  string
}{
	{regexp.MustCompile(`(?m)^ *\t[ \t]*[^#\s]`), "this line is indented with a tab, and YAML needs spaces"},
	{regexp.MustCompile("(?m)^```"), "remove this Markdown fence"},
	{regexp.MustCompile(`[^\P{Cc}\t\n]`), "remove the control character on this line"},
}

// unquotedStar matches text that YAML reads as an alias, but is probably a pattern.
var unquotedStar = regexp.MustCompile(`(?m)^[^#"'\n]*[-:,\[] *\B\*([-._][\w-]*|\B)`)

func syntaxError(path, text string, err error) error {
	for _, mistake := range yamlMistakes {
		if at := mistake.pattern.FindStringIndex(text); at != nil {
			return fmt.Errorf("%s:%d: %s", path, 1+strings.Count(text[:at[0]], "\n"), mistake.advice)
		}
	}
	for _, at := range unquotedStar.FindAllStringSubmatchIndex(text, -1) {
		if name := text[at[2]:at[3]]; name == "" || !strings.Contains(text, "&"+name) {
			return fmt.Errorf(`%s:%d: put quotes around a pattern that begins with *, as in "*-sync"`, path, 1+strings.Count(text[:at[2]], "\n"))
		}
	}
	parts := yamlError.FindStringSubmatch(err.Error())
	line, problem := parts[1], parts[2]
	if strings.HasPrefix(problem, "unknown anchor") {
		return fmt.Errorf("%s: %s", path, problem)
	}
	// The parser leaves the line out when it is the first.
	return fmt.Errorf("%s:%s: this is not valid YAML, here or just below: %s", path, cmp.Or(line, "1"), problem)
}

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
// keys in except, which are written without list indexes, as in clusters.jobs.
func (d Digests) Changed(later Digests, except ...string) []string {
	keys := slices.Concat(slices.Collect(maps.Keys(d)), slices.Collect(maps.Keys(later)))
	slices.Sort(keys)
	return slices.DeleteFunc(slices.Compact(keys), func(key string) bool {
		parts := strings.Split(key, ".")
		for i, part := range parts {
			name, _, _ := strings.Cut(part, "[")
			parts[i] = normalizeKey(name)
		}
		return d[key] == later[key] || slices.ContainsFunc(except, func(name string) bool {
			return strings.HasPrefix(strings.Join(parts, ".")+".", name+".")
		})
	})
}
