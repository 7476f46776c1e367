package commits_test

import (
	"math/rand"
	"reflect"
	"slices"
	"testing"
	"testing/quick"

	"github.com/google/go-cmp/cmp"

	"github.com/rackpulse/rackpulse/internal/analysis/commits"
)

// The rows are filled by reflection, so a new field that Pack leaves out fails this.
func TestPackingKeepsEveryField(t *testing.T) {
	random := rand.New(rand.NewSource(1))
	var table commits.Table
	for range 200 {
		var rows []commits.Row
		for range 1 + random.Intn(6) {
			value, _ := quick.Value(reflect.TypeFor[commits.Row](), random)
			row := value.Interface().(commits.Row)
			if len(rows) > 0 && random.Intn(2) == 0 {
				earlier := rows[random.Intn(len(rows))]
				row.Partition.Topic, row.Owner, row.Progress.End = earlier.Partition.Topic, earlier.Owner, earlier.Progress.End
			}
			rows = append(rows, row)
		}
		table.Rows = slices.Clone(rows)
		copied := table.PackedCopy()
		table.Pack()
		table.Unpack()
		copied.Unpack()
		if diff := cmp.Diff(rows, table.Rows) + cmp.Diff(rows, copied.Rows); diff != "" {
			t.Fatalf("(-before +after):\n%s", diff)
		}
	}
}
