package drill

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rackpulse/rackpulse/lab/internal/clients"
)

const (
	// At this rate a poll of 500 records ends within a share group's 30 s lock on them.
	outpacedHandled = 25
	// groupTimeout bounds the injection or healing of one group.
	groupTimeout = 90 * time.Second
)

func defaultsFaultSpec(fault Fault) scenarioSpec {
	s := map[Fault]scenarioSpec{
		Kill:        {size: sizeToCrash, isolated: true, inject: perHost(kill), heal: perHost(respawn)},
		Freeze:      {size: sizeToCrash, isolated: true, inject: perHost(freeze), heal: perHost(thaw)},
		HungHandler: {size: sizeToBlock, inject: eachGroup(hang), heal: eachGroup(healMembers)},
		SlowHandler: {size: sizeToBlock, inject: eachGroup(slowToFortySeconds), heal: eachGroup(speedUp)},
		Poison:      {size: sizeToPoison, inject: eachGroup(poisonVictimsPartition), heal: eachGroup(healMembers)},
		Outpaced:    {consumer: handlePerSecond(outpacedHandled), inject: doubleRate, heal: restoreRate},
		Stopped:     {inject: eachGroup(stop), heal: eachGroup(startAgain)},
		FailedTask:  {inject: eachGroup(failTask), heal: eachGroup(healMembers)},
		OpenTransaction: {
			load:   clients.ProducerSpec{Transaction: 2},
			inject: holdTransaction,
			heal:   func(ctx context.Context, s *scenario) error { return s.producer.CommitTransaction(ctx) },
		},
	}[fault]
	s.name = string(fault)
	return s
}

// sizeToBlock is two where a second member would take over from the first. One that
// never commits would read the whole partition again.
func sizeToBlock(kind clients.Kind) int {
	if kind == clients.Flink || libraries[kind].neverCommits {
		return 1
	}
	return 2
}

// sizeToCrash is one for Connect, as each host's worker is a Connect cluster of its own.
func sizeToCrash(kind clients.Kind) int {
	if kind == clients.ConnectSink {
		return 1
	}
	return sizeToBlock(kind)
}

// sizeToPoison leaves the other partition a reader, so that the poisoned one stands out.
func sizeToPoison(kind clients.Kind) int {
	if libraries[kind].retryBlocks {
		return 2
	}
	return 1
}

// eachGroup is like perGroup, but a group's error is kept for the report and does not
// end the run.
func eachGroup(do func(context.Context, *group) error) func(context.Context, *scenario) error {
	return perGroup(func(ctx context.Context, g *group) error {
		limited, cancel := context.WithTimeout(ctx, groupTimeout)
		defer cancel()
		if err := do(limited, g); err != nil {
			g.note("drill", "FAILED: %v", err)
			g.err = errors.Join(g.err, fmt.Errorf("%s: %w", g.name, err))
		}
		return context.Cause(ctx)
	})
}

func respawn(ctx context.Context, v *victimHost) error {
	host, err := v.groups[0].scenario.env.track(v.Respawn(ctx))
	if err != nil {
		return err
	}
	v.Host = host
	return forEach(ctx, v.groups, func(ctx context.Context, g *group) error { return g.startMember(ctx, 0, host) })
}

func thaw(_ context.Context, v *victimHost) error { return v.Continue() }

func healMembers(ctx context.Context, g *group) error {
	return forEach(ctx, g.members, func(ctx context.Context, member *clients.Consumer) error { return member.Heal(ctx) })
}

func slowToFortySeconds(ctx context.Context, g *group) error {
	g.begin(fmt.Sprintf("the first member takes %s a record", slowRecord))
	if err := g.victim().SetHandlerTime(ctx, slowRecord); err != nil {
		return err
	}
	g.inPlace()
	return nil
}

func speedUp(ctx context.Context, g *group) error { return g.victim().SetHandlerTime(ctx, 0) }

func poisonVictimsPartition(ctx context.Context, g *group) error {
	held := partitionIDs(g.victim().State().Assigned)
	if len(held) == 0 {
		return errors.New("the first member holds no partition")
	}
	return poisonPartition(ctx, g, held[len(held)-1])
}

func doubleRate(ctx context.Context, s *scenario) error {
	markInjected(s.groups, fmt.Sprintf("%d records a second come, and %d are handled", 2*outpacedHandled, outpacedHandled))
	return s.producer.SetRate(ctx, 2*outpacedHandled)
}

func restoreRate(ctx context.Context, s *scenario) error {
	if err := s.producer.SetRate(ctx, s.producer.Spec.Rate); err != nil {
		return err
	}
	return eachGroup(speedUp)(ctx, s)
}

func stop(ctx context.Context, g *group) error {
	g.begin("close the only member")
	if err := g.closeMembers(ctx, 0); err != nil {
		return err
	}
	g.inPlace()
	return nil
}

func startAgain(ctx context.Context, g *group) error { return g.reopen(ctx, g.victim()) }

func failTask(ctx context.Context, g *group) error {
	g.begin("the only task throws on its next record")
	if err := g.victim().Fail(ctx, "the lab's fault"); err != nil {
		return err
	}
	return g.awaitInPlace(ctx, clients.Failed(1))
}

func holdTransaction(ctx context.Context, s *scenario) error {
	markInjected(s.groups, "the producer stops committing its transaction")
	return s.producer.HoldTransaction(ctx)
}
