// Package push receives the metrics that clients, their agents and the broker's
// plugin send over HTTP, and holds the latest of each client for the collector.
package push

import (
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/rackpulse/rackpulse/collector/internal/clientmetrics"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
)

const (
	maxPerSecond = 10_000
	// maxBurst lets a full house of clients push in the same instant.
	maxBurst = clientmetrics.MaxClients
)

// Access says why a request may not push, in words for its sender. A nil one lets nobody.
type Access func(*http.Request) error

// Receiver serves one cluster's push routes. It is safe for concurrent use.
type Receiver struct {
	access   Access
	limiter  *rate.Limiter
	inFlight atomic.Int64
	inbox    *inbox
	astray   string // unless empty, what a sender is told in place of being heard
}

// New returns a receiver that has heard nothing.
func New(access Access) *Receiver {
	return &Receiver{access: access, limiter: rate.NewLimiter(maxPerSecond, maxBurst), inbox: newInbox()}
}

// Nowhere answers the pushes that name no cluster, with advice. Whoever may not push
// gets what any receiver would say, and so cannot tell which clusters exist.
func Nowhere(access Access, advice string) http.Handler {
	rc := New(access)
	rc.astray = advice
	return rc
}

// Clients returns the clients that have not gone quiet, and a feed for each route
// that has been used.
func (rc *Receiver) Clients() ([]cluster.Client, []cluster.Feed) { return rc.inbox.read(time.Now()) }

// ServeHTTP takes a push to a path that ends in /v1/metrics, /librdkafka or /text.
func (rc *Receiver) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	respond := responder{w: w}
	p := parcel{route: r.URL.Path, sender: senderOf(r), at: time.Now(), dropped: r.Header.Get("Rackpulse-Dropped")}
	switch {
	case strings.HasSuffix(p.route, "/v1/metrics"):
		p.kind, respond.otlpType = cluster.OTLPFeed, otlpTypeOf(r)
		if p.dropped != "" {
			p.kind = cluster.PluginFeed
		}
	case strings.HasSuffix(p.route, "/librdkafka"):
		p.kind = cluster.LibrdkafkaFeed
	case strings.HasSuffix(p.route, "/text"):
		p.kind = cluster.TextFeed
	default:
		respond.refuse(refuse(http.StatusNotFound, "the push routes end in /v1/metrics, /librdkafka and /text"))
		return
	}
	if r.Method != http.MethodPost {
		respond.refuse(refuse(http.StatusMethodNotAllowed, "this route takes metrics by POST"))
		return
	}
	got, err := rc.receive(respond, r, &p)
	if err != nil {
		why := asRefusal(err)
		rc.inbox.noteRefusal(&p, why.reason)
		respond.refuse(why)
		return
	}
	respond.accept(got)
}

func (rc *Receiver) receive(respond responder, r *http.Request, p *parcel) (receipt, error) {
	if err := rc.admit(r); err != nil {
		return receipt{}, err
	}
	body := newBody(&rc.inFlight)
	defer body.release()
	if err := body.fill(respond.w, r); err != nil {
		return receipt{}, err
	}
	if err := p.unpack(body.content.Bytes(), respond.otlpType); err != nil {
		return receipt{}, err
	}
	return rc.inbox.deliver(p)
}

// admit checks access first, so that strangers learn nothing and use up no rate.
func (rc *Receiver) admit(r *http.Request) error {
	if rc.access == nil {
		return refuse(http.StatusForbidden, "pushes are turned off")
	}
	switch err := rc.access(r); {
	case err != nil:
		return refuse(http.StatusUnauthorized, "%v", err)
	case rc.astray != "":
		return refuse(http.StatusNotFound, "%s", rc.astray)
	case !rc.limiter.Allow():
		return refuse(http.StatusTooManyRequests, "more than the limit of %s pushes a second are arriving: push less often", human.Int(maxPerSecond))
	}
	return nil
}
