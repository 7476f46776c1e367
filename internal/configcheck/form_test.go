package configcheck

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/testkit"
)

func sample(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	testkit.Must(t, err)
	return string(data)
}

// outline lists each client, and after it its problems.
func outline(r *Report) (lines []string) {
	for _, c := range r.Clients {
		lines = append(lines, fmt.Sprintf("%s %s %s.", c.Form, c.Release(), c.Title()))
		lines = append(lines, problems(&Report{Clients: []Client{c}})...)
	}
	return lines
}

var samples = map[string][]string{
	"start-up.log": {
		"log Java 3.7 consumer consumer-basket-1.",
		"log Java 3.7 consumer consumer-audit-2.", "24 critical conflict",
		"log Java 3.7 producer producer-1.",
	},
	"profiles.yml": {
		"spring Java 4.4 consumer, profile live (active).",
		"spring Java 4.4 consumer, profile test.", "27 critical conflict…session of 30000",
		"spring Java 4.4 consumer, profile secure.", "36 critical invalid",
		"spring Java 4.4 consumer, profile quiet.", "36 critical invalid",
	},
	"profiles.properties": {
		"spring Java 4.4 producer, profile default (active).", "2 notice conflict", "2 notice risk",
		"spring Java 4.4 Streams application, profile default (active).", "4 critical invalid",
		"spring Java 4.4 producer, profile prod.", "2 critical conflict…set spring.kafka.producer.acks=all", "2 notice risk",
		"spring Java 4.4 Streams application, profile prod.", "4 critical invalid",
	},
	"binder.yml": {
		"spring Java 4.4 consumer price-in-0.", "4 critical conflict…session of 15000",
		"spring Java 4.4 producer price-out-0.", "22 warning misspelt…linger.ms",
		"spring Java 4.4 consumer audit-in-0.", "4 notice risk",
	},
	"quarkus.properties": {
		"quarkus Java 4.4 consumer baskets, profile prod (active).",
		`quarkus Java 4.4 producer "prices.v2", profile prod (active).`, `12 critical conflict…set mp.messaging.outgoing."prices.v2".acks=all`,
		"quarkus Java 4.4 consumer baskets, profile dev.", "9 critical invalid",
		`quarkus Java 4.4 producer "prices.v2", profile dev.`, "12 critical conflict",
	},
	"streams.properties": {
		"streams Java 4.4 Streams application.", "4 warning misspelt…num.standby.replicas",
		"streams Java 4.4 consumer of Streams.", "7 notice overridden: Streams sets", "8 notice overridden: Line 9",
		"streams Java 4.4 producer of Streams.", "11 critical conflict…set producer.acks=all", "11 notice risk",
		"streams Java 4.4 consumer of Streams (restore).", "7 notice overridden",
	},
	"worker.properties": {
		"connect Java 4.4 Connect worker.", "6 notice obsolete: Java 2.8", "7 critical invalid", "8 notice misplaced…consumer.max.poll.records",
		"connect Java 4.4 producer.", "connect Java 4.4 consumer.",
	},
	"connector.json": {"connect Java 4.4 producer.", "5 critical invalid", "connect Java 4.4 consumer of the schema history."},
	"appsettings.json": {
		"dotnet librdkafka 2.15 producer.", "11 critical conflict…Acks=All", "11 notice risk",
		"dotnet librdkafka 2.15 consumer.", "14 critical invalid…Latest, Earliest, Error", "15 warning misspelt…SessionTimeoutMs",
	},
	"sections.ini": {"client librdkafka 2.15 producer.", "client librdkafka 2.15 consumer.", "16 critical conflict"},
	"compose.yaml": {
		"spring Java 4.4 producer shop.",
		"connect Java 4.4 Connect worker connect.", "connect Java 4.4 consumer connect.", "21 critical invalid",
		"dotnet librdkafka 2.15 consumer billing.", "26 critical conflict",
		"client Java 4.4 consumer mailer.", "31 notice invalid: If the application",
	},
	"deployment.yaml": {"client Java 4.4 producer producer.properties.", "26 critical invalid", "quarkus Java 4.4 consumer shop new-baskets."},
	"shop.env":        {"spring Java 4.4 consumer.", "3 critical invalid"},
	"prefixed.yml": {
		"client Java 4.4 consumer kafka.consumers.baskets.", "10 critical invalid", "11 notice misspelt…Unless the application",
		"client Java 4.4 producer kafka.producers.prices.",
	},
}

