package clientlib_test

import (
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/clientlib"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

func TestEveryRowIsConsistent(t *testing.T) {
	for _, l := range clientlib.All {
		if l.Name == "" || (l.Session == 0) != (l.Settings.Session == "") {
			t.Errorf("%s lacks its name, or has a session timeout without its setting, or the reverse", l.ID)
		}
		if (l.PollLimit == 0) != (l.Settings.PollLimit == "") {
			t.Errorf("%s has a poll limit without its setting, or the reverse", l.ID)
		}
		if clientlib.Of(l.ID) != l {
			t.Errorf("%s has two rows", l.ID)
		}
	}
}

func TestDurationsUseTheLibrarysSyntax(t *testing.T) {
	for _, c := range []struct {
		library cluster.Library
		d       time.Duration
		want    string
	}{
		{cluster.Java, 45 * time.Second, "45000"},
		{"", time.Second, "1000"},
		{cluster.Sarama, 45 * time.Second, "45 * time.Second"},
		{cluster.FranzGo, 1500 * time.Millisecond, "1500 * time.Millisecond"},
	} {
		if got := clientlib.Of(c.library).Duration("name", c.d).Value; got != c.want {
			t.Errorf("%q writes %s as %q, want %q", c.library, c.d, got, c.want)
		}
	}
}
