package table

import (
	"net/url"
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

// Listing is the search and page of one list, as the URL gives them. It serves
// tables, and lists that the store searches and pages itself.
type Listing struct {
	// ID tells apart the lists of one page. It prefixes their parameters, and is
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

// Shown returns the positions of the page's first and last rows, from 1.
func (l *Listing) Shown() (first, last int) {
	offset := l.Page().Offset
	return min(offset+1, l.Total), min(offset+PageSize, l.Total)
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

// Carried is the rest of the page's state, for the search form to carry.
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
