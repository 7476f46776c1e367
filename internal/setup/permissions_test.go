package setup_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/setup"
)

// The lab grants what the manual lists, so this ties the doctor to real Kafka.
func TestPermissionsAreThoseOfTheManual(t *testing.T) {
	text, err := os.ReadFile("../../docs/connecting.md")
	if err != nil {
		t.Fatal(err)
	}
	manual := string(text)
	for _, tier := range setup.Tiers {
		sources := strings.ReplaceAll(strings.Trim(fmt.Sprint(tier.Sources), "[]"), " ", "`, `")
		if row := fmt.Sprintf("\n| `%s` | `%s` |", tier.ACL, sources); !strings.Contains(manual, row) {
			t.Errorf("the manual lacks %s", row)
		}
	}
	if rows := strings.Count(manual, "\n| `--operation "); rows != len(setup.Tiers) {
		t.Errorf("the manual has %d rows for %d tiers", rows, len(setup.Tiers))
	}
	policy := setup.Site{Identity: cluster.Identity{Kind: cluster.IAMRole}}.Grant(setup.Tiers...).Code
	if !json.Valid([]byte(policy)) || !strings.Contains(manual, policy) {
		t.Errorf("this is not JSON, or not in the manual:\n%s", policy)
	}
}

func TestAGrantNamesThePrincipal(t *testing.T) {
	for want, identity := range map[string]cluster.Identity{
		"k:1 --add \\\n  --allow-principal User:ANONYMOUS --allow-host": {},
		"k:1 --command-config admin.properties --add":                   {Secured: true},
		`--allow-principal 'User:CN=O'\''Neill $x' \`:                   {Kind: cluster.NamedUser, User: "CN=O'Neill $x"},
		`--allow-principal "User:${RACKPULSE_USER:?}" \`:                {Kind: cluster.NamedUser},
		`"kafka-cluster:Connect"`:                                       {Kind: cluster.IAMRole},
	} {
		if got := (setup.Site{Bootstrap: "k:1", Identity: identity}).Grant(setup.Tiers[0]).Code; !strings.Contains(got, want) {
			t.Errorf("%q is not in:\n%s", want, got)
		}
	}
}
