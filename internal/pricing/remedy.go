package pricing

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rackpulse/rackpulse/internal/clientlib"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// Remedy says what to change, and the side effects of doing so.
type Remedy struct {
	Title   string // the action: "Set client.rack on billing"
	Problem string // the cause, in a sentence
	Steps   []insight.Advice
	Latency string
	Load    string // on the brokers
}

const (
	rackAwareSelector = "org.apache.kafka.common.replica.RackAwareReplicaSelector"
	setClientRack     = "Give each consumer the rack of the zone that it runs in, and restart it."

	followerLatency = "A follower learns of new records one fetch late: up to about 500 ms more from producer to consumer, mostly on quiet partitions."
	followerLoad    = "Read load follows the consumers, so zones can load unevenly, and moving leadership off a broker no longer drains its readers."
)

func (c *linkChecker) remedy(s *Saving, currency string) Remedy {
	r := Remedy{Latency: followerLatency, Load: followerLoad}
	switch s.Link {
	case insight.NoBrokerRack:
		r.Title = "Give every broker a rack"
		r.Problem = "broker.rack is not set on " + brokerList(c.brokersWith(noRack)) + ", so Kafka cannot tell which replica is near a consumer."
		r.Steps = []insight.Advice{brokerRackStep}
	case insight.NoSelector:
		r.Title = "Let consumers read from followers"
		r.Problem = "No rack-aware replica selector is set on " + brokerList(c.brokersWith(noSelector)) + ", so the leader serves every fetch, whatever a client's rack."
		r.Steps = []insight.Advice{selectorStep}
	case insight.NoClientRack:
		r.Title = "Set " + c.rackName(s.Groups) + " on " + s.Group
		r.Problem = "Its consumers name no rack, so each reads from the leader, wherever that is."
		r.Steps = []insight.Advice{c.rackStep(setClientRack, s.Groups)}
	case insight.WrongClientRack:
		r.Title = "Correct " + c.rackName(s.Groups) + " on " + s.Group
		r.Problem = c.rackMismatch(s.Group)
		r.Steps = []insight.Advice{c.rackStep(setClientRack, s.Groups)}
	case insight.NoLocalReplica:
		c.replicaRemedy(&r, s, currency)
	}
	return r
}

var (
	brokerRackStep = insight.Advice{
		Text:     "Give each broker its zone as its rack, and restart them one at a time. Existing replicas stay where they are.",
		Settings: []insight.Setting{{Name: "broker.rack", Value: "<the broker's zone>"}},
	}
	selectorStep = insight.Advice{
		Text:     "Set the selector on every broker, and restart them one at a time.",
		Settings: []insight.Setting{{Name: "replica.selector.class", Value: rackAwareSelector}},
	}
)

// furtherSteps returns the steps that fix the other links that a saving needs, and that check the
// links that Rackpulse cannot see.
func (c *linkChecker) furtherSteps(s *Saving, groups map[string]*blockers) (steps []insight.Advice) {
	clientRack := insight.CrossZoneCausesOf(insight.NoClientRack, insight.WrongClientRack)
	var all blockers
	var rackless, unchecked []string
	for _, name := range s.Groups {
		group := groups[name]
		all.broken, all.unchecked = all.broken|group.broken, all.unchecked|group.unchecked
		switch {
		case group.broken&clientRack != 0:
			rackless = append(rackless, name)
		case group.unchecked&clientRack != 0 && insight.CrossZoneCausesOf(s.Link)&clientRack == 0:
			unchecked = append(unchecked, name)
		}
	}

	if all.broken&insight.CrossZoneCausesOf(insight.NoBrokerRack) != 0 {
		steps = append(steps, brokerRackStep)
	}
	switch selector := insight.CrossZoneCausesOf(insight.NoSelector); {
	case all.broken&selector != 0:
		steps = append(steps, selectorStep)
	case all.unchecked&selector != 0 && s.Link != insight.NoSelector:
		steps = append(steps, insight.Advice{Text: "Check that the brokers have the selector: Rackpulse cannot read their config.", Settings: selectorStep.Settings})
	}
	if len(rackless) > 0 {
		steps = append(steps, c.rackStep("Nothing is saved on "+joinNames(rackless)+" until each consumer also names the rack of its zone.", rackless))
	}
	if len(unchecked) > 0 {
		steps = append(steps, c.rackStep("Check that the consumers of "+joinNames(unchecked)+" name the rack of their zone: their library does not say.", unchecked))
	}
	if all.unchecked&insight.CrossZoneCausesOf(insight.NoLocalReplica) != 0 {
		steps = append(steps, insight.Advice{Text: "Once the racks show, check that each partition has a replica in every zone."})
	}
	return steps
}

