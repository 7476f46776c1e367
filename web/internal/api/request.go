package api

import (
	"cmp"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/rackpulse/rackpulse/internal/auth"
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

// request is an API request whose common parameters have been checked. Every endpoint is
// one of its methods.
type request struct {
	*Options
	// View holds the whole cluster, and the team that the query names, if any.
	query.View
	cluster *insight.Cluster // that team's part of it; nil on a route that names none
	http    *http.Request
	id      string     // the {id} of the route
	query   url.Values // only the parameters that the route declares
	prefix  string     // goes before every path in a response
	page    history.Page
	now     time.Time
}

// serve checks a request against the route's declaration, and calls its endpoint.
func (rt route) serve(opts *Options, req *http.Request) (any, error) {
	if rt.mutates() && !auth.From(req.Context()).CanOperate() {
		return nil, &statusError{http.StatusForbidden, "only an operator may do this"}
	}
	values, err := rt.readQuery(req.URL.RawQuery)
	if err != nil {
		return nil, err
	}
	limit, limitErr := query.Int(values, "limit", defaultLimit, 1, maxLimit)
	offset, offsetErr := query.Int(values, "offset", 0, 0, maxOffset)
	if err := cmp.Or(limitErr, offsetErr); err != nil {
		return nil, err
	}
	r := request{
		Options: opts, http: req, id: chi.URLParam(req, "id"), query: values, prefix: query.Prefix(req.Context()),
		page: history.Page{Limit: limit, Offset: offset}, now: opts.Now(),
	}
	if rt.inCluster() {
		if err := r.selectCluster(chi.URLParam(req, "cluster")); err != nil {
			return nil, err
		}
	}
	return rt.handle(r)
}

// readQuery returns the parameters that the route declares, and checks those with choices.
func (rt route) readQuery(raw string) (url.Values, error) {
	given, err := url.ParseQuery(raw)
	if err != nil {
		return nil, badRequest("the query cannot be read (%v); percent-encode its values", err)
	}
	declared := url.Values{}
	for _, p := range rt.parameters {
		if p.In != "query" {
			continue
		}
		for _, value := range given[p.Name] {
			if value != "" && p.choices != nil && !slices.Contains(p.choices, value) {
				return nil, query.NotOneOf(p.Name, value, p.choices)
			}
			declared.Add(p.Name, value)
		}
	}
	return declared, nil
}

// selectCluster sets the request's cluster, filtered by the team in the query.
func (r *request) selectCluster(name string) (err error) {
	var names []string
	for _, c := range r.Present.Clusters() {
		if c.Name == name {
			r.Whole = c
			r.Team, err = query.ChooseTeamWithPast(r.http.Context(), r.Past, c, r.query.Get("team"))
			r.cluster = r.Narrow()
			return err
		}
		names = append(names, c.Name)
	}
	return notFound("there is no cluster %q; the clusters are: %s", name, strings.Join(names, ", "))
}

// kinds returns the values of the kind parameter that are not blank.
func (r request) kinds() []string {
	return slices.DeleteFunc(slices.Clone(r.query["kind"]), func(kind string) bool { return kind == "" })
}

// filter selects stored items by the team and by one kind.
func (r request) filter() (query.Filter, error) {
	if len(r.kinds()) > 1 {
		return query.Filter{}, badRequest("kind may be given only once here")
	}
	return query.Filter{View: r.View, Kind: cmp.Or(r.kinds()...)}, nil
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

// mapPage converts the items on the requested page.
func mapPage[T, U any](r request, items []T, convert func(*T) U) []U {
	return mapSlice(query.OnPage(r.page, items), convert)
}

// dataAge is embedded in every response about the current state.
type dataAge struct {
	CollectedAt *time.Time `json:"collected_at"`
	Stale       bool       `json:"stale" doc:"The figures are the last ones seen, and are too old to be treated as current"`
}

func ageOf(c *insight.Cluster, now time.Time) dataAge {
	return dataAge{CollectedAt: nullTime(c.At), Stale: c.Stale(now)}
}

func (r request) age() dataAge { return ageOf(r.cluster, r.now) }
