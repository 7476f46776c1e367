package textfile

import (
	"bytes"
	"encoding/csv"
	"io"
	"iter"
	"regexp"
	"slices"

	"github.com/rackpulse/rackpulse/internal/human"
)

// byteOrderMark is what makes Excel read the file as UTF-8.
const byteOrderMark = "\ufeff"

// CSV encodes rows as a file. Every untrusted cell must have gone through CSVText.
func CSV(rows [][]string) ([]byte, error) {
	var out bytes.Buffer
	err := WriteCSV(&out, slices.Values(rows))
	return out.Bytes(), err
}

// WriteCSV is CSV for rows that need not all be in memory.
func WriteCSV(w io.Writer, rows iter.Seq[[]string]) error {
	if _, err := io.WriteString(w, byteOrderMark); err != nil {
		return err
	}
	writer := csv.NewWriter(w)
	writer.UseCRLF = true
	for row := range rows {
		if err := writer.Write(row); err != nil {
			return err
		}
	}
	writer.Flush()
	return writer.Error()
}

var (
	// formula also matches after a semicolon, which is Excel's separator in many locales.
	formula = regexp.MustCompile(`(^|;)([\s\p{Z}"]*[=+\-@＝＋－＠])`)
	// convertible matches what a spreadsheet might turn into a number, a date or a boolean.
	convertible = regexp.MustCompile(`(?i)^[\s(.,\p{Sc}]*\d[\d\s.,:/%()+\-\p{Sc}]*(e[+-]?\d+|[ap]m?)?\s*$` +
		`|^[\d\s.,/-]*(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(r?uary|ch|il|e|y|ust|t|t?ember|ober)?[\d\s.,/-]*$` +
		`|^\s*(true|false)\s*$|^#[a-z/0]+[!?]?$`)
)

// CSVText keeps a name as text in a spreadsheet. One that would run as a formula gets
// an apostrophe; one that would become a value, as 007 or MAR-1 do, is written as
// a string constant, which shows unchanged.
func CSVText(name string) string {
	const longestConstant = 255
	text := formula.ReplaceAllString(human.Text(name), "$1'$2")
	switch {
	case !convertible.MatchString(text):
		return text
	case len(text) > longestConstant:
		return "'" + text
	}
	return `="` + text + `"`
}
