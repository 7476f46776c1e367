//go:build unix

package app_test

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"flag"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/config"
	"github.com/rackpulse/rackpulse/internal/testkit"
	"github.com/rackpulse/rackpulse/store"
)

var smallDisk = flag.String("disk", "", "a directory on a small file system of its own, which the full-disk tests then really fill")

const childVariable = "RACKPULSE_TEST_CHILD"

func child(t *testing.T, spec string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), childVariable+"="+spec)
	return cmd
}

// ranInChild runs the test in a process of its own, whose limits and user it may
// change. In that process it returns false.
func ranInChild(t *testing.T) bool {
	if os.Getenv(childVariable) != "" {
		return false
	}
	t.Parallel()
	cmd := child(t, "run")
	cmd.Env = append(cmd.Env, "TMPDIR="+cmp.Or(*smallDisk, "/tmp")) // which any user can reach
	cmd.Args = append(cmd.Args, "-disk="+*smallDisk)
	switch output, err := cmd.CombinedOutput(); {
	case err != nil:
		t.Errorf("%v\n%s", err, output)
	case bytes.Contains(output, []byte("--- SKIP")):
		t.Skipf("%s", output)
	}
	return true
}

// fillDisk makes every write to a file fail, until free is called. With -disk, only
// writes that need new space fail.
func fillDisk(t *testing.T) (free func()) {
	if *smallDisk != "" {
		filler := must(os.Create(filepath.Join(t.TempDir(), "ballast")))
		if _, err := io.CopyN(filler, rand.Reader, 256<<20); !errors.Is(err, syscall.ENOSPC) {
			t.Fatalf("256 MiB did not fill the disk: %v", err)
		}
		return func() { testkit.Must(t, errors.Join(filler.Truncate(0), filler.Close())) }
	}
	var usual syscall.Rlimit
	testkit.Must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	testkit.Must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Max: usual.Max}))
	free = func() { testkit.Must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual)) }
	t.Cleanup(free)
	return free
}

// billingCluster is a cluster whose one group reads a batch at a time.
type billingCluster struct {
	*kafka
	config  config.Config
	batches int64 // read since Rackpulse first saw the group
}

// startBilling returns once Rackpulse has stored the size of a record.
func startBilling(t *testing.T) (*billingCluster, server) {
	k := &billingCluster{kafka: startKafka(t)}
	k.config = testConfig(t, k.addr)
	k.produce()
	k.commit("billing", 10)
	s := start(t, k.config)
	s.awaitStoredCycle()
	k.read()
	s.await("/default/batching", func(a apiResponse) bool { return a.Topics[0].RecordsPerBatch == 10 })
	s.wantCounted(k.batches)
	return k, s
}

func (k *billingCluster) read() {
	k.batches++
	k.produce()
	k.commit("billing", 10*(k.batches+1))
}

// wantServedFromMemory waits for the store to fail, and checks that current data is still served.
// The unavailable pages show nothing but history.
func (k *billingCluster) wantServedFromMemory(s server, unavailable ...string) {
	k.t.Helper()
	s.await("", func(a apiResponse) bool { return a.Clusters[0].StoreFailure != "" })
	k.batches++
	k.produce()
	s.await("/default/groups", func(a apiResponse) bool { return a.Groups[0].Lag != nil && *a.Groups[0].Lag == 10 })
	k.commit("billing", 10*(k.batches+1))
	s.await("/default/groups", func(a apiResponse) bool { return a.Groups[0].Lag != nil && *a.Groups[0].Lag == 0 })

	for _, page := range []string{"", "/groups", "/group?name=billing", "/topic?name=orders", "/triage", "/timeline", "/cost"} {
		want := http.StatusOK
		if slices.Contains(unavailable, page) {
			want = http.StatusServiceUnavailable
		}
		if status, body := s.get("/clusters/default" + page); status != want || !bytes.Contains(body, []byte("History is not being saved")) {
			k.t.Errorf("the page %q gave %d, or does not say that history is not saved", page, status)
		}
	}
	if _, metrics := s.get("/metrics"); !bytes.Contains(metrics, []byte(`rackpulse_store_up{cluster="default"} 0`)) {
		k.t.Error("the metrics do not say that the store fails")
	}
}

func (s server) awaitStoring() {
	s.await("", func(a apiResponse) bool { return a.Clusters[0].StoreFailure == "" })
}

