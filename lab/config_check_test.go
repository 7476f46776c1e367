//go:build lab

package lab_test

import (
	"flag"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/configcheck"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/lab/internal/definitions"
)

var (
	checkedJava    = flag.String("configcheck.java", "4.4.0", "the versions of kafka-clients to compare the config check with, separated by commas")
	checkedConfigs = flag.Int("configcheck.configs", 100, "how many configs each client is given")
)

// configChoices holds, for each role, the settings that depend on each other and
// their values to try.
var configChoices = map[string][]string{
	"producer": {
		"acks=0 1 all -1 ALL", "enable.idempotence=true false TRUE", "retries=0 3", "max.in.flight.requests.per.connection=1 5 6",
		"transactional.id=t", "linger.ms=0 100 40000", "delivery.timeout.ms=100 30000 90000", "request.timeout.ms=1000",
		"compression.type=lz4 lz4 brotli", "buffer.memory=65536",
	},
	"consumer": {
		"group.protocol=classic consumer CONSUMER", "session.timeout.ms=3000 60000", "heartbeat.interval.ms=1000 20000",
		"max.poll.interval.ms=10000 600000", "group.remote.assignor=range", "fetch.max.bytes=500000 2000000",
		"receive.message.max.bytes=2000000", "auto.offset.reset=earliest smallest none", "isolation.level=read_committed READ_COMMITTED",
	},
}

// randomConfigs returns configs whose bootstrap server never answers, so no client
// joins a group or writes.
func randomConfigs(t *testing.T) (configs []string) {
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { silent.Close() })
	random := rand.New(rand.NewPCG(1, 2))
	for i := range *checkedConfigs {
		config := [][]string{{"producer"}, {"consumer", "group.id=g"}}[i%2]
		for _, choice := range configChoices[config[0]] {
			if key, text, _ := strings.Cut(choice, "="); random.IntN(4) == 0 {
				values := strings.Fields(text)
				config = append(config, key+"="+values[random.IntN(len(values))])
			}
		}
		configs = append(configs, strings.Join(append(config, "bootstrap.servers="+silent.Addr().String()), " "))
	}
	return configs
}

func TestTheConfigCheckAgreesWithRealClients(t *testing.T) {
	t.Parallel()
	for version := range strings.SplitSeq(*checkedJava, ",") {
		t.Run("java-"+version, func(t *testing.T) {
			configs := randomConfigs(t)
			answers, err := definitions.QueryJava(t.Context(), version, configs)
			compareConfigCheck(t, cluster.Java, configs, answers, err)
		})
	}
	t.Run("librdkafka", func(t *testing.T) {
		configs := randomConfigs(t)
		answers, err := definitions.QueryLibrdkafka(t.Context(), configs)
		compareConfigCheck(t, cluster.Librdkafka, configs, answers, err)
	})
}

func compareConfigCheck(t *testing.T, library cluster.Library, configs []string, answers definitions.Results, err error) {
	if err != nil || len(answers.Outcomes) != len(configs) {
		t.Fatalf("%d outcomes of %d configs: %v", len(answers.Outcomes), len(configs), err)
	}
	version, _, _ := strings.Cut(answers.Rows[0], "\t")
	settings := func(role cluster.Role, config string) []configcheck.Setting {
		report, err := configcheck.Check([]byte(config), configcheck.Options{Library: library, Version: version, Role: role})
		if err != nil {
			t.Fatal(err)
		}
		return report.Clients[0].Settings
	}

	seen := map[string]bool{} // librdkafka lists a few settings twice, and the first counts
	for _, row := range answers.Rows {
		f := strings.Split(row, "\t")
		name, role, kind, defaultValue := f[1], map[string]cluster.Role{"P": cluster.Producer, "C": cluster.Consumer}[f[2]], f[3], f[4]
		if kind == "see dedicated API" || seen[name+f[2]] {
			continue
		}
		seen[name+f[2]] = true
		if got := settings(role, name+"=x")[0]; got.Name != name || got.Default.Value != defaultValue {
			t.Errorf("a %s's %s defaults to %q, but the check has %+v", role, name, defaultValue, got)
		}
	}

	refused := 0
	for i, config := range configs {
		role, pairs, _ := strings.Cut(config, " ")
		fatal := slices.ContainsFunc(settings(cluster.Role(role), strings.ReplaceAll(pairs, " ", "\n")), func(s configcheck.Setting) bool {
			// librdkafka starts with a heartbeat interval above the session timeout, and fails
			// only after joining.
			return slices.ContainsFunc(s.Problems, func(p configcheck.Problem) bool {
				return p.Severity == insight.Critical && !strings.Contains(p.Text, "evicted between")
			})
		})
		if fatal {
			refused++
		}
		if fatal == (answers.Outcomes[i] == "starts") {
			t.Errorf("%s\nthe check refuses it: %t; the client: %s", config, fatal, answers.Outcomes[i])
		}
	}
	t.Logf("%d defaults; %d of %d configs refused", len(seen), refused, len(configs))
}
