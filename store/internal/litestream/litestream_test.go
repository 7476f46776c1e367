package litestream

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// answers is a Litestream that gives the same answer to every request. lab/litestream has the real one.
type answers string

func (a answers) RoundTrip(*http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	fmt.Fprint(recorder, a)
	return recorder.Result(), nil
}

func (r *Replica) syncEachSecond(t *testing.T, seconds, copied, uploaded int) {
	r.client.Transport = answers(fmt.Sprintf(`{"txid": %d, "replicated_txid": %d}`, copied, uploaded))
	for range seconds {
		time.Sleep(time.Second)
		if err := r.Sync(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(err), text) {
		t.Errorf("got %v, want %s", err, text)
	}
}

func TestAReplicaFailsOnlyWhileItIsFarBehind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := New("", "")
		for id := range 60 { // a busy database's replica never has the latest
			wantError(t, r.Err(), "<nil>")
			r.syncEachSecond(t, 1, id+2, id)
		}
		r.syncEachSecond(t, 11, 70, 59)
		wantError(t, r.Err(), "has not uploaded")
		r.syncEachSecond(t, 1, 70, 70)
		wantError(t, r.Err(), "<nil>")

		r.client.Transport = answers(`{"error": "database not found"}`)
		wantError(t, r.Sync(t.Context()), "database not found")
		time.Sleep(maxLag)
		wantError(t, r.Err(), "database not found")
	})
}

func TestAwaitNeedsTheUploadOfALaterCopy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, result := New("", ""), make(chan error, 1)
		r.syncEachSecond(t, 1, 5, 4)
		go func() { result <- r.Await(t.Context()) }()
		r.syncEachSecond(t, 3, 6, 5)
		if len(result) > 0 {
			t.Fatalf("it returned %v on the upload of an earlier copy", <-result)
		}
		r.syncEachSecond(t, 1, 7, 6)
		wantError(t, <-result, "<nil>")
		wantError(t, r.Await(t.Context()), "has not uploaded")
	})
}
