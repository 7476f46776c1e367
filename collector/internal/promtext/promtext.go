// Package promtext reads Prometheus and OpenMetrics text. It reads each line
// alone and ignores TYPE, which exporters get wrong, so that a bad line costs
// only itself.
package promtext

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/rackpulse/rackpulse/collector/internal/clientmetrics"
	"github.com/rackpulse/rackpulse/internal/human"
)

// MaxLineBytes is the longest line that is read.
const MaxLineBytes = 1 << 20

// maxNamedLines keeps the account of a page of nonsense short.
const maxNamedLines = 10

// Page is an account of some text.
type Page struct {
	Samples     int // well-formed lines among those that were checked
	Malformed   int
	OpenMetrics bool

	problems []string
}

// Skipped says, in sentences, which lines were malformed.
func (p Page) Skipped() []string {
	if rest := p.Malformed - len(p.problems); rest > 0 {
		return append(p.problems, fmt.Sprintf("Skipped %s.", human.Count(rest, "more malformed line")))
	}
	return p.problems
}

// Read adds the samples that are understood to reading. It does not look past
// the names of the others, which are most of a page.
func Read(text io.Reader, reading *clientmetrics.Reading) (Page, error) {
	return read(text, reading, false)
}

// Check is like [Read], but checks every line.
func Check(text io.Reader, reading *clientmetrics.Reading) (Page, error) {
	return read(text, reading, true)
}

func read(text io.Reader, reading *clientmetrics.Reading, everyLine bool) (page Page, err error) {
	lines := bufio.NewScanner(text)
	lines.Buffer(nil, MaxLineBytes)
	for number := 1; lines.Scan(); number++ {
		line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\uFEFF")))
		if len(line) == 0 || line[0] == '#' {
			page.OpenMetrics = page.OpenMetrics || string(line) == "# EOF"
			continue
		}
		name, rest, inBraces := cutName(line)
		metric, wanted := clientmetrics.Lookup(name)
		if !wanted && !everyLine {
			continue
		}
		var labels clientmetrics.Labels
		sample, err := parseSample(rest, inBraces, labels.Set)
		if len(name) == 0 {
			err = errNoName
		}
		if err != nil {
			if page.Malformed++; page.Malformed <= maxNamedLines {
				page.problems = append(page.problems, fmt.Sprintf("Skipped line %d: %v.", number, err))
			}
			continue
		}
		page.Samples++
		if wanted {
			if err := reading.Add(metric, labels, sample); err != nil {
				return page, err
			}
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return page, &clientmetrics.LimitError{Limit: MaxLineBytes, Of: "bytes in one line"}
	}
	return page, lines.Err()
}
