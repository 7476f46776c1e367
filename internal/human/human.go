// Package human formats quantities the same way everywhere, escapes untrusted text
// for pages and terminals, and reads the names of time zones.
package human

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// Duration uses seconds up to ten minutes, the usual unit of Kafka's timeouts, and
// larger units above that: "412 ms", "281 s", "25 min", "3.5 h".
func Duration(d time.Duration) string {
	switch {
	case d == 0:
		return "0 s"
	case d < time.Second:
		return Number(float64(d)/float64(time.Millisecond)) + " ms"
	case d < 10*time.Minute:
		return Number(d.Seconds()) + " s"
	case d < 2*time.Hour:
		return Number(d.Minutes()) + " min"
	case d < 48*time.Hour:
		return Number(d.Hours()) + " h"
	}
	return Number(d.Hours()/24) + " days"
}

// Number keeps a decimal only below ten, two below one, and groups thousands.
func Number(v float64) string {
	size := math.Abs(v)
	switch {
	case size >= 10:
		return Int(int64(math.Round(v)))
	case size >= 1:
		return strconv.FormatFloat(math.Round(v*10)/10, 'f', -1, 64)
	case v > 0 && v < 0.005:
		return "<0.01"
	}
	return strconv.FormatFloat(math.Round(v*100)/100, 'f', -1, 64)
}

// Decimal groups thousands, and keeps the given number of decimals: "1,234.50".
func Decimal(v float64, decimals int) string {
	text := strconv.FormatFloat(v, 'f', decimals, 64)
	whole, _, _ := strings.Cut(text, ".")
	n, err := strconv.ParseInt(whole, 10, 64)
	if err != nil || n == 0 { // Int would lose the sign of -0.5
		return text
	}
	return Int(n) + text[len(whole):]
}

// Int groups thousands: "1,234,567".
func Int(n int64) string { return string(appendInt(make([]byte, 0, maxIntLength), n)) }

const maxIntLength = len("-9,223,372,036,854,775,808")

func appendInt(text []byte, n int64) []byte {
	digits := strconv.AppendInt(make([]byte, 0, maxIntLength), n, 10)
	for i, digit := range digits {
		text = append(text, digit)
		if left := len(digits) - 1 - i; left > 0 && left%3 == 0 && digit != '-' {
			text = append(text, ',')
		}
	}
	return text
}

// Bytes uses binary units: "1.5 MiB".
func Bytes(n float64) string {
	units := []string{"B", "KiB", "MiB", "GiB", "TiB", "PiB"}
	for math.Abs(n) >= 1024 && len(units) > 1 {
		n, units = n/1024, units[1:]
	}
	return Number(n) + " " + units[0]
}

// Percent formats a share between 0 and 1.
func Percent(share float64) string { return Number(share*100) + "%" }

// Count joins a number to a noun whose plural takes an s: "1 group", "3 groups".
func Count[N ~int | ~int32 | ~int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return string(appendInt(make([]byte, 0, maxIntLength), int64(n))) + " " + noun + "s"
}

// TimeZone reads UTC or an IANA name. It refuses "Local", which differs between machines,
// and an abbreviation such as EST, which ignores daylight saving time.
func TimeZone(name string) (*time.Location, bool) {
	if strings.EqualFold(name, "UTC") {
		return time.UTC, true
	}
	zone, err := time.LoadLocation(name)
	return zone, err == nil && strings.Contains(name, "/")
}
