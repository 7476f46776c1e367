package metrics

import (
	"bufio"
	"fmt"
	"iter"
	"strconv"
	"strings"
	"unicode/utf8"
)

// page streams gauges in Prometheus's text format. A registry would first build
// and sort them all in memory, which a series for each partition makes dear: see
// BenchmarkScrape.
type page struct {
	out   *bufio.Writer
	views []view

	name, cluster string // of the samples being written
}

// family begins a metric, and yields each cluster for its samples.
func (p *page) family(name, help string) iter.Seq[*view] {
	return func(yield func(*view) bool) {
		fmt.Fprintf(p.out, "# HELP %s %s\n# TYPE %[1]s gauge\n", name, help)
		for i := range p.views {
			p.name, p.cluster = name, p.views[i].Name
			if !yield(&p.views[i]) {
				return
			}
		}
	}
}

// sample writes one line. Its labels are pairs of a name and any text.
func (p *page) sample(value int64, labels ...string) {
	line := append(p.out.AvailableBuffer(), p.name...)
	line = appendLabel(append(line, '{'), "cluster", p.cluster)
	for i := 0; i < len(labels); i += 2 {
		line = appendLabel(append(line, ','), labels[i], labels[i+1])
	}
	line = strconv.AppendInt(append(line, "} "...), value, 10)
	_, _ = p.out.Write(append(line, '\n')) // fails only once the scraper has gone
}

var escapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func appendLabel(line []byte, name, value string) []byte {
	line = append(append(line, name...), `="`...)
	if !plain(value) {
		value = escapes.Replace(label(value))
	}
	return append(append(line, value...), '"')
}

// plain reports whether text is sure to need no escape, as nearly all does not.
func plain(text string) bool {
	for _, c := range []byte(text) {
		if c >= utf8.RuneSelf || c == '\\' || c == '"' || c == '\n' {
			return false
		}
	}
	return true
}
