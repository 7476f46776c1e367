package web

import (
	"net/http"
	"sync"
)

// maxBuilding is how many pages and API answers are built at once. Building takes memory in
// proportion to the cluster, and is limited by CPU, so more at once would be no faster.
const maxBuilding = 4

// takeTurns returns a middleware that makes further readers wait. A turn ends when its answer
// begins, so a slow client holds up nobody. A scrape or a form never waits.
func takeTurns() func(http.Handler) http.Handler {
	building := make(chan struct{}, maxBuilding)
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost || r.URL.Path == "/metrics" {
				next.ServeHTTP(w, r)
				return
			}
			select {
			case building <- struct{}{}:
			case <-r.Context().Done():
				return
			}
			endTurn := sync.OnceFunc(func() { <-building })
			defer endTurn()
			next.ServeHTTP(turnWriter{w, endTurn}, r)
		})
	}
}

type turnWriter struct {
	http.ResponseWriter
	endTurn func()
}

func (w turnWriter) Write(p []byte) (int, error) {
	w.endTurn()
	return w.ResponseWriter.Write(p)
}

// Unwrap serves http.ResponseController.
func (w turnWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
