// Package cluster describes a Kafka cluster as a client can observe it. Every name in
// it comes from Kafka or a client and is untrusted: it may hold any bytes, invalid
// UTF-8 included.
package cluster
