// Command backfill gives the benchmark a database at full default retention. It
// takes one hour that the store has sealed, repeats it over the past, and prints
// what it wrote as JSON. All other series and cost in the file are lost.
package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"flag"
	"log"
	"os"
	"time"

	_ "github.com/mattn/go-sqlite3"

	"github.com/rackpulse/rackpulse/store/internal/txn"
)

func main() {
	path := flag.String("db", "", "the database, which holds one cluster and is not in use")
	hour := flag.Int64("hour", 0, "the start of the hour to repeat, in Unix milliseconds")
	until := flag.Int64("until", time.Now().UnixMilli(), "the hour before this time's is the last to fill")
	subjects := flag.Int("subjects", 0, "how many groups, and topics, get series")
	flag.Parse()

	written, err := run(*path, *hour, *until, *subjects)
	if err == nil {
		err = json.NewEncoder(os.Stdout).Encode(written)
	}
	if err != nil {
		log.Fatal(err)
	}
}

// result counts bytes in whole pages, so that indexes and slack are included.
type result struct {
	Samples     int64 `json:"samples"`
	DetailBytes int64 `json:"detail_bytes"`
	RollupBytes int64 `json:"rollup_bytes"`
	CostBytes   int64 `json:"cost_bytes"`
}

func run(path string, hour, until int64, subjects int) (result, error) {
	db, err := sql.Open("sqlite3", path+"?_journal_mode=OFF&_synchronous=OFF&_cache_size=-100000&_stmt_cache_size=8")
	if err != nil {
		return result{}, err
	}
	defer db.Close()
	f := &filler{source: hour, until: until, subjects: subjects}
	err = txn.Run(context.Background(), db, func(t *txn.Tx) {
		f.Tx = t
		f.fill()
	})
	return f.result, err
}