// rackStep returns advice with the rack setting of each library that the groups use.
func (c *linkChecker) rackStep(text string, groups []string) insight.Advice {
	step := insight.Advice{Text: text}
	if len(c.Zones) > 0 {
		step.Text += " Kafka matches the name exactly: " + strings.Join(c.Zones, ", ") + "."
	}
	for _, library := range c.racklessLibraries(groups) {
		if !library.Allows(clientlib.Rack) {
			step.Text += " " + library.Name + " cannot read from followers, so its consumers need another library."
			continue
		}
		advice := library.Advise(step.Text, clientlib.Rack)
		step.Text = advice.Text
		for _, setting := range advice.Settings {
			if !slices.Contains(step.Settings, setting) {
				step.Settings = append(step.Settings, setting)
			}
		}
	}
	return step
}

// racklessLibraries returns the libraries of the members with no rack or a wrong one, or
// the unidentified library if no such member is known.
func (c *linkChecker) racklessLibraries(groups []string) (libraries []*clientlib.Library) {
	for _, name := range groups {
		for _, m := range c.membersWith(c.Group(name), insight.WrongClientRack) {
			if library := clientlib.Of(m.Library); !slices.Contains(libraries, library) {
				libraries = append(libraries, library)
			}
		}
	}
	if len(libraries) == 0 {
		libraries = append(libraries, clientlib.Of(""))
	}
	return libraries
}

// rackName returns the name of the rack setting if the groups' libraries agree on one.
func (c *linkChecker) rackName(groups []string) string {
	libraries := c.racklessLibraries(groups)
	name := libraries[0].Settings.Rack
	if name == "" || slices.ContainsFunc(libraries, func(l *clientlib.Library) bool { return l.Settings.Rack != name }) {
		return "the consumers' rack"
	}
	return name
}

// rackMismatch describes a group's wrong rack, and quotes it if a member advertises it.
func (c *linkChecker) rackMismatch(group string) string {
	for _, m := range c.membersWith(c.Group(group), insight.WrongClientRack) {
		switch {
		case c.isRack(m.Rack):
			return fmt.Sprintf("A consumer in %s names the rack %q, so it reads from that zone.", m.Zone.Value, m.Rack)
		case m.Rack != "":
			return fmt.Sprintf("A consumer names the rack %q, which no broker has, so Kafka silently leaves it with the leader.", m.Rack)
		}
	}
	return "Its consumers name a rack that no broker has, or that of another zone."
}

func (c *linkChecker) replicaRemedy(r *Remedy, s *Saving, currency string) {
	r.Title = "Keep a replica of " + s.Topic + " where it is read"
	r.Problem = "Some of its partitions have no in-sync replica in the zones of " + joinNames(s.Groups) + "."
	if c.missingReplicas(s.Topic) == 0 {
		r.Steps = []insight.Advice{{Text: "Every zone with a broker holds a replica. Bring those that lag back in sync, and run the consumers only in " + strings.Join(c.Zones, ", ") + "."}}
		return
	}
	r.Steps = []insight.Advice{{Text: "Give each partition a replica in every zone with kafka-reassign-partitions.sh, and throttle the move."}}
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
	return "brokers " + joinNames(names)
}

// joinNames lists the first few names and counts the rest. names must not be empty.
func joinNames(names []string) string {
	const shown = 4
	switch last := len(names) - 1; {
	case last == 0:
		return names[0]
	case last <= shown:
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return strings.Join(names[:shown], ", ") + " and " + human.Count(len(names)-shown, "other")
}
