package main

import (
	"os"
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

const (
	// gcPercent is the default GOGC. It is half of Go's, as a monitor is usually limited by
	// memory and has CPU to spare.
	gcPercent = 50
	// memoryLimitShare is the part of a container's memory limit that is the default
	// GOMEMLIMIT. The rest is for SQLite and the program's own file.
	memoryLimitShare = 0.8
)

// tuneGarbageCollector leaves alone what the environment sets.
func tuneGarbageCollector() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	_, _ = memlimit.Set(memlimit.WithRatio(memoryLimitShare)) // it fails where there are no cgroups, and so no limit
}