func TestClientsAreFoundInEachForm(t *testing.T) {
	for name, want := range samples {
		text := sample(t, name)
		notepad := "\ufeff" + strings.ReplaceAll(text, "\n", " \r\n")
		for _, config := range []string{text, notepad} {
			if got := outline(check(t, config, Options{})); !slices.EqualFunc(got, want, matches) {
				t.Errorf("%s gave\n%s", name, strings.Join(got, "\n"))
				break
			}
		}
	}
}

func TestKeysThatLookLikeAnotherFormOrRole(t *testing.T) {
	for config, want := range map[string][]string{ // ";" ends a line
		"acks=all;linger.ms=5;batch.size=9;session.timeout.ms=45000":       {"client Java 4.4 producer.", "4 notice misplaced"},
		"acks=all;linger.ms=5;batch.size=9;group.id=g":                     {"client Java 4.4 producer.", "client Java 4.4 consumer."},
		"application.id=a;bootstrap.servers=b:1;window.size=1 hour":        {"streams Java 4.4 Streams application.", "3 notice misspelt"},
		"application.id=a;bootstrap.servers=b:1;window.size=1000":          {"streams Java 4.4 Streams application.", "3 warning misspelt"},
		"APPLICATION_ID=a;STATE_DIR=/s;MAX_POLL_RECORDS_CONFIG=0":          {"streams Java 4.4 Streams application.", "streams Java 4.4 consumer", "3 critical invalid"},
		"services:;  c:;    environment:;      CONNECT_PRODUCER_ACKS: all": {"connect Java 4.4 producer c."},
		"spring.cloud.stream:;  bindings.a-out-0.binder: eu;  binders:;    eu.type: kafka;    eu.environment.spring.cloud.stream.kafka.binder.required-acks: 2": {"spring Java 4.4 producer a-out-0.", "5 critical invalid"},
		"bootstrap_servers=b:1;group_id=g;session_timeout_ms=2000":                                            {"client Java 4.4 consumer.", "3 notice conflict…the application's own key for heartbeat.interval.ms"},
		"[producer];Topic.Request.Required.Acks = 2x":                                                         {"client librdkafka 2.15 producer.", "2 critical invalid"},
		"mp.messaging.outgoing.a.topic=t;mp.messaging.outgoing.a.linger.ms=":                                  {"quarkus Java 4.4 producer a."},
		"spring.kafka.producer.acks=all;#---;spring.profiles=тест;spring.kafka.producer.retries=1":            {"spring Java 4.4 producer, profile default (active).", "spring Java 4.4 producer, profile тест."},
		"spring.kafka.client-id=${a};a=${b}${b};b=${a}${a}":                                                   {"spring Java 4.4 producer.", "spring Java 4.4 consumer."},
		"spring.cloud.stream.bindings.a-in-0.binder=kafka;spring.cloud.stream.bindings.a-out-0.binder=rabbit": {"spring Java 4.4 consumer a-in-0."},

		"ProducerConfig values:;\tacks = 1;Kafka version: 2.8.1;ProducerConfig values:;\tacks = -1;Kafka version: 4.0.0": {"log Java 2.8 producer.", "log Java 4.0 producer."},
		"kind: List;items:;- kind: ConfigMap;  data:;    c.properties: |;      acks=2":                                   {"client Java 4.4 producer c.properties.", "6 critical invalid"},
		"services:;  a:;    environment: [KAFKA_ACKS=all];  b:;    environment: [DEBUG=1, CLIENT_ID=b]":                  {"client Java 4.4 producer a."},
		`{"acks": "all", "client.id": "a\/b \ud83d\ude00"}`:                                                              {"client Java 4.4 producer."},

		"spring.kafka.consumer.group-id=g;kafka.producer.acks=2;kafka.producer.batch-size=16KB":         {"spring Java 4.4 consumer.", "client Java 4.4 producer of the application.", "2 critical invalid"},
		"spring.kafka.consumer.group-id=${kafka.group-id};kafka.group-id=g;kafka.bootstrap-servers=b:1": {"spring Java 4.4 consumer."},
		"spring.profiles.group.prod=a,b;#---;spring.profiles=a;spring.kafka.producer.acks=all;#---;spring.profiles=b;spring.kafka.producer.retries=1": {
			"spring Java 4.4 producer, profile prod.", "spring Java 4.4 producer, profile a.", "spring Java 4.4 producer, profile b.",
		},

		"ProducerConfig values:;\tacks = 1;;INFO Kafka version : 1.0.2": {"log Java 2.0 producer."},
	} {
		if got := outline(check(t, strings.ReplaceAll(config, ";", "\n"), Options{})); !slices.EqualFunc(got, want, matches) {
			t.Errorf("%s gave %q", config, got)
		}
	}
}

