package platform

import (
	"regexp"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

const kafkaReassign = "kafka-reassign-partitions.sh"

var (
	kafkaRack = Setting{"broker.rack", "<the broker's zone>", "Give each broker its zone as its rack, and restart them one at a time."}

	kafkaSelector = Setting{
		"replica.selector.class", "org.apache.kafka.common.replica.RackAwareReplicaSelector",
		"Set the selector on every broker, and restart them one at a time.",
	}

	providerRack = Setting{How: "The service sets the brokers' racks. Ask its provider why some have none."}
)

var (
	noOffsetsTopic = Lack{cluster.SourceOffsetsTopic, "This service does not let clients read __consumer_offsets. " +
		"Commit times are accurate only to the collection interval, and classic members' timeouts are unknown."}
	noLogDirs = Lack{cluster.SourceLogDirs, "This service does not report log sizes, so record sizes come from batch headers alone."}
	noQuotas  = Lack{cluster.SourceQuotas, "This service does not report its limits on clients, so Rackpulse cannot tell when one of them slows a client."}
)

const hiddenRackAwareness = "Redpanda does not report enable_rack_awareness over the Kafka protocol, so whether consumers can read from followers is unknown."

var unknown = &Platform{Name: "Unknown", TakesPlugins: true, Rack: kafkaRack, Selector: kafkaSelector, Reassign: kafkaReassign}

// All lists the platforms. A hosted service comes before the product that it runs.
var All = []*Platform{
	{
		ID: cluster.MSKServerless, Name: "Amazon MSK Serverless", Hosted: true,
		hosts: regexp.MustCompile(`\.kafka-serverless\.[a-z0-9-]+\.amazonaws\.com(\.cn)?$`),
		Lacks: []Lack{noLogDirs, noQuotas},
		Notes: []string{"Its brokers name no rack, so traffic between zones is unknown."},
		Rack:  Setting{How: "MSK Serverless does not show its brokers' zones."}, LeaderReadsOnly: true,
	},
	{
		ID: cluster.MSK, Name: "Amazon MSK", Hosted: true,
		hosts: regexp.MustCompile(`\.kafka\.[a-z0-9-]+\.amazonaws\.com(\.cn)?$`),
		Rack:  providerRack, Reassign: kafkaReassign,
		Selector: Setting{kafkaSelector.Name, kafkaSelector.Value,
			"Add the selector to a new revision of the cluster's MSK configuration, and apply it. MSK restarts the brokers one at a time."},
	},
	{
		ID: cluster.ConfluentCloud, Name: "Confluent Cloud", Hosted: true,
		hosts: regexp.MustCompile(`\.confluent\.cloud$`), clusterID: regexp.MustCompile(`^lkc-[a-z0-9]{5,10}$`),
		Lacks: []Lack{noOffsetsTopic, noLogDirs, noQuotas},
		Grant: "Give this right to the service account that owns Rackpulse's API key, in the Cloud Console or with confluent kafka acl create.",
		Rack:  providerRack,
		Selector: Setting{How: "Confluent offers follower fetching on AWS, over VPC peering or a Private Network Interface. " +
			"Ask Confluent whether this cluster has it."},
	},
	{
		ID: cluster.EventHubs, Name: "Azure Event Hubs", Hosted: true,
		hosts: regexp.MustCompile(`\.servicebus\.(windows\.net|usgovcloudapi\.net|chinacloudapi\.cn)$`),
		Lacks: []Lack{noOffsetsTopic, noLogDirs, noQuotas},
		Notes: []string{
			"It lists no group without members, so a group that stopped before Rackpulse first saw it is missing.",
			"It shows a namespace as one broker with no rack, so replicas and traffic between zones are unknown.",
		},
		Grant: "Event Hubs has no ACLs. Give Rackpulse the role Azure Event Hubs Data Receiver on the namespace, or a shared access policy with Listen.",
		Rack:  Setting{How: "Event Hubs does not show its zones."}, LeaderReadsOnly: true,
	},
	{
		ID: cluster.Aiven, Name: "Aiven for Apache Kafka", Hosted: true,
		hosts: regexp.MustCompile(`\.aivencloud\.com$`),
		Grant: "Give this right to Rackpulse's service user, on the service's ACL page in the Aiven Console.",
		Rack:  providerRack,
		Selector: Setting{"follower_fetching.enabled", "true",
			"Set it in the service's advanced configuration, or with avn service update. Aiven offers it on AWS and Google Cloud."},
	},
	{
		ID: cluster.GoogleKafka, Name: "Google Cloud Managed Service for Apache Kafka", Hosted: true,
		hosts: regexp.MustCompile(`\.managedkafka\.([a-z0-9-]+\.)+cloud\.goog$`),
		Rack:  providerRack, Reassign: kafkaReassign,
		Selector: Setting{How: "The service manages the brokers' settings. Ask Google whether this cluster has a rack-aware replica selector."},
	},
	{
		ID: cluster.WarpStream, Name: "WarpStream",
		hosts: regexp.MustCompile(`\.warpstream\.com$`), config: "warpstream.soft.delete.topic.enable",
		Lacks: []Lack{noOffsetsTopic, noLogDirs},
		Notes: []string{"Any agent serves any partition, so the leaders that Rackpulse sees may not be those that clients use, and traffic between zones may be overstated. " +
			"A client stays in its zone if its client id includes warpstream_az=ZONE."},
		Rack: Setting{How: "Each agent finds its own zone."}, LeaderReadsOnly: true,
	},
	{
		ID: cluster.RedpandaCloud, Name: "Redpanda Cloud", Hosted: true,
		hosts:    regexp.MustCompile(`\.cloud\.redpanda\.com$`),
		Notes:    []string{hiddenRackAwareness},
		Rack:     providerRack,
		Selector: Setting{How: "Redpanda Cloud turns rack awareness on for every cluster that spans zones. Check that this one does."},
	},
	{
		ID: cluster.Redpanda, Name: "Redpanda",
		clusterID: regexp.MustCompile(`^redpanda\.`),
		Notes:     []string{hiddenRackAwareness},
		Rack:      Setting{"rack", kafkaRack.Value, "Set rack under redpanda in each broker's redpanda.yaml, and restart them one at a time."},
		Selector:  Setting{"enable_rack_awareness", "true", "Run rpk cluster config set enable_rack_awareness true."},
		Reassign:  "rpk cluster partitions move",
	},
	{
		ID: cluster.ConfluentPlatform, Name: "Confluent Platform", TakesPlugins: true,
		config: "confluent.balancer.enable",
		Rack:   kafkaRack, Selector: kafkaSelector, Reassign: kafkaReassign,
	},
	{
		ID: cluster.ApacheKafka, Name: "Apache Kafka", TakesPlugins: true,
		Rack: kafkaRack, Selector: kafkaSelector, Reassign: kafkaReassign,
	},
}
