package push

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
)

const (
	// problemWindow is how long a refused or dropped push affects its feed's state.
	problemWindow = 2 * time.Minute
	maxBrokers    = 1000
)

// route is the health of one kind of push.
type route struct {
	path     string
	lastOK   time.Time // the latest accepted push
	lastUsed time.Time // the latest that held a client

	problem   string
	problemAt time.Time
	drops     map[string]drops // by broker
}

// drops is a plugin's count of the pushes that it could not forward, since it started.
type drops struct {
	count                  int64
	increasedAt, updatedAt time.Time
}

func (r *route) recordAccepted(p *payload) {
	r.path, r.lastOK = p.route, p.at
	if p.accepted > 0 {
		r.lastUsed = p.at
	}
	if len(p.skipped) > 0 {
		r.setProblem(p.at, fmt.Sprintf("From %s: %s", p.sender, strings.Join(p.skipped[:min(len(p.skipped), 3)], " ")))
	}
	r.recordDrops(p)
}

// recordDrops stores the plugin's drop count by broker id, since brokers may share an
// address. A push without clients has no broker id and is skipped; the count is
// cumulative, so the next push repeats it.
func (r *route) recordDrops(p *payload) {
	count, err := strconv.ParseUint(p.dropped, 10, 48)
	if err != nil || len(p.reports) == 0 {
		return
	}
	broker := cmp.Or(p.reports[0].Broker(), p.sender)
	d, known := r.drops[broker]
	if !known && len(r.drops) >= maxBrokers {
		return
	}
	if int64(count) > d.count {
		d.increasedAt = p.at
	}
	d.count, d.updatedAt = int64(count), p.at
	r.drops[broker] = d
}

func (r *route) setProblem(at time.Time, sentence string) { r.problem, r.problemAt = sentence, at }

func (r *route) feed(kind cluster.FeedKind, clients int, now time.Time) cluster.Feed {
	feed := cluster.Feed{Kind: kind, Name: r.path, State: cluster.SourceOK, Clients: clients, LastOK: r.lastOK}
	var sentences []string
	switch {
	case clients > 0:
		sentences = append(sentences, fmt.Sprintf("Receiving metrics from %s.", human.Count(clients, "client")))
	case r.lastOK.After(r.lastUsed) && now.Sub(r.lastOK) <= problemWindow:
		sentences = append(sentences, "Pushes arrive, but hold no Kafka client metrics that Rackpulse knows.")
	case !r.lastOK.IsZero():
		sentences = append(sentences, fmt.Sprintf("Nothing has arrived for %s.", human.Duration(now.Sub(r.lastOK))))
	}
	if now.Sub(r.problemAt) <= problemWindow || r.lastOK.IsZero() {
		feed.State, sentences = cluster.SourcePartial, append(sentences, r.problem)
	}
	if dropped, recently := r.dropped(now); dropped > 0 {
		sentences = append(sentences, fmt.Sprintf("The brokers have dropped %s of their clients' pushes since they started.", human.Int(dropped)))
		if recently {
			feed.State = cluster.SourcePartial
		}
	}
	if clients == 0 {
		feed.State = cluster.SourceFailed
		if now.Sub(r.lastOK) > retention && now.Sub(r.problemAt) > retention {
			feed.State = cluster.SourceOff // no longer in use
		}
	}
	feed.Detail = strings.Join(sentences, " ")
	return feed
}

func (r *route) dropped(now time.Time) (total int64, recently bool) {
	for broker, d := range r.drops {
		if now.Sub(d.updatedAt) > retention {
			delete(r.drops, broker)
			continue
		}
		total, recently = total+d.count, recently || now.Sub(d.increasedAt) <= problemWindow
	}
	return total, recently
}
