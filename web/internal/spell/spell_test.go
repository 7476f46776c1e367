package spell_test

import (
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/web/internal/spell"
)

func TestSpelling(t *testing.T) {
	now := time.Date(2026, 3, 9, 12, 0, 0, 0, time.UTC)
	for want, got := range map[string]string{
		"$0":              spell.Money(0, "USD"),
		"<$0.01":          spell.Money(0.001, "USD"),
		"€12.30":          spell.Money(12.3, "EUR"),
		"CHF 1,235":       spell.Money(1234.5, "CHF"),
		"≤ 45 s":          spell.Duration(cluster.Infer(45*time.Second, cluster.AtMost, "")).Text,
		"at least 1,000":  spell.Records(cluster.Infer[int64](1000, cluster.AtLeast, "")).Words(),
		"unknown":         spell.Records(cluster.Figure[int64]{Value: 7}).Text,
		"Unknown: ask":    spell.Forecast(cluster.Missing[time.Duration]("ask")).Help(),
		"never":           spell.Forecast(cluster.Missing[time.Duration]("never at this rate")).Text,
		"just now":        spell.Ago(now.Add(time.Minute), now),
		"5 min ago":       spell.Ago(now.Add(-310*time.Second), now),
		"11:00:00 UTC":    spell.Moment(now.Add(-time.Hour).In(time.FixedZone("", 3600)), now),
		"8 Mar 12:00 UTC": spell.Moment(now.Add(-24*time.Hour), now),
		`a\xff\u0000é`:    spell.Name("a\xff\x00é"),
		`" "`:             spell.Name(" "),
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