func TestValuesAndDefaultsAreThoseTheClientGets(t *testing.T) {
	for _, tc := range []struct {
		sample string
		client int
		want   string // name=value for a key, or name~value for a default
	}{
		{"start-up.log", 0, "bootstrap.servers=kafka:9092,kafka-2:9092 key.deserializer=org.apache.kafka.common.serialization.StringDeserializer"},
		{"profiles.yml", 0, "bootstrap.servers=localhost:9092 heartbeat.interval.ms=5000 session.timeout.ms=30000 security.protocol=SSL enable.auto.commit~false"},
		{"binder.yml", 0, "group.id=pricing max.poll.records=50 auto.offset.reset~earliest"},
		{"binder.yml", 1, "compression.type=zstd linger.ms~0"},
		{"quarkus.properties", 1, "bootstrap.servers=localhost:9092 acks~1"},
		{"streams.properties", 0, "commit.interval.ms~100"},
		{"streams.properties", 1, "isolation.level~read_committed auto.offset.reset~earliest"},
		{"streams.properties", 2, "linger.ms~100"},
		{"worker.properties", 0, "session.timeout.ms~10000"},
		{"worker.properties", 1, "max.in.flight.requests.per.connection~1"},
		{"appsettings.json", 1, "security.protocol=sasl_ssl sasl.mechanism=SCRAM-SHA-512 partition.assignment.strategy=cooperative-sticky"},
		{"sections.ini", 0, `ssl.ca.location=C:\users\shop\ca.pem request.required.acks=all`},
		{"compose.yaml", 0, "acks=all"},
	} {
		c := check(t, sample(t, tc.sample), Options{}).Clients[tc.client]
		var got []string
		for _, s := range c.Settings {
			got = append(got, s.Name+"="+s.Value.Value)
		}
		for _, s := range c.Defaults {
			got = append(got, s.Name+"~"+s.Default.Value)
		}
		for want := range strings.FieldsSeq(tc.want) {
			if !slices.Contains(got, want) {
				t.Errorf("client %d of %s has no %s in %q", tc.client, tc.sample, want, got)
			}
		}
	}
}

func TestKeysThatSpringDoesNotReadGetANote(t *testing.T) {
	r := check(t, "spring:\n  datasource:\n    kafka:\n      producer:\n        acks: all", Options{})
	if !strings.Contains(strings.Join(r.Notes, " "), "only the keys under spring.kafka") {
		t.Errorf("got %q", r.Notes)
	}
}

func TestALogWithNoVersionIsDatedByItsSettings(t *testing.T) {
	java := catalogs()[cluster.Java]
	for _, v := range []string{"2.3", "2.8", "3.9", "4.4"} {
		var block strings.Builder
		for name := range java.definitions {
			if d := java.release(parseVersion(v)).find(name, cluster.Producer); d != nil {
				fmt.Fprintf(&block, "\t%s = %s\n", name, map[bool]string{true: "null", false: d.defaultValue}[d.defaultValue == ""])
			}
		}
		for _, header := range []string{"INFO ProducerConfig values:\n", ""} {
			if r := check(t, header+block.String(), Options{}); r.Clients[0].Version != v || problems(r) != nil {
				t.Errorf("the defaults of %s gave %q", v, outline(r))
			}
		}
	}
}

