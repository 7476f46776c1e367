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

// Listing is the search and page number of one list, read from the URL. Tables use it,
// and so do lists that the store searches and pages.
type Listing struct {
	// ID distinguishes the lists of one page. It prefixes their parameters, and is
	// empty for a page's main list.
	ID     string
	Search string
	Total  int // of rows over all pages

	url  *url.URL
	page int // from 1
}

// ParseListing reads the state of the list with that id.
func ParseListing(u *url.URL, id string) (Listing, error) {
	l := Listing{ID: id, url: u, page: 1}
	values := u.Query()
	l.Search = strings.TrimSpace(values.Get(l.SearchParam()))
	if len(l.Search) > maxSearch {
		return l, &query.Error{Name: l.SearchParam(), Value: l.Search, Want: "at most 500 bytes long"}
	}
	if text := values.Get(l.param("page")); text != "" {
		page, err := strconv.Atoi(text)
		if err != nil || page < 1 || page > lastPage {
			return l, &query.Error{Name: l.param("page"), Value: text, Want: "a page number from 1 to a million"}
		}
		l.page = page
	}
	return l, nil
}

// Page returns the part of the list to show.
func (l *Listing) Page() history.Page {
	return history.Page{Limit: PageSize, Offset: (l.page - 1) * PageSize}
}

// SetTotal records the length of the list. It reports whether the page had to
// move back, as when a list has shrunk under an old link.
func (l *Listing) SetTotal(total int) (moved bool) {
	l.Total = total
	last := max(1, (total+PageSize-1)/PageSize)
	moved = l.page > last
	l.page = min(l.page, last)
	return moved
}

// Shown returns the positions of the page's first and last rows, counting from 1.
func (l *Listing) Shown() (first, last int) {
	offset := l.Page().Offset
	return min(offset+1, l.Total), min(offset+PageSize, l.Total)
}

// Visible reports whether the list has rows, or a search that the user must be able to clear.
func (l *Listing) Visible() bool { return l.Total > 0 || l.Search != "" }

// SearchPage returns l's page of the items whose text matches its search, and sets its total.
func SearchPage[T any](l *Listing, items []T, text func(T) string) []T {
	needle := strings.ToLower(l.Search)
	items = slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !strings.Contains(strings.ToLower(text(item)), needle) })
	l.SetTotal(len(items))
	_, last := l.Shown()
	return items[l.Page().Offset:last]
}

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
