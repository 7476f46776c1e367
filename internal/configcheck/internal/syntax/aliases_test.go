package syntax

import (
	"fmt"
	"strings"
	"testing"
)

func TestALongVariableThatIsAliasedOftenIsRefused(t *testing.T) {
	text := "services:\n  app:\n    environment: [&v " + strings.Repeat("A", 100_000) + "=1" + strings.Repeat(", *v", 4000) + "]"
	if _, err := readYAML(text); !strings.Contains(fmt.Sprint(err), "limit of 4 MiB on line 3") {
		t.Errorf("the error is %.200v", err)
	}
}
