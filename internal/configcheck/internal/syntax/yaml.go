package syntax

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/rackpulse/rackpulse/internal/textfile"
)

// jsonComment also matches strings, so that a URL in one is not taken for a comment.
var jsonComment = regexp.MustCompile(`"(?:\\.|[^"\\\n])*"|'[^'\n]*'|//.*|/\*(?s:.*?)\*/`)

// readJSON allows comments and trailing commas, as .NET does.
func readJSON(text string) (File, error) {
	text = jsonComment.ReplaceAllStringFunc(text, func(match string) string {
		if match[0] == '/' {
			return strings.Repeat("\n", strings.Count(match, "\n"))
		}
		var value string
		if json.Unmarshal([]byte(match), &value) != nil {
			return match
		}
		return strconv.Quote(value) // the YAML parser lacks some of JSON's escapes, and has all of Go's
	})
	return readTree(JSON, strings.ReplaceAll(text, "\t", " "), "JSON: check the quotes, commas and brackets")
}

var (
	// filledInLater matches a value that Maven or a template replaces before any YAML
	// parser sees it, and that is not valid YAML until then.
	filledInLater = regexp.MustCompile(`(?m)^([ \t-]*[\w.\[\]"-]+: +|[ \t]*- +)(?:@[\w.-]+@|\{\{.*\}\}|%\w+%).*`)
	templateLine  = regexp.MustCompile(`(?m)^[ \t]*\{[{%]`)
)

// Later is the value of a key that is filled in from elsewhere.
const Later = "${}"

func readYAML(text string) (File, error) {
	file, err := readTree(YAML, filledInLater.ReplaceAllString(text, "${1}$"+Later), "YAML: check the quotes, and indent with spaces")
	switch {
	case err == nil:
		return file, nil
	case templateLine.MatchString(text):
		return file, errors.New("it is a Helm or Jinja template, which is not read. Render it first, as helm template does")
	}
	if other := refuseOtherSyntax(text); other != nil {
		return file, other
	}
	return file, err
}

var yamlLine = regexp.MustCompile(`^yaml: line (\d+):`)

func readTree(syntax Syntax, text, hint string) (File, error) {
	var roots []*yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return flatten(syntax, roots)
		case err != nil: // its message may quote the file
			where := "it"
			if line := yamlLine.FindStringSubmatch(err.Error()); line != nil {
				where = "line " + line[1] + ", or one in the block below it,"
			}
			return File{Syntax: syntax}, fmt.Errorf("%s is not valid %s", where, hint)
		}
		roots = append(roots, document.Content[0])
	}
}

// These limit YAML aliases, which can nest, and repeat long text.
const (
	maxExpandedBytes = 4 << 20
	maxNodes         = 100_000
	maxKeyBytes      = 500
)

// flattener turns YAML trees into dotted keys, as Spring does. It puts each set of
// variables that it meets in a Source of its own.
type flattener struct {
	budget     int // of nodes; below zero, every walk stops
	pairs      []Pair
	sources    []Source
	configMaps map[string][]Pair // their variables, by name
	used       map[string]bool   // the ConfigMaps that a container takes its variables from
}

func flatten(syntax Syntax, roots []*yaml.Node) (File, error) {
	if err := textfile.CheckAliases(maxExpandedBytes, roots...); err != nil {
		return File{Syntax: syntax}, err
	}
	f := &flattener{budget: maxNodes, configMaps: map[string][]Pair{}, used: map[string]bool{}}
	roots = slices.DeleteFunc(f.withoutLists(roots), func(root *yaml.Node) bool {
		isConfigMap := f.readConfigMap(root)
		if isConfigMap {
			syntax = Kubernetes
		}
		return isConfigMap
	})
	var plain Source
	for _, root := range roots {
		f.pairs = nil
		f.walk(root, "", "", root.Line)
		switch {
		case f.text(root, "apiVersion") != "" && f.text(root, "kind") != "":
			syntax = Kubernetes
			f.sources = append(f.sources, Source{f.text(f.child(root, "metadata"), "name"), [][]Pair{f.pairs}})
		case f.isCompose(root):
			syntax = Compose
		default:
			plain.Documents = append(plain.Documents, f.pairs)
		}
	}
	f.addUnusedConfigMaps()
	if f.budget < 0 {
		return File{Syntax: syntax}, errors.New("the YAML is too deep, or its aliases repeat too much")
	}
	return File{Syntax: syntax, Sources: append([]Source{plain}, f.sources...)}, nil
}

// walk adds the pairs at and below n. owner names the nearest container or service.
func (f *flattener) walk(n *yaml.Node, key, owner string, line int) {
	n = resolve(n)
	f.budget--
	if len(key) > maxKeyBytes {
		f.budget = -1
	}
	switch {
	case f.budget < 0:
	case n.Kind == yaml.MappingNode:
		for _, field := range f.fields(n) {
			if key == "" && strings.HasPrefix(field.key.Value, "x-") { // in Compose, a part for services to merge in
				continue
			}
			below := strings.TrimPrefix(key+"."+field.key.Value, ".")
			if variables, ok := f.variables(field, below); ok {
				f.addVariables(n, owner, variables)
			} else {
				f.walk(field.value, below, field.key.Value, field.key.Line)
			}
		}
	case n.Kind == yaml.SequenceNode:
		f.walkSequence(n, key, owner, line)
	case key != "" && n.Tag != "!!null":
		f.pairs = append(f.pairs, newPair(key, strings.TrimSpace(n.Value), line))
	}
}

// walkSequence joins a list of scalars with commas, and numbers the items of any other.
func (f *flattener) walkSequence(n *yaml.Node, key, owner string, line int) {
	if key == "" {
		if variables := f.variableList(n); len(variables) > 0 {
			f.addVariables(n, "", variables)
			return
		}
	}
	var values []string
	for i, item := range n.Content {
		item = resolve(item)
		if item.Kind == yaml.ScalarNode {
			f.budget--
			values = append(values, item.Value)
		} else {
			f.walk(item, fmt.Sprintf("%s[%d]", key, i), owner, item.Line)
		}
	}
	if len(values) > 0 && key != "" && f.budget >= 0 {
		f.pairs = append(f.pairs, newPair(key, strings.Join(values, ","), line))
	}
}

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

type field struct{ key, value *yaml.Node }

// fields returns a mapping's fields, with those that << merges in and it does not set itself.
func (f *flattener) fields(n *yaml.Node) (fields []field) {
	f.budget -= len(n.Content)
	if n.Kind != yaml.MappingNode || f.budget < 0 {
		return nil
	}
	var merged []*yaml.Node
	taken := map[string]bool{}
	for pair := range slices.Chunk(n.Content, 2) {
		switch value := resolve(pair[1]); {
		case pair[0].Tag != "!!merge":
			fields, taken[pair[0].Value] = append(fields, field{pair[0], value}), true
		case value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		default:
			merged = append(merged, value)
		}
	}
	for _, mapping := range merged {
		for _, field := range f.fields(resolve(mapping)) {
			f.budget--
			if !taken[field.key.Value] {
				fields, taken[field.key.Value] = append(fields, field), true
			}
		}
	}
	return fields
}

// child returns an empty node if n has no such field.
func (f *flattener) child(n *yaml.Node, key string) *yaml.Node {
	for _, field := range f.fields(resolve(n)) {
		if field.key.Value == key {
			return field.value
		}
	}
	return &yaml.Node{}
}

func (f *flattener) text(n *yaml.Node, key string) string { return f.child(n, key).Value }
