package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// cpuTime returns what a process's threads have used, in user and kernel mode. The
// process's own total would be only to a hundredth of a second.
func cpuTime(pid int) (total time.Duration, err error) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	if len(threads) == 0 {
		return 0, fmt.Errorf("process %d has no CPU time in /proc: it has ended, or this is not Linux", pid)
	}
	for _, thread := range threads {
		var used time.Duration
		if text, err := os.ReadFile(thread); err == nil { // a thread may have ended
			_, _ = fmt.Sscan(string(text), &used)
		}
		total += used
	}
	return total, nil
}

// peakMemory returns the most bytes that a process has had resident.
func peakMemory(pid int) (int64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0, err
	}
	var kibibytes int64
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	_, err = fmt.Sscan(peak, &kibibytes)
	return kibibytes << 10, err
}

// machineLoad returns the load average of the last minute.
func machineLoad() (load float64, err error) {
	text, err := os.ReadFile("/proc/loadavg")
	if err == nil {
		_, err = fmt.Sscan(string(text), &load)
	}
	return load, err
}
