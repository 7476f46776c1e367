package clients

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/rackpulse/rackpulse/lab/internal/clients/wire"
)

const (
	defaultRecordBytes = 100
	// The longest timeout that a broker allows, so that a held transaction stays open.
	transactionTimeout = 15 * time.Minute
)

// ProducerSpec describes a producer: Java's on a JVM host, librdkafka's on a Python
// host. With neither Rate nor Count, it sends only on Send.
type ProducerSpec struct {
	ClientID string
	Topic    string
	// Partitions are written round-robin. If it is empty the library chooses, and at a
	// low rate stays on one partition for a long time.
	Partitions []int32
	// Keys is the number of distinct keys; zero sends none.
	Keys int
	// RecordBytes is the size of each value, 100 by default. Values are random
	// hex digits, so a codec roughly halves them at best.
	RecordBytes int
	// JSON makes each value a list of JSON fields instead, which compress well in a batch.
	JSON bool

	// Rate is in records per second.
	Rate float64
	// Burst sends that many records at once. The bursts are spaced to average Rate.
	Burst int
	// Random spaces the bursts randomly (a Poisson process) instead of evenly.
	Random bool
	// Count stops the producer after that many records. Without a Rate they go
	// as fast as they can.
	Count int64
	// Sync waits for each record's acknowledgement, so each batch holds one record.
	Sync bool
	// Transaction commits after that many records. Java only.
	Transaction int

	// Zero leaves the library's default; for no linger set linger.ms in Properties.
	Linger     time.Duration
	BatchBytes int
	Codec      string // none, gzip, snappy, lz4 or zstd
	// Properties use the library's own names, and override the fields above.
	Properties map[string]string
}

func (s ProducerSpec) properties(bootstrap string) properties {
	p := properties{"bootstrap.servers": bootstrap, "client.id": s.ClientID}
	p.setMillis("linger.ms", s.Linger)
	p.setNumber("batch.size", s.BatchBytes)
	p.setText("compression.type", s.Codec)
	if s.Transaction > 0 {
		p["transactional.id"] = s.ClientID
		p.setMillis("transaction.timeout.ms", transactionTimeout)
	}
	maps.Copy(p, s.Properties)
	return p
}

func (s ProducerSpec) check(runtime Runtime) error {
	switch {
	case s.ClientID == "" || s.Topic == "":
		return errors.New("it needs ClientID and Topic")
	case runtime == Go || runtime == Node:
		return errors.New("it needs a JVM or Python host")
	case s.Transaction > 0 && runtime != JVM:
		return errors.New("transactions need a JVM host")
	}
	return nil
}

// Producer writes generated records to one topic.
type Producer struct {
	client
	Spec ProducerSpec
}

// StartProducer starts a producer on its schedule.
func (h *Host) StartProducer(ctx context.Context, spec ProducerSpec) (*Producer, error) {
	if err := spec.check(h.spec.Runtime); err != nil {
		return nil, fmt.Errorf("producer %q: %w", spec.ClientID, err)
	}
	p := &Producer{client{spec.ClientID, h.conn}, spec}
	err := p.do(ctx, wire.Command{
		Op:         wire.StartProducer,
		Properties: spec.properties(h.spec.Bootstrap),
		Load: wire.Load{
			Topic:       spec.Topic,
			Partitions:  append([]int32{}, spec.Partitions...), // never null
			Keys:        spec.Keys,
			RecordBytes: cmp.Or(spec.RecordBytes, defaultRecordBytes),
			Rate:        spec.Rate,
			Burst:       cmp.Or(spec.Burst, 1),
			Random:      spec.Random,
			JSON:        spec.JSON,
			Count:       spec.Count,
			Sync:        spec.Sync,
			Transaction: spec.Transaction,
		},
	})
	if err != nil {
		return nil, err
	}
	return p, nil
}

// SetRate changes the rate, in records per second. Zero stops the schedule, and
// returns once all sent records are acknowledged.
func (p *Producer) SetRate(ctx context.Context, rate float64) error {
	return p.do(ctx, wire.Command{Op: wire.SetRate, Rate: rate})
}

// Send writes n records at once, outside the schedule, and returns when all
// are acknowledged.
func (p *Producer) Send(ctx context.Context, n int64) error {
	return p.do(ctx, wire.Command{Op: wire.Send, Count: n})
}

// HoldTransaction stops committing: from now on all records join one open transaction.
func (p *Producer) HoldTransaction(ctx context.Context) error {
	return p.do(ctx, wire.Command{Op: wire.HoldTransaction})
}

// CommitTransaction commits the open transaction, and undoes HoldTransaction.
func (p *Producer) CommitTransaction(ctx context.Context) error {
	return p.do(ctx, wire.Command{Op: wire.CommitTransaction})
}

// AbortTransaction aborts the open transaction, and undoes HoldTransaction.
func (p *Producer) AbortTransaction(ctx context.Context) error {
	return p.do(ctx, wire.Command{Op: wire.AbortTransaction})
}
