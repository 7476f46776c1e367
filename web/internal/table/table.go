// Package table searches, sorts, folds and pages rows as a URL asks, and exports them as
// CSV. Only the rows of one page are rendered.
package table

import (
	"cmp"
	"iter"
	"net/url"
	"slices"
	"strings"

	"github.com/a-h/templ"
)

// minUnfolded is how many rows always show, so that a healthy table is not empty.
const minUnfolded = 12

// Spec describes a table of Ts.
type Spec[T any] struct {
	ID      string // see Listing.ID
	Noun    string // names one row; adding "s" must give its plural
	Columns []Column[T]
	// SearchText returns what a search matches besides the text of the columns. It may be nil.
	SearchText func(*T) []string
	// Order is the default order, worst first. Ties keep their given order, as do all rows
	// if it is nil.
	Order func(a, b *T) int
	// Foldable picks the rows that may be replaced by a count. It may be nil. FoldedAs
	// describes them: "with nothing wrong".
	Foldable func(*T) bool
	FoldedAs string
}

// Table is one page of rows, ready to render.
type Table struct {
	Listing
	Noun    string
	Headers []Header
	Rows    [][]templ.Component

	Folded   int // rows replaced by a count
	FoldedAs string
	Unfold   string // links to the table with all rows

	// CSV yields the headings and every matching row, of all pages. It is set only if the URL
	// asks for this table's Download.
	CSV iter.Seq[[]string]
}

// Apply returns the page of items that u asks for. It leaves items as they are.
func (s Spec[T]) Apply(u *url.URL, items []T) *Table {
	rows := make([]*T, len(items))
	for i := range items {
		rows[i] = &items[i]
	}
	return s.ApplyTo(u, rows)
}

// ApplyTo is Apply for rows that were picked from a larger list. It overwrites
// the slice, but not what it points to.
func (s Spec[T]) ApplyTo(u *url.URL, rows []*T) *Table {
	t := &Table{Listing: parseListing(u, s.ID), Noun: s.Noun, FoldedAs: s.FoldedAs}
	by, err := s.parseSort(t.param("sort"), u.Query().Get(t.param("sort")))
	t.Err = cmp.Or(t.Err, err)
	if t.Err != nil {
		return t
	}

	if t.Search != "" {
		matches := s.matcher(t.Search)
		rows = slices.DeleteFunc(rows, func(row *T) bool { return !matches(row) })
	}
	switch {
	case by.column != nil:
		slices.SortStableFunc(rows, by.compare)
	case s.Order != nil:
		slices.SortStableFunc(rows, s.Order)
	}
	if u.Query().Get(DownloadParam) == t.Anchor() {
		t.CSV = s.csv(slices.Clone(rows)) // folding overwrites them
	}
	// A search or a chosen order shows every row.
	if s.Foldable != nil && t.Search == "" && by.column == nil && !u.Query().Has(t.param("all")) && len(rows) > minUnfolded {
		kept := minUnfolded + len(slices.DeleteFunc(rows[minUnfolded:], s.Foldable))
		t.Folded, t.Unfold = len(rows)-kept, t.link("all", "1")
		rows = rows[:kept]
	}

	t.Headers = s.headers(&t.Listing, by)
	for _, row := range pageOf(&t.Listing, rows) {
		cells := make([]templ.Component, len(s.Columns))
		for i, column := range s.Columns {
			cells[i] = column.Cell(row)
		}
		t.Rows = append(t.Rows, cells)
	}
	return t
}

// matcher returns a function that reports whether a search finds a row.
func (s Spec[T]) matcher(search string) func(*T) bool {
	var texts []func(*T) string
	for _, column := range s.Columns {
		if column.Text != nil && (column.Fields != nil || column.Value != nil) { // or else a field has it
			texts = append(texts, column.Text)
		}
	}
	for _, field := range s.fields() {
		if field.text != nil {
			texts = append(texts, field.text)
		}
	}
	needle := strings.ToLower(search)
	contains := func(text string) bool { return strings.Contains(strings.ToLower(text), needle) }
	return func(row *T) bool {
		return slices.ContainsFunc(texts, func(text func(*T) string) bool { return contains(text(row)) }) ||
			s.SearchText != nil && slices.ContainsFunc(s.SearchText(row), contains)
	}
}
