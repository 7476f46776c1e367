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

// Memory is what a process has resident, in bytes.
type Memory struct {
	PeakMemory int64
	// Mapped is the part that is its own program and libraries, which the kernel can
	// drop and read again.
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
