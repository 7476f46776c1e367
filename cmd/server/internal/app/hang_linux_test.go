package app_test

import (
	"bytes"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/rackpulse/rackpulse/cmd/server/internal/app"
	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/config"
	"github.com/rackpulse/rackpulse/internal/testkit"
)

// hangDisk makes this process's reads, writes and syncs of database files block in the
// kernel, until resume is called. It may be called once in a process. See seccomp_unotify(2).
func hangDisk(t *testing.T) (resume func()) {
	runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))                                    // or the runtime would keep reading its CPU limit, with pread
	filter := []unix.SockFilter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}} // loads the call's number
	for _, call := range []uint32{unix.SYS_PREAD64, unix.SYS_PWRITE64, unix.SYS_FSYNC, unix.SYS_FDATASYNC} {
		filter = append(filter,
			unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: call, Jf: 1},
			unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_USER_NOTIF})
	}
	filter = append(filter, unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW})

	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	testkit.Must(t, unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_TSYNC | unix.SECCOMP_FILTER_FLAG_TSYNC_ESRCH
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	listener, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		t.Skipf("this system cannot hold up system calls: %v", errno)
	}
	resume = sync.OnceFunc(func() { go letCallsContinue(listener) })
	t.Cleanup(resume)
	return resume
}

func letCallsContinue(listener uintptr) {
	for {
		var call struct {
			id uint64
			_  [72]byte
		}
		if _, _, errno := unix.Syscall(unix.SYS_IOCTL, listener, unix.SECCOMP_IOCTL_NOTIF_RECV, uintptr(unsafe.Pointer(&call))); errno != 0 {
			continue // interrupted
		}
		answer := struct {
			id    uint64
			_     [12]byte
			flags uint32
		}{id: call.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
		// This fails for a call that a signal has interrupted, which is then made again.
		_, _, _ = unix.Syscall(unix.SYS_IOCTL, listener, unix.SECCOMP_IOCTL_NOTIF_SEND, uintptr(unsafe.Pointer(&answer)))
	}
}

// alertOnStore returns the messages that a webhook gets about the store.
func (k *billingCluster) alertOnStore() <-chan string {
	posts := make(chan string, 100)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if body := string(must(io.ReadAll(r.Body))); strings.Contains(body, string(alert.StoreFailing)) {
			posts <- body
		}
	}))
	k.t.Cleanup(hook.Close)
	k.config.Alerts.Wait, k.config.Alerts.ResolveAfter = time.Millisecond, time.Millisecond
	k.config.Alerts.Channels = []config.AlertChannel{{Channel: alert.Channel{Name: "hook", Service: alert.Webhook}, URL: config.Secret(hook.URL)}}
	k.config.Alerts.Routes = []alert.Route{{To: []string{"hook"}}}
	return posts
}

func TestHangingDisk(t *testing.T) {
	if ranInChild(t) {
		return
	}
	k, s := startBilling(t)
	s.stop()
	posts := k.alertOnStore()
	wantPost := func(text string) {
		t.Helper()
		select {
		case post := <-posts:
			if !strings.Contains(post, text) {
				t.Errorf("the webhook got %s, want %q", post, text)
			}
		case <-time.After(2 * time.Minute):
			t.Fatalf("no message said %q", text)
		}
	}
	s = start(t, k.config)
	s.awaitStoredCycle()

	resume := hangDisk(t)
	if status, page := s.get("/clusters/default/group?name=billing"); status != http.StatusOK || !bytes.Contains(page, []byte("History cannot be read")) {
		t.Errorf("the group's page gave %d, or does not say that history cannot be read", status)
	}
	k.wantServedFromMemory(s, "/timeline", "/cost")
	wantPost("the disk may be hanging")

	before := runtime.NumGoroutine()
	const requests = 100
	for range requests {
		if status := s.status("/api/v1/clusters/default/cost"); status != http.StatusInternalServerError {
			t.Fatalf("the cost gave %d", status)
		}
	}
	if more := runtime.NumGoroutine() - before; more > requests/2 {
		t.Errorf("%d requests left %d goroutines behind", requests, more)
	}

	resume()
	wantPost("resolved")
	s.wantCounted(k.batches)
}

func TestStopOnAHangingDisk(t *testing.T) {
	if ranInChild(t) {
		return
	}
	k, s := startBilling(t)
	s.stop()
	running := must(app.Start(t.Context(), k.config, app.Options{Logger: slog.New(slog.DiscardHandler)}))
	server{running, t}.awaitStoredCycle()
	hangDisk(t)
	if err := running.Stop(); err == nil || !strings.Contains(err.Error(), "the disk may be hanging") {
		t.Errorf("the stop gave %v", err)
	}
}
