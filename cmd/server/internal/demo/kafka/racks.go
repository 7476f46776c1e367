package kafka

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// addRacks amends a broker's response to what it would be in a cluster with racks.
func (c *Cluster) addRacks(broker int32, request kmsg.Request, response kmsg.Response) {
	switch response := response.(type) {
	case *kmsg.MetadataResponse:
		for i, b := range response.Brokers {
			response.Brokers[i].Rack = &c.racks[b.NodeID]
		}
	case *kmsg.DescribeClusterResponse:
		for i, b := range response.Brokers {
			response.Brokers[i].Rack = &c.racks[b.NodeID]
		}
	case *kmsg.DescribeConfigsResponse:
		for _, resource := range response.Resources {
			for i, config := range resource.Configs {
				if config.Name == "broker.rack" {
					resource.Configs[i].Value = &c.racks[broker]
				}
			}
		}
	case *kmsg.FetchResponse:
		if replica, ok := c.nearerReplica(broker, request.(*kmsg.FetchRequest).Rack); ok {
			redirect(response, replica)
		}
	}
}

// nearerReplica returns the broker in a client's rack, unless that is the one
// that it asked.
func (c *Cluster) nearerReplica(asked int32, rack string) (int32, bool) {
	replica := int32(slices.Index(c.racks, rack))
	return replica, replica >= 0 && replica != asked
}

// redirect sends the client to another replica. As in Kafka, it gets no records.
func redirect(response *kmsg.FetchResponse, replica int32) {
	for _, topic := range response.Topics {
		for i := range topic.Partitions {
			if p := &topic.Partitions[i]; p.ErrorCode == 0 {
				p.PreferredReadReplica = replica
				p.RecordBatches = []byte{}
			}
		}
	}
}
