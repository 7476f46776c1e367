package thresholds

import "time"

// Readers whose positions come from their own metrics.
const (
	// ReaderMemory is how long such a reader is shown as unknown after its metrics stop.
	ReaderMemory = 15 * time.Minute
	// At most MaxReaders clients are followed, in at most MaxReaderGroups groups that Kafka
	// does not list. Further clients stay unmatched.
	MaxReaders      = 10_000
	MaxReaderGroups = 1_000
	// RetriedRecords is how far a position may go back without that being a rewind. A
	// consumer that retries a record seeks back by up to one poll, 500 records by default.
	RetriedRecords = 1_000
	// A reader is retrying records once it has been given RereadFactor times as many as its
	// positions advanced by, in each of RereadReports reports in a row. Java counts the records
	// of a fetch only when it has handed over the last, so one such report says nothing.
	RereadFactor  = 3
	RereadReports = 4
	// EndOffsetSlack is by how much the end offset that a client has seen may pass the one
	// that Rackpulse has read, as the two are read moments apart.
	EndOffsetSlack = 1_000
)
