package app_test

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"

	"github.com/rackpulse/rackpulse/internal/testkit/openapitest"
)

// checkOpenAPI requests every route in the demo's OpenAPI document, and validates each
// response against it.
func (s server) checkOpenAPI(finding string) {
	const demo = "/api/v1/clusters/demo"
	_, document := s.get("/api/v1/openapi.json")
	contract := must(openapitest.Load(s.t.Context(), document))

	// first returns the query string of the first item's page, which its API route also takes.
	first := func(list string) string {
		s.await("/demo/"+list, func(a apiResponse) bool { return a.Total > 0 })
		_, body := s.get(demo + "/" + list)
		var lists map[string]json.RawMessage
		var items []struct{ URL string }
		if err := cmp.Or(json.Unmarshal(body, &lists), json.Unmarshal(lists[list], &items)); err != nil {
			s.t.Fatal(err)
		}
		return "?" + must(url.Parse(items[0].URL)).RawQuery
	}
	examples := map[string]string{
		"/group":                "/group" + first("groups"),
		"/heartbeats/group":     "/heartbeats/group" + first("groups"),
		"/polls/group":          "/polls/group" + first("groups"),
		"/service":              "/service" + first("services"),
		"/topic":                "/topic" + first("topics"),
		"/batching/topic":       "/batching/topic" + first("topics"),
		"/batching/what-if":     "/batching/what-if" + first("topics"),
		"/producer":             "/producer" + first("producers"),
		"/findings":             "/findings?state=all",
		"/findings/{id}":        "/findings/" + finding,
		"/findings/{id}/series": "/findings/" + finding + "/series",
		"/reports/{id}":         "/reports/latest",
	}
	for _, path := range contract.Paths() {
		if !contract.Reads(path) {
			continue
		}
		if route, ok := strings.CutPrefix(path, "/api/v1/clusters/{cluster}"); ok {
			path = demo + cmp.Or(examples[route], route)
		}
		status, body := s.get(path)
		if status != http.StatusOK {
			s.t.Errorf("%s gave %d, so it may need an example: %s", path, status, body)
		}
		if err := contract.Check(must(url.Parse(path)).Path, status, body); err != nil {
			s.t.Error(err)
		}
	}
}
