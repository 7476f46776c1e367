package api_test

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/go-chi/chi/v5"
	"github.com/google/go-cmp/cmp"

	"github.com/rackpulse/rackpulse/internal/testkit/openapitest"
	"github.com/rackpulse/rackpulse/web/internal/api"
)

var update = flag.Bool("update", false, "rewrite docs/openapi.json")

func served() []byte {
	response := httptest.NewRecorder()
	api.New(api.Options{}).ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/openapi.json", nil))
	return response.Body.Bytes()
}

var loadContract = sync.OnceValues(func() (*openapitest.Contract, error) { return openapitest.Load(context.Background(), served()) })

// contract is the served OpenAPI document. Every response in these tests is validated against it.
func contract(t *testing.T) *openapitest.Contract {
	t.Helper()
	c, err := loadContract()
	if err != nil {
		t.Fatalf("the OpenAPI document is not valid: %v\n%.300s", err, served())
	}
	return c
}

func TestTheCommittedDocumentIsCurrent(t *testing.T) {
	const path = "../../../docs/openapi.json"
	contract(t)
	var want bytes.Buffer
	if err := json.Indent(&want, served(), "", " "); err != nil {
		t.Fatal(err)
	}
	if *update {
		if err := os.WriteFile(path, want.Bytes(), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	got, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(got), want.String()); diff != "" {
		t.Errorf("docs/openapi.json is stale: run go generate ./web/internal/api (-committed +served):\n%s", diff)
	}
}

func TestEveryRouteIsDescribed(t *testing.T) {
	var routes []string
	err := chi.Walk(api.New(api.Options{}).(chi.Routes), func(_, path string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		if path != "/openapi.json" {
			routes = append(routes, "/api/v1"+path)
		}
		return nil
	})
	slices.Sort(routes)
	if diff := cmp.Diff(slices.Compact(routes), contract(t).Paths()); err != nil || diff != "" {
		t.Errorf("error %v; paths (-routed +described):\n%s", err, diff)
	}
}

func TestTheContractNoticesDrift(t *testing.T) {
	const path = "/api/v1/clusters"
	if err := contract(t).Check(path, http.StatusNotFound, []byte(`{"error": ""}`)); err != nil {
		t.Fatal(err)
	}
	for _, body := range []string{`{}`, `{"error": null}`, `{"error": 1}`, `{"error": "", "more": 1}`} {
		if contract(t).Check(path, http.StatusNotFound, []byte(body)) == nil {
			t.Errorf("%s passed", body)
		}
	}
}
