// Package push receives metrics over HTTP from clients, their agents and the broker
// plugin, and holds each client's latest report for the collector.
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
	// maxBurst lets the maximum number of clients push at the same instant.
	maxBurst = clientmetrics.MaxClients
)

// Access authorizes a push. Its error is sent to the client. A nil Access refuses
// every push.
type Access func(*http.Request) error

// Receiver serves one cluster's push routes. It is safe for concurrent use.
type Receiver struct {
	*registry
	access   Access
	limiter  *rate.Limiter
	inFlight atomic.Int64
	notFound string // if set, authorized pushes get a 404 with this message
}

// New returns an empty receiver.
func New(access Access) *Receiver {
	return &Receiver{access: access, limiter: rate.NewLimiter(maxPerSecond, maxBurst), registry: newRegistry()}
}

// NotFoundHandler answers pushes for an unknown cluster with 404 and the advice. An
// unauthorized sender gets the same response as from a real receiver, and so cannot
// learn which clusters exist.
func NotFoundHandler(access Access, advice string) http.Handler {
	rc := New(access)
	rc.notFound = advice
	return rc
}

// ServeHTTP takes a push to a path that ends in /v1/metrics, /librdkafka or /text.
func (rc *Receiver) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p := payload{route: r.URL.Path, sender: senderOf(r), at: time.Now(), dropped: r.Header.Get("Rackpulse-Dropped")}
	switch {
	case strings.HasSuffix(p.route, "/v1/metrics"):
		p.kind, p.otlpType = cluster.OTLPFeed, otlpTypeOf(r)
		if p.dropped != "" {
			p.kind = cluster.PluginFeed
		}
	case strings.HasSuffix(p.route, "/librdkafka"):
		p.kind = cluster.LibrdkafkaFeed
	case strings.HasSuffix(p.route, "/text"):
		p.kind = cluster.TextFeed
	default:
		writeRefusal(w, p.otlpType, refuse(http.StatusNotFound, "the push routes end in /v1/metrics, /librdkafka and /text"))
		return
	}
	if r.Method != http.MethodPost {
		writeRefusal(w, p.otlpType, refuse(http.StatusMethodNotAllowed, "this route takes metrics by POST"))
		return
	}
	if err := rc.receive(w, r, &p); err != nil {
		why := asRefusal(err)
		rc.recordRefusal(&p, why.reason)
		writeRefusal(w, p.otlpType, why)
		return
	}
	writeSuccess(w, &p)
}

func (rc *Receiver) receive(w http.ResponseWriter, r *http.Request, p *payload) error {
	if err := rc.admit(r); err != nil {
		return err
	}
	body := newBody(&rc.inFlight)
	defer body.release()
	if err := body.fill(w, r); err != nil {
		return err
	}
	return body.unpack(r.Context(), func(content []byte) error {
		if err := p.decode(content); err != nil {
			return err
		}
		return rc.add(p)
	})
}

// admit checks access first, so that an unauthorized sender learns nothing and does
// not use up the rate limit.
func (rc *Receiver) admit(r *http.Request) error {
	if rc.access == nil {
		return refuse(http.StatusForbidden, "pushes are turned off")
	}
	switch err := rc.access(r); {
	case err != nil:
		return refuse(http.StatusUnauthorized, "%v", err)
	case rc.notFound != "":
		return refuse(http.StatusNotFound, "%s", rc.notFound)
	case !rc.limiter.Allow():
		return refuse(http.StatusTooManyRequests, "more than the limit of %s pushes a second are arriving: push less often", human.Int(maxPerSecond))
	}
	return nil
}
