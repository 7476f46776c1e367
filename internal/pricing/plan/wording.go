package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rackpulse/rackpulse/internal/clientlib"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/platform"
)

var followerCatch = Catch{
	Latency: "A follower learns of new records one fetch late: up to about 500 ms more from producer to consumer, mostly on quiet partitions.",
	Load:    "Read load follows the consumers, so zones can load unevenly, and moving leadership off a broker no longer drains its readers.",
}

func (p *planner) platform() *platform.Platform { return platform.Of(p.Platform.Value) }

// brokerStep has no snippet for a setting that only the provider can change.
func brokerStep(text string, s platform.Setting) []Step {
	if s.Name == "" {
		return []Step{{Text: text}}
	}
	snippet := Snippet{Label: "Brokers", Lines: []string{s.Name + "=" + s.Value}, Settings: []insight.Setting{{Name: s.Name, Value: s.Value}}}
	return []Step{{text, []Snippet{snippet}}}
}

func (p *planner) describeBrokerRack(a *Action) {
	rack := p.platform().Rack
	name := cmp.Or(rack.Name, "a rack")
	a.Title = "Set " + name + " on the brokers"
	a.Problem = "No rack is set on " + brokerList(p.brokersWith(noRack)) + ", so Kafka cannot tell which replica is near a consumer."
	a.Steps = brokerStep(rack.How+" Existing replicas stay where they are, so then check that each partition has one in every zone.", rack)
	a.Catch = followerCatch
}

func (p *planner) describeSelector(a *Action) {
	const consequence = "the leader serves every fetch, whatever a client's rack."
	selector := p.platform().Selector
	name, text := cmp.Or(selector.Name, "follower fetching"), selector.How
	if lacking := p.brokersWith(noSelector); len(lacking) > 0 || len(p.Brokers) == 0 {
		a.Title = "Set " + name + " on the brokers"
		a.Problem = "No rack-aware replica selector is set on " + brokerList(lacking) + ", so " + consequence
	} else {
		a.Title = "Check " + name + " on the brokers"
		a.Problem = "Rackpulse cannot read this setting of the brokers. Without a rack-aware replica selector, " + consequence
		if selector.Name != "" {
			text = "Skip this if it is set already. " + text
		}
	}
	a.Steps, a.Catch = brokerStep(text, selector), followerCatch
}

func (p *planner) describeGroupFix(a *Action, fix *groupFix) {
	g := p.Group(a.Group)
	libraries, change := p.librariesOf(g), clientlib.InRack
	a.Link, a.Catch = insight.NoClientRack, followerCatch
	text := "Give each consumer the rack of the zone that it runs in, and restart it."
	if a.Kind == RackAssignment {
		change = clientlib.AssignInRack
		text += " The group's assignor then prefers a member in the zone of a partition's replica, if its version is recent enough: " +
			"Java 3.5, librdkafka 2.2 or franz-go 1.22."
		if libraries[0].ID == "" {
			text += " Some libraries have a second setting that turns this on."
		}
		const reassigns = "Partitions change hands at the next rebalance. The saving lasts while the members stay spread over the zones."
		a.Catch = Catch{Load: reassigns}
		if slices.Contains(fix.needs, p.selector) {
			a.Catch = Catch{followerCatch.Latency, reassigns + " " + followerCatch.Load}
		}
	}

	setting := settingNames(libraries, change("")) + " on " + a.Group
	switch fix.fault {
	case rackMissing:
		a.Title, a.Problem = "Set "+setting, "Its consumers have no rack set, so each reads from the leader, wherever that is."
	case rackWrong:
		a.Title, a.Problem, a.Link = "Correct "+setting, p.rackMismatch(g), insight.WrongClientRack
	case rackHidden:
		a.Title, a.Problem = "Check "+setting, "Its library does not report whether a rack is set. Without one, each consumer reads from the leader, wherever that is."
	case rackOutside:
		a.Title, a.Problem, a.Link = "Run "+a.Group+" in the brokers' zones", "Some of its consumers run in a zone that has no broker.", insight.NoLocalReplica
	case rackSet:
		a.Title, a.Problem, a.Link = "Set "+setting, "Its consumers have their racks set, but are given partitions that have no replica there.", insight.NoLocalReplica
	}
	if slices.ContainsFunc(libraries, lacksRack) {
		a.Title, a.Problem = "Move "+a.Group+" to a library that reads from followers", "Its consumers read from the leader, wherever that is."
	}

	racks := p.Zones
	if fix.outside {
		a.Steps = append(a.Steps, Step{Text: "Run its consumers only in " + strings.Join(p.Zones, ", ") + "."})
	} else if g != nil && len(g.Members) > 0 {
		zones := map[string]float64{}
		for i := range g.Members {
			zones[g.Members[i].Zone.Value]++
		}
		racks = slices.Sorted(slices.Values(p.racksAmong(zones)))
	}
	a.Steps = append(a.Steps, p.rackStep(text, libraries, racks, change))
}

// rackStep returns a step with a change's lines for each library in each rack.
func (p *planner) rackStep(text string, libraries []*clientlib.Library, racks []string, change func(rack string) clientlib.Change) Step {
	step := Step{Text: text}
	if len(racks) == 0 {
		racks = []string{"<its zone>"}
	} else {
		step.Text += " Kafka matches the name exactly: " + strings.Join(p.Zones, ", ") + "."
	}
	for _, library := range libraries {
		if !library.Allows(change("")) {
			step.Text += " " + library.Name + " has no such setting, so its clients need another library."
			continue
		}
		step.Text = library.Advise(step.Text, change(racks[0])).Text
		for _, rack := range racks {
			if settings := library.Advise("", change(rack)).Settings; len(settings) > 0 {
				step.Snippets = append(step.Snippets, Snippet{library.Name + " in " + rack, library.ID, rack, library.Lines(settings), settings})
			}
		}
	}
	return step
}

// settingNames names the settings of a change, if the libraries agree on them.
func settingNames(libraries []*clientlib.Library, change clientlib.Change) string {
	var all []string
	for _, library := range libraries {
		var names []string
		for _, s := range library.Advise("", change).Settings {
			names = append(names, s.Name)
		}
		all = append(all, strings.Join(names, " and "))
	}
	all = slices.Compact(all)
	if len(all) > 1 || all[0] == "" {
		return "the consumers' rack"
	}
	return all[0]
}

// rackMismatch describes a group's wrong rack, and quotes it if a member advertises it.
func (p *planner) rackMismatch(g *insight.Group) string {
	for _, m := range membersWith(g, p.needsRack) {
		switch {
		case p.isRack(m.Rack):
			return fmt.Sprintf("A consumer in %s has its rack set to %q, so it reads from that zone.", m.Zone.Value, m.Rack)
		case m.Rack != "":
			return fmt.Sprintf("A consumer has its rack set to %q, which no broker has, so it reads from the leader with no warning.", m.Rack)
		}
	}
	return "Its consumers are set to a rack that no broker has, or to the rack of another zone."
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
