package api

import (
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/clientjson"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/setup"
	"github.com/rackpulse/rackpulse/web/internal/query"
)

type member struct {
	Name          string     `json:"name" doc:"The member's name in stored history. Pages may show its pod or Connect task instead"`
	ID            string     `json:"id"`
	InstanceID    *string    `json:"instance_id"`
	ClientID      string     `json:"client_id"`
	Task          *int       `json:"task" doc:"Its number, if it is a task of a Connect sink"`
	Host          string     `json:"host"`
	Library       *string    `json:"library"`
	Rack          *string    `json:"rack" doc:"The rack that the client reports"`
	Zone          *string    `json:"zone" doc:"Where it runs"`
	ZoneEvidence  evidence   `json:"zone_evidence"`
	Since         *time.Time `json:"since"`
	MetricsSource *string    `json:"metrics_source"`

	Team string `json:"team"`
	ownService
	Labels        clientjson.Labels `json:"labels" doc:"From Kubernetes or its metrics"`
	PodBasis      *string           `json:"pod_basis" doc:"In words: how its pod was found, or why none was"`
	SharedAddress bool              `json:"shared_address"`
	Measured      bool              `json:"measured" doc:"Its own metrics time its polls or heartbeats"`

	PartitionCount int      `json:"partition_count"`
	Lag            *int64   `json:"lag"`
	LagEvidence    evidence `json:"lag_evidence"`

	Heartbeat              timer    `json:"heartbeat"`
	Poll                   timer    `json:"poll"`
	RecordsPerPoll         *float64 `json:"records_per_poll"`
	RecordsPerPollEvidence evidence `json:"records_per_poll_evidence"`
	LastCommitSeconds      *float64 `json:"last_commit_seconds"`
	LastCommitEvidence     evidence `json:"last_commit_evidence"`

	Flapping bool `json:"flapping"`
	Gone     bool `json:"gone"`
}

type departure struct {
	Member string    `json:"member"`
	Host   string    `json:"host"`
	At     time.Time `json:"at"`
	Cause  string    `json:"cause" doc:"clean-close, crash, poll-timeout, stopped or unknown"`
	Basis  string    `json:"basis"`

	Pod      *string  `json:"pod"`
	Evidence string   `json:"evidence" doc:"measured if Kubernetes reports the cause; otherwise inferred or unknown"`
	PodStop  *podStop `json:"pod_stop"`
}

func newMember(m *insight.Member, owner attribution.Owner) member {
	return member{
		Name:                   m.Name,
		ID:                     m.ID,
		InstanceID:             nullString(m.InstanceID),
		ClientID:               m.ClientID,
		Task:                   nullable(m.Task().Get()),
		Host:                   m.Host,
		Library:                nullString(m.Library),
		Rack:                   nullString(m.Rack),
		Zone:                   nullable(m.Zone.Get()),
		ZoneEvidence:           evidenceOf(m.Zone),
		Since:                  nullTime(m.Since),
		MetricsSource:          nullString(m.Metrics),
		Labels:                 clientjson.LabelsOf(m.Labels),
		Team:                   owner.Team,
		ownService:             newOwnService(owner.Service),
		PodBasis:               nullString(m.PodBasis),
		SharedAddress:          m.SharedAddress,
		Measured:               setup.Measured(m),
		PartitionCount:         m.Partitions,
		Lag:                    nullable(m.Lag.Get()),
		LagEvidence:            evidenceOf(m.Lag),
		Heartbeat:              newTimer(m.Heartbeat),
		Poll:                   newTimer(m.Poll),
		RecordsPerPoll:         nullable(m.RecordsPerPoll.Get()),
		RecordsPerPollEvidence: evidenceOf(m.RecordsPerPoll),
		LastCommitSeconds:      nullSeconds(m.LastCommit.Get()),
		LastCommitEvidence:     evidenceOf(m.LastCommit),
		Flapping:               m.Flapping,
		Gone:                   m.Gone,
	}
}

func newDeparture(d *insight.Departure) departure {
	return departure{
		Member: d.Member, Host: d.Host, At: d.At.UTC(), Cause: string(d.Cause), Basis: d.Basis,
		Pod: nullString(d.Pod), Evidence: d.Evidence().String(), PodStop: newPodStop(d.Stop),
	}
}

type departuresResponse struct {
	dataAge
	paging
	Departures []groupDeparture `json:"departures"`
}

type groupDeparture struct {
	Group string `json:"group"`
	departure
}

func (r request) departures() (departuresResponse, error) {
	all := []groupDeparture{}
	for i := range r.cluster.Groups {
		g := &r.cluster.Groups[i]
		for _, d := range mapSlice(g.Departures, newDeparture) {
			all = append(all, groupDeparture{g.Name, d})
		}
	}
	slices.SortStableFunc(all, func(a, b groupDeparture) int { return b.At.Compare(a.At) })
	return departuresResponse{r.age(), r.paging(len(all)), query.OnPage(r.page, all)}, nil
}
