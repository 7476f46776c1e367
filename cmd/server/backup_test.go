package main

import (
	"errors"
	"os"
	"testing"

	"github.com/rackpulse/rackpulse/internal/report/reporttest"
	"github.com/rackpulse/rackpulse/store"
)

func TestBackupWorksBesideAServer(t *testing.T) {
	t.Chdir(t.TempDir())
	server, err := store.Open(t.Context(), "rackpulse.db", store.Retention{})
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	if err := errors.Join(
		server.SaveReport(t.Context(), reporttest.Sample(t, "billing"), ""),
		os.WriteFile("notes.txt", []byte("my notes"), 0o600),
	); err != nil {
		t.Fatal(err)
	}

	tryEach(t, "", []invocation{
		{"backup copy.db", exitOK, "Copied rackpulse.db to copy.db"},
		{"report --db copy.db", exitOK, "cost $3.36 this week"},
		{"backup copy.db", exitFailed, "never overwrites"},
		{"backup rackpulse.db", exitFailed, "never overwrites"},
		{"backup absent/copy.db", exitFailed, "absent does not exist"},
		{"backup .", exitFailed, "is a directory"},
		{"backup new.db --db absent.db", exitFailed, "there is no database"},
		{"backup new.db --db notes.txt", exitFailed, "not a Rackpulse database"},
		{"backup new.db --demo", exitUsage, "keeps no database"},
		{"backup", exitUsage, "<file>"},
	})
}
