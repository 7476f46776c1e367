package human_test

import (
	"math"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/human"
)

func TestFormats(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{human.Duration(0), "0 s"},
		{human.Duration(412 * time.Millisecond), "412 ms"},
		{human.Duration(2540 * time.Millisecond), "2.5 s"},
		{human.Duration(281 * time.Second), "281 s"},
		{human.Duration(25 * time.Minute), "25 min"},
		{human.Duration(210 * time.Minute), "3.5 h"},
		{human.Duration(7 * 24 * time.Hour), "7 days"},
		{human.Number(0.001), "<0.01"},
		{human.Number(0.256), "0.26"},
		{human.Number(9.96), "10"},
		{human.Number(1234.5), "1,235"},
		{human.Decimal(1234567.5, 2), "1,234,567.50"},
		{human.Decimal(999.996, 2), "1,000.00"},
		{human.Decimal(7300, 0), "7,300"},
		{human.Decimal(-0.5, 1), "-0.5"},
		{human.Int(-123456), "-123,456"},
		{human.Int(math.MinInt64), "-9,223,372,036,854,775,808"},
		{human.Bytes(1023), "1,023 B"},
		{human.Bytes(1.5 * (1 << 20)), "1.5 MiB"},
		{human.Percent(0.667), "67%"},
		{human.Count(1, "group"), "1 group"},
		{human.Count(1200, "group"), "1,200 groups"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}
