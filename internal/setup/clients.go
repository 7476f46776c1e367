package setup

import (
	"fmt"
	"strings"

	"github.com/rackpulse/rackpulse/internal/clientlib"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/platform"
)

// Way is one method of getting members' client metrics to Rackpulse.
type Way struct {
	Title string
	Steps []Step
}

// Ways returns the methods for the libraries of the unmeasured members. An unidentified
// library could be Java, Sarama or librdkafka.
func (s Site) Ways(coverage Coverage) []Way {
	uses := map[cluster.Library]bool{}
	for _, gap := range coverage.Gaps {
		for _, library := range gap.Libraries {
			uses[library] = true
			uses[cluster.Java] = uses[cluster.Java] || clientlib.Of(library).OnJava
		}
	}
	unidentified := uses[""]
	var ways []Way
	if uses[cluster.Java] || unidentified {
		if s.TakesPlugin() {
			ways = append(ways, s.Plugin())
		}
		ways = append(ways, prometheus, jmxExporter)
	}
	if uses[cluster.Sarama] || unidentified {
		ways = append(ways, s.sarama())
	}
	if uses[cluster.Librdkafka] || unidentified {
		ways = append(ways, s.python())
	}
	if uses[cluster.FranzGo] {
		ways = append(ways, franzGo)
	}
	if uses[cluster.KafkaGo] {
		ways = append(ways, s.kafkaGo())
	}
	if uses[cluster.KafkaJS] {
		ways = append(ways, s.kafkaJS())
	}
	if uses[cluster.KafkaPython] {
		ways = append(ways, s.kafkaPython())
	}
	if uses[cluster.Aiokafka] {
		ways = append(ways, s.withoutRecipe())
	}
	return ways
}

// SubscribedMetrics holds the prefixes of the KIP-714 metrics that Rackpulse reads.
var SubscribedMetrics = []string{
	"org.apache.kafka.consumer.last.poll",
	"org.apache.kafka.consumer.time.between.poll",
	"org.apache.kafka.consumer.coordinator",
	"org.apache.kafka.consumer.fetch.manager.fetch",
	"org.apache.kafka.consumer.fetch.manager.records.consumed.total",
	"org.apache.kafka.consumer.fetch.manager.records.lag",
	"org.apache.kafka.consumer.fetch.manager.records.lead",
	"org.apache.kafka.consumer.node.incoming.byte.total",
	"org.apache.kafka.producer.batch",
	"org.apache.kafka.producer.record",
	"org.apache.kafka.producer.produce.throttle.time.avg",
	"org.apache.kafka.producer.request.latency.avg",
	"org.apache.kafka.producer.topic.record.send.rate",
	"org.apache.kafka.producer.compression",
	"org.apache.kafka.producer.buffer",
	"org.apache.kafka.producer.node.outgoing.byte.total",
}

// TakesPlugin reports whether the broker plugin can be installed.
func (s Site) TakesPlugin() bool { return platform.Of(s.Platform).TakesPlugins }

// Plugin returns the broker plugin's steps, which need no change to any application.
func (s Site) Plugin() Way {
	return Way{"Java clients from 3.7, through the broker plugin (KIP-714)", []Step{
		{
			"Copy rackpulse-plugin.jar to each broker's libs/, add these settings, keeping any reporters that are listed already, and restart the brokers in turn. " +
				"The URL must be one that they can reach, and the file must hold a token whose scope is ingest.",
			"metric.reporters=org.apache.kafka.common.metrics.JmxReporter,io.rackpulse.plugin.RackpulseReporter\n" +
				"rackpulse.url=" + s.ingest() + "\nrackpulse.token.file=/etc/kafka/rackpulse.token",
		},
		{
			"Then create a client-metrics subscription. A running client takes up to five minutes to notice.",
			s.tool("kafka-client-metrics.sh") + " --alter --name rackpulse --interval 10000 --metrics \\\n" +
				strings.Join(SubscribedMetrics, ",\\\n"),
		},
	}}
}

var prometheus = Way{"Java clients that already serve Prometheus metrics", []Step{
	{"If a Prometheus scrapes them, name it in the config file, under this cluster:", "scrape:\n  federate: http://prometheus:9090"},
	{"Or start Rackpulse with each process, as here for Spring Boot:", "--scrape http://HOST:8080/actuator/prometheus"},
}}

var jmxExporter = Way{"Any JVM, through the JMX exporter", []Step{
	{"Run the application with the agent:", `echo 'includeObjectNames: ["kafka.consumer:*", "kafka.producer:*"]' > kafka.yaml` +
		"\njava -javaagent:jmx_prometheus_javaagent.jar=9404:kafka.yaml -jar app.jar"},
	{"Then start Rackpulse with:", "--scrape http://HOST:9404/metrics"},
}}

var franzGo = Way{"Go with franz-go", []Step{{
	Text: "It has no metric of polls or heartbeats, so these stay inferred. Scrape its kprom plugin, with WithClientLabel, for bytes per broker.",
	Code: "--scrape http://HOST:PORT/metrics",
}}}

func (s Site) sarama() Way {
	return Way{"Go with sarama", []Step{{
		"Copy recipes/sarama/rackpulse.go into your package, and call it:",
		fmt.Sprintf("reporter := startRackpulse(ctx, %q, token, group, config)\n", s.ingest()) +
			"reporter.joined(session) // in Setup\ndone := reporter.begin() // in ConsumeClaim, before the work; call done() after it",
	}}}
}

func (s Site) python() Way {
	return Way{"Python with confluent-kafka", []Step{{
		"Copy recipes/python/rackpulse.py beside your code, and make the consumer with it:",
		fmt.Sprintf("consumer = rackpulse.Consumer(config, %q, token)", s.ingest()),
	}}}
}

func (s Site) kafkaGo() Way {
	return Way{"Go with kafka-go", []Step{{
		"Copy recipes/kafka-go/rackpulse.go into your package, and make the reader with it:",
		fmt.Sprintf("reader := newRackpulseReader(config, %q, token)", s.ingest()),
	}}}
}

func (s Site) kafkaJS() Way {
	return Way{"Node with KafkaJS", []Step{{
		"Copy recipes/kafkajs/rackpulse.mjs beside your code, and call it:",
		fmt.Sprintf("const reporter = new Reporter(kafka, consumer, { url: %q, token }) // before connect\n", s.ingest()) +
			"await consumer.run({ eachMessage: reporter.timed(handle) })",
	}}}
}

func (s Site) kafkaPython() Way {
	return Way{"Python with kafka-python", []Step{{
		"Copy recipes/kafka-python/rackpulse.py beside your code, and make the consumer with it:",
		fmt.Sprintf("consumer = rackpulse.KafkaConsumer(topic, rackpulse_url=%q, rackpulse_token=token, **config)", s.ingest()),
	}}}
}

func (s Site) withoutRecipe() Way {
	return Way{"Python with aiokafka", []Step{{
		"Rackpulse has no recipe for it, so its polls and heartbeats stay inferred. " +
			"To write one, follow recipes/sarama/rackpulse.go, which posts Prometheus text to:",
		s.ingest() + "/text",
	}}}
}

func (s Site) ingest() string { return s.Server + "/ingest/" + s.Cluster }
