//go:build unix

package app_test

import (
	"bufio"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/cmd/server/internal/app"
	"github.com/rackpulse/rackpulse/internal/testkit"
)

var kills = flag.Int("kills", 2, "how many times TestKilledServerCountsEachByteOnce kills the server")

// The store's own test kills during each kind of write. This one uses the real cost ledger.
func TestKilledServerCountsEachByteOnce(t *testing.T) {
	if broker, db, ok := strings.Cut(os.Getenv(childVariable), " "); ok {
		cfg := testConfig(t, broker)
		cfg.DB = db
		fmt.Println("at", start(t, cfg).URL())
		<-t.Context().Done()
	}
	t.Parallel()
	k, s := startBilling(t)
	s.stop()

	random := rand.New(rand.NewPCG(7, 7))
	for round := range *kills {
		cmd := child(t, k.addr+" "+k.config.DB)
		cmd.Env = append(cmd.Env, "TMPDIR="+t.TempDir())
		lines := bufio.NewScanner(must(cmd.StdoutPipe()))
		testkit.Must(t, cmd.Start())
		for !strings.HasPrefix(lines.Text(), "at http") {
			if !lines.Scan() {
				t.Fatalf("the server ended with %v", cmd.Wait())
			}
		}
		if round == 0 {
			if _, err := app.Start(t.Context(), k.config, app.Options{}); err == nil || !strings.Contains(err.Error(), "in use by another Rackpulse") {
				t.Errorf("a second server on the same file gave %v", err)
			}
		}
		for range 1 + random.IntN(5) {
			k.read()
			time.Sleep(time.Duration(random.Int64N(int64(k.config.Interval))))
		}
		testkit.Must(t, cmd.Process.Kill())
		_ = cmd.Wait() // it was killed
	}
	start(t, k.config).wantCounted(k.batches)
	t.Logf("%d kills, %d batches", *kills, k.batches)
}
