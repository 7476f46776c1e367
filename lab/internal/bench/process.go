package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// cpuTime sums the user and kernel CPU time of a process's threads. The total in
// /proc/PID/stat has a resolution of only 10 ms.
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

// Memory is a process's resident memory, in bytes.
type Memory struct {
	PeakMemory int64
	// Mapped is the part taken by the executable and its libraries, which the kernel can
	// evict and read again.
	Mapped int64
}

func memoryOf(pid int) (m Memory, err error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return m, err
	}
	for name, bytes := range map[string]*int64{"VmHWM:": &m.PeakMemory, "RssFile:": &m.Mapped} {
		_, kibibytes, _ := strings.Cut(string(status), name)
		if _, err := fmt.Sscan(kibibytes, bytes); err != nil {
			return m, fmt.Errorf("read %s %w", name, err)
		}
		*bytes <<= 10
	}
	return m, nil
}

// machineLoad returns the load average of the last minute.
func machineLoad() (load float64, err error) {
	text, err := os.ReadFile("/proc/loadavg")
	if err == nil {
		_, err = fmt.Sscan(string(text), &load)
	}
	return load, err
}