func TestFullDisk(t *testing.T) {
	if ranInChild(t) {
		return
	}
	k, s := startBilling(t)
	free := fillDisk(t)
	k.wantServedFromMemory(s)
	free()
	s.awaitStoring()
	s.wantCounted(k.batches)

	// Then a start on a full disk, with a second cluster to alert about.
	s.stop()
	posts := k.alertOnUnreachableCluster()
	free = fillDisk(t)
	k.read()
	s = start(t, k.config)
	k.wantServedFromMemory(s)
	select {
	case post := <-posts:
		if !bytes.Contains(post, []byte(alert.LostSight)) {
			t.Errorf("the webhook got %s", post)
		}
	case <-time.After(2 * time.Minute):
		t.Error("no alert was sent")
	}
	free()
	s.awaitStoring()
	s.wantCounted(k.batches)

	s.stop()
	db := must(store.Open(t.Context(), k.config.DB, store.Retention{}))
	defer db.Close()
	if ledger, _, err := db.Alerts(t.Context()); err != nil || len(ledger.Outbox) == 0 {
		t.Errorf("the alert that was sent from memory is not stored: %v", err)
	}
}

// After a crash the latest data is in the WAL, and SQLite tries to rebuild its index on disk.
func TestFullDiskAfterACrash(t *testing.T) {
	if ranInChild(t) {
		return
	}
	k, s := startBilling(t)
	s.stop()
	silence := alert.Silence{ID: "1", Note: alert.Note{By: "ops", Why: "planned work", Until: time.Now().Add(time.Hour)}}
	db := must(store.Open(t.Context(), k.config.DB, store.Retention{}))
	testkit.Must(t, db.SaveAlerts(t.Context(), alert.SavedState{Trackers: []alert.Tracker{{Cluster: "default", Silences: []alert.Silence{silence}}}}))
	crashed := filepath.Join(t.TempDir(), "crashed.db")
	for _, suffix := range []string{"", "-wal"} {
		testkit.Must(t, os.WriteFile(crashed+suffix, must(os.ReadFile(k.config.DB+suffix)), 0o600))
	}
	testkit.Must(t, db.Close())

	free := fillDisk(t)
	k.read()
	k.config.DB = crashed
	s = start(t, k.config)
	k.wantServedFromMemory(s)
	if _, page := s.get("/clusters/default/alerts"); !bytes.Contains(page, []byte(silence.Why)) {
		t.Error("the stored silence is not active")
	}
	free()
	s.awaitStoring()
	s.wantCounted(k.batches)
}

// alertOnUnreachableCluster adds such a cluster, and returns the first message that a
// webhook gets.
func (k *billingCluster) alertOnUnreachableCluster() <-chan []byte {
	posts := make(chan []byte, 1)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		select {
		case posts <- must(io.ReadAll(r.Body)):
		default:
		}
	}))
	k.t.Cleanup(hook.Close)
	lost, _ := gatedKafka(k.t)
	k.config.Clusters = append(k.config.Clusters, config.Cluster{Name: "lost", Brokers: []string{lost.addr}})
	k.config.Alerts.LostSightAfter = time.Millisecond
	k.config.Alerts.Channels = []config.AlertChannel{{Channel: alert.Channel{Name: "hook", Service: alert.Webhook}, URL: config.Secret(hook.URL)}}
	k.config.Alerts.Routes = []alert.Route{{Clusters: []string{"lost"}, To: []string{"hook"}}}
	return posts
}

func TestReadOnlyFile(t *testing.T) {
	if ranInChild(t) {
		return
	}
	const nobody = 65534
	if os.Getuid() == 0 && syscall.Setuid(nobody) != nil {
		t.Skip("root writes to any file, and cannot become another user here")
	}
	k, s := startBilling(t)
	chmod := func(pattern string, mode os.FileMode) {
		for _, path := range must(filepath.Glob(pattern)) {
			testkit.Must(t, os.Chmod(path, mode))
		}
	}
	// The file alone, and then with its lock.
	for _, pattern := range []string{k.config.DB, k.config.DB + "*"} {
		s.stop()
		chmod(pattern, 0o400)
		s = start(t, k.config)
		k.wantServedFromMemory(s)
		chmod(k.config.DB+"*", 0o600)
		s.awaitStoring()
		s.wantCounted(k.batches)
	}

	// A snapshot of a volume is mounted read-only.
	s.stop()
	dir := filepath.Dir(k.config.DB)
	chmod(dir, 0o500)
	defer chmod(dir, 0o700)
	testkit.Must(t, store.Backup(t.Context(), k.config.DB, filepath.Join(t.TempDir(), "copy.db")))
}
