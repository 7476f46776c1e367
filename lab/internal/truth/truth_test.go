package truth_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rackpulse/rackpulse/lab/internal/truth"
)

// The files under testdata are the output of each version's own tools.
func expectRows[Row any](t *testing.T, version, file string, parse func(string) ([]Row, error), want []Row) {
	t.Helper()
	output, err := os.ReadFile(filepath.Join("testdata", version, file))
	if err != nil {
		t.Fatal(err)
	}
	got, err := parse(string(output))
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("Kafka %s (-want +got):\n%s", version, diff)
	}
}

func TestParseLags(t *testing.T) {
	for version, member := range map[string]string{
		"3.1.0": "billing-1-af8c4e64-4c31-4174-b66c-b88da386a481",
		"4.4.0": "billing-1-f0ef8b6c-4960-431f-a74c-76cc61105692",
	} {
		expectRows(t, version, "offsets.txt", truth.ParseLags, []truth.PartitionLag{
			{Group: "billing", Topic: "orders", End: new(int64(11)), MemberID: member, Host: "/127.100.0.2", ClientID: "billing-1"},
			{Group: "billing", Topic: "orders", Partition: 1, End: new(int64(0)), MemberID: member, Host: "/127.100.0.2", ClientID: "billing-1"},
			{Group: "old jobs", Topic: "orders", Commit: new(int64(4)), End: new(int64(11)), Lag: new(int64(7))},
		})
	}
}

func TestParseStates(t *testing.T) {
	for version, coordinator := range map[string]int32{"3.1.0": 1, "4.4.0": 3} {
		expectRows(t, version, "state.txt", truth.ParseStates, []truth.GroupState{
			{Group: "billing", Coordinator: 2, Assignor: "range", State: "Stable", Members: 1},
			{Group: "old jobs", Coordinator: coordinator, State: "Empty"},
		})
	}
}

func TestParseBatches(t *testing.T) {
	for version, want := range map[string]struct {
		bytes           int
		written, marked int64
	}{"3.1.0": {1163, 1798173252051, 1798173252259}, "4.4.0": {1156, 1798172958155, 1798172958322}} {
		expectRows(t, version, "dump.txt", truth.ParseBatches, []truth.Batch{
			{LastOffset: 9, Records: 10, Transactional: true, MaxMillis: want.written, Bytes: want.bytes, Codec: "lz4"},
			{BaseOffset: 10, LastOffset: 10, Records: 1, Transactional: true, Control: true, MaxMillis: want.marked, Bytes: 78, Codec: "none"},
		})
	}
}

func TestOutputThatIsNotUnderstoodIsAnError(t *testing.T) {
	const missing = "Error: Consumer group 'nope' does not exist."
	if _, err := truth.ParseLags("\n" + missing + "\n"); err == nil || !strings.Contains(err.Error(), missing) {
		t.Errorf("got %v, want the tool's message", err)
	}
	if _, err := truth.ParseBatches("baseOffset: 0 lastOffset: 9\n"); err == nil {
		t.Error("a truncated line was accepted")
	}
}
