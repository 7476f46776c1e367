// Package litestream tells a Litestream process when to copy a database's WAL, through its
// control socket, and learns from the answers how much the replica holds.
package litestream

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"
)

// maxLag is how far the replica may be behind before that is a failure.
const maxLag = 10 * time.Second

var errNotUploaded = errors.New("it has not uploaded the changes; its log says why")

// Replica is the replica of one database. It is safe for concurrent use.
type Replica struct {
	client *http.Client
	path   string
	began  time.Time

	mu        sync.Mutex
	holdsUpTo time.Time // it has all that was committed before this
	awaited   position  // the oldest that it was not yet seen to have
	failure   error     // of the latest Sync
}

// position is a transaction of Litestream's, which has all that was committed before a time.
type position struct {
	id uint64
	at time.Time
}

// New returns the replica of the database that Litestream's config has under path.
func New(socket, path string) *Replica {
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}
	return &Replica{client: &http.Client{Transport: &http.Transport{DialContext: dial}}, path: path, began: time.Now()}
}

// Close closes the connection to Litestream.
func (r *Replica) Close() { r.client.CloseIdleConnections() }

// Sync has Litestream copy what is new in the WAL, and checkpoint it if that is due.
// Litestream uploads the copy afterwards.
func (r *Replica) Sync(ctx context.Context) error {
	at := time.Now()
	answer, err := r.post(ctx)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.failure = err
	if err != nil {
		return err
	}
	latest := position{answer.Copied, at}
	switch {
	case answer.Uploaded >= latest.id:
		r.holdsUpTo, r.awaited = at, position{}
	case r.awaited.id == 0:
		r.awaited = latest
	case answer.Uploaded >= r.awaited.id:
		r.holdsUpTo, r.awaited = r.awaited.at, latest
	}
	return nil
}

type syncRequest struct {
	Path string `json:"path"`
}

type syncAnswer struct {
	Copied   uint64 `json:"txid"`
	Uploaded uint64 `json:"replicated_txid"`
	Error    string `json:"error"`
}

// post does not ask Litestream to wait for the upload. Version 0.5.10 would then tie its
// read lock on the database to the request, and lose it.
func (r *Replica) post(ctx context.Context) (answer syncAnswer, err error) {
	body, err := json.Marshal(syncRequest{r.path})
	if err != nil {
		return answer, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://litestream/sync", bytes.NewReader(body))
	if err != nil {
		return answer, err
	}
	response, err := r.client.Do(request)
	if err != nil {
		return answer, errors.Unwrap(err) // without the URL, which names no host
	}
	defer response.Body.Close()
	err = json.NewDecoder(response.Body).Decode(&answer)
	if err != nil || answer.Copied == 0 {
		return answer, fmt.Errorf("it has copied nothing: %s", cmp.Or(answer.Error, response.Status))
	}
	return answer, nil
}

// Following reports whether the latest Sync worked, and so whether Litestream checkpoints the WAL.
func (r *Replica) Following() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.failure == nil
}

// Err returns an error while the replica is too far behind.
func (r *Replica) Err() error {
	if time.Since(r.began) < maxLag {
		return nil
	}
	return r.holds(time.Now().Add(-maxLag))
}

// Await returns nil once the replica has all that was committed before the call. Another
// goroutine must be calling Sync.
func (r *Replica) Await(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 2*maxLag)
	defer cancel()
	for now := time.Now(); ; {
		err := r.holds(now)
		if err == nil || ctx.Err() != nil {
			return err
		}
		select {
		case <-time.After(50 * time.Millisecond):
		case <-ctx.Done():
		}
	}
}

func (r *Replica) holds(upTo time.Time) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.holdsUpTo.After(upTo) {
		return nil
	}
	return fmt.Errorf("the database is not being replicated by Litestream: %w", cmp.Or(r.failure, errNotUploaded))
}
