package api

import (
	"github.com/rackpulse/rackpulse/internal/insight"
)

type brokersResponse struct {
	dataAge
	paging
	Brokers []broker `json:"brokers"`
}

type broker struct {
	ID        int32   `json:"id"`
	Address   *string `json:"address"`
	Rack      *string `json:"rack"`
	RackAware *bool   `json:"rack_aware"`
	Failure   *string `json:"failure"`

	LeaderCount    int `json:"leader_count"`
	ReplicaCount   int `json:"replica_count"`
	OutOfSyncCount int `json:"out_of_sync_count"`

	GroupCount         int      `json:"group_count"`
	MemberCount        int      `json:"member_count"`
	TroubledGroupCount int      `json:"troubled_group_count"`
	CommitsPerSecond   *float64 `json:"commits_per_second"`
	CommitsEvidence    evidence `json:"commits_evidence"`
}

func (r request) brokers() (brokersResponse, error) {
	all := r.cluster.Brokers
	return brokersResponse{r.age(), r.paging(len(all)), mapPage(r, all, newBroker)}, nil
}

func newBroker(b *insight.Broker) broker {
	return broker{
		ID:                 b.ID,
		Address:            nullString(b.Address),
		Rack:               nullString(b.Rack),
		RackAware:          nullable(b.RackAware.Get()),
		Failure:            nullString(b.Failure),
		LeaderCount:        b.Leaders,
		ReplicaCount:       b.Replicas,
		OutOfSyncCount:     b.OutOfSync,
		GroupCount:         b.Groups,
		MemberCount:        b.Members,
		TroubledGroupCount: b.GroupsInTrouble,
		CommitsPerSecond:   nullable(b.CommitsPerSecond.Get()),
		CommitsEvidence:    evidenceOf(b.CommitsPerSecond),
	}
}
