package soak

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/rackpulse/rackpulse/lab/internal/product"
)

// Sample is what the process holds at one time, from its /metrics.
type Sample struct {
	Resident   float64 // bytes
	Heap       float64 // the heap's size at which the next garbage collection ends, in bytes
	Goroutines float64
	Files      float64
}

func takeSample(ctx context.Context, server *product.Server) (s Sample, err error) {
	clusters, err := server.Clusters(ctx)
	if err != nil {
		return s, err
	}
	if failure := clusters[0].StoreFailure; failure != "" {
		return s, errors.New("a cycle was not stored: " + failure)
	}
	page, err := server.Get(ctx, "/metrics")
	if err != nil {
		return s, err
	}
	for name, figure := range map[string]*float64{
		"process_resident_memory_bytes": &s.Resident, "go_memstats_next_gc_bytes": &s.Heap,
		"go_goroutines": &s.Goroutines, "process_open_fds": &s.Files,
	} {
		_, value, _ := strings.Cut(string(page), "\n"+name+" ")
		if _, err := fmt.Sscan(value, figure); err != nil {
			return s, fmt.Errorf("read %s: %w", name, err)
		}
	}
	return s, nil
}

// maxGrowth is how far a figure may rise from the second quarter of a run to the last.
// The first quarter is left out, because histories and caches fill in it.
const maxGrowth = 1.1

// Report formats each figure's median in each quarter of the run, and says whether all are flat.
func (r Result) Report() (text string, flat bool) {
	const quarters, mebibyte = 4, 1 << 20
	if len(r.Samples) < quarters {
		return "The run was too short to judge.\n", false
	}
	var out strings.Builder
	fmt.Fprintf(&out, "%d groups were replaced, %d pages read and %d alert messages sent.\n\n", r.Replaced, r.Pages, r.Messages)
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "Median in quarter\t1\t2\t3\t4\tHighest\t")
	flat = true
	for _, row := range []struct {
		name   string
		figure func(Sample) float64
	}{
		{"Resident MiB", func(s Sample) float64 { return s.Resident / mebibyte }},
		{"Heap goal MiB", func(s Sample) float64 { return s.Heap / mebibyte }},
		{"Goroutines", func(s Sample) float64 { return s.Goroutines }},
		{"Open files", func(s Sample) float64 { return s.Files }},
	} {
		values := make([]float64, len(r.Samples))
		for i, s := range r.Samples {
			values[i] = row.figure(s)
		}
		var medians [quarters]float64
		for q := range medians {
			quarter := slices.Sorted(slices.Values(values[q*len(values)/quarters : (q+1)*len(values)/quarters]))
			medians[q] = quarter[len(quarter)/2]
		}
		verdict := "flat"
		if medians[3] > maxGrowth*medians[1] {
			verdict, flat = "GROWS", false
		}
		fmt.Fprintf(table, "%s\t%.1f\t%.1f\t%.1f\t%.1f\t%.1f\t%s\n", row.name, medians[0], medians[1], medians[2], medians[3], slices.Max(values), verdict)
	}
	table.Flush()
	return out.String(), flat
}
