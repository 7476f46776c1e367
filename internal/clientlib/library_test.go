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

// Advice uses these names without checking that they are set.
func TestEveryLibraryNamesTheSettingsThatAreAlwaysAdvised(t *testing.T) {
	for _, l := range clientlib.All {
		s := l.Settings
		for i, name := range []string{
			l.Name, s.Session, s.Heartbeat, s.FetchMin, s.FetchWait, s.PartitionFetch, s.FetchMax, s.InstanceID, s.Rack, s.ResetToEarliest.Name,
		} {
			if name == "" {
				t.Errorf("%s lacks name %d of the list", l.ID, i)
			}
		}
		if l.Session == 0 || (l.PollLimit == 0) != (s.PollLimit == "") || clientlib.Of(l.ID) != l {
			t.Errorf("%s has no session timeout, a poll limit without its name, or another library's id", l.ID)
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
