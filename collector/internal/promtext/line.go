package promtext

import (
	"bytes"
	"errors"
	"math"
	"strconv"
	"time"

	"github.com/rackpulse/rackpulse/collector/internal/clientmetrics"
)

// These errors never quote the line, because a URL may serve anything, even secrets.
var (
	errNoName = errors.New("it does not begin with a metric's name")
	errLabels = errors.New(`its labels are cut short or not written as {name="value"}`)
	errValue  = errors.New("its value is missing or not a number")
	errTime   = errors.New("what follows its value is not a timestamp")
)

// cutName finds the name in `name{...} 1`, `name 1` or `{"dotted.name",...} 1`.
func cutName(line []byte) (name, rest []byte, inBraces bool) {
	if line[0] == '{' {
		name, rest, _ = cutQuoted(trim(line[1:]))
		return name, bytes.TrimPrefix(trim(rest), []byte(",")), true
	}
	name, rest = cutWord(line)
	rest, inBraces = bytes.CutPrefix(trim(rest), []byte("{"))
	return name, rest, inBraces
}

// parseSample reads what follows a name.
func parseSample(rest []byte, inBraces bool, label func(name, value []byte)) (sample clientmetrics.Sample, err error) {
	if inBraces {
		rest, err = cutLabels(rest, label)
		if err != nil {
			return sample, err
		}
	}
	rest, _, _ = bytes.Cut(rest, []byte("#")) // an exemplar
	value, stamp := trim(rest), []byte(nil)
	if end := bytes.IndexAny(value, " \t"); end >= 0 {
		value, stamp = value[:end], bytes.TrimSpace(value[end:])
	}
	sample.Value, err = strconv.ParseFloat(string(value), 64)
	if err != nil {
		return sample, errValue
	}
	if len(stamp) > 0 {
		sample.At, err = parseTime(stamp)
	}
	return sample, err
}

// parseTime distinguishes Prometheus's milliseconds from OpenMetrics's seconds by
// magnitude, which works for the years 1973 to 5138.
func parseTime(stamp []byte) (time.Time, error) {
	const firstInMillis, lastInMillis = 1e11, 1e14
	t, err := strconv.ParseFloat(string(stamp), 64)
	switch {
	case err != nil || !(math.Abs(t) < lastInMillis):
		return time.Time{}, errTime
	case t <= 0:
		return time.Time{}, nil
	case t < firstInMillis:
		t *= 1000
	}
	return time.UnixMilli(int64(math.Round(t))), nil
}

// cutLabels reads up to and including the closing brace.
func cutLabels(text []byte, label func(name, value []byte)) (rest []byte, err error) {
	for {
		text = trim(text)
		if rest, closed := bytes.CutPrefix(text, []byte("}")); closed {
			return rest, nil
		}
		name, rest, quoted := cutQuoted(text)
		if !quoted {
			name, rest = cutWord(text)
		}
		rest, equals := bytes.CutPrefix(trim(rest), []byte("="))
		value, rest, quoted := cutQuoted(trim(rest))
		rest, comma := bytes.CutPrefix(trim(rest), []byte(","))
		if len(name) == 0 || !equals || !quoted || !comma && !bytes.HasPrefix(rest, []byte("}")) {
			return nil, errLabels
		}
		label(name, value)
		text = rest
	}
}

func cutWord(text []byte) (word, rest []byte) {
	for i, c := range text {
		letter := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || c == '_' || c == ':'
		if !letter && (i == 0 || c != '.' && c != '-' && (c < '0' || c > '9')) {
			return text[:i], text[i:]
		}
	}
	return text, nil
}

// cutQuoted returns the string that text begins with, unescaped in place.
func cutQuoted(text []byte) (value, rest []byte, ok bool) {
	if len(text) == 0 || text[0] != '"' {
		return nil, text, false
	}
	value = text[1:1]
	for i := 1; i < len(text); i++ {
		c := text[i]
		if c == '"' {
			return value, text[i+1:], true
		}
		if c == '\\' && i+1 < len(text) {
			i++
			c = text[i]
			if c == 'n' {
				c = '\n'
			}
		}
		value = append(value, c)
	}
	return nil, nil, false
}

func trim(text []byte) []byte {
	for len(text) > 0 && (text[0] == ' ' || text[0] == '\t') {
		text = text[1:]
	}
	return text
}
