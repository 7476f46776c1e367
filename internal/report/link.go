package report

import (
	"fmt"

	"github.com/rackpulse/rackpulse/internal/link"
)

// Path returns the path of a revision's page.
func Path(cluster string, week Date, revision int) string {
	return fmt.Sprintf("%s/reports/%s?revision=%d", link.Cluster(cluster), week, revision)
}

// URL returns the address of an issued report's page, or "" if base is empty.
func (r *Report) URL(base string) string {
	if base == "" {
		return ""
	}
	return base + Path(r.Cluster, r.Period.FirstDay, r.Revision)
}
