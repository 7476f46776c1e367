package scrape

import (
	"bufio"
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/collector/internal/clientmetrics"
	"github.com/rackpulse/rackpulse/collector/internal/expvar"
	"github.com/rackpulse/rackpulse/collector/internal/promtext"
	"github.com/rackpulse/rackpulse/collector/internal/routing"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
)

// page is what one scrape read.
type page struct {
	clients []routing.Client
	stale   int // clients left out because their samples are old
	skipped []string
	at      time.Time
}

// fetch scrapes the target once.
func (t *target) fetch(ctx context.Context, client *http.Client) (page, error) {
	t.returnMemory() // the last page is about to be replaced
	response, err := t.get(ctx, client)
	if err != nil {
		return page{}, err
	}
	defer response.Body.Close()
	found := page{at: time.Now()} // exporters read their values just before they respond
	reading := clientmetrics.Reading{Keep: t.labelNames, Budget: t.memory}
	if t.kind == cluster.FederationFeed {
		reading.MaxBytes = maxScrapedBytes
	}
	skipped, err := readPage(response, &reading)
	t.heldBytes = reading.Bytes()
	if err != nil {
		t.returnMemory()
		return page{}, err
	}
	found.skipped = append(skipped, reading.Skipped()...)

	skew := clockSkew(response.Header, found.at)
	reports := reading.Reports()
	hosts := t.hostsOf(ctx, reports)
	cadences := map[string]clientmetrics.Cadence{}
	for i, report := range reports {
		report.AddProcessLabels(&t.labels)
		c := report.Client()
		c.Source, c.Hosts, c.At = t.sourceOf(report), hosts[i], found.at
		if !report.At.IsZero() {
			cadence := t.cadences[c.Source]
			cadence.Observe(report.At)
			cadences[c.Source] = cadence
			age := max(found.at.Add(skew).Sub(report.At), 0)
			if age > cadence.StaleAfter() {
				found.stale++
				continue
			}
			c.At, c.Period = found.at.Add(-age), cadence.Period()
		}
		found.clients = append(found.clients, t.routed(c, report))
	}
	t.cadences = cadences
	return found, nil
}

// returnMemory ends the charge for the target's latest page.
func (t *target) returnMemory() {
	t.memory.Return(t.heldBytes)
	t.heldBytes = 0
}

// readPage reads Prometheus text, or expvar's JSON, and says which lines it skipped.
func readPage(response *http.Response, reading *clientmetrics.Reading) (skipped []string, err error) {
	body := bufio.NewReader(response.Body)
	first, _ := body.Peek(1) // an error comes again with the next read
	if string(first) != "{" || !strings.HasPrefix(response.Header.Get("Content-Type"), "application/json") {
		text, err := promtext.Read(body, reading)
		return text.Skipped(), err
	}
	return nil, expvar.Read(body, reading)
}

// clockSkew returns how far the server's clock is ahead of the local one. The Date
// header is in whole seconds and takes time to arrive, so a small skew is ignored.
func clockSkew(header http.Header, now time.Time) time.Duration {
	date, err := http.ParseTime(header.Get("Date"))
	if ahead := date.Add(time.Second / 2).Sub(now); err == nil && ahead.Abs() > 3*time.Second {
		return ahead
	}
	return 0
}

// sourceOf returns a client's Source. Federation keeps the instance that Prometheus
// assigned. Other pages may also hold several processes, but their names are unique
// only within the page, so the target's name is added.
func (t *target) sourceOf(report *clientmetrics.Report) string {
	within := clientmetrics.Path(report.Process, report.Handle)
	if t.kind == cluster.FederationFeed && report.Process != "" {
		return within
	}
	return strings.TrimSpace(t.Name + " " + within)
}

func (t *target) feed(last *result, recent bool) cluster.Feed {
	feed := cluster.Feed{Kind: t.kind, Name: t.Name, State: cluster.SourceFailed, LastOK: last.lastOK}
	var sentences []string
	switch {
	case last.err != nil:
		sentences = append(sentences, "It "+cause(last.err)+".")
	case !recent:
		feed.State, feed.Detail = cluster.SourcePartial, "It has not answered yet."
		return feed
	case len(last.clients) > 0:
		feed.State, feed.Clients = cluster.SourceOK, len(last.clients)
		if len(last.skipped) > 0 {
			feed.State = cluster.SourcePartial
		}
		sentences = append(sentences, fmt.Sprintf("Read %s.", human.Count(feed.Clients, "client")))
	case last.stale == 0:
		sentences = append(sentences, "It has no Kafka client metrics that Rackpulse knows.")
	}
	if last.stale > 0 {
		sentences = append(sentences, fmt.Sprintf("Left out %s whose samples are old.", human.Count(last.stale, "client")))
	}
	feed.Detail = strings.Join(append(sentences, last.skipped[:min(len(last.skipped), 3)]...), " ")
	return feed
}
