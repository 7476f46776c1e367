package clientlib_test

import (
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/clientlib"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

func TestDefaultClientIDs(t *testing.T) {
	for clientID, want := range map[string]cluster.Library{
		"consumer-billing-1": cluster.Java, "consumer-7": cluster.Java, "consumer-billing-pod-a": cluster.Java,
		"rdkafka": cluster.Librdkafka, "sarama": cluster.Sarama, "kgo": cluster.FranzGo,
		"consumer-billing": "", "consumer-v2": "", "kgo-tool": "", "": "",
	} {
		if got := clientlib.ByClientID(clientID, "pod-a").ID; got != want {
			t.Errorf("%q is taken for %q, want %q", clientID, got, want)
		}
	}
}

func TestEveryRowIsConsistent(t *testing.T) {
	for _, l := range clientlib.All {
		if l.Name == "" || l.Session == 0 || l.Settings.Rack == "" {
			t.Errorf("%s lacks its name, its session timeout or its rack setting", l.ID)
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
