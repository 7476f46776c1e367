package api

import "github.com/rackpulse/rackpulse/internal/insight"

type streams struct {
	InputLag            *int64         `json:"input_lag"`
	InputLagEvidence    evidence       `json:"input_lag_evidence"`
	InternalLag         *int64         `json:"internal_lag" doc:"The lag on its repartition and foreign-key join topics"`
	InternalLagEvidence evidence       `json:"internal_lag_evidence"`
	Topics              []streamsTopic `json:"topics"`
}

type streamsTopic struct {
	Name        string   `json:"name"`
	Role        string   `json:"role" doc:"input, repartition, changelog or foreign-key-join, as inferred from its name"`
	Lag         *int64   `json:"lag"`
	LagEvidence evidence `json:"lag_evidence"`
}

type streamsOwner struct {
	Application string `json:"application" doc:"Its application.id, which is its group's name"`
	Role        string `json:"role" doc:"repartition, changelog or foreign-key-join, as inferred from the topic's name"`
}

func newStreams(s *insight.Streams) *streams {
	if s == nil {
		return nil
	}
	return &streams{
		InputLag: nullable(s.InputLag.Get()), InputLagEvidence: evidenceOf(s.InputLag),
		InternalLag: nullable(s.InternalLag.Get()), InternalLagEvidence: evidenceOf(s.InternalLag),
		Topics: mapSlice(s.Topics, func(t *insight.StreamsTopic) streamsTopic {
			return streamsTopic{Name: t.Name, Role: string(t.Role), Lag: nullable(t.Lag.Get()), LagEvidence: evidenceOf(t.Lag)}
		}),
	}
}

func newStreamsOwner(t *insight.Topic) *streamsOwner {
	owner, known := t.Owner.Get()
	return nullable(streamsOwner{Application: owner.Application, Role: string(owner.Role)}, known)
}
