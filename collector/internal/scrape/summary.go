package scrape

import (
	"fmt"
	"strings"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
)

// maxProblems keeps a message about many targets readable.
const maxProblems = 3

// summary gathers one cycle's results.
type summary struct {
	clients  []cluster.Client
	targets  int
	useful   int // targets that gave clients
	pending  int // targets with no result yet
	problems []string
	remedy   string
}

func (s *summary) add(name string, last result, recent bool) {
	s.targets++
	switch {
	case last.err != nil:
		s.note(name+" "+cause(last.err), "Check that each URL in scrape.targets serves Prometheus text and can be reached from here.")
	case !recent:
		s.pending++
		s.note(name+" has not answered yet", "")
	case len(last.clients) == 0:
		s.note(name+" has no Kafka client metrics that Rackpulse knows",
			"Export the application's kafka.consumer and kafka.producer metrics, with the JMX exporter or Micrometer.")
	default:
		s.useful++
		s.clients = append(s.clients, last.clients...)
		if last.malformed > 0 {
			s.note(fmt.Sprintf("%s sent %s, skipped", name, human.Count(last.malformed, "malformed line")), "")
		}
	}
}

func (s *summary) note(problem, remedy string) {
	s.problems = append(s.problems, problem+".")
	if !strings.Contains(s.remedy, remedy) {
		s.remedy = strings.TrimSpace(s.remedy + " " + remedy)
	}
}

func (s *summary) status() cluster.SourceStatus {
	status := cluster.SourceStatus{Source: cluster.SourceClientMetrics, State: cluster.SourcePartial, Remedy: s.remedy}
	switch {
	case s.targets == 0:
		status.State = cluster.SourceOff
		status.Detail = "No client metrics are scraped, so heartbeat ages and poll gaps are not measured."
		status.Remedy = "List your clients' Prometheus endpoints under scrape.targets."
		return status
	case len(s.problems) == 0:
		status.State = cluster.SourceOK
	case s.useful+s.pending == 0:
		status.State = cluster.SourceFailed
	}
	from := human.Count(s.targets, "target")
	if s.useful < s.targets {
		from = fmt.Sprintf("%d of %s", s.useful, from)
	}
	sentences := []string{fmt.Sprintf("Read %s from %s.", human.Count(len(s.clients), "client"), from)}
	sentences = append(sentences, s.problems[:min(len(s.problems), maxProblems)]...)
	if rest := len(s.problems) - maxProblems; rest > 0 {
		sentences = append(sentences, fmt.Sprintf("And %d more.", rest))
	}
	status.Detail = strings.Join(sentences, " ")
	return status
}
