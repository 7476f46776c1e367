package push

import (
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
	drops     map[string]drops // by the broker's address
}

// drops is a plugin's count of the pushes that it could not forward.
type drops struct {
	count       uint32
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
	count, err := strconv.ParseUint(p.dropped, 10, 32)
	d, known := r.drops[p.sender]
	if err != nil || !known && len(r.drops) >= maxBrokers {
		return
	}
	// Brokers may share an address, so the highest count stands until it is old.
	if uint32(count) > d.count {
		d.rose = p.at
	}
	if uint32(count) >= d.count || p.at.Sub(d.heard) > recent {
		d.count, d.heard = uint32(count), p.at
	}
	r.drops[p.sender] = d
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
		total, lately = total+int64(d.count), lately || now.Sub(d.rose) <= recent
	}
	return total, lately
}
