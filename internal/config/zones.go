package config

import (
	"net/netip"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/rackpulse/rackpulse/internal/attribution"
)

// zoneReader remembers which zone has each subnet and each name.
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
	if err := z.claim(key, rule.Zone, rule.Zone); err != nil {
		return err
	}
	err := body.read(keys{
		"subnets": list(z.subnet(rule.Zone)),
		"aliases": list(z.alias(rule.Zone)),
		"groups":  patterns(&rule.Groups),
		"clients": patterns(&rule.Clients),
		"topics":  patterns(&rule.Topics),
	}.read)
	if len(rule.Groups)+len(rule.Clients)+len(rule.Topics) > 0 {
		z.Zones.Rules = append(z.Zones.Rules, rule)
	}
	return err
}

func (z zoneReader) claim(n node, name, zone string) error {
	if owner, taken := z.names[name]; taken {
		return n.errorf("%q is already a name of zone %q", name, owner)
	}
	z.names[name] = zone
	return nil
}

func (z zoneReader) alias(zone string) reader {
	return func(n node) error {
		var aliases []string
		if err := value(&aliases, func(text string) ([]string, error) { return parseEach(text, parseText) })(n); err != nil {
			return err
		}
		if z.Zones.Aliases == nil {
			z.Zones.Aliases = map[string]string{}
		}
		for _, alias := range aliases {
			if err := z.claim(n, alias, zone); err != nil {
				return err
			}
			z.Zones.Aliases[alias] = zone
		}
		return nil
	}
}

func (z zoneReader) subnet(zone string) reader {
	return func(n node) error {
		var prefixes []netip.Prefix
		if err := value(&prefixes, parseSubnets)(n); err != nil {
			return err
		}
		for _, prefix := range prefixes {
			if owner, taken := z.subnets[prefix]; taken {
				return n.errorf("%s is already in zone %q", prefix, owner)
			}
			z.subnets[prefix] = zone
			z.Zones.Subnets = append(z.Zones.Subnets, attribution.Subnet{Prefix: prefix, Zone: zone})
		}
		return nil
	}
}
