package scrape

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rackpulse/rackpulse/collector/internal/clientmetrics"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

func TestFederationURL(t *testing.T) {
	for _, base := range []string{"/prom", "/prom/", "/prom/federate"} {
		url := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/prom/federate" || !slices.Equal(r.URL.Query()["match[]"], clientmetrics.Selectors()) {
				t.Errorf("asked for %s", r.URL)
			}
			fmt.Fprint(w, oneClient)
		})
		cycleUntil(t, newScraperOf(t, Config{Federate: []string{url + base}}), cluster.SourceOK)
	}
}

// prometheus has scraped two instances every 30 s since began, on a clock that is an
// hour ahead. The second stopped answering after a minute.
type prometheus struct{ began time.Time }

func (p prometheus) RoundTrip(*http.Request) (*http.Response, error) {
	const skew = time.Hour
	up := time.Since(p.began).Truncate(30 * time.Second)
	line := func(name, instance string, value int, scraped time.Duration) string {
		return fmt.Sprintf("kafka_consumer_%s{client_id=\"c\",instance=%q,pod=\"p%d\"} %d %d\n", name, instance, value, value, p.began.Add(skew+scraped).UnixMilli())
	}
	page := line("last_poll_seconds_ago", "192.0.2.1:9404", 1, up) +
		line("time_between_poll_max", "192.0.2.1:9404", 1, 0) +
		line("last_poll_seconds_ago", "192.0.2.2:9404", 2, min(up, time.Minute))
	header := http.Header{"Date": {time.Now().Add(skew).UTC().Format(http.TimeFormat)}}
	return &http.Response{StatusCode: http.StatusOK, Header: header, Body: io.NopCloser(strings.NewReader(page))}, nil
}

func TestFederationUsesEachSamplesTimestamp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		s := newScraperOf(t, Config{Federate: []string{"http://127.0.0.1"}})
		s.client.Transport = prometheus{began}
		runTo := func(end time.Duration) (clients []cluster.Client, feeds []cluster.Feed) {
			for time.Since(began) < end {
				time.Sleep(10 * time.Second)
				s.Begin()
				clients, feeds = s.Clients(t.Context())
			}
			return clients, feeds
		}

		clients, _ := runTo(80 * time.Second)
		if len(clients) != 2 {
			t.Fatalf("clients are %+v", clients)
		}
		for i, c := range clients {
			host := fmt.Sprint("192.0.2.", i+1)
			if c.Source != host+":9404" || !slices.Equal(c.Hosts, []string{host}) || c.Labels.Pod != fmt.Sprint("p", i+1) ||
				c.Period != 30*time.Second || (time.Since(c.At)-20*time.Second).Abs() > time.Second || c.PollGapMax.Known {
				t.Errorf("%v old: %+v", time.Since(c.At), c)
			}
		}
		clients, feeds := runTo(160 * time.Second)
		if len(clients) != 1 || clients[0].Source != "192.0.2.1:9404" || !strings.Contains(feeds[0].Detail, "Left out 1 client") {
			t.Errorf("clients are %+v from %+v", clients, feeds)
		}
	})
}

func TestReplicasOfAPrometheusGiveEachClientOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScraperOf(t, Config{Federate: []string{"http://127.0.0.1/a", "http://127.0.0.1/b"}})
		s.client.Transport = prometheus{time.Now()}
		s.Begin()
		if clients, feeds := s.Clients(t.Context()); len(clients) != 2 || feeds[0].Clients != 2 || feeds[1].Clients != 2 {
			t.Errorf("clients are %+v from %+v", clients, feeds)
		}
	})
}
