package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/insight"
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
	// Send goes to all readers, or to only those addresses if there are any. Its error is stored and
	// shown, so it must hold no secret.
	Send(ctx context.Context, r *Report, only []string) error
}

// Destination is a channel with the report that it gets.
type Destination struct {
	Channel
	Team string // empty for the whole report
}

// deliverAll makes the attempts that are due, oldest report first. One that cannot be made holds up
// no other.
func (p *Publisher) deliverAll(ctx context.Context) error {
	if len(p.Destinations) == 0 {
		return nil
	}
	c := p.Cluster()
	entries, err := p.Generator.Reports(ctx, c.Name)
	if err != nil {
		return err
	}
	for _, entry := range slices.Backward(entries) {
		for _, to := range p.Destinations {
			err = cmp.Or(err, p.deliver(ctx, c, &entry, to))
		}
	}
	return err
}

// deliveryTo returns the record of a destination, which may be under a former name of its team. A
// team that was skipped under one name may have been sent its report under another.
func (e *Entry) deliveryTo(c *insight.Cluster, to Destination) Delivery {
	found := Delivery{Channel: to.Name(), Team: Text(to.Team)}
	for _, d := range e.Deliveries {
		same := d.Channel == to.Name() && (d.Team == "") == (to.Team == "") && sameTeam(c, string(d.Team), to.Team)
		if same && (found.State == "" || found.State == Skipped) {
			found = d
		}
	}
	return found
}

// due reports whether it is time for an attempt. A skipped team is looked for again, as the config
// may have been given its former name.
func (d *Delivery) due() bool {
	waited := time.Since(d.At.Truncate(pollInterval))
	return d.State == "" || d.State == Retrying && waited >= backoff(d.Attempts) || d.State == Skipped && waited >= maxRetry
}

func (p *Publisher) deliver(ctx context.Context, c *insight.Cluster, e *Entry, to Destination) error {
	d := e.deliveryTo(c, to)
	record := func(ctx context.Context) error {
		return p.Generator.SaveDelivery(ctx, c.Name, e.Period.FirstDay, e.Revision, d)
	}
	wanted := e.Withheld == "" && !e.Superseded && time.Since(e.MadeAt) < maxSendAge
	switch {
	case d.State == Retrying && !wanted:
		d.State = Failed
		return record(ctx)
	case !wanted, !d.due():
		return nil
	}

	lastFailure := d.Failure
	d.At, d.Failure = time.Now().Truncate(time.Second), ""
	r, err := p.Generator.Report(ctx, c.Name, e.Period.FirstDay, e.Revision)
	if err == nil && to.Team != "" {
		r, err = p.Generator.teamReport(ctx, c, r, to.Team, d.At)
	}
	if _, absent := errors.AsType[*MissingError](err); absent {
		d.State, d.Failure = Skipped, failureOf(err)
		return record(ctx)
	}
	if err != nil {
		return err
	}
	d.State, d.Attempts = Unconfirmed, d.Attempts+1
	if err := record(ctx); err != nil {
		return err
	}

	d.finish(p.sendOnceReplicated(ctx, to, r, d.Missed))
	log := p.Log.With("week", string(e.Period.FirstDay), "revision", e.Revision, "channel", d.Channel, "team", to.Team)
	if d.State == Sent {
		log.Info("sent the weekly report")
	}
	if d.Failure != "" && d.Failure != lastFailure {
		log.Error("the weekly report has not reached all its readers", "error", string(d.Failure), "retrying", d.State == Retrying)
	}
	return record(context.WithoutCancel(ctx))
}

// sendOnceReplicated waits until the record of the attempt is in the replica. Otherwise a
// machine that is lost just after sending would be restored without it, and send again.
func (p *Publisher) sendOnceReplicated(ctx context.Context, to Channel, r *Report, only []string) error {
	if err := p.Generator.AwaitReplica(ctx); err != nil {
		return fmt.Errorf("held back, so that a restore cannot send it twice: %w", err)
	}
	// Shutdown must not interrupt the send, or its outcome would be unknown.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), sendTimeout)
	defer cancel()
	return to.Send(ctx, r, only)
}

// finish records the outcome of an attempt. Readers that a mail has reached never get it again.
func (d *Delivery) finish(err error) {
	if err == nil {
		d.State, d.Missed = Sent, nil
		return
	}
	d.State, d.Failure = Retrying, failureOf(err)
	if partial, ok := errors.AsType[*send.PartialError](err); ok {
		d.Missed = partial.Addresses
		if !partial.Temporary {
			d.State = Sent
		}
	}
}

func failureOf(err error) Text { return Text(Text(err.Error()).Short(maxFailureLength)) }

func backoff(attempts int) time.Duration { return min(firstRetry<<min(attempts-1, 10), maxRetry) }
