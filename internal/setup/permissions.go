package setup

import (
	"fmt"
	"strings"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// Tier is a set of permissions, and the sources that need them.
type Tier struct {
	Sources []cluster.Source
	ACL     string // the arguments of kafka-acls.sh
	iam     []statement
}

// statement allows MSK actions on one kind of resource.
type statement struct {
	actions    []string
	kind, name string // name follows the cluster's name in the ARN
}

// Tiers are all that Rackpulse asks for. Only the first is required.
var Tiers = []Tier{
	{
		[]cluster.Source{cluster.SourceGroups, cluster.SourceOffsets, cluster.SourceLogDirs},
		"--operation Describe --cluster --group '*' --topic '*'",
		[]statement{
			{[]string{"Connect", "DescribeCluster"}, "cluster", "*"},
			{[]string{"DescribeGroup"}, "group", "*"},
			{[]string{"DescribeTopic"}, "topic", "*"},
		},
	},
	{
		[]cluster.Source{cluster.SourceConfigs},
		"--operation DescribeConfigs --cluster --group '*' --topic '*'",
		[]statement{
			{[]string{"DescribeClusterDynamicConfiguration"}, "cluster", "*"},
			{[]string{"DescribeTopicDynamicConfiguration"}, "topic", "*"},
		},
	},
	{
		[]cluster.Source{cluster.SourceOffsetsTopic},
		"--operation Read --topic __consumer_offsets",
		[]statement{{[]string{"ReadData"}, "topic", "*/__consumer_offsets"}},
	},
	{
		[]cluster.Source{cluster.SourceBatchHeaders},
		"--operation Read --topic '*'",
		[]statement{{[]string{"ReadData"}, "topic", "*"}},
	},
}

const (
	aboutPolicy    = "Allow this to Rackpulse's IAM role, with your own REGION, ACCOUNT and CLUSTER name."
	aboutAnonymous = "Set RACKPULSE_IP to this host's address as the brokers see it, so that no other anonymous client gains the right. "
	aboutUnnamed   = "Set RACKPULSE_USER to the name that the brokers know Rackpulse by, which for a token is its sub claim by default. "
	aboutFirstACL  = "Where brokers have allow.everyone.if.no.acl.found, a resource's first ACL shuts out everyone else."
)

// Grant returns the step that gives Rackpulse those tiers: an IAM policy if it
// authenticates by IAM, and otherwise a kafka-acls.sh command for each.
func (s Site) Grant(tiers ...Tier) Step {
	if s.Identity.Kind == cluster.IAMRole {
		return Step{aboutPolicy, policy(tiers)}
	}
	text, principal := "Run this as an administrator. ", shellQuote("User:"+s.Identity.User)
	switch {
	case s.Identity.Kind == cluster.Anonymous:
		text, principal = text+aboutAnonymous, `User:ANONYMOUS --allow-host "${RACKPULSE_IP:?}"`
	case s.Identity.User == "":
		text, principal = text+aboutUnnamed, `"User:${RACKPULSE_USER:?}"`
	}
	commands := make([]string, len(tiers))
	for i, tier := range tiers {
		commands[i] = s.tool("kafka-acls.sh") + " --add \\\n  --allow-principal " + principal + " \\\n  " + tier.ACL
	}
	return Step{text + aboutFirstACL, strings.Join(commands, "\n")}
}

// tool returns the start of a command line for one of Kafka's scripts.
func (s Site) tool(name string) string {
	command := name + " --bootstrap-server " + s.Bootstrap
	if s.Identity.Secured {
		command += " --command-config admin.properties"
	}
	return command
}

func shellQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// policy formats the JSON by hand, with two lines for a statement instead of eight.
func policy(tiers []Tier) string {
	var statements []string
	for _, tier := range tiers {
		for _, s := range tier.iam {
			statements = append(statements, fmt.Sprintf(`    {"Effect": "Allow", "Action": ["kafka-cluster:%s"],
     "Resource": "arn:aws:kafka:REGION:ACCOUNT:%s/CLUSTER/%s"}`, strings.Join(s.actions, `", "kafka-cluster:`), s.kind, s.name))
		}
	}
	return "{\n  \"Version\": \"2012-10-17\",\n  \"Statement\": [\n" + strings.Join(statements, ",\n") + "\n  ]\n}"
}
