package scrape

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

func TestTargetsShareOneLimitOnMemory(t *testing.T) {
	var clients atomic.Int64
	page := func(w http.ResponseWriter, _ *http.Request) {
		for i := range clients.Load() {
			fmt.Fprintf(w, "kafka_consumer_last_poll_seconds_ago{client_id=\"%d\"} 4\n", i)
		}
	}
	s := newScraper(t, serve(t, page), serve(t, page))
	s.memory.Limit = 1 << 20

	clients.Store(1200) // one such page fits, and two do not
	cycleWhile(t, s, func(_ []cluster.Client, feeds []cluster.Feed) bool {
		return !strings.Contains(fmt.Sprint(feeds), "limit of 1 MiB of clients and series in memory, together with the other targets")
	})
	clients.Store(600)
	for range 3 { // a page that is replaced no longer counts
		cycleWhile(t, s, func(got []cluster.Client, _ []cluster.Feed) bool { return len(got) != 1200 })
	}
}

func TestALongJSONValueIsRefused(t *testing.T) {
	s := newScraper(t, serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"cmdline": [%q]}`, strings.Repeat("x", 8<<20))
	}))
	if _, details := cycleUntil(t, s, cluster.SourceFailed); !strings.Contains(details, "limit of 1,048,576 bytes in one JSON value") {
		t.Error(details)
	}
}

func TestATargetFileThatExpandsTooFarIsRefused(t *testing.T) {
	text := "- targets: [&t " + strings.Repeat("x", 100_000) + strings.Repeat(", *t", 200) + "]"
	if _, _, err := parseTargetFile([]byte(text)); !strings.Contains(fmt.Sprint(err), "limit of 16 MiB") {
		t.Errorf("the error is %.200v", err)
	}
}
