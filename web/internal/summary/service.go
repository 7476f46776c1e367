package summary

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/pricing/savings"
	"github.com/rackpulse/rackpulse/web/internal/format"
	"github.com/rackpulse/rackpulse/web/internal/query"
)

// Service sums up one service.
type Service struct {
	attribution.Service
	Totals
	// Part holds only its groups, their findings, its producers and the topics that it owns.
	Part  *insight.Cluster
	Teams []string // of those, sorted; attribution.Unattributed if none has one
	Pods  []Pod    // by namespace and name; empty outside Kubernetes
}

// AllServices sums up the services that use the cluster or that the config names, worst first.
// It keeps those of the view's team.
func AllServices(v query.View) []*Service {
	c := v.Whole
	byName := map[attribution.Service]*Service{}
	partOf := func(name attribution.Service, team string) *insight.Cluster {
		s := byName[name]
		if s == nil {
			s = &Service{Service: name, Part: &insight.Cluster{}}
			byName[name] = s
		}
		if attribution.Attributed(team) && !slices.Contains(s.Teams, team) {
			s.Teams = append(s.Teams, team)
		}
		return s.Part
	}
	for _, rule := range c.Services {
		partOf(attribution.Service{Name: rule.Name}, "")
	}
	for i := range c.Groups {
		if g := &c.Groups[i]; g.Service.Known() {
			part := partOf(g.Service, c.TeamOfGroup(g.Name))
			part.Groups = append(part.Groups, *g)
		}
	}
	for i := range c.Topics {
		if t := &c.Topics[i]; t.Service.Known() {
			part := partOf(t.Service, c.TeamOfTopic(t.Name))
			part.Topics = append(part.Topics, *t)
		}
	}
	for i := range c.Producers {
		if p := &c.Producers[i]; c.ServiceOfClient(p).Known() {
			part := partOf(c.ServiceOfClient(p), c.TeamOfClient(p))
			part.Producers = append(part.Producers, *p)
		}
	}

	all := slices.Collect(maps.Values(byName))
	for _, s := range all {
		s.sumUp(c)
	}
	all = slices.DeleteFunc(all, func(s *Service) bool { return v.Team != "" && !slices.Contains(s.Teams, v.Team) })
	addPods(c, all)
	slices.SortFunc(all, func(a, b *Service) int {
		return cmp.Or(cmp.Compare(b.Status(), a.Status()), cmp.Compare(b.Lag.Value, a.Lag.Value), a.Compare(b.Service))
	})
	return all
}

func (s *Service) sumUp(c *insight.Cluster) {
	for i := range c.Findings {
		if slices.ContainsFunc(c.Findings[i].Groups, func(name string) bool { return s.Part.Group(name) != nil }) {
			s.Part.Findings = append(s.Part.Findings, c.Findings[i])
		}
	}
	s.Totals = totalsOf(s.Part)
	slices.Sort(s.Teams)
	if len(s.Teams) == 0 {
		s.Teams = []string{attribution.Unattributed}
	}
}

// FindService returns the service that text names, or nil. The namespace may be left out where
// the name is unique. Its error is a *query.Error.
func FindService(c *insight.Cluster, text string) (*Service, error) {
	text = strings.TrimSpace(text)
	var found *Service
	var namesakes []string
	for _, s := range AllServices(query.View{Whole: c}) {
		if s.String() == text {
			return s, nil
		}
		if s.Name == text {
			found, namesakes = s, append(namesakes, s.String())
		}
	}
	if len(namesakes) > 1 {
		slices.Sort(namesakes)
		return nil, query.NotOneOf("name", text, namesakes)
	}
	return found, nil
}

