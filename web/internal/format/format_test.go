package format_test

import (
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/web/internal/format"
)

func TestFormatting(t *testing.T) {
	now := time.Date(2026, 3, 9, 12, 0, 0, 0, time.UTC)
	for want, got := range map[string]string{
		"$0":              format.Money(0, "USD"),
		"<$0.01":          format.Money(0.001, "USD"),
		"€12.30":          format.Money(12.3, "EUR"),
		"CHF 1,235":       format.Money(1234.5, "CHF"),
		"≤ 45 s":          format.Duration(cluster.Infer(45*time.Second, cluster.AtMost, "")).Text,
		"at least 1,000":  format.Records(cluster.Infer[int64](1000, cluster.AtLeast, "")).InWords(),
		"unknown":         format.Records(cluster.Figure[int64]{Value: 7}).Text,
		"Unknown: ask":    format.Forecast(cluster.Missing[time.Duration]("ask")).Help(),
		"never":           format.Forecast(cluster.Missing[time.Duration]("never at this rate")).Text,
		"just now":        format.Ago(now.Add(time.Minute), now),
		"5 min ago":       format.Ago(now.Add(-310*time.Second), now),
		"11:00:00 UTC":    format.ShortTime(now.Add(-time.Hour).In(time.FixedZone("", 3600)), now),
		"8 Mar 12:00 UTC": format.ShortTime(now.Add(-24*time.Hour), now),
		`a\xff\u0000é`:    format.Name("a\xff\x00é"),
		`" "`:             format.Name(" "),
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
