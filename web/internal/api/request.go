package api

import (
	"cmp"
	"io"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/query"
)

const (
	defaultLimit = 100
	maxLimit     = 1000
	maxOffset    = math.MaxInt32
	defaultRange = 24 * time.Hour
)

// request is an API request whose common parameters have been checked.
type request struct {
	// View holds the whole cluster, and the team that the query names, if any.
	query.View
	cluster *insight.Cluster // that team's part of it; nil on a route that names none
	id      string           // the {id} of the route
	query   url.Values
	body    io.ReadCloser
	baseURL string // see query.BaseURL
	prefix  string // goes before every path in a response
	page    history.Page
	now     time.Time
}

// narrow sets the request's cluster, filtered by the team in the query.
func (r *request) narrow(whole *insight.Cluster) error {
	name, ok := query.ChooseTeam(whole, r.query.Get("team"))
	if !ok {
		return badRequest("team must be %s, not %.80q", query.TeamChoices(whole), r.query.Get("team"))
	}
	r.View = query.View{Whole: whole, Team: name}
	r.cluster = r.Narrow()
	return nil
}

func parsePage(query url.Values) (history.Page, error) {
	limit, limitErr := parseInt(query, "limit", defaultLimit, 1, maxLimit)
	offset, offsetErr := parseInt(query, "offset", 0, 0, maxOffset)
	return history.Page{Limit: limit, Offset: offset}, cmp.Or(limitErr, offsetErr)
}

func parseInt(query url.Values, name string, fallback, least, most int) (int, error) {
	text := query.Get(name)
	if text == "" {
		return fallback, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < least || n > most {
		return 0, badRequest("%s must be a whole number from %d to %d, not %.80q", name, least, most, text)
	}
	return n, nil
}

// kinds reads the kind parameter, which may repeat.
func (r request) kinds(known []string) ([]string, error) {
	kinds := slices.DeleteFunc(slices.Clone(r.query["kind"]), func(kind string) bool { return kind == "" })
	for _, kind := range kinds {
		if !slices.Contains(known, kind) {
			return nil, badRequest("kind must be one of %s, not %.80q", strings.Join(known, ", "), kind)
		}
	}
	return kinds, nil
}

// filter selects stored items by the team, and by one of the known kinds.
func (r request) filter(known []string) (query.Filter, error) {
	kinds, err := r.kinds(known)
	if len(kinds) > 1 {
		err = badRequest("kind may be given only once here")
	}
	return query.Filter{View: r.View, Kind: strings.Join(kinds, "")}, err
}

// timeRange reads from and to. Without them it is the day that ends now.
func (r request) timeRange() (history.Range, error) {
	to, err := r.time("to", r.now)
	if err != nil {
		return history.Range{}, err
	}
	from, err := r.time("from", to.Add(-defaultRange))
	if err != nil {
		return history.Range{}, err
	}
	if from.After(to) {
		if r.query.Get("to") != "" {
			return history.Range{}, badRequest("from (%s) is after to (%s)", from.Format(time.RFC3339), to.Format(time.RFC3339))
		}
		to = from // the caller's clock may be ahead of ours
	}
	return history.Range{From: from, To: to}, nil
}

func (r request) time(name string, fallback time.Time) (time.Time, error) {
	text := r.query.Get(name)
	if text == "" {
		return fallback, nil
	}
	// The plus of an offset arrives as a space unless it was percent-encoded.
	t, err := time.Parse(time.RFC3339, strings.ReplaceAll(text, " ", "+"))
	if err != nil || t.Before(time.Unix(0, 0)) || t.UTC().Year() > 9999 {
		return t, badRequest("%s must be an RFC 3339 time since 1970, such as 2026-03-01T09:30:00Z, not %q", name, text)
	}
	return t, nil
}

// paging is embedded in every list response.
type paging struct {
	Total  int `json:"total"`
	Limit  int `json:"limit"`
	Offset int `json:"offset"`
}

func (r request) paging(total int) paging {
	return paging{Total: total, Limit: r.page.Limit, Offset: r.page.Offset}
}

// pageItems returns the items on the requested page.
func pageItems[T any](r request, items []T) []T {
	items = items[min(r.page.Offset, len(items)):]
	return items[:min(r.page.Limit, len(items))]
}

// dataAge is embedded in every response about the current state.
type dataAge struct {
	CollectedAt *time.Time `json:"collected_at"`
	Stale       bool       `json:"stale" doc:"The figures are the last ones seen, and too old to take as the present"`
}

func ageOf(c *insight.Cluster, now time.Time) dataAge {
	return dataAge{CollectedAt: nullTime(c.At), Stale: c.Stale(now)}
}

func (r request) age() dataAge { return ageOf(r.cluster, r.now) }
