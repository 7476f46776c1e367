package config

import (
	"fmt"
	"net/netip"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/rackpulse/rackpulse/internal/attribution"
)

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
