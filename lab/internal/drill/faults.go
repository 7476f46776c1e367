package drill

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/rackpulse/rackpulse/lab/internal/clients"
)

const (
	// faultyPartition is not 0, so that a missing answer cannot pass as the right one.
	faultyPartition = 1
	lostBroker      = 3

	// At this rate, a poll of 500 records takes a third of the poll limit.
	handledPerSecond = 50

	restartEvery = 5 * time.Second
	downtime     = 2 * time.Second
	crashes      = 3
	// upTime lets a member commit between two crashes.
	upTime = 6 * time.Second
)

func faultSpec(fault Fault) scenarioSpec {
	s := map[Fault]scenarioSpec{
		Kill:           {members: 2, isolated: true, inject: perHost(kill)},
		Freeze:         {members: 2, isolated: true, inject: perHost(freeze)},
		SlowHandler:    {members: 2, inject: perGroup(slowDown)},
		HungHandler:    {members: 2, inject: perGroup(hang)},
		Poison:         {inject: perGroup(poison)},
		Paused:         {inject: perGroup(pause)},
		Outpaced:       {consumer: handlePerSecond(handledPerSecond), inject: raiseRate},
		RollingRestart: {members: 3, inject: perGroup(rollingRestart)},
		CrashLoop:      {members: 2, isolated: true, inject: perHost(crashRepeatedly)},
		OffsetReset:    {consumer: handlePerSecond(handledPerSecond), inject: perGroup(resetOffsets)},
		Expiry:         {inject: expire},
		BrokerLoss:     {replicas: [][]int32{{1}, {lostBroker}}, inject: loseBroker},
	}[fault]
	s.name = string(fault)
	return s
}

func perGroup(inject func(context.Context, *group) error) func(context.Context, *scenario) error {
	return func(ctx context.Context, s *scenario) error { return forEach(ctx, s.groups, inject) }
}

func perHost(inject func(context.Context, *victimHost) error) func(context.Context, *scenario) error {
	return func(ctx context.Context, s *scenario) error { return forEach(ctx, s.victims, inject) }
}

// markInjected records a fault that is in place as soon as it is injected.
func markInjected(groups []*group, what string) {
	for _, g := range groups {
		g.begin(what)
		g.inPlace()
	}
}

func kill(_ context.Context, v *victimHost) error {
	markInjected(v.groups, "kill -9 of the first member")
	v.Kill()
	return nil
}

func freeze(_ context.Context, v *victimHost) error {
	markInjected(v.groups, "SIGSTOP of the first member")
	return v.Suspend()
}

func slowDown(ctx context.Context, g *group) error {
	const perRecord = pollLimit + 5*time.Second
	markInjected([]*group{g}, fmt.Sprintf("the first member takes %s a record", perRecord))
	return g.victim().SetHandlerTime(ctx, perRecord)
}

func hang(ctx context.Context, g *group) error {
	g.begin("the first member hangs on its next record")
	if err := g.victim().Hang(ctx); err != nil {
		return err
	}
	return g.awaitInPlace(ctx, clients.Blocked)
}

func poison(ctx context.Context, g *group) error { return poisonPartition(ctx, g, faultyPartition) }

// poisonPartition poisons a record of a partition that the victim holds, for every member.
func poisonPartition(ctx context.Context, g *group, partition int32) error {
	const ahead = 3 // records ahead of the consumer, in case the command arrives late
	end, err := g.scenario.endOffset(ctx, partition)
	if err != nil {
		return err
	}
	g.begin(fmt.Sprintf("offset %d of partition %d will fail for ever", end+ahead, partition))
	g.injection.partition, g.injection.offset = partition, end+ahead
	for _, member := range g.members {
		if err := member.Poison(ctx, clients.Partition{Topic: g.scenario.topic, Partition: partition}, end+ahead); err != nil {
			return err
		}
	}
	if err := g.awaitInPlace(ctx, clients.Failed(1)); err != nil {
		return err
	}
	g.injection.injected = g.injection.inPlace // nothing was wrong until the record came
	return nil
}

func pause(ctx context.Context, g *group) error {
	g.begin(fmt.Sprintf("pause partition %d", faultyPartition))
	if err := g.victim().Pause(ctx, g.scenario.topicPartition()); err != nil {
		return err
	}
	return g.awaitInPlace(ctx, clients.Paused(1))
}

func handlePerSecond(records int) func(*clients.ConsumerSpec) {
	return func(c *clients.ConsumerSpec) {
		c.HandlerTime = time.Second / time.Duration(records)
		if c.Kind == clients.Sarama { // sarama handles both partitions concurrently
			c.HandlerTime *= 2
		}
	}
}

func raiseRate(ctx context.Context, s *scenario) error {
	markInjected(s.groups, fmt.Sprintf("%d records a second come, and %d are handled", 3*handledPerSecond, handledPerSecond))
	return s.producer.SetRate(ctx, 3*handledPerSecond)
}

