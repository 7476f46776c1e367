package main

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/rackpulse/rackpulse/internal/history"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/report/reporttest"
	"github.com/rackpulse/rackpulse/store"
)

func TestReportWorksBesideAServerAndWithoutKafka(t *testing.T) {
	t.Chdir(t.TempDir())
	server, err := store.Open(t.Context(), "rackpulse.db", store.Retention{})
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	issued := reporttest.Sample(t, "billing")
	week, _ := (&reporttest.Archive{Names: []string{"billing"}}).Traffic(t.Context(), "", history.Range(issued.Period.Span))
	if err := errors.Join(
		server.Save(t.Context(), &insight.Cluster{Name: "prod", At: issued.Period.To, Observed: week.Observed, Traffic: week.Routes}, store.Checkpoint{}),
		server.SaveReport(t.Context(), issued, ""),
		os.WriteFile("gcp.yaml", []byte("price: gcp\nteams: {name: billing, groups: billing}"), 0o600),
	); err != nil {
		t.Fatal(err)
	}

	tryEach(t, "report ", []invocation{
		{"", exitOK, "cost $3.36 this week"},
		{"--week 2026-03-09 --revise why", exitFailed, "give the config file"},
		{"--config gcp.yaml --week 2026-03-12 --revise wrong-cloud", exitOK, "cost $1.68 this week"},
		{"--format json", exitOK, `"reason": "wrong-cloud"`},
		{"--revision 1", exitOK, "cost $3.36 this week"},
		{"--list", exitOK, "2026-03-15  2         $1.68"},
		{"--config gcp.yaml --from 2026-03-10 --to 2026-03-10 --team Billing", exitOK, "cost $0.24 this period"},
		{"--from 2026-03-10 --to 2026-03-10 --team BILLING", exitOK, "cost $0.48 this period"}, // in no config, as if found in Kubernetes
		{"--team billing", exitOK, "of team billing, prod, 9 to 15 March 2026 (revision 2)"},
		{"--team nobody", exitFailed, "its teams are billing"},
		{"--week 2026-03-09 --revise why --team billing", exitUsage, "leave out --team"},
		{"--week so-far", exitOK, "the cost is unknown"},
		{"--output week.CSV", exitOK, ""},
		{"--output rackpulse.db", exitFailed, "is the database file"},
		{"--output week.pdf", exitUsage, "print it from a browser"},
		{"--cluster dev", exitUsage, "one of prod"},
		{"--week so-far --team nobody", exitUsage, "one of unattributed"},
		{"--revise why", exitUsage, "needs --week"},
		{"--week 2025-01-01", exitFailed, "no issued week"},
		{"--db absent.db", exitFailed, "there is no database"},
		{"--db gcp.yaml", exitFailed, "not a Rackpulse database"},
	})
	if file, _ := os.ReadFile("week.CSV"); !strings.Contains(string(file), ",team,billing,billing,USD,1.68,") {
		t.Errorf("the file holds %s", file)
	}
	if _, err := os.Stat("absent.db"); err == nil {
		t.Error("a database was created")
	}
}
