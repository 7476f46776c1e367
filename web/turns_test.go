package web

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

// stalledClient is a client that reads nothing until it is closed.
type stalledClient struct {
	http.ResponseWriter
	closed chan struct{}
}

func (c stalledClient) Write(p []byte) (int, error) {
	<-c.closed
	return len(p), nil
}

func TestOnlyAFewPagesAreBuiltAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var begun atomic.Int64
		built, closed := make(chan struct{}), make(chan struct{})
		defer close(closed)
		defer close(built)
		handler := takeTurns()(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			begun.Add(1)
			<-built
			_, _ = w.Write([]byte("page"))
		}))
		load := func(method, path string) {
			go handler.ServeHTTP(stalledClient{httptest.NewRecorder(), closed}, httptest.NewRequest(method, path, nil))
		}
		wantBegun := func(when string, want int64) {
			synctest.Wait()
			if got := begun.Load(); got != want {
				t.Errorf("%s, %d have begun, want %d", when, got, want)
			}
		}

		for range 20 {
			load(http.MethodGet, "/clusters/main/cost")
		}
		wantBegun("with 20 readers", maxBuilding)
		built <- struct{}{}
		wantBegun("while one is sent to a slow client", maxBuilding+1)
		load(http.MethodGet, "/metrics")
		load(http.MethodPost, "/clusters/main/alerts")
		wantBegun("with a scrape and a form", maxBuilding+3)
	})
}