func rollingRestart(ctx context.Context, g *group) error {
	g.begin("a rolling restart")
	for i, member := range g.members {
		if err := sleep(ctx, time.Until(g.injection.injected.Add(time.Duration(i)*restartEvery))); err != nil {
			return err
		}
		if err := member.Close(ctx); err != nil {
			return err
		}
		g.note("drill", "closed %s", member.ID())
		if i == len(g.members)-1 {
			g.inPlace()
		}
		if err := sleep(ctx, downtime); err != nil {
			return err
		}
		if err := g.reopen(ctx, member); err != nil {
			return err
		}
	}
	return nil
}

// crashRepeatedly restarts the process right after each kill, as a supervisor would,
// so the new member joins while the dead one is still in the group.
func crashRepeatedly(ctx context.Context, v *victimHost) error {
	for _, g := range v.groups {
		g.begin("a crash loop of the first member")
	}
	for crash := 1; ; crash++ {
		v.Kill()
		for _, g := range v.groups {
			g.note("drill", "kill -9 number %d", crash)
			if crash == crashes {
				g.inPlace()
			}
		}
		host, err := v.groups[0].scenario.env.track(v.Respawn(ctx))
		if err != nil {
			return err
		}
		v.Host = host
		err = forEach(ctx, v.groups, func(ctx context.Context, g *group) error {
			if err := g.startMember(ctx, 0, host); err != nil {
				return err
			}
			return g.victim().Await(ctx, clients.Consumed(1))
		})
		if err != nil || crash == crashes {
			return err
		}
		if err := sleep(ctx, upTime); err != nil {
			return err
		}
	}
}

func resetOffsets(ctx context.Context, g *group) error {
	g.begin("close the only member, and reset the offsets to 0")
	if err := g.victim().Close(ctx); err != nil {
		return err
	}
	err := retry(ctx, func() error { // until the coordinator has removed the member
		return g.scenario.env.cluster.ResetOffsets(ctx, g.name, g.scenario.topic, map[int32]int64{0: 0, 1: 0})
	})
	if err != nil {
		return err
	}
	g.inPlace()
	if err := sleep(ctx, downtime); err != nil {
		return err
	}
	return g.reopen(ctx, g.victim())
}

// expire pauses the partition first, because a consumer that still fetched would
// skip the deleted records at once. It deletes them well before the pause counts as
// a stall.
func expire(ctx context.Context, s *scenario) error {
	err := forEach(ctx, s.groups, func(ctx context.Context, g *group) error {
		g.note("drill", "pausing partition %d", faultyPartition)
		if err := g.victim().Pause(ctx, s.topicPartition()); err != nil {
			return err
		}
		return g.victim().Await(ctx, clients.Paused(1))
	})
	if err != nil {
		return err
	}
	if err := sleep(ctx, 2*cycle); err != nil {
		return err
	}
	end, err := s.endOffset(ctx, faultyPartition)
	if err != nil {
		return err
	}
	if err := s.env.cluster.DeleteRecords(ctx, s.topic, faultyPartition, end); err != nil {
		return err
	}
	markInjected(s.groups, fmt.Sprintf("deleted the records below %d", end))
	return forEach(ctx, s.groups, func(ctx context.Context, g *group) error {
		commits, err := s.env.cluster.Admin.FetchOffsets(ctx, g.name)
		if commit := commits[s.topic][faultyPartition].At; err == nil && commit >= end {
			return fmt.Errorf("%s had read up to %d, so it lost nothing below %d", g.name, commit, end)
		}
		return err
	})
}

func loseBroker(_ context.Context, s *scenario) error {
	markInjected(s.groups, fmt.Sprintf("kill -9 of broker %d", lostBroker))
	s.env.cluster.Broker(lostBroker).Kill()
	for _, other := range s.env.scenarios {
		if other.inject != nil {
			continue
		}
		for _, healthyGroup := range other.groups {
			healthyGroup.note("drill", "kill -9 of broker %d; from here on the group counts in the broker-loss cell", lostBroker)
			for _, g := range s.groups {
				if g.kind == healthyGroup.kind {
					g.injection.healthyGroups = append(g.injection.healthyGroups, healthyGroup.name)
				}
			}
		}
	}
	return nil
}

// awaitInPlace waits until the victim reports that the fault has taken effect.
func (g *group) awaitInPlace(ctx context.Context, active func(clients.State) bool) error {
	if err := g.victim().Await(ctx, active); err != nil {
		return err
	}
	g.inPlace()
	return nil
}

func (s *scenario) topicPartition() clients.Partition {
	return clients.Partition{Topic: s.topic, Partition: faultyPartition}
}

func (s *scenario) endOffset(ctx context.Context, partition int32) (int64, error) {
	ends, err := s.env.cluster.Admin.ListEndOffsets(ctx, s.topic)
	return ends[s.topic][partition].Offset, cmp.Or(err, ends.Error())
}
