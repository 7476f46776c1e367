package proxy

import "github.com/twmb/franz-go/pkg/kmsg"

// Flow is one kind of request from one client id to one broker.
type Flow struct {
	ClientID string
	Broker   int32
	API      kmsg.Key
}

// Count is what a flow carried. Bytes are whole Kafka frames, size prefix
// included, without TCP or IP headers.
type Count struct {
	Requests      int64
	RequestBytes  int64 // client to broker
	ResponseBytes int64 // broker to client
}

func (c Count) plus(d Count) Count {
	return Count{c.Requests + d.Requests, c.RequestBytes + d.RequestBytes, c.ResponseBytes + d.ResponseBytes}
}

func (c Count) minus(d Count) Count {
	return Count{c.Requests - d.Requests, c.RequestBytes - d.RequestBytes, c.ResponseBytes - d.ResponseBytes}
}

// Traffic is a snapshot of counts. Its filters chain:
//
//	traffic.Client("billing-1").Broker(2).API(kmsg.Fetch).Total().ResponseBytes
type Traffic map[Flow]Count

// Client keeps the flows of one client id.
func (t Traffic) Client(id string) Traffic {
	return t.where(func(f Flow) bool { return f.ClientID == id })
}

// Broker keeps the flows to one broker.
func (t Traffic) Broker(id int32) Traffic {
	return t.where(func(f Flow) bool { return f.Broker == id })
}

// API keeps the flows of one kind of request.
func (t Traffic) API(key kmsg.Key) Traffic {
	return t.where(func(f Flow) bool { return f.API == key })
}

// Since returns the traffic added since an earlier snapshot.
func (t Traffic) Since(earlier Traffic) Traffic {
	added := Traffic{}
	for flow, count := range t {
		if count != earlier[flow] {
			added[flow] = count.minus(earlier[flow])
		}
	}
	return added
}

// Total sums all flows.
func (t Traffic) Total() Count {
	var total Count
	for _, count := range t {
		total = total.plus(count)
	}
	return total
}

func (t Traffic) where(keep func(Flow) bool) Traffic {
	kept := Traffic{}
	for flow, count := range t {
		if keep(flow) {
			kept[flow] = count
		}
	}
	return kept
}
