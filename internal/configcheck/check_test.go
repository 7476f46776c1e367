package configcheck

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

func check(t *testing.T, config string, opts Options) *Report {
	t.Helper()
	r, err := Check([]byte(config), opts)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// problems lists "line severity kind: text".
func problems(r *Report) (all []string) {
	for _, c := range r.Clients {
		for _, s := range c.Settings {
			for _, p := range s.Problems {
				all = append(all, fmt.Sprintf("%d %s %s: %s", s.Line, p.Severity, p.Kind, p.Text))
			}
		}
	}
	return all
}

func testCluster(limits cluster.ClientLimits) *insight.Cluster {
	topic := cluster.Topic{
		Name:       "orders",
		Config:     cluster.Some(cluster.TopicConfig{MinInSync: 2, MaxMessageBytes: 1048588}),
		Partitions: []cluster.Partition{{Replicas: []int32{1, 2, 3}, InSync: []int32{1}}},
	}
	return &insight.Cluster{
		Zones:   []string{"a", "b"},
		Brokers: []insight.Broker{{Broker: cluster.Broker{Rack: "a", RackAware: cluster.Some(false), Limits: limits}}},
		Topics:  []insight.Topic{{Topic: topic}},
	}
}

func TestProblems(t *testing.T) {
	var (
		rdkafka = Options{Library: cluster.Librdkafka}
		hidden  = Options{Cluster: testCluster(cluster.ClientLimits{})}
		strict  = Options{Cluster: testCluster(cluster.ClientLimits{
			MinSession: cluster.Some(2 * time.Second), MaxSession: cluster.Some(30 * time.Second), MaxTransaction: cluster.Some(time.Minute),
		})}
	)
	for _, tc := range []struct {
		config string // ";" ends a line
		opts   Options
		want   []string // each the start of a problem, then "…" and any later part
	}{
		{"acks=all;linger.ms=20;compression.type=zstd;schema.registry.url=http://r", Options{}, nil},
		{"ack=all", Options{}, []string{"1 warning misspelt: Did you mean acks? As it stands, Java ignores"}},
		{"lingerr.ms=5", rdkafka, []string{"1 critical misspelt: Did you mean linger.ms?"}},
		{"KAFKA_LINGER_MS=5;Batch.Size=1;producer.acks=1;max.block=1", Options{}, []string{
			"1 warning misspelt…linger.ms", "2 warning misspelt…batch.size", "3 warning misspelt…acks", "4 warning misspelt…max.block.ms",
		}},
		{"group.id=g;consumer.timeout.ms=1;rack.id=a", Options{}, []string{"2 warning obsolete…poll", "3 warning misspelt…client.rack"}},
		{"group.id=g;max.poll.records=1;acks=1", Options{}, []string{"3 warning misplaced…producer's"}},
		{"queue.buffering.max.messages=1", Options{Library: cluster.Java}, []string{"1 warning misplaced…use buffer.memory"}},
		{"group.id=g;client.rack=a", Options{Version: "2.2.1"}, []string{"2 warning misplaced: It needs Java 2.3"}},
		{"auto.include.jmx.reporter=true;retention.ms=1;my.own.key=1", Options{}, []string{"1 warning obsolete", "2 warning misplaced…broker", "3 warning unknown"}},
		{"linger.ms=5ms;acks=\"all\";batch.size=1 # small;retries=-1", Options{}, []string{
			"1 critical invalid…no unit", "2 critical invalid…Quotes", "3 critical invalid…comment", "4 critical invalid…from 0 to",
		}},
		{"---;acks: \"all\";;# a note;linger.ms: 20 # ms;compression.type: 'zstd'", Options{}, nil},
		{"spring.kafka.producer.acks: \"1\"", Options{Version: "2.8"}, []string{"1 notice risk"}},
		{"acks: \"all\";linger.ms=20", Options{}, []string{"1 critical invalid…Quotes"}},
		{"linger.ms=0;queue.buffering.max.ms=9", Options{}, []string{"1 warning overridden: Line 2"}},
		{"acks=1", Options{Version: "2.8"}, []string{"1 notice risk"}},
		{"acks=1", Options{Version: "3.0"}, []string{"1 warning conflict…turns idempotence off", "1 notice risk"}},
		{"acks=1;enable.idempotence=true", Options{}, []string{"1 critical conflict", "1 notice risk"}},
		{"acks=${ACKS};enable.idempotence=true", Options{}, nil},
		{"retries=0;max.in.flight.requests.per.connection=6", Options{}, []string{"1 warning conflict", "2 critical conflict"}},
		{"retries=3", rdkafka, []string{"1 warning risk…out of order"}},
		{"linger.ms=100;delivery.timeout.ms=30000", Options{}, []string{"2 critical conflict…30100"}},
		{"batch.size=2000;buffer.memory=1000", Options{}, []string{"1 critical conflict"}},
		{"group.protocol=consumer;session.timeout.ms=9000", Options{}, []string{"2 critical conflict…broker decides"}},
		{"heartbeat.interval.ms=5000", Options{Version: "2.8"}, []string{"1 warning risk…10000"}},
		{"heartbeat.interval.ms=5000", Options{Version: "3.0"}, nil},
		{"sasl.username=u;sasl.password=p", Options{}, []string{"2 warning conflict…SASL"}},

		{"session.timeout.ms=3000;heartbeat.interval.ms=1000", hidden, []string{"1 warning cluster…probably"}},
		{"session.timeout.ms=3000;heartbeat.interval.ms=1000", strict, nil},
		{"session.timeout.ms=1500;heartbeat.interval.ms=500", strict, []string{"1 critical cluster…2000"}},
		{"group.id=g", strict, []string{"1 critical cluster…45000"}},
		{"transactional.id=t;transaction.timeout.ms=90000", strict, []string{"2 critical cluster…60000"}},
		{"acks=all;max.request.size=5000000", hidden, []string{"1 warning cluster…min.insync", "2 warning cluster…1 topic (orders)"}},
		{"group.id=g;client.rack=A", hidden, []string{"2 warning cluster…2 racks (a, b)"}},
		{"group.id=g;client.rack=a", hidden, []string{"2 warning cluster…replica.selector.class"}},

		{"spring.kafka.producer.linger-ms=5", Options{}, []string{"1 warning misspelt…spring.kafka.producer.properties.linger.ms. As it stands, Spring ignores"}},
		{"spring.kafka.group-id=g", Options{}, []string{"1 warning misspelt…spring.kafka.consumer.group-id"}},
		{"spring.kafka.producer.acks=all;spring.kafka.properties.acks=0", Options{}, []string{"2 notice overridden: Line 1"}},
		{"spring.kafka.bootstrap-servers[0]=a:1;spring.kafka.bootstrap-servers[1]=b:1;spring.kafka.listener.concurrency=3", Options{}, nil},
	} {
		got := problems(check(t, strings.ReplaceAll(tc.config, ";", "\n"), tc.opts))
		if !slices.EqualFunc(got, tc.want, func(got, want string) bool {
			start, later, _ := strings.Cut(want, "…")
			return strings.HasPrefix(got, start) && strings.Contains(got, later)
		}) {
			t.Errorf("%s\n got %q\nwant %q", tc.config, got, tc.want)
		}
	}
}

func TestDefaultsFollowTheClient(t *testing.T) {
	for opts, want := range map[Options]string{
		{Version: "3.9.1"}: "3.9 0", {Version: "v4"}: "4.0 5", {Version: "99.0"}: "4.4 5", {Library: cluster.Librdkafka, Version: "2.7"}: "2.6 5",
	} {
		r := check(t, "linger.ms=5", opts)
		s := r.Clients[0].Settings[0]
		if got := r.Version + " " + s.Default.Value; got != want || s.IsDefault != strings.HasSuffix(want, " 5") {
			t.Errorf("%+v: got %q, default %t; want %q", opts, got, s.IsDefault, want)
		}
	}
}

func TestLibrdkafkaCreatesTopicsByDefaultOnlyAsAProducer(t *testing.T) {
	for role, want := range map[cluster.Role]bool{cluster.Producer: true, cluster.Consumer: false} {
		if s := check(t, "allow.auto.create.topics=true", Options{Library: cluster.Librdkafka, Role: role}).Clients[0].Settings[0]; s.IsDefault != want {
			t.Errorf("a %s's default is %+v", role, s.Default)
		}
	}
}

const springYAML = `server:
  port: 8080
spring:
  kafka:
    bootstrap-servers:
      - a:9092
      - b:9092
    properties:
      "[max.poll.records]": 9
    producer:
      batchSize: 32KB
      properties:
        linger:
          ms: 20
    consumer:
      heartbeat-interval: 2s
      isolation-level: READ_COMMITTED
---
spring.config.activate.on-profile: test
spring.kafka.producer.acks: 0
`

func TestSpringKeyFormsAreEquivalent(t *testing.T) {
	want := []string{
		"producer bootstrap.servers=a:9092,b:9092", "producer batch.size=32768", "producer linger.ms=20",
		"consumer bootstrap.servers=a:9092,b:9092", "consumer max.poll.records=9", "consumer heartbeat.interval.ms=2000", "consumer isolation.level=read_committed",
	}
	notepad, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(springYAML, "\n", " \r\n"))
	for _, config := range []string{springYAML, notepad, `
spring.kafka.bootstrap-servers=a:9092,b:9092
spring.kafka.properties[max.poll.records]=9
SPRING_KAFKA_PRODUCER_BATCH_SIZE=32768
SPRING_KAFKA_PRODUCER_PROPERTIES_LINGER_MS=20
spring.kafka.consumer.heartbeat_interval=PT2S
spring.kafka.consumer.isolation-level=read-committed`} {
		r := check(t, config, Options{})
		var got []string
		for _, c := range r.Clients {
			for _, s := range c.Settings {
				got = append(got, fmt.Sprintf("%s %s=%s", c.Role, s.Name, s.Value.Value))
			}
		}
		if diff := cmp.Diff(want, got); diff != "" || problems(r) != nil {
			t.Errorf("%q\n%s", problems(r), diff)
		}
	}
}

