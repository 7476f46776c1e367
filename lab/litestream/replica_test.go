//go:build lab

package litestream_test

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/net/webdav"
)

const replicaUser, replicaPassword = "rackpulse", "replica-password"

// replica is a WebDAV server on loopback. Like a bucket, it shows a file only when it is whole.
type replica struct {
	addr string
	cut  atomic.Bool // it refuses every request
}

func startReplica(t *testing.T) *replica {
	r := &replica{}
	files := &webdav.Handler{FileSystem: webdav.NewMemFS(), LockSystem: webdav.NewMemLS()}
	var oneAtATime sync.Mutex
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, err := io.ReadAll(request.Body)
		switch user, password, _ := request.BasicAuth(); {
		case err != nil || r.cut.Load():
			w.WriteHeader(http.StatusServiceUnavailable)
		case user != replicaUser || password != replicaPassword:
			w.Header().Set("WWW-Authenticate", `Basic realm="replica"`)
			w.WriteHeader(http.StatusUnauthorized)
		default:
			request.Body = io.NopCloser(bytes.NewReader(body))
			answer := httptest.NewRecorder()
			oneAtATime.Lock()
			files.ServeHTTP(answer, request)
			oneAtATime.Unlock()
			maps.Copy(w.Header(), answer.Header())
			w.WriteHeader(answer.Code)
			_, _ = answer.Body.WriteTo(w) // Litestream may have been killed
		}
	}))
	t.Cleanup(server.Close)
	r.addr = server.Listener.Addr().String()
	return r
}
