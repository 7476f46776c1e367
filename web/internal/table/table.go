// Package table searches, sorts, folds and pages rows by what a URL asks for.
// Only the rows of one page ever become cells.
package table

import (
	"net/url"
	"slices"
	"strings"

	"github.com/a-h/templ"
)

// unfolded is how many rows show even when all is well, so that a calm table
// still has figures in it.
const unfolded = 12

// Spec describes a table of Ts.
type Spec[T any] struct {
	ID      string // see Listing.ID
	Noun    string // one row, with a plural in s
	Columns []Column[T]
	// Words returns what a search looks in besides the text columns. It may be nil.
	Words func(*T) []string
	// Order is the order until a column is chosen: worst first. Ties, and all rows
	// if it is nil, stay as they were given.
	Order func(a, b *T) int
	// Calm picks the rows that may fold into a count, and CalmAs says what they
	// are: "with nothing wrong". It may be nil.
	Calm   func(*T) bool
	CalmAs string
}

// Table is one page of rows, ready to render.
type Table struct {
	Listing
	Noun    string
	Headers []Header
	Rows    [][]templ.Component

	Folded   int // rows left out as calm
	FoldedAs string
	Unfold   string // links to the table with them in

	// CSV holds the headings and every matching row, of all pages. It is set only if the URL
	// asks for this table's Download.
	CSV [][]string
}

// Apply returns the page of items that u asks for. It leaves items as they are.
func (s Spec[T]) Apply(u *url.URL, items []T) (*Table, error) {
	rows := make([]*T, len(items))
	for i := range items {
		rows[i] = &items[i]
	}
	return s.ApplyTo(u, rows)
}

// ApplyTo is Apply for rows that were picked from a larger list. It overwrites
// the slice, but not what it points to.
func (s Spec[T]) ApplyTo(u *url.URL, rows []*T) (*Table, error) {
	listing, err := ParseListing(u, s.ID)
	if err != nil {
		return nil, err
	}
	t := &Table{Listing: listing, Noun: s.Noun, FoldedAs: s.CalmAs}
	by, err := s.parseSort(t.param("sort"), u.Query().Get(t.param("sort")))
	if err != nil {
		return nil, err
	}

	if t.Search != "" {
		needle := strings.ToLower(t.Search)
		rows = slices.DeleteFunc(rows, func(row *T) bool { return !s.matches(row, needle) })
	}
	switch {
	case by.column != nil:
		slices.SortStableFunc(rows, by.compare)
	case s.Order != nil:
		slices.SortStableFunc(rows, s.Order)
	}
	if u.Query().Get(DownloadParam) == t.Anchor() {
		t.CSV = s.csv(rows)
	}
	// Whoever searches or sorts is asking about every row.
	if s.Calm != nil && t.Search == "" && by.column == nil && !u.Query().Has(t.param("all")) && len(rows) > unfolded {
		kept := unfolded + len(slices.DeleteFunc(rows[unfolded:], s.Calm))
		t.Folded, t.Unfold = len(rows)-kept, t.link("all", "1")
		rows = rows[:kept]
	}

	t.SetTotal(len(rows))
	t.Headers = s.headers(&t.Listing, by)
	_, last := t.Shown()
	for _, row := range rows[t.Page().Offset:last] {
		cells := make([]templ.Component, len(s.Columns))
		for i, column := range s.Columns {
			cells[i] = column.Cell(row)
		}
		t.Rows = append(t.Rows, cells)
	}
	return t, nil
}

func (s Spec[T]) matches(row *T, needle string) bool {
	holds := func(text string) bool { return strings.Contains(strings.ToLower(text), needle) }
	for _, column := range s.Columns {
		if column.Text != nil && holds(column.Text(row)) {
			return true
		}
	}
	return s.Words != nil && slices.ContainsFunc(s.Words(row), holds)
}
