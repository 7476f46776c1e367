//go:build lab

package litestream_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/rand"
	"flag"
	"io"
	mathrand "math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/store"
)

var bursts = flag.Duration("bursts", 3*time.Second, "how long TestUpkeepIsReplicated writes in bursts")

// TestUpkeepIsReplicated does to a replicated database all that rewrites or moves its pages.
func TestUpkeepIsReplicated(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute+*bursts)
	defer cancel()
	d := fromChart(t, startReplica(t))
	d.litestreamYAML += "    min-checkpoint-page-count: 20\n" // so that every copy is followed by a checkpoint
	m := newMachine(ctx, t, d)
	path := m.moved(dbPath)
	released, err := gzip.NewReader(bytes.NewReader(readFile(t, "../../store/testdata/format-4/database.gz")))
	must(t, err)
	unpacked, err := io.ReadAll(released)
	must(t, err)
	must(t, os.WriteFile(path, unpacked, 0o600))

	const limit = 16 << 20
	m.startLitestream()
	db, err := store.OpenReplicated(ctx, path, store.Retention{DatabaseBytes: limit}, m.moved("/data/litestream.sock"))
	must(t, err)
	defer db.Close()
	must(t, db.AwaitReplica(ctx))
	save := func(cluster string, size int) {
		data := make([]byte, size)
		rand.Read(data)
		must(t, db.SaveMemory(ctx, cluster, data))
	}

	// Litestream is away while the WAL outgrows its limit and is emptied, and the file shrinks.
	m.litestream.Kill()
	save("large", 2*limit)
	save("large", 1)
	eventually(ctx, t, "the WAL is emptied", func() bool {
		must(t, db.Maintain(ctx, time.Now()))
		return len(readFile(t, path+"-wal")) == 0
	})
	m.startLitestream()
	must(t, db.AwaitReplica(ctx))

	// The file shrinks again, with Litestream running.
	save("large", limit)
	save("large", 1)
	must(t, db.AwaitReplica(ctx))
	must(t, db.Maintain(ctx, time.Now()))
	backUp(t, path)
	must(t, db.AwaitReplica(ctx))
	if size := len(readFile(t, newMachine(ctx, t, d).moved(dbPath))); size > limit {
		t.Errorf("a restored database has %d bytes, which is over its cap", size)
	}

	// These come last, as Litestream's return copies every page, which would hide one that it had missed.
	for end := time.Now().Add(*bursts); time.Now().Before(end); {
		save(rand.Text(), 5000)
		time.Sleep(time.Duration([]int{1, 1, 2, 50}[mathrand.IntN(4)]) * time.Millisecond)
	}
	must(t, db.Close())
	must(t, m.litestream.Terminate(ctx))

	restored := newMachine(ctx, t, d).moved(dbPath)
	if !bytes.Equal(backUp(t, restored), backUp(t, path)) {
		t.Error("the restored database differs")
	}
}

// backUp returns all but the header of a backup, which has passed SQLite's integrity check.
func backUp(t *testing.T, path string) []byte {
	to := filepath.Join(t.TempDir(), "backup.db")
	must(t, store.Backup(t.Context(), path, to))
	return readFile(t, to)[100:]
}

func TestAReplicaThatIsCutOffIsAFailure(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	replica := startReplica(t)
	m := newMachine(ctx, t, fromChart(t, replica))
	m.startLitestream()
	db, err := store.OpenReplicated(ctx, m.moved(dbPath), store.Retention{}, m.moved("/data/litestream.sock"))
	must(t, err)
	defer db.Close()
	must(t, db.AwaitReplica(ctx))

	replica.cut.Store(true)
	must(t, db.SaveMemory(ctx, "prod", []byte("new")))
	eventually(ctx, t, "the store fails", func() bool { return db.Failure() != nil })
	if err := db.Failure(); !strings.Contains(err.Error(), "has not uploaded") {
		t.Errorf("the failure is %v", err)
	}
	replica.cut.Store(false)
	eventually(ctx, t, "the store recovers", func() bool { return db.Failure() == nil })
}
