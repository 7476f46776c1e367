package table

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/web/internal/query"
)

const (
	// PageSize is the most rows that a page shows.
	PageSize  = 50
	lastPage  = 1_000_000
	maxSearch = 500
)

// Listing is the search and page number of one list, read from the URL. It is part of
// every Table and List.
type Listing struct {
	// ID distinguishes the lists of one page. It prefixes their parameters, and is
	// empty for a page's main list.
	ID     string
	Search string
	Total  int // of rows over all pages
	// Err is a *query.Error if one of the list's parameters is bad. The list is then empty,
	// and rendering it returns this error.
	Err error

	url  *url.URL
	page int // from 1
}

func parseListing(u *url.URL, id string) Listing {
	l := Listing{ID: id, url: u}
	values := u.Query()
	l.page, l.Err = query.Int(values, l.param("page"), 1, 1, lastPage)
	l.Search = strings.TrimSpace(values.Get(l.SearchParam()))
	if len(l.Search) > maxSearch {
		l.Err = &query.Error{Name: l.SearchParam(), Value: l.Search, Want: "at most 500 bytes long"}
	}
	return l
}

// List is one page of items that are not shown as a table.
type List[T any] struct {
	Listing
	Items     []T
	Truncated bool // see query.Filtered
}

// Search returns the page of items that u asks for. A search matches their text.
func Search[T any](u *url.URL, id string, items []T, text func(T) string) *List[T] {
	l := &List[T]{Listing: parseListing(u, id)}
	if l.Err != nil {
		return l
	}
	needle := strings.ToLower(l.Search)
	items = slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !strings.Contains(strings.ToLower(text(item)), needle) })
	l.Items = pageOf(&l.Listing, items)
	return l
}

// Read returns the page of a stored list that u asks for, or the last page if that one is
// past the end. Its error is from read, and the list can still be rendered.
func Read[T any](u *url.URL, id string, read func(search string, page history.Page) (query.Filtered[T], error)) (*List[T], error) {
	l := &List[T]{Listing: parseListing(u, id)}
	if l.Err != nil {
		return l, nil
	}
	found, err := read(l.Search, l.bounds())
	if err == nil && l.setTotal(found.Total) {
		found, err = read(l.Search, l.bounds())
	}
	l.Items, l.Truncated = found.Items, found.Truncated
	return l, err
}

// pageOf sets l's total, and returns l's page of items.
func pageOf[T any](l *Listing, items []T) []T {
	l.setTotal(len(items))
	return query.OnPage(l.bounds(), items)
}

func (l *Listing) bounds() history.Page {
	return history.Page{Limit: PageSize, Offset: (l.page - 1) * PageSize}
}

// setTotal records the length of the list. It reports whether the page had to
// move back, as when a list has shrunk under an old link.
func (l *Listing) setTotal(total int) (moved bool) {
	l.Total = total
	last := max(1, (total+PageSize-1)/PageSize)
	moved = l.page > last
	l.page = min(l.page, last)
	return moved
}

// Shown returns the positions of the page's first and last rows, counting from 1.
func (l *Listing) Shown() (first, last int) {
	offset := l.bounds().Offset
	return min(offset+1, l.Total), min(offset+PageSize, l.Total)
}

// Visible reports whether the list has rows, an error, or a search that the user must be
// able to clear.
func (l *Listing) Visible() bool { return l.Total > 0 || l.Err != nil || l.Search != "" }

// Previous links to the page before, or is empty.
func (l *Listing) Previous() string {
	if l.page == 1 {
		return ""
	}
	return l.link("page", strconv.Itoa(l.page-1))
}

// Next links to the page after, or is empty.
func (l *Listing) Next() string {
	if l.page*PageSize >= l.Total {
		return ""
	}
	return l.link("page", strconv.Itoa(l.page+1))
}

// Anchor is the id of the element that holds the list.
func (l *Listing) Anchor() string { return l.param("list") }

// SearchParam names the search field.
func (l *Listing) SearchParam() string { return l.param("q") }

// SearchAction is where the search form submits.
func (l *Listing) SearchAction() string { return l.url.EscapedPath() + l.fragment() }

// Carried is the value of the search form's query.Carried field.
func (l *Listing) Carried() string { return query.Carry(l.url, l.SearchParam(), l.param("page")) }

// link changes one of the list's parameters, and starts again from page one.
func (l *Listing) link(name, value string) string {
	return query.With(l.url, l.param("page"), "", l.param(name), value) + l.fragment()
}

func (l *Listing) fragment() string {
	if l.ID == "" {
		return ""
	}
	return "#" + l.Anchor()
}

func (l *Listing) param(name string) string {
	if l.ID == "" {
		return name
	}
	return l.ID + "-" + name
}
