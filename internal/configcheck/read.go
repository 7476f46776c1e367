package configcheck

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/textfile"
)

// entry is a key of the config, with the client setting that it maps to.
type entry struct {
	textfile.Property
	name string // the client's name for the key; the key itself unless Spring maps it

	// The rest says how Spring Boot binds the key. It is zero outside a Spring config.
	origin     origin
	role       cluster.Role // empty for a key that applies to both roles
	precedence int          // of two keys for one setting, the higher wins
}

// origin says how a key reaches the client.
type origin uint8

const (
	direct        origin = iota
	springTyped          // Spring has a property for it
	springMap            // passed on from a map of properties
	springOwn            // Spring's own, such as a listener's
	springUnbound        // under spring.kafka, but bound to nothing
)

func (r *Report) read(config []byte) ([]entry, error) {
	if len(config) > MaxBytes {
		return nil, ErrTooLarge
	}
	pairs, err := r.parse(config)
	if err != nil {
		return nil, err
	}
	pairs = slices.DeleteFunc(pairs, func(p textfile.Property) bool { return strings.HasPrefix(p.Key, "```") })
	if len(pairs) == 0 {
		return nil, errors.New("there are no settings in it")
	}

	r.Spring = slices.ContainsFunc(pairs, func(p textfile.Property) bool { return springPrefix.MatchString(p.Key) })
	if r.Spring {
		return r.bindSpring(pairs), nil
	}
	entries := make([]entry, len(pairs))
	for i, p := range pairs {
		entries[i] = entry{Property: p, name: p.Key}
	}
	return entries, nil
}

// parse reads the config as YAML, which includes JSON, or as properties. Only
// properties may be Latin-1.
func (r *Report) parse(config []byte) ([]textfile.Property, error) {
	text, notText := textfile.Decode(config)
	nested := looksNested.MatchString(text)
	if nested || looksFlat.MatchString(text) && yamlSyntax.MatchString(text) {
		if notText != nil {
			return nil, notText
		}
		if pairs, err := r.readYAML(text); nested || err == nil {
			return pairs, err
		}
	}
	return textfile.ParseProperties(config)
}

// looksNested matches a JSON object, even after comments or a Markdown fence, or a
// YAML key whose value is on an indented line.
var looksNested = regexp.MustCompile(`\A(\s|(#|//|\x60{3}).*\n)*\{|(?m)^[ \t]*[\w.-]+:[ \t]*(#.*)?\n\s*^[ \t]+\S`)

// Flat YAML is read as properties, unless it has quotes, a comment after a value or
// a document marker.
var (
	looksFlat  = regexp.MustCompile("\\A(?:(?:[ \t]*#.*|---|```.*|[\\w.-]+:(?: .*)?)?[ \t]*(?:\n|\\z))*\\z")
	yamlSyntax = regexp.MustCompile(`(?m)^---|^[\w.-]+: +(?:["']|.* #)`)
)

var (
	yamlLine       = regexp.MustCompile(`^yaml: line (\d+):`)
	fenceOrComment = regexp.MustCompile("(?m)^(```|[ \t]*//).*")
)

func (r *Report) readYAML(text string) ([]textfile.Property, error) {
	var all []textfile.Property
	decoder := yaml.NewDecoder(strings.NewReader(fenceOrComment.ReplaceAllString(text, "")))
	f := flattener{budget: maxNodes}
	for {
		var doc yaml.Node
		switch err := decoder.Decode(&doc); {
		case errors.Is(err, io.EOF):
			return all, nil
		case err != nil: // its message may quote the file
			where := "it"
			if line := yamlLine.FindStringSubmatch(err.Error()); line != nil {
				where = "line " + line[1] + ", or the next,"
			}
			return nil, fmt.Errorf("%s is not valid YAML: check the quotes, and indent with spaces", where)
		}
		f.entries = nil
		if !f.walk(doc.Content[0], "", doc.Line) {
			return nil, errors.New("the YAML is too deep, or its aliases repeat too much")
		}
		if slices.ContainsFunc(f.entries, namesProfile) {
			r.note("The document at line %d belongs to a Spring profile, and is left out.", doc.Line)
		} else {
			all = append(all, f.entries...)
		}
	}
}

func namesProfile(e textfile.Property) bool {
	return e.Key == "spring.config.activate.on-profile" || e.Key == "spring.profiles"
}

// These limit YAML aliases, which can nest or refer to their own parent.
const (
	maxNodes    = 50_000
	maxKeyBytes = 500
)

// flattener turns a YAML tree into dotted keys, as Spring does.
type flattener struct {
	entries []textfile.Property
	budget  int
}

// walk reports false if the tree is past the limits.
func (f *flattener) walk(n *yaml.Node, key string, line int) bool {
	f.budget -= 1 + len(n.Content)
	if f.budget < 0 || len(key) > maxKeyBytes {
		return false
	}
	switch n.Kind {
	case yaml.AliasNode:
		return f.walk(n.Alias, key, line)
	case yaml.MappingNode:
		for pair := range slices.Chunk(n.Content, 2) {
			below := key
			if pair[0].Tag != "!!merge" {
				below = strings.TrimPrefix(key+"."+pair[0].Value, ".")
			}
			if !f.walk(pair[1], below, pair[0].Line) {
				return false
			}
		}
		return true
	}
	values := []string{n.Value}
	if n.Kind == yaml.SequenceNode {
		values = nil
		for _, item := range n.Content {
			values = append(values, item.Value)
		}
	}
	value := strings.TrimSpace(strings.Join(values, ","))
	if key != "" {
		f.entries = append(f.entries, textfile.Property{Key: key, Value: value, Line: line})
	}
	f.budget -= len(value) / 100
	return true
}
