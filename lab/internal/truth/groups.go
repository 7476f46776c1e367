// Package truth parses the output of Kafka's own command-line tools, which tests
// compare Rackpulse's figures with.
package truth

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// PartitionLag is a row of kafka-consumer-groups --describe. Where the tool
// prints a dash, a number is nil and a string is empty.
type PartitionLag struct {
	Group     string
	Topic     string
	Partition int32
	Commit    *int64
	End       *int64
	Lag       *int64
	MemberID  string
	Host      string // as the broker gives it: /127.100.0.1
	ClientID  string
}

// GroupState is a row of kafka-consumer-groups --describe --state.
type GroupState struct {
	Group       string
	Coordinator int32
	Assignor    string
	State       string
	Members     int
}

var (
	lagRow   = regexp.MustCompile(`^(.+?) +(\S+) +(\d+) +(-|\d+) +(-|\d+) +(-|-?\d+) +(.+?) +(-|\S*/\S+) +(.+)$`)
	stateRow = regexp.MustCompile(`^(.+?) +\S+:\d+ +\((\d+)\) +(?:(\S+) +)?(\S+) +(\d+)$`)
	// notRow matches headers and notices. Any other line is an error, because the tool
	// reports some failures only in its output and still exits with 0.
	notRow = regexp.MustCompile(`^(GROUP +(TOPIC|COORDINATOR) .*|(Warning: )?Consumer group '.*' (has no active members|is rebalancing)\.|)$`)
)

// ParseLags reads the output of kafka-consumer-groups --describe.
func ParseLags(output string) ([]PartitionLag, error) {
	return parseRows(output, lagRow, func(field []string) PartitionLag {
		return PartitionLag{
			Group:     field[1],
			Topic:     field[2],
			Partition: int32(number(field[3])),
			Commit:    optionalNumber(field[4]),
			End:       optionalNumber(field[5]),
			Lag:       optionalNumber(field[6]),
			MemberID:  optionalText(field[7]),
			Host:      optionalText(field[8]),
			ClientID:  optionalText(field[9]),
		}
	})
}

// ParseStates reads the output of kafka-consumer-groups --describe --state.
func ParseStates(output string) ([]GroupState, error) {
	return parseRows(output, stateRow, func(field []string) GroupState {
		return GroupState{
			Group:       field[1],
			Coordinator: int32(number(field[2])),
			Assignor:    optionalText(field[3]),
			State:       field[4],
			Members:     int(number(field[5])),
		}
	})
}

func parseRows[Row any](output string, pattern *regexp.Regexp, build func(field []string) Row) ([]Row, error) {
	var rows []Row
	for line := range strings.Lines(output) {
		line = strings.TrimSpace(line)
		if notRow.MatchString(line) {
			continue
		}
		field := pattern.FindStringSubmatch(line)
		if field == nil {
			return nil, fmt.Errorf("the consumer-groups tool said: %s", line)
		}
		rows = append(rows, build(field))
	}
	return rows, nil
}

// number parses a Java long that a pattern has already matched, so it cannot fail.
func number(digits string) int64 {
	n, _ := strconv.ParseInt(digits, 10, 64)
	return n
}

func optionalNumber(field string) *int64 {
	if field == "-" {
		return nil
	}
	return new(number(field))
}

func optionalText(field string) string {
	if field == "-" {
		return ""
	}
	return field
}
