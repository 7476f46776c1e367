package config

import (
	"fmt"
	"net/netip"
	"path/filepath"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/rackpulse/rackpulse/internal/analysis"
	"github.com/rackpulse/rackpulse/internal/attribution"
)

func cluster(dst *[]Cluster) reader {
	lines := map[string]int{}
	return func(n node) error {
		c, followOffsets := DefaultCluster(), true
		err := keys{
			"name":           value(&c.Name, parseClusterName),
			"brokers":        values(&c.Brokers, parseBrokers),
			"tls":            into(&c.Credentials.TLS, tlsSettings),
			"sasl":           into(&c.Credentials.SASL, saslSettings),
			"command_config": path(&c.CommandConfig, parseText),
			"scrape": keys{
				"targets":  values(&c.ScrapeTargets, parseTargets),
				"files":    items(&c.ScrapeFiles, filePattern),
				"federate": values(&c.Federate, parseTargets),
				"match":    into(&c.ScrapeMatch, labelMatch),
			}.read,
			"ignore": keys{
				"groups": items(&c.IgnoreGroups, pattern),
				"topics": values(&c.IgnoreTopics, each(parseTopicPattern)),
			}.read,
			"sampling":       sampling(&c),
			"offsets_topic":  keys{"enabled": value(&followOffsets, parseSwitch)}.read,
			"zones":          zones(&c),
			"own_zone":       value(&c.Zones.Own, parseText),
			"broker_metrics": keys{"targets": values(&c.BrokerTargets, parseTargets)}.read,
			"connect":        keys{"urls": values(&c.ConnectURLs, parseConnectURLs)}.read,
			"jobs":           list(job(&c.Jobs)),
		}.read(n)
		if err != nil {
			return err
		}
		if len(c.Brokers) == 0 && c.CommandConfig == "" {
			return n.errorf("brokers is missing: list at least one HOST:PORT")
		}
		if line, taken := lines[strings.ToLower(c.Name)]; taken {
			return n.errorf("the cluster on line %d is also named %q: give each its own name", line, c.Name)
		}
		lines[strings.ToLower(c.Name)] = n.Line
		c.SkipOffsetsTopic = !followOffsets
		*dst = append(*dst, c)
		return nil
	}
}

func filePattern(n node) (glob string, err error) {
	err = path(&glob, func(name string) (string, error) {
		if _, err := filepath.Match(name, ""); err != nil {
			return "", fmt.Errorf("%q is not a file's name or a pattern such as targets/*.json", n.Value)
		}
		return name, nil
	})(n)
	return glob, err
}

func job(dst *[]analysis.Job) reader {
	lines := map[string]int{}
	return func(n node) error {
		var j analysis.Job
		err := keys{
			// Not trimmed: a quoted group name may begin or end with a space.
			"group": into(&j.Group, node.text),
			"every": value(&j.Every, durationWithin("1s", "366d")),
		}.read(n)
		switch line, taken := lines[j.Group]; {
		case err != nil:
			return err
		case j.Group == "":
			return n.errorf("group is missing: name the consumer group that runs as a job")
		case j.Every == 0:
			return n.errorf("every is missing: say how often %q runs, such as 24h", j.Group)
		case taken:
			return n.errorf("group %q is already a job on line %d", j.Group, line)
		}
		lines[j.Group] = n.Line
		*dst = append(*dst, j)
		return nil
	}
}

func sampling(c *Cluster) reader {
	return func(n node) error {
		sample, compress, compressionBytes := true, false, int64(1<<20)
		err := keys{
			"enabled":         value(&sample, parseSwitch),
			"bytes_per_cycle": value(&c.SampleBytes, sizeWithin("1KiB", "1GiB")),
			"exclude":         values(&c.SampleExclude, each(parseTopicPattern)),
			"compression": keys{
				"enabled":         value(&compress, parseSwitch),
				"bytes_per_cycle": value(&compressionBytes, sizeWithin("16KiB", "16MiB")),
			}.read,
		}.read(n)
		switch {
		case !sample:
			c.SampleBytes = 0
		case compress:
			c.CompressionBytes = compressionBytes
		}
		return err
	}
}

var topicPattern = regexp.MustCompile(`^[A-Za-z0-9._*-]+$`)

// parseTopicPattern refuses a pattern that cannot match a topic, such as a regular
// expression. Otherwise a topic that the user meant to exclude would be read.
func parseTopicPattern(text string) (string, error) {
	if !topicPattern.MatchString(text) {
		return "", fmt.Errorf("%q can match no topic: write a name, with * for any characters", text)
	}
	return text, nil
}

// zoneReader records which zone has each subnet and name, to refuse duplicates.
type zoneReader struct {
	*Cluster
	subnets map[netip.Prefix]string
	names   map[string]string
}

// zones keeps the case of a zone's name, because Kafka matches racks exactly.
func zones(c *Cluster) reader {
	z := zoneReader{c, map[netip.Prefix]string{}, map[string]string{}}
	return func(n node) error {
		if n.Kind != yaml.MappingNode {
			return n.errorf(`zones are keyed by name, as in "us-east-1a: {subnets: [10.0.0.0/20]}"`)
		}
		return n.entries(strings.TrimSpace, z.zone)
	}
}

func (z zoneReader) zone(key, body node) error {
	var rule attribution.ZoneRule
	if err := value(&rule.Zone, parseText)(key); err != nil {
		return err
	}
	if err := z.addName(rule.Zone, rule.Zone); err != nil {
		return key.errorf("%w", err)
	}
	var aliases []string
	err := body.read(keys{
		"subnets": values(&z.Zones.Subnets, each(z.subnet(rule.Zone))),
		"aliases": values(&aliases, each(func(alias string) (string, error) { return alias, z.addName(alias, rule.Zone) })),
		"groups":  items(&rule.Groups, pattern),
		"clients": items(&rule.Clients, pattern),
		"topics":  items(&rule.Topics, pattern),
	}.read)
	if len(rule.Groups)+len(rule.Clients)+len(rule.Topics) > 0 {
		z.Zones.Rules = append(z.Zones.Rules, rule)
	}
	for _, alias := range aliases {
		if z.Zones.Aliases == nil {
			z.Zones.Aliases = map[string]string{}
		}
		z.Zones.Aliases[alias] = rule.Zone
	}
	return err
}

func (z zoneReader) addName(name, zone string) error {
	if owner, taken := z.names[name]; taken {
		return fmt.Errorf("%q is already a name of zone %q", name, owner)
	}
	z.names[name] = zone
	return nil
}

func (z zoneReader) subnet(zone string) parser[attribution.Subnet] {
	return func(text string) (attribution.Subnet, error) {
		prefix, err := parseSubnet(text)
		if owner, taken := z.subnets[prefix]; taken {
			err = fmt.Errorf("%s is already in zone %q", prefix, owner)
		}
		z.subnets[prefix] = zone
		return attribution.Subnet{Prefix: prefix, Zone: zone}, err
	}
}
