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
	// recent is how long a refusal or a drop still marks its feed.
	recent     = 2 * time.Minute
	maxBrokers = 1000
)

// route is the health of one kind of push.
type route struct {
	path     string
	lastOK   time.Time // the latest push that was taken
	lastUsed time.Time // the latest that held a client

	problem   string
	problemAt time.Time
	drops     map[string]drops // by broker
}

// drops is a plugin's count of the pushes that it could not forward, since it started.
type drops struct {
	count       int64
	rose, heard time.Time
}

func (r *route) accepted(p *parcel, got receipt) {
	r.path, r.lastOK = p.route, p.at
	if got.clients > 0 {
		r.lastUsed = p.at
	}
	if len(got.skipped) > 0 {
		r.complain(p.at, fmt.Sprintf("From %s: %s", p.sender, strings.Join(got.skipped[:min(len(got.skipped), 3)], " ")))
	}
	r.noteDrops(p)
}

// noteDrops goes by broker id, since brokers may share an address. A push with no
// client in it does not say the id, and the next will bring the same count.
func (r *route) noteDrops(p *parcel) {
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
		d.rose = p.at
	}
	d.count, d.heard = int64(count), p.at
	r.drops[broker] = d
}

func (r *route) complain(at time.Time, sentence string) { r.problem, r.problemAt = sentence, at }

func (r *route) feed(kind cluster.FeedKind, clients int, now time.Time) cluster.Feed {
	feed := cluster.Feed{Kind: kind, Name: r.path, State: cluster.SourceOK, Clients: clients, LastOK: r.lastOK}
	var sentences []string
	switch {
	case clients > 0:
		sentences = append(sentences, fmt.Sprintf("Hearing from %s.", human.Count(clients, "client")))
	case r.lastOK.After(r.lastUsed) && now.Sub(r.lastOK) <= recent:
		sentences = append(sentences, "Pushes arrive, but hold no Kafka client metrics that Rackpulse knows.")
	case !r.lastOK.IsZero():
		sentences = append(sentences, fmt.Sprintf("Nothing has arrived for %s.", human.Duration(now.Sub(r.lastOK))))
	}
	if now.Sub(r.problemAt) <= recent || r.lastOK.IsZero() {
		feed.State, sentences = cluster.SourcePartial, append(sentences, r.problem)
	}
	if dropped, lately := r.dropped(now); dropped > 0 {
		sentences = append(sentences, fmt.Sprintf("The brokers have dropped %s of their clients' pushes since they started.", human.Int(dropped)))
		if lately {
			feed.State = cluster.SourcePartial
		}
	}
	if clients == 0 {
		feed.State = cluster.SourceFailed
		if now.Sub(r.lastOK) > remembered && now.Sub(r.problemAt) > remembered {
			feed.State = cluster.SourceOff // no longer in use
		}
	}
	feed.Detail = strings.Join(sentences, " ")
	return feed
}

func (r *route) dropped(now time.Time) (total int64, lately bool) {
	for broker, d := range r.drops {
		if now.Sub(d.heard) > remembered {
			delete(r.drops, broker)
			continue
		}
		total, lately = total+d.count, lately || now.Sub(d.rose) <= recent
	}
	return total, lately
}
