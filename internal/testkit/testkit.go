// Package testkit holds helpers that the tests of many packages share.
package testkit

import (
	"syscall"
	"testing"
	"time"
)

// Must ends the test if there is an error.
func Must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// CPUTime returns the CPU time that the process has used. A busy machine affects it less
// than elapsed time.
func CPUTime(tb testing.TB) time.Duration {
	tb.Helper()
	var usage syscall.Rusage
	Must(tb, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
