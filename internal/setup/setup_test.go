package setup_test

import (
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/rackpulse/rackpulse/internal/clientlib"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/internal/setup"
)

func TestPluginStepsAreThoseOfTheManual(t *testing.T) {
	manual, err := os.ReadFile("../../docs/client-metrics.md")
	if err != nil {
		t.Fatal(err)
	}
	site := setup.Site{Cluster: "default", Bootstrap: "kafka-1:9092", Server: "http://rackpulse:8080"}
	for _, step := range site.Plugin().Steps {
		if !strings.Contains(string(manual), "\n"+step.Code+"\n```") {
			t.Errorf("the manual lacks:\n%s", step.Code)
		}
	}
}

func TestOnlyAPlainAddressReachesACommand(t *testing.T) {
	for address, want := range map[string]string{
		"kafka-1.internal:9092": "kafka-1.internal:9092",
		"[fd00::1]:9092":        "'[fd00::1]:9092'",
		"a b;c:9092":            "HOST:PORT",
		"--force:1":             "HOST:PORT",
		"a:1\n":                 "HOST:PORT",
	} {
		c := &insight.Cluster{Brokers: []insight.Broker{{Broker: cluster.Broker{Address: address}}}}
		if got := setup.SiteOf(c, "").Bootstrap; got != want {
			t.Errorf("%q became %q, want %q", address, got, want)
		}
	}
}

func TestAnOutageIsNotFixedByAnACL(t *testing.T) {
	down := cluster.SourceStatus{Source: cluster.SourceOffsets, State: cluster.SourceFailed, Remedy: "Check that every broker is up."}
	if steps := (setup.Site{}).ForSource(&down); len(steps) > 0 {
		t.Errorf("got %v", steps)
	}
}

func TestCoverageCountsMembersWhoseTimersAreMeasured(t *testing.T) {
	measured := insight.Member{Metrics: "a", Poll: insight.Timer{Current: cluster.Measure(time.Second, "")}}
	matchedOnly := insight.Member{Metrics: "b", Library: cluster.Librdkafka, Poll: insight.Timer{Current: cluster.Infer(time.Second, cluster.AtMost, "")}}
	bare := insight.Member{Library: cluster.Sarama}
	coverage := setup.CoverageOf(&insight.Cluster{Groups: []insight.Group{
		{Name: "connect", Members: []insight.Member{bare}},
		{Name: "full", Kind: cluster.KindClassic, Members: []insight.Member{measured}},
		{Name: "half", Kind: cluster.KindClassic, Members: []insight.Member{measured, matchedOnly}},
		{Name: "none", Kind: cluster.KindClassic, Members: []insight.Member{bare, bare}},
	}})
	want := setup.Coverage{Share: setup.Share{Members: 5, Measured: 2}, Gaps: []setup.Gap{
		{Group: "none", Share: setup.Share{Members: 2}, Libraries: []cluster.Library{cluster.Sarama}},
		{Group: "half", Share: setup.Share{Members: 2, Measured: 1}, Libraries: []cluster.Library{cluster.Librdkafka}},
	}}
	if !reflect.DeepEqual(coverage, want) {
		t.Errorf("got %+v, want %+v", coverage, want)
	}
	if ways := (setup.Site{}).Ways(coverage); len(ways) != 2 || !strings.Contains(ways[0].Title, "sarama") || !strings.Contains(ways[1].Title, "Python") {
		t.Errorf("the ways are %+v", ways)
	}
	if got := (setup.Share{Members: 1000, Measured: 999}).Sentence(); got != "999 of 1,000 members are measured (99%)" {
		t.Errorf("got %q", got)
	}
}

func TestEveryLibraryHasAWayToBeMeasured(t *testing.T) {
	for _, library := range clientlib.All {
		ways := (setup.Site{}).Ways(setup.Coverage{Gaps: []setup.Gap{{Libraries: []cluster.Library{library.ID}}}})
		if len(ways) == 0 || library.OnJava && !strings.Contains(ways[0].Title, "Java") {
			t.Errorf("%s is offered %v", library.Name, ways)
		}
	}
}
