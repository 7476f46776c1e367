package scrape

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rackpulse/rackpulse/collector/internal/promtext"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

const oneClient = `kafka_consumer_last_poll_seconds_ago{client_id="billing-1"} 4` + "\n"

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func newScraper(t *testing.T, urls ...string) *Scraper {
	t.Helper()
	return newScraperOf(t, Config{Targets: urls})
}

func newScraperOf(t *testing.T, config Config) *Scraper {
	t.Helper()
	s, err := New(config, time.Minute)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

// cycleUntil runs cycles until every feed is in that state, and returns their
// details together.
func cycleUntil(t *testing.T, s *Scraper, state cluster.SourceState) ([]cluster.Client, string) {
	t.Helper()
	clients, feeds := cycleWhile(t, s, func(_ []cluster.Client, feeds []cluster.Feed) bool {
		return slices.ContainsFunc(feeds, func(f cluster.Feed) bool { return f.State != state })
	})
	return clients, fmt.Sprint(feeds)
}

func cycleWhile(t *testing.T, s *Scraper, waiting func([]cluster.Client, []cluster.Feed) bool) ([]cluster.Client, []cluster.Feed) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		s.Begin()
		clients, feeds := s.Clients(t.Context())
		if !waiting(clients, feeds) {
			return clients, feeds
		}
		if time.Now().After(deadline) {
			t.Fatalf("still waiting, with %+v from %+v", clients, feeds)
		}
	}
}

func TestClientsDropOutWithTheirSourceAndReturn(t *testing.T) {
	var down atomic.Bool
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		if down.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		fmt.Fprint(w, oneClient)
	})
	s := newScraper(t, url, url)
	for range 2 {
		down.Store(false)
		clients, _ := cycleUntil(t, s, cluster.SourceOK)
		if len(clients) != 1 || clients[0].Source != url || !slices.Equal(clients[0].Hosts, []string{"127.0.0.1"}) {
			t.Errorf("clients are %+v", clients)
		}
		down.Store(true)
		clients, feeds := cycleUntil(t, s, cluster.SourceFailed)
		if len(clients) != 0 || !strings.Contains(feeds, "answered 503") {
			t.Errorf("clients are %+v with %+v", clients, feeds)
		}
	}
}

func TestCredentialsAreSentButNeverShown(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		switch {
		case user != "secret-user" || password != "secret-password":
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/moved":
			http.Redirect(w, r, "http://"+r.Host+"/metrics", http.StatusFound)
		case r.URL.Path == "/broken":
			panic(http.ErrAbortHandler)
		default:
			fmt.Fprint(w, oneClient)
		}
	})
	base := strings.Replace(url, "//", "//secret-user:secret-password@", 1)

	clients, working := cycleUntil(t, newScraper(t, base+"/moved?token=secret-1", base+"/moved?token=secret-2"), cluster.SourceOK)
	if len(clients) != 2 || clients[0].Source == clients[1].Source {
		t.Errorf("clients are %+v, want one from each of two sources", clients)
	}
	_, broken := cycleUntil(t, newScraper(t, base+"/broken?token=secret"), cluster.SourceFailed)
	shown := fmt.Sprint(clients, working, broken)
	for _, malformed := range []string{"http://u:secret%zz@app", "http://u:1/secret@app", "u:secret@app:9404"} {
		_, err := New(Config{Targets: []string{malformed}}, time.Second)
		if err == nil {
			t.Errorf("accepted %s", malformed)
		}
		shown += fmt.Sprint(err)
	}
	if strings.Contains(shown, "secret") {
		t.Errorf("showed a secret: %s", shown)
	}
}

func TestRefusals(t *testing.T) {
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("followed a redirect to another server") })
	for phrase, handler := range map[string]http.HandlerFunc{
		"another host":            func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, elsewhere, http.StatusFound) },
		"too many times":          func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/", http.StatusFound) },
		"no Kafka client metrics": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "up 1\n") },
		"bytes in one line": func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, strings.Repeat("x", 2*promtext.MaxLineBytes))
		},
		"limit of 32 MiB": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			endless, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
			comment := []byte(strings.Repeat("#", 1<<16) + "\n")
			for err := error(nil); err == nil; {
				_, err = endless.Write(comment)
			}
		},
	} {
		t.Run(phrase, func(t *testing.T) {
			clients, feeds := cycleUntil(t, newScraper(t, serve(t, handler)), cluster.SourceFailed)
			if len(clients) != 0 || !strings.Contains(feeds, phrase) {
				t.Errorf("clients are %+v with %+v", clients, feeds)
			}
		})
	}
}

// delayed answers after the duration that is the URL's path.
type delayed struct{ scrapes *atomic.Int64 }

func (d delayed) RoundTrip(r *http.Request) (*http.Response, error) {
	d.scrapes.Add(1)
	delay, err := time.ParseDuration(r.URL.Path[1:])
	if err != nil {
		return nil, err
	}
	select {
	case <-time.After(delay):
		return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(oneClient))}, nil
	case <-r.Context().Done():
		return nil, r.Context().Err()
	}
}

func TestSlowTargetsAreFreshAndDelayNoCycle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const cycles, fast = 10, 20 * time.Millisecond
		s := newScraper(t, "http://127.0.0.1/20ms", "http://127.0.0.1/2s", "http://127.0.0.1/1h")
		var scrapes atomic.Int64
		s.client.Transport = delayed{&scrapes}

		for cycle := range cycles {
			began := time.Now()
			s.Begin()
			clients, feeds := s.Clients(t.Context())
			if waited := time.Since(began); waited > maxWait || cycle > 0 && waited > fast {
				t.Errorf("cycle %d waited %v", cycle, waited)
			}
			if cycle > 1 && (len(clients) != 2 || feeds[2].Detail != "It timed out.") {
				t.Errorf("cycle %d has %+v with %+v", cycle, clients, feeds)
			}
			for _, c := range clients {
				if age := time.Since(c.At); age > 2*time.Second {
					t.Errorf("in cycle %d, %s is %v old", cycle, c.Source, age)
				}
			}
			time.Sleep(time.Until(began.Add(s.interval)))
		}
		if n := scrapes.Load(); n > 3*(cycles+1) {
			t.Errorf("%d scrapes of 3 targets in %d cycles", n, cycles)
		}
	})
}
