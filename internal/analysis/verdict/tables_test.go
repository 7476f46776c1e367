package verdict

import (
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strconv"
	"testing"

	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/testkit"
)

// constants returns the values of a file's string constants of one type.
func constants(t *testing.T, file, typeName string) (values []string) {
	parsed, err := parser.ParseFile(token.NewFileSet(), file, nil, 0)
	testkit.Must(t, err)
	for node := range ast.Preorder(parsed) {
		if spec, ok := node.(*ast.ValueSpec); ok && len(spec.Values) > 0 {
			if name, ok := spec.Type.(*ast.Ident); ok && name.Name == typeName {
				value, err := strconv.Unquote(spec.Values[0].(*ast.BasicLit).Value)
				testkit.Must(t, err)
				values = append(values, value)
			}
		}
	}
	if len(values) == 0 {
		t.Fatalf("%s declares no %s", file, typeName)
	}
	return values
}

func TestEveryVerdictHasTraitsOneRuleAndAPriority(t *testing.T) {
	ruleCounts := map[insight.Verdict]int{}
	for _, rule := range rules {
		ruleCounts[rule.verdict]++
	}
	for _, name := range constants(t, "../../insight/verdict.go", "Verdict") {
		v := insight.Verdict(name)
		if v.Traits().Description == "" {
			t.Errorf("%s has no row of traits", v)
		}
		if ruleCounts[v] != 1 {
			t.Errorf("%s has %d rules, want 1", v, ruleCounts[v])
		}
		if !slices.ContainsFunc(priorities, func(p priority) bool { return p.verdict == v }) {
			t.Errorf("%s has no row in priorities", v)
		}
	}
}

func TestEveryReasonHasAPriority(t *testing.T) {
	for _, name := range constants(t, "rules.go", "reason") {
		if !slices.ContainsFunc(priorities, func(p priority) bool { return p.reason == reason(name) }) {
			t.Errorf("%q has no row in priorities", name)
		}
	}
}
