package pricing

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// Remedy says how to mend a link, and what that costs besides money.
type Remedy struct {
	Title   string // the action: "Set client.rack on billing"
	Problem string // the broken link, in a sentence
	Steps   []insight.Advice
	Latency string
	Load    string // on the brokers
}

const (
	rackAwareSelector = "org.apache.kafka.common.replica.RackAwareReplicaSelector"

	followerLatency = "A follower learns of new records one fetch late: up to about 500 ms more from producer to consumer, mostly on quiet partitions."
	followerLoad    = "Read load follows the consumers, so zones can load unevenly, and moving leadership off a broker no longer drains its readers."
)

func (p *present) remedy(s *Saving, currency string) Remedy {
	r := Remedy{Latency: followerLatency, Load: followerLoad}
	switch s.Link {
	case insight.NoBrokerRack:
		r.Title = "Give every broker a rack"
		r.Problem = "broker.rack is not set on " + brokerList(p.brokersWith(noRack)) + ", so Kafka cannot tell which replica is near a consumer."
		r.Steps = append(step("Set it to each broker's zone, and restart them one at a time. Existing replicas stay where they are.", "broker.rack", "<the broker's zone>"),
			p.laterSteps(s)...)
	case insight.NoSelector:
		r.Title = "Let consumers read from followers"
		r.Problem = "No rack-aware replica selector is set on " + brokerList(p.brokersWith(noSelector)) + ", so the leader serves every fetch, whatever a client's rack."
		r.Steps = append(selectorStep(), p.laterSteps(s)...)
	case insight.NoClientRack:
		r.Title = "Set client.rack on " + s.Group
		r.Problem = "Its consumers name no rack, so each reads from the leader, wherever that is."
		r.Steps = p.clientSteps(s)
	case insight.WrongClientRack:
		r.Title = "Correct client.rack on " + s.Group
		r.Problem = p.mismatch(s.Group)
		r.Steps = p.clientSteps(s)
	case insight.NoLocalReplica:
		p.replicaRemedy(&r, s, currency)
	}
	return r
}

func step(text, setting, value string) []insight.Advice {
	return []insight.Advice{{Text: text, Settings: []insight.Setting{{Name: setting, Value: value}}}}
}

func selectorStep() []insight.Advice {
	return step("Set the selector on every broker, and restart them one at a time.", "replica.selector.class", rackAwareSelector)
}

// laterSteps mends the links behind a cluster's, which hide until it is mended.
func (p *present) laterSteps(s *Saving) (steps []insight.Advice) {
	if s.Link == insight.NoBrokerRack && !p.mended(target{link: insight.NoSelector}) {
		steps = selectorStep()
	}
	waiting := slices.DeleteFunc(slices.Clone(s.Groups), func(name string) bool {
		return p.mended(target{link: insight.WrongClientRack, group: name})
	})
	if len(waiting) > 0 {
		steps = append(steps, step("The whole saving also needs a matching rack on the consumers of "+list(waiting)+".", "client.rack", "<the consumer's zone>")...)
	}
	return steps
}

func (p *present) clientSteps(s *Saving) []insight.Advice {
	fix := insight.Advice{Text: "Give each consumer the rack of the zone that it runs in, and restart it. Kafka matches the name exactly"}
	if len(p.Zones) > 0 {
		fix.Text += ": " + strings.Join(p.Zones, ", ")
	}
	fix.Text += "."

	if g := p.Group(s.Group); g != nil {
		for _, m := range p.membersWith(g, s.Link) {
			if setting := rackSetting(m.Library); !slices.Contains(fix.Settings, setting) {
				fix.Settings = append(fix.Settings, setting)
			}
		}
	}
	if len(fix.Settings) == 0 {
		fix.Settings = []insight.Setting{rackSetting(insight.Java)}
	}
	return []insight.Advice{fix}
}

func rackSetting(library insight.Library) insight.Setting {
	setting := insight.Setting{Name: "client.rack", Value: "<the consumer's zone>"}
	switch library {
	case insight.Sarama:
		setting.Name = "RackID"
	case insight.FranzGo:
		setting.Name = "kgo.Rack"
	}
	return setting
}

// mismatch names a wrong rack, where a member shows one.
func (p *present) mismatch(group string) string {
	if g := p.Group(group); g != nil {
		for _, m := range p.membersWith(g, insight.WrongClientRack) {
			switch {
			case m.Rack == "":
			case p.isRack(m.Rack):
				return fmt.Sprintf("A consumer in %s names the rack %q, so it reads from that zone.", m.Zone.Value, m.Rack)
			default:
				return fmt.Sprintf("A consumer names the rack %q, which no broker has, so Kafka silently leaves it with the leader.", m.Rack)
			}
		}
	}
	return "Its consumers name a rack that no broker has, or that of another zone."
}

func (p *present) replicaRemedy(r *Remedy, s *Saving, currency string) {
	r.Title = "Keep a replica of " + s.Topic + " where it is read"
	r.Problem = "Some of its partitions have no in-sync replica in the zones of " + list(s.Groups) + "."
	if p.replicasShort(s.Topic) == 0 {
		r.Steps = []insight.Advice{{Text: "Every zone with a broker holds a replica. Bring those that lag back in sync, and run the consumers only in " + strings.Join(p.Zones, ", ") + "."}}
		return
	}
	r.Steps = []insight.Advice{{Text: "Give each partition a replica in every zone with kafka-reassign-partitions.sh, and throttle the move. Its readers need a matching client.rack too."}}
	r.Load = "Each new replica takes a copy of the log, and of every write. " + r.Load
	if s.Added > 0 {
		r.Load += " The saving is net of " + s.Added.In(currency) + " a month for that replication."
	}
}

func brokerList(ids []int32) string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = fmt.Sprint(id)
	}
	switch len(ids) {
	case 0:
		return "the brokers"
	case 1:
		return "broker " + names[0]
	}
	return "brokers " + list(names)
}

// list joins the first few of one or more names.
func list(names []string) string {
	const shown = 4
	switch last := len(names) - 1; {
	case last == 0:
		return names[0]
	case last <= shown:
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return strings.Join(names[:shown], ", ") + " and " + human.Count(len(names)-shown, "other")
}
