// Package lab holds the tests that run against real Apache Kafka and real
// clients. They share one cluster and sit behind a build tag:
//
//	go test -tags lab ./lab
//
// The harness is under lab/internal, and README.md describes it.
package lab
