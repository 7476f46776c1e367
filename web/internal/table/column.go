package table

import (
	"cmp"
	"strings"

	"github.com/a-h/templ"

	"github.com/rackpulse/rackpulse/web/internal/query"
)

// Column is one column of a table of Ts. It sorts by Number if that is set, else
// by Text, and not at all with neither.
type Column[T any] struct {
	Title   string
	Heading templ.Component // shown in place of Title, unless it is nil
	Cell    func(*T) templ.Component
	Text    func(*T) string
	Number  func(*T) (float64, bool) // false for unknown, which sorts last either way
	Right   bool                     // right-aligned
	// A CSV file gets the first of Fields, Value and Text that is set. A column of buttons
	// sets none. A search looks at Text, and at all the text that the file gets.
	Fields []Field[T]
	Value  func(*T) string // plain text, which may be untrusted
	// Appended follow the fields of every column, so that those of a released table keep their places.
	Appended []Field[T]
}

// key names the column in a URL.
func (c *Column[T]) key() string { return strings.ReplaceAll(strings.ToLower(c.Title), " ", "-") }

func (c *Column[T]) sortable() bool { return c.Text != nil || c.Number != nil }

// Header is the heading of a column.
type Header struct {
	Title   string
	Heading templ.Component // may be nil
	Right   bool
	Link    string // sorts by the column, or reverses its order; may be empty
	Sorted  string // "ascending", "descending" or empty
}

// sorting is a chosen order. Its zero value means that none was chosen.
type sorting[T any] struct {
	column     *Column[T]
	descending bool
}

// parseSort reads a column's key, with a minus before it for descending.
func (s Spec[T]) parseSort(param, value string) (sorting[T], error) {
	if value == "" {
		return sorting[T]{}, nil
	}
	key, descending := strings.CutPrefix(value, "-")
	var keys []string
	for i := range s.Columns {
		if column := &s.Columns[i]; column.sortable() {
			if column.key() == key {
				return sorting[T]{column, descending}, nil
			}
			keys = append(keys, column.key())
		}
	}
	return sorting[T]{}, query.NotOneOf(param, value, keys)
}

func (by sorting[T]) compare(a, b *T) int {
	direction := 1
	if by.descending {
		direction = -1
	}
	if by.column.Number == nil {
		return direction * cmp.Compare(by.column.Text(a), by.column.Text(b))
	}
	x, xKnown := by.column.Number(a)
	y, yKnown := by.column.Number(b)
	switch {
	case xKnown && yKnown:
		return direction * cmp.Compare(x, y)
	case xKnown:
		return -1
	case yKnown:
		return 1
	}
	return 0
}

func (s Spec[T]) headers(l *Listing, by sorting[T]) []Header {
	headers := make([]Header, len(s.Columns))
	for i := range s.Columns {
		column := &s.Columns[i]
		headers[i] = Header{Title: column.Title, Heading: column.Heading, Right: column.Right}
		if !column.sortable() {
			continue
		}
		descendNext := column.Number != nil // numbers sort largest first
		if column == by.column {
			descendNext, headers[i].Sorted = !by.descending, "ascending"
			if by.descending {
				headers[i].Sorted = "descending"
			}
		}
		key := column.key()
		if descendNext {
			key = "-" + key
		}
		headers[i].Link = l.link("sort", key)
	}
	return headers
}
