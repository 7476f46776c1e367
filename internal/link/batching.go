package link

import "net/url"

// Batching returns the path of the page on a topic's batches.
func Batching(cluster, topic string) string {
	return Cluster(cluster) + "/batching/topic?name=" + url.QueryEscape(topic)
}

// ProducerBatching is Batching for one producer id, or for "none".
func ProducerBatching(cluster, topic, id string) string {
	return Batching(cluster, topic) + "&producer_id=" + url.QueryEscape(id)
}