func TestABlockIsReadHoweverALogWrapsIt(t *testing.T) {
	lines := []string{"INFO o.a.k.c.c.ConsumerConfig : ConsumerConfig values: ", "\tclient.rack = ", "\tgroup.id = g", "\theartbeat.interval.ms = 50000", "", "INFO Kafka version: 3.7.1", "INFO Using session.timeout.ms = 1"}
	eachLine := func(format string, write func(string) string) string {
		var log strings.Builder
		for _, line := range lines {
			fmt.Fprintf(&log, format+"\n", write(line))
		}
		return log.String()
	}
	block, rest := strings.Join(lines[:4], "\n"), "\n"+lines[6]+"\n"+lines[5]
	for name, log := range map[string]string{
		"kubectl":        eachLine("[pod/a-1/app] 2026-03-02T10:15:01.1Z %s", strings.Clone),
		"no tabs":        eachLine("2026-03-02T10:15:01.1Z %s", strings.TrimSpace),
		"rsyslog":        eachLine("Mar  2 10:15:01 host java[12]: %s", strings.NewReplacer("\t", "#011").Replace),
		"Docker's file":  eachLine(`{"log":%q,"stream":"stdout"}`, func(line string) string { return line + "\r\n" }),
		"two containers": eachLine("a-1  | %s\ndb-1 | LOG: checkpoint\nb-1  | INFO Kafka version: 2.8.0", strings.Clone),
		"two pods":       eachLine("[pod/a/app] %s\n[pod/b/app] \tsession.timeout.ms = 99000", strings.Clone),
		"JSON record":    fmt.Sprintf(`{"message":%q}`, block) + rest,
		"nested record":  fmt.Sprintf(`{"event":{"text":%q}}`, block+"\n") + rest,
		"one line":       strings.Join(strings.Fields(block), " ") + rest,
	} {
		got := outline(check(t, log, Options{}))
		if len(got) != 2 || got[0] != "log Java 3.7 consumer." || !strings.Contains(got[1], "50000 ms does not fit in a session of 45000") {
			t.Errorf("%s gave %q", name, got)
		}
	}
}

func TestALogMayHaveCommentsInABlock(t *testing.T) {
	r := check(t, "ProducerConfig values:\n\t# batching\n\tlinger.ms = 20 # raised\n\t...\n\tretries = 3", Options{})
	if s := r.Clients[0].Settings; len(s) != 2 || s[0].Value.Value != "20" {
		t.Errorf("got %+v", s)
	}
}