// Reads lists the topics that the service's groups read, sorted.
func (s *Service) Reads() []string {
	topics := map[string]bool{}
	for i := range s.Part.Groups {
		for _, p := range s.Part.Groups[i].AllPartitions() {
			if !p.Unsubscribed {
				topics[p.Topic] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(topics))
}

// Writes lists the topics that the service owns, and those that its producers write to, sorted.
func (s *Service) Writes(c *insight.Cluster) (topics []string) {
	for i := range s.Part.Topics {
		topics = append(topics, s.Part.Topics[i].Name)
	}
	for i := range s.Part.Producers {
		topics = append(topics, savings.WrittenBy(c, &s.Part.Producers[i])...)
	}
	slices.Sort(topics)
	return slices.Compact(topics)
}

// Restarts counts the restarts of the containers in its pods that have not ended.
func (s *Service) Restarts() cluster.Figure[int] {
	return s.sumOverPods(func(p *Pod) int { return p.Restarts })
}

// PodCount counts its pods that have not ended.
func (s *Service) PodCount() cluster.Figure[int] { return s.sumOverPods(func(*Pod) int { return 1 }) }

func (s *Service) sumOverPods(value func(*Pod) int) cluster.Figure[int] {
	switch {
	case len(s.Pods) == 0:
		return cluster.Missing[int]("Kubernetes lists no pod of this service")
	case slices.ContainsFunc(s.Pods, func(p Pod) bool { return p.State == PodUnknown }):
		return cluster.Missing[int]("Kubernetes cannot be read; see Data sources")
	}
	var sum int
	for i := range s.Pods {
		if s.Pods[i].Ended.IsZero() {
			sum += value(&s.Pods[i])
		}
	}
	return cluster.Measure(sum, "the Kubernetes API")
}

// FailingPods lists its pods that crash, cannot start or are on a node that is not ready.
func (s *Service) FailingPods() []Pod {
	return slices.DeleteFunc(slices.Clone(s.Pods), func(p Pod) bool { return !p.failing() })
}

// Status is that of its groups, and at least a notice while a pod is failing. It is no more,
// because a pod alone opens no finding.
func (s *Service) Status() format.Status {
	if slices.ContainsFunc(s.Pods, Pod.failing) {
		return max(s.Totals.Status(), format.Notice)
	}
	return s.Totals.Status()
}

// Answer says whether the service needs attention.
func (s *Service) Answer() Answer {
	a := Groups(s.Part)
	switch s.Groups {
	case 0:
		a.Text, a.Detail = "No consumer group", "It has "+human.Count(len(s.Part.Producers), "known producer")+"."
	case 1:
		a.Detail = s.Part.Groups[0].Summary
	default:
		a.Detail = "Groups: " + strings.TrimPrefix(a.Detail, "Groups: ")
	}
	if failing := len(s.FailingPods()); failing > 0 && s.Totals.Status() < format.Warning {
		a.Text = human.Count(failing, "pod") + format.Verb(failing, " is", " are") + " failing"
	}
	a.Status, a.Text = s.Status(), format.Name(s.Name)+": "+a.Text
	if len(s.Pods) > 0 {
		a.Detail = strings.TrimSpace(a.Detail + " Pods: " + countStates(s.Pods))
	}
	return a
}

// Services says how many services need attention. c is the part of the cluster that they cover.
func Services(c *insight.Cluster, services []*Service) Answer {
	var troubled, failing, unowned int
	a := Answer{Text: "No service is known to need attention"}
	for _, s := range services {
		a.Status = max(a.Status, s.Status())
		if s.Status() >= format.Warning {
			troubled++
		} else if slices.ContainsFunc(s.Pods, Pod.failing) {
			failing++
		}
	}
	if troubled > 0 {
		a.Text = format.Part(troubled, len(services), "service", "needs", "need") + " attention"
	}
	for i := range c.Groups {
		if !c.Groups[i].Service.Known() {
			unowned++
		}
	}
	var details []string
	if failing > 0 {
		noun := "service"
		if troubled > 0 {
			noun = "other service"
		}
		details = append(details, human.Count(failing, noun)+format.Verb(failing, " has", " have")+" a failing pod, but no group in trouble.")
	}
	if unowned > 0 {
		details = append(details, format.Int(unowned)+format.Verb(unowned, " group belongs", " groups belong")+" to no known service.")
	}
	a.Detail = strings.Join(details, " ")
	return a
}