func TestJSONMayHaveCommentsAndAMarkdownFence(t *testing.T) {
	const object = "{\n  \"linger.ms\": 20\n}\n"
	for _, config := range []string{"```json\n" + object + "```", "# producer\n" + object, "// producer\n" + object, "{\n  // ms\n" + object[2:]} {
		settings := check(t, config, Options{}).Clients[0].Settings
		if s := settings[0]; len(settings) != 1 || s.Name != "linger.ms" || s.Value.Value != "20" || s.Line != 3 {
			t.Errorf("%q gave %+v", config, settings)
		}
	}
}

func TestPropertiesMayBeLatin1(t *testing.T) {
	if got := check(t, "client.id=caf\xe9", Options{}).Clients[0].Settings[0].Value.Value; got != "café" {
		t.Errorf("got %q", got)
	}
}

func TestSecretsAreNeverShown(t *testing.T) {
	for _, secret := range []string{"hunter2", "314159", "correct.horse", "aHVudGVy/Mg+x==", "p@ss w0rd", "eyJhbGciOi.eyJzdWIi.SflKxw"} {
		for _, place := range []string{
			"ssl.key.password=%s", "sasl.password=%s", "sasl.pasword=%s", "ssl.keystore.key=%s", "ssl.key.pem=%s",
			"sasl.oauthbearer.config=%s", "sasl.oauthbearer.client.secret=%s", "basic.auth.user.info=u:%s", "whatever=%s",
			"sasl.jaas.config=Module required\n password=\"%s\";", "sasl.password=\n%s",
			"bootstrap.servers=u:%s@b:9092", "linger.ms=5\\\nsasl.password=%s", "client.id=a\\\nsasl.password:%s", "client.id=${ID:%s}", "sasl.password=%s\\u",
			"sasl.oauthbearer.token.endpoint.url=https://h/%s", "# %s\nacks=1",
			"spring.kafka.ssl.keyStorePassword=%s", "spring.kafka.jaas.options.password=%s", "spring.kafka.client-id=c\nspring.datasource.password=%s",
			"spring:\n  kafka:\n    ssl:\n      key-password: *%s", "spring:\n  kafka:\n    properties:\n      sasl.jaas.config: !%s x",
			`{"sasl.password": "%s"}`, `sasl.password: "%s"`, "acks: 'all'\nsasl.password: *%s",
		} {
			for _, library := range []cluster.Library{cluster.Java, cluster.Librdkafka} {
				config := fmt.Sprintf(place, secret)
				r, err := Check([]byte(config), Options{Library: library})
				if all := fmt.Sprintf("%+v %v", r, err); strings.Contains(all, secret[:4]) {
					t.Errorf("%q shows in %s", config, all)
				}
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	for config, want := range map[string]string{
		"# nothing":       "no settings",
		"\x89PNG\x00\x01": "line 1 is not valid text",
		"spring:\n  kafka:\n    client-id: caf\xe9": "line 3 is not valid text",
		strings.Repeat("#", MaxBytes+1):             "256 KiB",
		strings.Repeat("a=b\n", maxSettings+1):      "500 settings",
		"spring:\n\tkafka: x":                       "line 2, or the next, is not valid YAML",
		"a: &a\n  b: *a\nc:\n  d: e":                "too deep",
		"m: &m {<<: *m}\nc:\n  d: e":                "too deep",
	} {
		if _, err := Check([]byte(config), Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", config, err, want)
		}
	}
	for _, opts := range []Options{{Version: "latest"}, {Version: "0.8"}, {Library: cluster.Sarama}, {Role: "admin"}} {
		if _, err := Check([]byte("acks=all"), opts); err == nil {
			t.Errorf("%+v passed", opts)
		}
	}
}

func TestEverySettingIsExplainedAndTakesItsDefault(t *testing.T) {
	for _, c := range catalogs() {
		for name, definitions := range c.definitions {
			for _, d := range definitions {
				rel := c.release(d.last)
				if rel.about(c.commonName(name)) == "" {
					t.Errorf("%s: %s is not explained", rel, name)
				}
				if _, want := rel.normalize(&d, d.defaultValue); d.defaultValue != "" && want != "" {
					t.Errorf("%s: %s refuses its default %q", rel, name, d.defaultValue)
				}
			}
		}
	}
}

func TestAnyMixOfKeysIsChecked(t *testing.T) {
	prefix := rapid.SampledFrom([]string{"", "", "spring.kafka.", "spring.kafka.consumer.", "spring.kafka.properties.", "x:\n  "})
	key := rapid.OneOf(rapid.SampledFrom(notable), rapid.String())
	value := rapid.OneOf(rapid.SampledFrom([]string{"0", "1", "all", "true", "consumer", "NaN", ""}), rapid.String())
	rapid.Check(t, func(t *rapid.T) {
		var config string
		for range rapid.IntRange(1, 6).Draw(t, "lines") {
			config += prefix.Draw(t, "prefix") + key.Draw(t, "key") + ": " + value.Draw(t, "value") + "\n"
		}
		r, err := Check([]byte(config), Options{Cluster: testCluster(cluster.ClientLimits{})})
		if err != nil {
			return
		}
		for _, c := range r.Clients {
			for _, s := range c.Settings {
				if s.About == "" && s.Problems == nil {
					t.Fatalf("line %d has no description and no problem", s.Line)
				}
			}
		}
		if text := strings.Join(problems(r), "\n"); strings.Contains(text, "NaN") || strings.Contains(text, "%!") {
			t.Fatal(text)
		}
	})
}
