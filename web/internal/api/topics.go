package api

import (
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/link"
)

type topicsResponse struct {
	dataAge
	paging
	Topics []topic `json:"topics"`
}

type topic struct {
	Name string `json:"name"`
	URL  string `json:"url"`
	Team string `json:"team"`
	ownService
	ID       *string      `json:"id"`
	Internal bool         `json:"internal"`
	Groups   []string     `json:"groups"`
	Config   *topicConfig `json:"config" doc:"null without DescribeConfigs on the topic"`

	Streams *streamsOwner `json:"streams" doc:"null unless it is an internal topic of a Kafka Streams application"`

	RecordsPerSecond *float64 `json:"records_per_second"`
	RecordsEvidence  evidence `json:"records_evidence"`
	BytesPerSecond   *float64 `json:"bytes_per_second"`
	BytesEvidence    evidence `json:"bytes_evidence"`

	UnderReplicatedCount int              `json:"under_replicated_count"`
	UnderMinISRCount     *int             `json:"under_min_isr_count" doc:"Partitions that are known to refuse writes with acks=all; null without the config"`
	OfflineCount         int              `json:"offline_count"`
	Partitions           []topicPartition `json:"partitions"`
}

type topicResponse struct {
	dataAge
	topic
}

type topicConfig struct {
	Compacted        bool     `json:"compacted"`
	Tiered           bool     `json:"tiered" doc:"remote.storage.enable"`
	RetentionSeconds *float64 `json:"retention_seconds" doc:"null where age deletes nothing"`
	RetentionBytes   *int64   `json:"retention_bytes" doc:"For each partition; null where size deletes nothing"`
	MinInSync        *int     `json:"min_in_sync"`
	MaxMessageBytes  *int64   `json:"max_message_bytes"`
}

type topicPartition struct {
	Partition  int32   `json:"partition"`
	Leader     *int32  `json:"leader"`
	Replicas   []int32 `json:"replicas"`
	InSync     []int32 `json:"in_sync"`
	Start      *int64  `json:"start"`
	LocalStart *int64  `json:"local_start" doc:"The first offset on the leader's disk; null if the config shows no tiering, or the broker does not give it"`
	End        *int64  `json:"end"`
	SizeBytes  *int64  `json:"size_bytes" doc:"The size on the leader's disk, without remote storage"`
}

func (r request) topics() (topicsResponse, error) {
	all := r.cluster.Topics
	return topicsResponse{r.age(), r.paging(len(all)), mapPage(r, all, r.newTopic)}, nil
}

func (r request) topic() (topicResponse, error) {
	t, err := r.namedTopic()
	if err != nil {
		return topicResponse{}, err
	}
	return topicResponse{r.age(), r.newTopic(t)}, nil
}

func (r request) namedTopic() (*insight.Topic, error) {
	if !r.query.Has("name") {
		return nil, badRequest("name the topic in the query, as in topic?name=orders")
	}
	t := r.Whole.Topic(r.query.Get("name"))
	if t == nil {
		return nil, notFound("no topic %q has been seen in cluster %q", r.query.Get("name"), r.Whole.Name)
	}
	return t, nil
}

func (r request) newTopic(t *insight.Topic) topic {
	return topic{
		Name:                 t.Name,
		URL:                  r.prefix + link.Topic(r.Whole.Name, t.Name),
		Team:                 r.Whole.TeamOfTopic(t.Name),
		ownService:           newOwnService(t.Service),
		ID:                   nullString(t.ID),
		Internal:             t.Internal,
		Groups:               nonNil(t.Groups),
		Config:               nullable(newTopicConfig(t.Config.Value), t.Config.Known),
		Streams:              newStreamsOwner(t),
		RecordsPerSecond:     nullable(t.RecordsPerSecond.Get()),
		RecordsEvidence:      evidenceOf(t.RecordsPerSecond),
		BytesPerSecond:       nullable(t.BytesPerSecond.Get()),
		BytesEvidence:        evidenceOf(t.BytesPerSecond),
		UnderReplicatedCount: t.UnderReplicated,
		UnderMinISRCount:     nullable(t.UnderMinInSync(), t.Config.Known),
		OfflineCount:         t.Offline,
		Partitions:           mapSlice(t.Partitions, newTopicPartition),
	}
}

func newTopicConfig(c cluster.TopicConfig) topicConfig {
	return topicConfig{
		Compacted:        c.Compacted,
		Tiered:           c.Tiered,
		RetentionSeconds: nullSeconds(c.Retention, c.Retention > 0),
		RetentionBytes:   nullable(c.RetentionBytes, c.RetentionBytes > 0),
		MinInSync:        nullable(c.MinInSync, c.MinInSync > 0),
		MaxMessageBytes:  nullable(c.MaxMessageBytes, c.MaxMessageBytes > 0),
	}
}

func newTopicPartition(p *cluster.Partition) topicPartition {
	return topicPartition{
		Partition:  p.ID,
		Leader:     nullable(p.Leader.Get()),
		Replicas:   nonNil(p.Replicas),
		InSync:     nonNil(p.InSync),
		Start:      nullable(p.Start.Get()),
		LocalStart: nullable(p.LocalStart.Get()),
		End:        nullable(p.End.Get()),
		SizeBytes:  nullable(p.Size.Value.Bytes, p.Size.Known),
	}
}
