package textfile

import (
	"fmt"

	"go.yaml.in/yaml/v3"
)

// CheckAliases refuses YAML documents that would be larger than limit bytes with their aliases
// written out, or whose aliases never end. Its time depends only on the size as written.
func CheckAliases(limit int, documents ...*yaml.Node) error {
	total, anchored := 0, map[*yaml.Node]int{}
	var walk func(*yaml.Node) error
	walk = func(n *yaml.Node) error {
		before := total
		if n.Kind == yaml.AliasNode {
			size, known := anchored[n.Alias]
			if !known {
				return fmt.Errorf("the alias on line %d is inside its own anchor", n.Line)
			}
			total += size
		}
		total += 1 + len(n.Value)
		if total > limit {
			return fmt.Errorf("with its aliases written out, it passes the limit of %d MiB on line %d", limit>>20, n.Line)
		}
		for _, child := range n.Content {
			if err := walk(child); err != nil {
				return err
			}
		}
		if n.Anchor != "" {
			anchored[n] = total - before
		}
		return nil
	}
	return walk(&yaml.Node{Content: documents})
}
