package admin

import (
	"cmp"
	"encoding/base64"
	"slices"

	"github.com/IBM/sarama"

	"github.com/rackpulse/rackpulse/collector/internal/wire"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

// topicKey includes the id, if any, to distinguish a recreated topic.
type topicKey struct{ name, id string }

func keyOf(t *cluster.Topic) topicKey { return topicKey{t.Name, t.ID} }

// topicNames maps topic ids to names.
type topicNames map[sarama.Uuid]string

// catalog keeps the topics from cycle to cycle, so that one that has not changed takes no
// new memory. Brokers share it, and write only to the partitions that they lead.
type catalog struct {
	ignore Ignore
	byName map[string]*catalogTopic
	names  topicNames
	read   []*catalogTopic // those that are not ignored, by name
	// createdOrDeleted holds the names of such topics in the latest update.
	createdOrDeleted map[string]bool
}

type catalogTopic struct {
	topicKey
	uuid     sarama.Uuid
	internal bool
	ignored  bool
	listedIn int // the latest cycle
	// The cycle fills in draft. It becomes published only if the two differ.
	draft, published []cluster.Partition
}

func newCatalog(ignore Ignore) *catalog {
	return &catalog{ignore: ignore, byName: map[string]*catalogTopic{}, names: topicNames{}}
}

// update returns the topics in name order, except any being created or deleted.
func (c *catalog) update(metadata *wire.Metadata, cycle int) []cluster.Topic {
	listed := 0
	c.createdOrDeleted = map[string]bool{}
	for i := range metadata.Topics {
		from := &metadata.Topics[i]
		if from.PartitionCount == 0 {
			continue
		}
		t := c.byName[string(from.Name)]
		if t == nil || t.uuid != from.ID {
			t = c.add(from)
		}
		t.internal, t.listedIn = from.Internal, cycle
		if !t.ignored {
			t.place(from)
		}
		listed++
	}
	if len(c.createdOrDeleted) > 0 || listed != len(c.byName) {
		c.index(cycle)
	}
	topics := make([]cluster.Topic, len(c.read))
	for i, t := range c.read {
		topics[i] = cluster.Topic{Name: t.name, ID: t.id, Internal: t.internal, Partitions: t.draft}
	}
	return topics
}

func (c *catalog) add(from *wire.Topic) *catalogTopic {
	t := &catalogTopic{topicKey: topicKey{name: string(from.Name)}, uuid: from.ID}
	t.ignored = c.ignore.topic(t.name)
	if t.uuid != (sarama.Uuid{}) {
		t.id = base64.RawURLEncoding.EncodeToString(t.uuid[:])
	}
	c.byName[t.name], c.createdOrDeleted[t.name] = t, true
	return t
}

// index drops the topics that are no longer listed, and sorts the rest.
func (c *catalog) index(cycle int) {
	clear(c.names)
	c.read = nil
	for name, t := range c.byName {
		if t.listedIn != cycle {
			delete(c.byName, name)
			c.createdOrDeleted[name] = true
			continue
		}
		if t.id != "" {
			c.names[t.uuid] = t.name
		}
		if !t.ignored {
			c.read = append(c.read, t)
		}
	}
	slices.SortFunc(c.read, func(a, b *catalogTopic) int { return cmp.Compare(a.name, b.name) })
}

// intern returns a topic's name, without a copy if the topic is listed.
func (c *catalog) intern(name []byte) string {
	if t := c.byName[string(name)]; t != nil {
		return t.name
	}
	return string(name)
}

// place starts the draft with the partitions' leaders and replicas.
func (t *catalogTopic) place(from *wire.Topic) {
	if len(t.draft) != from.PartitionCount {
		t.draft = make([]cluster.Partition, from.PartitionCount)
	}
	for i := range t.draft {
		t.draft[i] = cluster.Partition{ID: int32(i)}
	}
	for listed := range from.Partitions() {
		if listed.ID < 0 || int(listed.ID) >= len(t.draft) {
			continue
		}
		var replicas, inSync []int32
		if int(listed.ID) < len(t.published) {
			replicas, inSync = t.published[listed.ID].Replicas, t.published[listed.ID].InSync
		}
		p := &t.draft[listed.ID]
		p.Replicas = listed.Replicas.Decode(replicas)
		p.InSync = listed.InSync.Decode(inSync, p.Replicas)
		if listed.Leader >= 0 {
			p.Leader = cluster.Some(listed.Leader)
		}
	}
}

// publish gives each of the topics that update returned its previous partitions, if they are equal.
func (c *catalog) publish(topics []cluster.Topic) {
	for i, t := range c.read {
		if !cluster.EqualPartitions(t.draft, t.published) {
			t.published, t.draft = t.draft, nil
		}
		topics[i].Partitions = t.published
	}
}

// ledTopic is the part of a topic that one broker leads.
type ledTopic struct {
	*cluster.Topic
	ids []int32
}

// assignPartitions sets each broker's list of the partitions that it leads.
func (r *Reader) assignPartitions(topics []cluster.Topic) {
	byID := make(map[int32]*broker, len(r.brokers))
	for _, b := range r.brokers {
		byID[b.id] = b
	}
	for i := range topics {
		topic := &topics[i]
		for j := range topic.Partitions {
			if leader, online := topic.Partitions[j].Leader.Get(); online && byID[leader] != nil {
				byID[leader].lead(topic, int32(j))
			}
		}
	}
}

// lead must be called for a topic's partitions in a row.
func (b *broker) lead(topic *cluster.Topic, id int32) {
	if len(b.led) == 0 || b.led[len(b.led)-1].Topic != topic {
		b.led = append(b.led, ledTopic{Topic: topic})
	}
	led := &b.led[len(b.led)-1]
	b.ledIDs = append(b.ledIDs, id)
	led.ids = b.ledIDs[len(b.ledIDs)-len(led.ids)-1:]
}
