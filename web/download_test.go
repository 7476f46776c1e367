package web_test

import (
	"encoding/csv"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/link"
	"github.com/rackpulse/rackpulse/internal/testkit"
	"github.com/rackpulse/rackpulse/web"
	"github.com/rackpulse/rackpulse/web/internal/format"
)

func (d *document) csvRows() [][]string {
	d.t.Helper()
	text, marked := strings.CutPrefix(d.Body.String(), "\ufeff")
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil || !marked || !strings.HasPrefix(d.Header().Get("Content-Disposition"), "attachment") {
		d.t.Fatalf("%s is not a CSV file for a spreadsheet (%v): %.200s", d.path, err, text)
	}
	return rows
}

func TestEveryTableDownloads(t *testing.T) {
	const name = "=1+1"
	h := web.New(fullOptions(t, name))
	var named int
	for _, path := range append(pages(name), "/", root+"/alerts", root+"/teams", root+"/placement", root+"/reports", root+"/findings/ended1") {
		for _, block := range find(get(t, h, path, http.StatusOK).root, ".toolbar") {
			tables := find(block.Parent, "tbody")
			if len(tables) == 0 {
				continue
			}
			links := find(block, "a")
			if len(links) != 1 {
				t.Fatalf("%s: %q has no CSV link", path, textOf(block))
			}
			rows := get(t, h, attr(links[0], "href"), http.StatusOK).csvRows()
			if shown := len(find(tables[0], "tr")); len(rows)-1 < shown {
				t.Errorf("%s: %q shows %d rows, and downloads %d", path, textOf(block), shown, len(rows)-1)
			}
			for _, cell := range slices.Concat(rows...) {
				if strings.HasPrefix(cell, name) {
					t.Errorf("%s: %q would run as a formula", path, cell)
				}
				if cell == "'"+name {
					named++
				}
			}
		}
	}
	if named == 0 {
		t.Error("no file holds the name")
	}
}

func TestReleasedColumnsKeepTheirNamesAndOrder(t *testing.T) {
	released, err := os.ReadFile("testdata/released-csv.txt")
	testkit.Must(t, err)
	opts := fullOptions(t, "orders")
	g := opts.Present.Clusters()[0].Group("orders")
	g.Departures[0].Pod, g.Departures[0].Stop = "payments/billing-gone", &insight.PodStop{Reason: insight.OOMKilled}
	h := web.New(opts)
	for line := range strings.Lines(string(released)) {
		path, headings, found := strings.Cut(strings.TrimSpace(line), "\t")
		if !found {
			continue
		}
		got, want := get(t, h, path, http.StatusOK).csvRows()[0], strings.Split(headings, ",")
		if len(got) < len(want) || !slices.Equal(got[:len(want)], want) {
			t.Errorf("%s has the columns %q, which should begin with %q", path, got, want)
		}
	}

	// A column that named a member still does, so that files can be joined on it.
	for table, want := range map[string][]string{
		"members":    {g.Members[0].Name},
		"partitions": {"orders-0", g.Members[0].Name},
		"departures": {g.Departures[0].Member, format.Label(g.Departures[0].Cause)},
	} {
		row := get(t, h, link.Group("shop", "orders")+"&csv="+table+"-list", http.StatusOK).csvRows()[1]
		if !slices.Equal(row[:len(want)], want) {
			t.Errorf("the first of the %s is %q, want %q", table, row, want)
		}
	}
	get(t, h, root+"/heartbeats?csv=departures-list", http.StatusOK).wantText("Left,Pod,Pod stop", ",payments/billing-gone,OOM killed")
}

func TestADownloadHasPlainValuesForBadges(t *testing.T) {
	h := newHandler(unevenCluster())
	for path, want := range map[string][]string{
		"/placement?csv=list": {"orders-1", "Replicas share a zone", "3", "Broker 0 leads Broker 1 If lost: under min.insync.replicas", "Broker 2", ""},
		"/topics?csv=list":    {"orders", "3 in sync", "3", "a 2 c 1"},
	} {
		if got := get(t, h, root+path, http.StatusOK).csvRows()[1]; !slices.Equal(got[:len(want)], want) {
			t.Errorf("%s: the first row is %q, want %q", path, got, want)
		}
	}
}

func TestADownloadHasAllRowsUnrounded(t *testing.T) {
	h := newHandler(healthyCluster(120), &fakePast{})
	rows := get(t, h, root+"/groups?csv=list&sort=-lag&page=2", http.StatusOK).csvRows()
	lag := slices.Index(rows[0], "Lag")
	if len(rows) != 121 || lag < 0 {
		t.Fatalf("got %d lines under %q, want the headings and 120 groups", len(rows), rows[0])
	}
	if got := rows[1][lag : lag+2]; !slices.Equal(got, []string{"119", "measured"}) {
		t.Errorf("the largest lag is %q", got)
	}
	get(t, h, root+"/groups?csv=other", http.StatusBadRequest)
}
