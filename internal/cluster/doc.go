// Package cluster holds the nouns of a Kafka cluster as an outside observer
// sees them. Every name in it comes from Kafka or a client and is untrusted: it
// may hold any bytes, invalid UTF-8 included.
package cluster
