package report

import (
	"context"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/send"
)

const (
	sendTimeout = 20 * time.Second
	// A failed delivery is retried after a minute, with the delay doubling up to an hour, until the
	// report is maxSendAge old.
	firstRetry, maxRetry = time.Minute, time.Hour
	maxSendAge           = 7 * day
	maxFailureLength     = 300
)

// Channel is a way to send a report.
type Channel interface {
	// Name identifies the channel in the archive's delivery records.
	Name() string
	// Send's error is stored and shown, so it must hold no secret.
	Send(context.Context, *Report) error
}

// deliverAll makes the attempts that are due, oldest report first.
func (p *Publisher) deliverAll(ctx context.Context) error {
	if len(p.Channels) == 0 {
		return nil
	}
	cluster := p.Cluster().Name
	entries, err := p.Generator.Reports(ctx, cluster)
	if err != nil {
		return err
	}
	for _, entry := range slices.Backward(entries) {
		for _, channel := range p.Channels {
			if err := p.deliver(ctx, cluster, &entry, channel); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *Publisher) deliver(ctx context.Context, cluster string, e *Entry, channel Channel) error {
	d := Delivery{Channel: channel.Name()}
	if i := slices.IndexFunc(e.Deliveries, func(other Delivery) bool { return other.Channel == d.Channel }); i >= 0 {
		d = e.Deliveries[i]
	}
	record := func(ctx context.Context) error {
		return p.Generator.SaveDelivery(ctx, cluster, e.Period.FirstDay, e.Revision, d)
	}
	wanted := e.Withheld == "" && !e.Superseded && time.Since(e.MadeAt) < maxSendAge
	due := d.Attempts == 0 || d.State == Retrying && time.Since(d.At.Truncate(pollInterval)) >= backoff(d.Attempts)
	switch {
	case d.State == Retrying && !wanted:
		d.State = Failed
		return record(ctx)
	case !wanted, !due:
		return nil
	}

	r, err := p.Generator.Report(ctx, cluster, e.Period.FirstDay, e.Revision)
	if err != nil {
		return err
	}
	lastFailure := d.Failure
	d = Delivery{Channel: d.Channel, State: Unconfirmed, Attempts: d.Attempts + 1, At: time.Now().Truncate(time.Second)}
	if err := record(ctx); err != nil {
		return err
	}

	// Shutdown must not interrupt the send, or its outcome would be unknown.
	ctx = context.WithoutCancel(ctx)
	limited, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	log := p.Log.With("week", string(e.Period.FirstDay), "revision", e.Revision, "channel", d.Channel)
	if err = channel.Send(limited, r); err != nil {
		d.Failure = Text(Text(err.Error()).Short(maxFailureLength))
	}
	if send.Delivered(err) {
		d.State = Sent
		log.Info("sent the weekly report")
	} else {
		d.State = Retrying
	}
	if err != nil && d.Failure != lastFailure {
		log.Error("the weekly report has not reached all its readers", "error", string(d.Failure), "retrying", d.State == Retrying)
	}
	return record(ctx)
}

func backoff(attempts int) time.Duration { return min(firstRetry<<min(attempts-1, 10), maxRetry) }
