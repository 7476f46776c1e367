package truth

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// ParseLagTable reads the output of kafka-share-groups or kafka-streams-groups with
// --describe --offsets --verbose, for groups whose names have no spaces. A share
// group's start offset is its Commit, and it has no End.
func ParseLagTable(output string) ([]PartitionLag, error) {
	var header []string
	var rows []PartitionLag
	for line := range strings.Lines(output) {
		cells := strings.Fields(line)
		switch {
		case len(cells) == 0 || strings.HasSuffix(strings.TrimSpace(line), "has no active members."):
			continue
		case cells[0] == "GROUP":
			header = cells
			continue
		case len(cells) != len(header):
			return nil, fmt.Errorf("the tool said: %s", line)
		}
		column := func(titles ...string) *int64 {
			at := slices.IndexFunc(header, func(title string) bool { return slices.Contains(titles, title) })
			if at < 0 {
				return nil
			}
			if n, err := strconv.ParseInt(cells[at], 10, 64); err == nil {
				return &n
			}
			return nil
		}
		partition := column("PARTITION")
		if partition == nil {
			return nil, fmt.Errorf("the tool said: %s", line)
		}
		rows = append(rows, PartitionLag{
			Group: cells[0], Topic: cells[1], Partition: int32(*partition),
			Commit: column("START-OFFSET", "CURRENT-OFFSET"), End: column("LOG-END-OFFSET"), Lag: column("LAG", "OFFSET-LAG"),
		})
	}
	return rows, nil
}
