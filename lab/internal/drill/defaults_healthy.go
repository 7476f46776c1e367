package drill

import (
	"context"
	"fmt"
	"time"

	"github.com/rackpulse/rackpulse/lab/internal/clients"
)

const (
	transactingTime = 2 * time.Minute
	quietTime       = 8 * time.Minute // longer than any wait that Rackpulse could explain

	jobPeriod     = 2 * time.Minute
	jobRun        = 25 * time.Second
	caughtUpSlack = 10 // records
	// learningRuns is how many runs of a job pass before its alarms count.
	learningRuns = 3
)

// workload is a scenario with no fault, and the kinds of client that run it.
type workload struct {
	scenarioSpec
	kinds []clients.Kind
}

// defaultsWorkloads gives every kind a steady group. To save CPU, each of the other
// workloads has only a sample of the ways to commit.
func defaultsWorkloads() []workload {
	return []workload{
		{scenarioSpec{name: "steady"}, DefaultsKinds()},
		{idleSpec, []clients.Kind{
			clients.JavaClassic, clients.Librdkafka, clients.KafkaJS, clients.Aiokafka, clients.KafkaGo,
			clients.JavaShare, clients.Streams, clients.ConnectSink, clients.Flink, clients.JavaAssigned,
		}},
		{burstySpec, []clients.Kind{
			clients.JavaKIP848, clients.Spring, clients.Sarama, clients.KafkaJS, clients.KafkaPython, clients.FranzGo,
			clients.JavaShare, clients.StreamsProtocol, clients.ConnectSink, clients.JavaNoCommit,
		}},
		{
			scenarioSpec{
				name: "aborted", load: clients.ProducerSpec{Transaction: 2}, drive: abortAndGoQuiet,
				consumer: func(c *clients.ConsumerSpec) { c.ReadCommitted = true },
			},
			[]clients.Kind{clients.JavaClassic, clients.Spring, clients.Librdkafka, clients.Sarama, clients.KafkaJS, clients.Aiokafka, clients.FranzGo},
		},
		{
			scenarioSpec{name: "job", drive: perGroup(runInTurns)},
			[]clients.Kind{clients.JavaClassic, clients.Librdkafka, clients.KafkaJS, clients.KafkaGo},
		},
	}
}

// abortAndGoQuiet commits transactions for a while, aborts one, and then writes
// nothing, over and over.
func abortAndGoQuiet(ctx context.Context, s *scenario) error {
	p := s.producer
	noteAll := func(text string) {
		for _, g := range s.groups {
			g.note("drill", "%s", text)
		}
	}
	steps := []func(context.Context) error{
		func(ctx context.Context) error { return sleep(ctx, transactingTime) },
		func(ctx context.Context) error { return p.SetRate(ctx, 0) },
		p.HoldTransaction,
		func(ctx context.Context) error { return p.Send(ctx, 10) },
		p.AbortTransaction,
		func(ctx context.Context) error {
			noteAll("aborted a transaction of 10 records; the topic goes quiet")
			return sleep(ctx, quietTime)
		},
		func(ctx context.Context) error {
			noteAll("transactions are committed again")
			return p.SetRate(ctx, p.Spec.Rate)
		},
	}
	for {
		for _, step := range steps {
			if err := step(ctx); err != nil {
				return err
			}
		}
	}
}

// runInTurns closes the group's member, and from then on runs it once a period.
func runInTurns(ctx context.Context, g *group) error {
	g.excuseUntil(time.Now().Add(24 * time.Hour))
	if err := g.closeMembers(ctx, 0); err != nil {
		return err
	}
	handled := g.consumed()
	first := time.Now().Add(3 * defaultCycle) // by then the watchers have started
	for run := 1; ; run++ {
		if err := sleep(ctx, time.Until(first.Add(time.Duration(run-1)*jobPeriod))); err != nil {
			return err
		}
		if err := startAgain(ctx, g); err != nil {
			return err
		}
		backlog := g.scenario.producer.State().Produced - handled
		if err := sleep(ctx, jobRun); err != nil {
			return err
		}
		if err := g.victim().Await(ctx, clients.Consumed(backlog)); err != nil { // a job that stops sooner is not healthy
			return err
		}
		if err := g.closeMembers(ctx, 0); err != nil {
			return err
		}
		handled += g.consumed()
		g.note("drill", "run %d is over, and handled %d records", run, g.victim().State().Consumed)
		if run == learningRuns {
			g.excuseUntil(time.Now().Add(defaultCycle))
		}
	}
}

// excuseUntil leaves a healthy group's verdicts up to a time out of its score.
func (g *group) excuseUntil(t time.Time) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.excused = t
}

// scoredPolls returns the polls that count for a healthy group.
func (g *group) scoredPolls(polls []poll) []poll {
	g.mu.Lock()
	defer g.mu.Unlock()
	return pollsAfter(polls, g.excused)
}

// awaitCaughtUp returns once every group has handled as many records as had been produced
// a moment before. Until then a group that started slowly is not healthy.
func awaitCaughtUp(ctx context.Context, s *scenario) error {
	if s.producer.Spec.Rate == 0 {
		return nil
	}
	return forEach(ctx, s.groups, func(ctx context.Context, g *group) error {
		for {
			produced := s.producer.State().Produced
			if err := sleep(ctx, 2*recordInterval); err != nil {
				return fmt.Errorf("%s: %w", g.name, err)
			}
			if g.consumed() >= produced-caughtUpSlack {
				return nil
			}
		}
	})
}

func (g *group) consumed() (records int64) {
	for _, member := range g.members {
		records += member.State().Consumed
	}
	return records
}
