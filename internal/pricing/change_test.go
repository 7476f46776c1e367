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
	costly, cheap := crossing("costly", 10*gib), local("cheap", 90*gib)
	earlier := billAll(dollar, month(costly, cheap))
	half := month(crossing("costly", 5*gib), local("cheap", 45*gib))
	half.Observed /= 2

	for name, c := range map[string]struct {
		later pricing.Bill
		want  pricing.Change
	}{
		"the costly stream grows": {billAll(dollar, month(costly, costly, cheap)), pricing.Change{Total: 1000, Volume: 1000}},
		"a new stream":            {billAll(dollar, month(costly, cheap, crossing("new", gib))), pricing.Change{Total: 100, Volume: 100}},
		"a stream ends":           {billAll(dollar, month(cheap)), pricing.Change{Total: -1000, Volume: -1000}},
		"a fix":                   {billAll(dollar, month(local("costly", 10*gib), cheap)), pricing.Change{Total: -1000, Placement: -1000}},
		"half is observed":        {billAll(dollar, half), pricing.Change{Total: -500, Coverage: -500}},
		"all three": {
			billAll(pricing.Price{PerGiB: 2, Currency: "USD"}, month(crossing("costly", 15*gib), local("costly", 5*gib), cheap)),
			pricing.Change{Total: 2000, Volume: 1000, Placement: -500, Price: 1500},
		},
	} {
		if got, ok := c.later.ChangeSince(&earlier); !ok || got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}

	for name, later := range map[string]pricing.Bill{
		"another currency": billAll(pricing.Price{PerGiB: 1, Currency: "EUR"}, month(costly)),
		"nothing observed": billAll(dollar, history.Traffic{}),
		"nothing sized":    billAll(dollar, month(insight.Traffic{Volume: insight.Volume{Unsized: 1}})),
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
		earlier, later, unrepriced := billAll(was, randomTraffic(rng)), billAll(is, traffic), billAll(was, traffic)
		c, _ := later.ChangeSince(&earlier)
		if sum := c.Coverage + c.Volume + c.Placement + c.Price; sum != later.Total.Cents-earlier.Total.Cents || was == is && c.Price != 0 {
			t.Fatalf("%+v does not explain %d to %d", c, earlier.Total.Cents, later.Total.Cents)
		}
		// Check each part separately, so that none can just be the remainder.
		stretched := earlier.Total.Cost * float64(later.Observed) / float64(earlier.Observed)
		near(t, "price", c.Price.Amount(), later.Total.Cost-unrepriced.Total.Cost, 0.04)
		near(t, "volume and placement", (c.Volume + c.Placement).Amount(), unrepriced.Total.Cost-stretched, 0.04)
	}
}

func TestAchieved(t *testing.T) {
	earlier := billAll(dollar, month(
		crossing("fixed", 3*gib), local("fixed", gib),
		crossing("shrank", 8*gib), crossing("jitter", 66*gib), local("jitter", 34*gib),
		zoneUnknown(crossing("found", 9*gib)), crossing("lost", 9*gib), crossing("stopped", gib),
	))

	later := billAll(dollar, month(
		crossing("fixed", 2*gib), local("fixed", 6*gib),
		crossing("shrank", gib), crossing("jitter", 62*gib), local("jitter", 38*gib),
		local("found", 9*gib), zoneUnknown(crossing("lost", 9*gib)), local("new", gib),
	))

	want := []pricing.Achievement{{Group: "fixed", Team: "unattributed", Before: 0.75, After: 0.25, Saved: 4, Monthly: 4}}
	if got := later.AchievedSince(&earlier); !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
