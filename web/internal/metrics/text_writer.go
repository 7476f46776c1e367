package metrics

import (
	"bufio"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// textWriter streams metrics in Prometheus's text format. A registry would first build
// and sort them all in memory, which is slow with a series for each partition: see
// BenchmarkScrape.
type textWriter struct {
	out   *bufio.Writer
	views []view

	start []byte // of each line of the current metric and cluster
	// These are the text before and after the partition's number: see beginPartitions.
	head, tail []byte
}

// only returns a writer for some of the clusters.
func (w *textWriter) only(keep func(*view) bool) *textWriter {
	return &textWriter{out: w.out, views: slices.DeleteFunc(slices.Clone(w.views), func(v view) bool { return !keep(&v) })}
}

// family begins a metric, and yields each cluster for its samples. A name that ends in
// _total is a counter's. It yields nothing once the scraper has disconnected.
func (w *textWriter) family(name, help string) iter.Seq[*view] {
	return func(yield func(*view) bool) {
		kind := "gauge"
		if strings.HasSuffix(name, "_total") {
			kind = "counter"
		}
		if _, err := fmt.Fprintf(w.out, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", name, help, kind); err != nil {
			return
		}
		for i := range w.views {
			w.start = appendLabel(append(append(w.start[:0], name...), '{'), "cluster", w.views[i].Name)
			if !yield(&w.views[i]) {
				return
			}
		}
	}
}

// sample writes one line. Its labels are pairs of a name and any text.
func (w *textWriter) sample(value int64, labels ...string) {
	w.endLine(strconv.AppendInt(w.startLine(labels), value, 10))
}

// floatSample is sample for a value that may have a fraction.
func (w *textWriter) floatSample(value float64, labels ...string) {
	w.endLine(strconv.AppendFloat(w.startLine(labels), value, 'f', -1, 64))
}

// beginPartitions sets the labels of the calls to partitionSample that follow. Nearly all
// lines are of a partition, so their labels are encoded once for each topic.
func (w *textWriter) beginPartitions(topic string, labels ...string) {
	w.head = append(appendLabels(append(w.head[:0], w.start...), labels), `,partition="`...)
	w.tail = append(appendLabel(append(w.tail[:0], `",`...), "topic", topic), "} "...)
}

func (w *textWriter) partitionSample(partition int32, value int64) {
	line := strconv.AppendInt(append(w.out.AvailableBuffer(), w.head...), int64(partition), 10)
	w.endLine(strconv.AppendInt(append(line, w.tail...), value, 10))
}

func (w *textWriter) startLine(labels []string) []byte {
	return append(appendLabels(append(w.out.AvailableBuffer(), w.start...), labels), "} "...)
}

func (w *textWriter) endLine(line []byte) {
	_, _ = w.out.Write(append(line, '\n')) // the next family sees the error
}

func appendLabels(line []byte, labels []string) []byte {
	for i := 0; i < len(labels); i += 2 {
		line = appendLabel(append(line, ','), labels[i], labels[i+1])
	}
	return line
}

var escapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func appendLabel(line []byte, name, value string) []byte {
	line = append(append(line, name...), `="`...)
	if mayNeedEscape(value) {
		value = escapes.Replace(label(value))
	}
	return append(append(line, value...), '"')
}

// mayNeedEscape is a fast check, which is false for nearly all label values.
func mayNeedEscape(text string) bool {
	for _, c := range []byte(text) {
		if c >= utf8.RuneSelf || c == '\\' || c == '"' || c == '\n' {
			return true
		}
	}
	return false
}

// label makes a name valid UTF-8, as label values must be, and keeps different names
// distinct: each invalid byte becomes U+FFFD and its hex code. The bytes of a real
// U+FFFD are escaped too, so that no name can equal another's escaped form.
func label(name string) string {
	if !strings.ContainsRune(name, utf8.RuneError) {
		return name
	}
	var escaped strings.Builder
	for name != "" {
		r, size := utf8.DecodeRuneInString(name)
		if r == utf8.RuneError {
			size = 1
			fmt.Fprintf(&escaped, "%c%02x", utf8.RuneError, name[0])
		} else {
			escaped.WriteRune(r)
		}
		name = name[size:]
	}
	return escaped.String()
}
