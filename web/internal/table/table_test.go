package table_test

import (
	"net/url"
	"slices"
	"testing"

	"github.com/a-h/templ"
	"pgregory.net/rapid"

	"github.com/rackpulse/rackpulse/web/internal/table"
)

type row struct {
	ID    int
	Value int // negative for unknown
}

// cell lets a test read back which row a cell came from.
type cell struct {
	templ.Component
	row
}

var spec = table.Spec[row]{
	ID: "rows",
	Columns: []table.Column[row]{{
		Title:  "The value",
		Number: func(r *row) (float64, bool) { return float64(r.Value), r.Value >= 0 },
		Cell:   func(r *row) templ.Component { return cell{row: *r} },
	}},
	Foldable: func(r *row) bool { return r.Value%2 == 0 },
}

func anyRows(t *rapid.T) []row {
	rows := make([]row, rapid.IntRange(0, 3*table.PageSize).Draw(t, "length"))
	for i := range rows {
		rows[i] = row{i, rapid.IntRange(-1, 9).Draw(t, "value")}
	}
	return rows
}

// walk follows Next from link, and returns every row shown and the last page.
func walk(t *rapid.T, link string, rows []row) (shown []row, page *table.Table) {
	for ; link != ""; link = page.Next() {
		u, err := url.Parse(link)
		if err != nil {
			t.Fatal(err)
		}
		page = spec.Apply(u, rows)
		if page.Err != nil {
			t.Fatal(page.Err)
		}
		for _, cells := range page.Rows {
			shown = append(shown, cells[0].(cell).row)
		}
	}
	return shown, page
}

func TestPagesShowEachRowOnceInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rows := anyRows(t)
		given := slices.Clone(rows)
		values, sort := []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}, "the-value"
		if rapid.Bool().Draw(t, "descending") {
			slices.Reverse(values)
			sort = "-" + sort
		}
		var want []row
		for _, v := range append(values, -1) {
			want = append(want, slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r.Value != v })...)
		}
		if shown, _ := walk(t, "/?rows-sort="+sort, rows); !slices.Equal(shown, want) || !slices.Equal(rows, given) {
			t.Fatalf("shown %v, want %v", shown, want)
		}
	})
}

func TestFoldingHidesOnlyFoldableRowsAndCountsThem(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rows := anyRows(t)
		shown, page := walk(t, "/", rows)
		if len(shown)+page.Folded != len(rows) {
			t.Fatalf("%d shown and %d folded of %d", len(shown), page.Folded, len(rows))
		}
		for _, r := range rows {
			if !spec.Foldable(&r) && !slices.Contains(shown, r) {
				t.Fatalf("%v is hidden", r)
			}
		}
		if page.Folded > 0 {
			if all, _ := walk(t, page.Unfold, rows); !slices.Equal(all, rows) {
				t.Fatalf("unfolding shows %v", all)
			}
		}
	})
}
