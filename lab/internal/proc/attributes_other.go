//go:build !linux

package proc

import "syscall"

// Only Linux has a parent-death signal: elsewhere a killed lab leaves its
// brokers running.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true}
}
