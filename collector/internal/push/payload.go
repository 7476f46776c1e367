package push

import (
	"bytes"
	"errors"
	"net/http"
	"net/netip"
	"time"

	"github.com/rackpulse/rackpulse/collector/internal/clientmetrics"
	"github.com/rackpulse/rackpulse/collector/internal/otlp"
	"github.com/rackpulse/rackpulse/collector/internal/promtext"
	"github.com/rackpulse/rackpulse/collector/internal/rdkafka"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// maxLines limits the time that a push of text takes, as others may be waiting for it.
const maxLines = 1_000_000

// payload is one push request, the reports decoded from it, and what became of them.
type payload struct {
	kind    cluster.FeedKind
	route   string
	sender  string // an IP address
	at      time.Time
	dropped string // the plugin's Rackpulse-Dropped header
	// otlpType is the media type of an OTLP request and its response. It is empty for
	// other requests, which are answered in text.
	otlpType string

	reports  []*clientmetrics.Report
	accepted int      // reports that were stored
	rejected int      // samples that were not
	skipped  []string // sentences that say what was left out
}

func (p *payload) decode(content []byte) (err error) {
	var reading clientmetrics.Reading
	switch {
	case p.kind == cluster.LibrdkafkaFeed:
		err = rdkafka.Read(content, &reading)
	case p.kind == cluster.TextFeed && bytes.Count(content, []byte("\n")) > maxLines:
		err = &clientmetrics.LimitError{Limit: maxLines, Of: "lines"}
	case p.kind == cluster.TextFeed:
		var page promtext.Page
		page, err = promtext.Check(bytes.NewReader(content), &reading)
		p.skipped = page.Skipped()
		if err == nil && page.Samples == 0 && page.Malformed > 0 {
			err = errors.New("no line of it is Prometheus text")
		}
	case p.otlpType == otlp.JSON:
		err = otlp.ReadJSON(content, &reading)
	case p.otlpType == otlp.Protobuf:
		err = otlp.ReadProtobuf(content, &reading)
	default:
		err = refuse(http.StatusUnsupportedMediaType, "OTLP needs a Content-Type of %s or %s", otlp.Protobuf, otlp.JSON)
	}
	if err != nil {
		return err
	}
	p.reports, p.skipped = reading.Reports(), append(p.skipped, reading.Skipped()...)
	p.rejected = reading.SkippedSamples()
	if len(p.reports) > 0 && p.kind == cluster.OTLPFeed && p.reports[0].Forwarded() {
		p.kind = cluster.PluginFeed
	}
	return nil
}

func senderOf(r *http.Request) string {
	remote, err := netip.ParseAddrPort(r.RemoteAddr)
	if err != nil {
		return ""
	}
	return remote.Addr().WithZone("").Unmap().String()
}
