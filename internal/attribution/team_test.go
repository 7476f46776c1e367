package attribution_test

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/rackpulse/rackpulse/internal/attribution"
)

func TestOwners(t *testing.T) {
	teams := attribution.Teams{
		{Name: "payments", Groups: []string{"billing-*"}, Topics: []string{"orders"}, Clients: []string{"pay*"}},
		{Name: "search", Groups: []string{"*-indexer", "billing-search"}, Pods: []string{"*"}},
	}
	for _, c := range []struct{ got, want string }{
		{teams.OfGroup("billing-search"), "payments"},
		{teams.OfGroup("shop/eu-indexer", attribution.Client{ID: "pay-1"}), "search"},
		{teams.OfGroup("misc", attribution.Client{ID: "other"}, attribution.Client{ID: "pay-1"}), "payments"},
		{teams.OfClient(attribution.Client{ID: "app", Pod: "shop/app-0"}), "search"},
		{teams.OfClient(attribution.Client{ID: "app"}), attribution.Unattributed},
		{teams.OfGroup("orders"), attribution.Unattributed},
		{teams.OfTopic("orders"), "payments"},
		{teams.OfTopic("orders.dead"), attribution.Unattributed},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func TestPatternsAgreeWithRegexp(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	word := func(alphabet string) string {
		letters := make([]byte, rng.IntN(7))
		for i := range letters {
			letters[i] = alphabet[rng.IntN(len(alphabet))]
		}
		return string(letters)
	}
	for range 5000 {
		pattern, name := word("aa/[**"), word("aa/[")
		want := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$").MatchString(name)
		if got := (attribution.Teams{{Name: "t", Topics: []string{pattern}}}).OfTopic(name) == "t"; got != want {
			t.Fatalf("%q against %q: got %t", pattern, name, got)
		}
	}
}