func TestTheUserCorrectsWhatAFileIsTakenFor(t *testing.T) {
	const (
		both      = "group.id=g\nacks=all"
		variables = "KAFKA_GROUP_ID=g\nKAFKA_AUTO_OFFSET_RESET=oldest"
		streams   = "bootstrap.servers=b:1\npoll.ms=x"
	)
	for _, tc := range []struct {
		config string
		opts   Options
		want   []string
	}{
		{both, Options{}, []string{"client Java 4.4 producer.", "client Java 4.4 consumer."}},
		{both, Options{Role: cluster.Producer}, []string{"client Java 4.4 producer.", "1 warning misplaced"}},
		{variables, Options{}, []string{"client Java 4.4 consumer", "2 notice invalid"}},
		{variables, Options{Library: cluster.Librdkafka}, []string{"client librdkafka 2.15 consumer", "2 critical invalid"}},
		{streams, Options{}, []string{"client Java 4.4 producer."}},
		{streams, Options{Form: Streams}, []string{"streams Java 4.4 Streams application.", "2 critical invalid"}},
		{"application.id=a\ngroup.id=g", Options{Form: Plain}, []string{"client Java 4.4 consumer."}},
		{"spring.kafka.producer.acks=all", Options{Role: cluster.Consumer}, []string{"spring Java 4.4 consumer."}},
		{"services:\n  a:\n    environment: [KAFKA_ACKS=all]\n  b:\n    environment: [DEBUG=1]", Options{Library: cluster.Librdkafka}, []string{"client librdkafka 2.15 producer a."}},
		{sample(t, "start-up.log"), Options{Role: cluster.Producer, Version: "4.0"}, []string{"log Java 4.0 producer", "30 notice risk"}},
	} {
		if got := outline(check(t, tc.config, tc.opts)); !slices.EqualFunc(got, tc.want, matches) {
			t.Errorf("%.40q with %+v gave %q", tc.config, tc.opts, got)
		}
	}
	if got, want := check(t, sample(t, "shop.env"), Options{}).TakenFor(), "Checked as Spring Boot settings in a file of variables, for a Java 4.4 consumer."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// manyProfiles is within the limits on size, keys and profiles, and takes long to check in full.
func manyProfiles() string {
	var config strings.Builder
	for i := range 800 {
		fmt.Fprintf(&config, "spring.kafka.%s%d=1\n", strings.Repeat("ab.", 90), i)
	}
	for i := range maxClients - 1 {
		fmt.Fprintf(&config, "#---\nspring.profiles=p%d\n", i)
	}
	return config.String()
}

func BenchmarkCheck(b *testing.B) {
	for name, config := range map[string]string{"usual": sample(b, "profiles.yml"), "contrived": manyProfiles()} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, _ = Check([]byte(config), Options{})
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	var channels strings.Builder
	for i := range maxClients + 1 {
		fmt.Fprintf(&channels, "mp.messaging.incoming.c%d.topic=t\n", i)
	}
	for config, want := range map[string]string{
		"# nothing":       "no settings",
		"\x89PNG\x00\x01": "line 1 is not valid text",
		"spring:\n  kafka:\n    client-id: caf\xe9":                    "line 3 is not valid text",
		strings.Repeat("#", 300<<10):                                   "256 KiB",
		strings.Repeat("a=b\n", 5001):                                  "5000 keys",
		strings.Repeat("acks=1\n", maxSettings+1):                      "500 settings",
		channels.String():                                              "100 clients",
		"ProducerConfig values:\n" + strings.Repeat("\ta = b\n", 6000): "5000 keys",
		strings.Replace(channels.String(), "c100.", "c0.", 1) + strings.Repeat("kafka.acks=1\n", 400): "too many keys",

		manyProfiles():               "too many keys",
		"spring:\n\tkafka: x":        "line 2, or one in the block below it, is not valid YAML",
		"{\"a\": [}":                 "not valid JSON",
		"a: &a\n  b: *a\nc:\n  d: e": "inside its own anchor",
		"m: &m {<<: *m}\nc:\n  d: e": "inside its own anchor",

		"<beans>\n<entry key=\"acks\" value=\"1\"/>":                 "XML",
		"props.put(\"acks\", \"all\");":                              "source code",
		"conf = {\n  'acks': 'all',\n}":                              "source code",
		"akka.kafka.producer {\n  kafka-clients {\n  }\n}":           "HOCON",
		"[kafka]\nbrokers = [\"b:1\"]":                               "TOML",
		"KafkaClient {\n  a.PlainLoginModule required;\n};":          "JAAS",
		"env:\n  {{- if .Values.kafka }}\n  - name: A\n  {{- end }}": "Helm",
		"node.id=1\nprocess.roles=broker\ncompression.type=producer": "broker",
		"cleanup.policy=compact\ncompression.type=producer":          "topic",
		"metadata.broker.list=b:1\nproducer.type=async":              "Scala",
		"clusters=a,b\na.bootstrap.servers=a:1\na->b.enabled=true":   "MirrorMaker",
		"CONSOLE_BOOTSTRAP_SERVERS=b:1\nCONSOLE_PORT=80":             "no other setting",
		"spring.cloud.stream.bindings.a-in-0.group=g":                "give the form spring",
		"input {\n  kafka {\n  }\n}":                                 "Logstash",
		"connector.class=a.Sink\nkey.converter=a.B":                  "connector",
		"10:00:01.001 INFO Started\n10:00:02.001 WARN Slow":          "a log with no",
		"INFO AdminClientConfig values:\n\tretries = 5":              "admin client",
		"server.port=80\ndb.url=x\nretries=3\nhttp.client.id=c":      "no setting of a Kafka client",
	} {
		if _, err := Check([]byte(config), Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", config, err, want)
		}
	}
	for _, opts := range []Options{
		{Version: "latest"}, {Version: "0.8"}, {Library: cluster.Sarama}, {Library: cluster.Librdkafka}, {Role: "admin"}, {Form: "ini"}, {Form: Log}, {Form: Quarkus},
	} {
		if _, err := Check([]byte("spring.kafka.producer.acks=all"), opts); err == nil {
			t.Errorf("%+v passed", opts)
		}
	}
}
