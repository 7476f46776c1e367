package table

import (
	"iter"
	"slices"
	"strconv"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/textfile"
	"github.com/rackpulse/rackpulse/web/internal/query"
)

// DownloadParam asks a page for one of its tables as CSV.
const DownloadParam = "csv"

// Download links to the table as CSV, with its search and order.
func (t *Table) Download() string {
	return query.With(t.url, t.param("page"), "", DownloadParam, t.Anchor())
}

// Number is the type of a numeric figure.
type Number interface {
	~int | ~int32 | ~int64 | ~float64
}

// Field is a column of a CSV file. Its value is written as it is, so it must
// not be untrusted text.
type Field[T any] struct {
	Title string
	Value func(*T) string
	text  func(*T) string // what a search looks at; nil for a number or a time
}

// TextField holds text that may be untrusted.
func TextField[T any](title string, text func(*T) string) Field[T] {
	return Field[T]{Title: title, Value: func(row *T) string { return textfile.CSVText(text(row)) }, text: text}
}

// NumberField is empty where the number is unknown.
func NumberField[T any](title string, number func(*T) (float64, bool)) Field[T] {
	return Field[T]{Title: title, Value: func(row *T) string {
		if n, known := number(row); known {
			return strconv.FormatFloat(n, 'f', -1, 64)
		}
		return ""
	}}
}

// TimeField is in RFC 3339, and empty for the zero time.
func TimeField[T any](title string, at func(*T) time.Time) Field[T] {
	return Field[T]{Title: title, Value: func(row *T) string {
		if at(row).IsZero() {
			return ""
		}
		return at(row).UTC().Format(time.RFC3339)
	}}
}

// FigureFields returns a figure's unrounded value and its evidence. A duration
// is in seconds.
func FigureFields[T any, N Number](title string, figure func(*T) cluster.Figure[N]) []Field[T] {
	heading, unit := title, 1.0
	if _, ok := any(N(0)).(time.Duration); ok {
		heading, unit = title+" (s)", float64(time.Second)
	}
	bounds := map[cluster.Bound]string{cluster.AtMost: ", at most", cluster.AtLeast: ", at least", cluster.Estimate: ", an estimate"}
	return []Field[T]{
		NumberField(heading, func(row *T) (float64, bool) {
			value, known := figure(row).Get()
			return float64(value) / unit, known
		}),
		{Title: title + " evidence", Value: func(row *T) string {
			f := figure(row)
			return f.Evidence.String() + bounds[f.Bound]
		}},
	}
}

// AppendedInCSV moves a column's fields to the end of a CSV file.
func AppendedInCSV[T any](c Column[T]) Column[T] {
	c.Fields, c.Appended = []Field[T]{}, slices.Concat(c.fields(), c.Appended)
	return c
}

// csv yields the headings and one line for each row. A line is valid until the next.
func (s Spec[T]) csv(rows []*T) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		fields := s.fields()
		line := make([]string, len(fields))
		for i, field := range fields {
			line[i] = textfile.CSVText(field.Title)
		}
		if !yield(line) {
			return
		}
		for _, row := range rows {
			for i, field := range fields {
				line[i] = field.Value(row)
			}
			if !yield(line) {
				return
			}
		}
	}
}

// fields lists the columns of the CSV file.
func (s Spec[T]) fields() []Field[T] {
	var fields, appended []Field[T]
	for _, column := range s.Columns {
		fields, appended = append(fields, column.fields()...), append(appended, column.Appended...)
	}
	return append(fields, appended...)
}

func (c *Column[T]) fields() []Field[T] {
	switch {
	case c.Fields != nil:
		return c.Fields
	case c.Value != nil:
		return []Field[T]{TextField(c.Title, c.Value)}
	case c.Text != nil:
		return []Field[T]{TextField(c.Title, c.Text)}
	}
	return nil
}
