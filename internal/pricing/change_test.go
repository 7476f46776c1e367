package pricing_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/pricing"
)

func TestChange(t *testing.T) {
	dear, cheap := crossing("dear", 10*gib), local("cheap", 90*gib)
	earlier := dollar.Bill(month(dear, cheap))
	half := month(crossing("dear", 5*gib), local("cheap", 45*gib))
	half.Observed /= 2

	for name, c := range map[string]struct {
		later pricing.Bill
		want  pricing.Change
	}{
		"the dear stream grows": {dollar.Bill(month(dear, dear, cheap)), pricing.Change{Total: 1000, Volume: 1000}},
		"a new stream":          {dollar.Bill(month(dear, cheap, crossing("new", gib))), pricing.Change{Total: 100, Volume: 100}},
		"a stream ends":         {dollar.Bill(month(cheap)), pricing.Change{Total: -1000, Volume: -1000}},
		"a fix":                 {dollar.Bill(month(local("dear", 10*gib), cheap)), pricing.Change{Total: -1000, Placement: -1000}},
		"half is observed":      {dollar.Bill(half), pricing.Change{Total: -500, Coverage: -500}},
		"all three": {
			pricing.Price{PerGiB: 2, Currency: "USD"}.Bill(month(crossing("dear", 15*gib), local("dear", 5*gib), cheap)),
			pricing.Change{Total: 2000, Volume: 1000, Placement: -500, Price: 1500},
		},
	} {
		if got, ok := c.later.ChangeSince(&earlier); !ok || got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}

	for name, later := range map[string]pricing.Bill{
		"another currency": pricing.Price{PerGiB: 1, Currency: "EUR"}.Bill(month(dear)),
		"nothing observed": dollar.Bill(history.Traffic{}),
		"nothing sized":    dollar.Bill(month(insight.Traffic{Volume: insight.Volume{Unsized: 1}})),
	} {
		if got, ok := later.ChangeSince(&earlier); ok {
			t.Errorf("%s: the change is %+v", name, got)
		}
	}
}

func TestChangeSumsExactly(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 8))
	for range 300 {
		traffic := randomTraffic(rng)
		was, is := preset(t, pick(rng, pricing.PresetNames()...)), preset(t, pick(rng, pricing.PresetNames()...))
		earlier, later, unrepriced := was.Bill(randomTraffic(rng)), is.Bill(traffic), was.Bill(traffic)
		c, _ := later.ChangeSince(&earlier)
		if sum := c.Coverage + c.Volume + c.Placement + c.Price; sum != later.Total.Cents-earlier.Total.Cents || was == is && c.Price != 0 {
			t.Fatalf("%+v does not explain %d to %d", c, earlier.Total.Cents, later.Total.Cents)
		}
		// Each part is right by itself, and no part just takes what is left.
		stretched := earlier.Total.Cost * float64(later.Observed) / float64(earlier.Observed)
		near(t, "price", c.Price.Amount(), later.Total.Cost-unrepriced.Total.Cost, 0.04)
		near(t, "volume and placement", (c.Volume + c.Placement).Amount(), unrepriced.Total.Cost-stretched, 0.04)
	}
}

func TestAchieved(t *testing.T) {
	earlier := dollar.Bill(month(
		crossing("fixed", 3*gib), local("fixed", gib),
		crossing("shrank", 8*gib), crossing("jitter", 66*gib), local("jitter", 34*gib),
		unplaced(crossing("found", 9*gib)), crossing("lost", 9*gib), crossing("stopped", gib),
	))
	later := dollar.Bill(month(
		crossing("fixed", 2*gib), local("fixed", 6*gib),
		crossing("shrank", gib), crossing("jitter", 62*gib), local("jitter", 38*gib),
		local("found", 9*gib), unplaced(crossing("lost", 9*gib)), local("new", gib),
	))
	want := []pricing.Achievement{{Group: "fixed", Team: "unattributed", Before: 0.75, After: 0.25, Saved: 4, Monthly: 4}}
	if got := later.AchievedSince(&earlier); !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
