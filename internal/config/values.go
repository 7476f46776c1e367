package config

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// parser reads trimmed text. Its error says what is wrong and what would be
// right; the caller adds where the text came from.
type parser[T any] func(string) (T, error)

var (
	parseInterval = durationWithin("100ms", "1h")
	// The minimum also catches "13M", meant as months and read as minutes.
	parseRetention = durationWithin("1h", "3650d")
)

func parseText(text string) (string, error) {
	if text == "" {
		return "", errors.New("this cannot be empty")
	}
	return text, nil
}

// parseName reads a list item as one name, which may hold commas and spaces.
func parseName(text string) ([]string, error) {
	text, err := parseText(text)
	return []string{text}, err
}

// each returns a parser of items separated by commas or spaces.
func each[T any](parse parser[T]) parser[[]T] {
	return func(text string) (all []T, err error) {
		for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
			parsed, err := parse(item)
			if err != nil {
				return nil, err
			}
			all = append(all, parsed)
		}
		if all == nil {
			return nil, errors.New("this cannot be empty")
		}
		return all, nil
	}
}

// optional parses to a pointer, to distinguish an explicit zero from an absent key.
func optional[T any](parse parser[T]) parser[*T] {
	return func(text string) (*T, error) {
		parsed, err := parse(text)
		return &parsed, err
	}
}

// oneOf accepts one of the words, ignoring case and separators.
func oneOf[T ~string](words ...T) parser[T] {
	return func(text string) (T, error) {
		var names []string
		for _, word := range words {
			if normalizeKey(string(word)) == normalizeKey(text) {
				return word, nil
			}
			names = append(names, string(word))
		}
		return "", fmt.Errorf("%q is not one of %s", text, strings.Join(names, ", "))
	}
}

func parseSwitch(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, fmt.Errorf("%q is neither true nor false", text)
}

var clusterName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)

func parseClusterName(text string) (string, error) {
	if !clusterName.MatchString(text) {
		return "", fmt.Errorf("%q cannot be part of a URL: use up to 64 of a-z, A-Z, 0-9, '.', '_' and '-', beginning with a letter or digit", text)
	}
	return text, nil
}

func parseAmount(text string) (float64, error) {
	amount, err := strconv.ParseFloat(text, 64)
	if err != nil || amount < 0 || amount > 1e9 || math.IsNaN(amount) {
		return 0, fmt.Errorf("%q is not a price: write a plain number with a decimal point, such as 0.02", text)
	}
	return amount, nil
}

var currencyCode = regexp.MustCompile(`^[A-Za-z]{3}$`)

func parseCurrency(text string) (string, error) {
	if !currencyCode.MatchString(text) {
		return "", fmt.Errorf("%q is not a currency: write its three-letter code, such as USD or EUR", text)
	}
	return strings.ToUpper(text), nil
}

// unitSystem is the units of one kind of quantity, and a hint for errors.
type unitSystem struct {
	units map[string]float64
	hint  string
}

const day = 24 * time.Hour

var (
	durations = unitSystem{
		units: map[string]float64{
			"ms": float64(time.Millisecond),
			"s":  float64(time.Second), "sec": float64(time.Second),
			"m": float64(time.Minute), "min": float64(time.Minute),
			"h": float64(time.Hour), "hour": float64(time.Hour), "hours": float64(time.Hour),
			"d": float64(day), "day": float64(day), "days": float64(day),
			"w": float64(7 * day),
		},
		hint: "a duration: write a number with ms, s, m, h, d or w, such as 10s or 30d",
	}
	sizes = unitSystem{
		units: map[string]float64{
			"": 1, "b": 1,
			"kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12,
			"kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40,
		},
		hint: "a size: write a number of bytes, or one with KiB, MiB or GiB, such as 512KiB",
	}
	term = regexp.MustCompile(`^(\d*\.?\d+) *([a-z]+|$) *`)
)

// parse sums the terms of a quantity such as "1h 30m".
func (s unitSystem) parse(text string) (sum float64, ok bool) {
	for rest := strings.ToLower(text); rest != ""; {
		parts := term.FindStringSubmatch(rest)
		if parts == nil {
			return 0, false
		}
		number, err := strconv.ParseFloat(parts[1], 64)
		unit, known := s.units[parts[2]]
		if err != nil || !known {
			return 0, false
		}
		sum, rest = sum+number*unit, rest[len(parts[0]):]
	}
	return sum, text != ""
}

// within returns a parser for a range. The bounds are text, so that errors can quote them.
func within[T ~int64](s unitSystem, least, most string) parser[T] {
	low, _ := s.parse(least)
	high, _ := s.parse(most)
	return func(text string) (T, error) {
		quantity, ok := s.parse(text)
		switch {
		case !ok:
			return 0, fmt.Errorf("%q is not %s", text, s.hint)
		case quantity < low || quantity > high:
			return 0, fmt.Errorf("%q is out of range: use %s to %s", text, least, most)
		}
		return T(math.Round(quantity)), nil
	}
}

func durationWithin(least, most string) parser[time.Duration] {
	return within[time.Duration](durations, least, most)
}

func sizeWithin(least, most string) parser[int64] { return within[int64](sizes, least, most) }
