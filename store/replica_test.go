package store

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/rackpulse/rackpulse/internal/testkit"
)

// lab/litestream runs the real one, but only a long run there meets a commit during a checkpoint.
func TestNothingIsWrittenWhileLitestreamCopies(t *testing.T) {
	dir, err := os.MkdirTemp("", "socket") //nolint:usetesting // t.TempDir's path may be too long for a socket
	testkit.Must(t, err)
	defer os.RemoveAll(dir)
	socket := filepath.Join(dir, "s")
	listener, err := net.Listen("unix", socket)
	testkit.Must(t, err)
	s, err := OpenReplicated(t.Context(), filepath.Join(dir, "file.db"), Retention{}, socket)
	testkit.Must(t, err)

	litestream := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if s.writeLock.TryAcquire(1) {
			s.writeLock.Release(1)
			fmt.Fprint(w, `{"error": "a write could begin"}`)
			return
		}
		fmt.Fprint(w, `{"txid": 1, "replicated_txid": 1}`)
	})}}
	litestream.Start()
	defer litestream.Close()
	defer s.Close()
	testkit.Must(t, s.AwaitReplica(t.Context()))
}
