// Package push receives the metrics that clients, their agents and the broker's
// plugin send over HTTP, and holds the latest of each client for the collector.
package push

import (
	"bytes"
	"errors"
	"net/http"
	"net/netip"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/rackpulse/rackpulse/collector/internal/clientmetrics"
	"github.com/rackpulse/rackpulse/collector/internal/otlp"
	"github.com/rackpulse/rackpulse/collector/internal/promtext"
	"github.com/rackpulse/rackpulse/collector/internal/rdkafka"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
)

const (
	maxPerSecond = 10_000
	// maxBurst lets a full house of clients push in the same instant.
	maxBurst = clientmetrics.MaxClients
)

// Receiver serves one cluster's push routes. It is safe for concurrent use.
type Receiver struct {
	access   Access
	limiter  *rate.Limiter
	inFlight atomic.Int64
	inbox    *inbox
}

// New returns a receiver that has heard nothing.
func New(access Access) *Receiver {
	return &Receiver{access: access, limiter: rate.NewLimiter(maxPerSecond, maxBurst), inbox: newInbox()}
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
	// Access comes first, so that strangers do not use up the rate.
	if err := rc.access.check(r); err != nil {
		return receipt{}, err
	}
	if !rc.limiter.Allow() {
		return receipt{}, refuse(http.StatusTooManyRequests, "more than the limit of %s pushes a second are arriving: push less often", human.Int(maxPerSecond))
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

// parcel is one push.
type parcel struct {
	kind    cluster.FeedKind
	route   string
	sender  string // an IP address
	at      time.Time
	dropped string // the plugin's count, as sent

	reports []*clientmetrics.Report
	skipped []string
}

func (p *parcel) unpack(content []byte, otlpType string) (err error) {
	var reading clientmetrics.Reading
	switch {
	case p.kind == cluster.LibrdkafkaFeed:
		err = rdkafka.Read(content, &reading)
	case p.kind == cluster.TextFeed:
		var page promtext.Page
		page, err = promtext.Check(bytes.NewReader(content), &reading)
		if p.skipped = page.Skipped(); err == nil && page.Samples == 0 && page.Malformed > 0 {
			err = errors.New("no line of it is Prometheus text")
		}
	case otlpType == otlp.JSON:
		err = otlp.ReadJSON(content, &reading)
	case otlpType == otlp.Protobuf:
		err = otlp.ReadProtobuf(content, &reading)
	default:
		err = refuse(http.StatusUnsupportedMediaType, "OTLP needs a Content-Type of %s or %s", otlp.Protobuf, otlp.JSON)
	}
	p.reports, p.skipped = reading.Reports(), append(p.skipped, reading.Skipped()...)
	if len(p.reports) > 0 && p.kind == cluster.OTLPFeed && p.reports[0].Forwarded() {
		p.kind = cluster.PluginFeed
	}
	return err
}

func senderOf(r *http.Request) string {
	remote, err := netip.ParseAddrPort(r.RemoteAddr)
	if err != nil {
		return ""
	}
	return remote.Addr().WithZone("").Unmap().String()
}
