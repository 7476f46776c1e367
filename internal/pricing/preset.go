package pricing

import (
	"net"
	"regexp"
	"strings"

	"github.com/rackpulse/rackpulse/internal/insight"
)

const presetsAsOf = "2026-12"

type preset struct {
	title string
	hosts *regexp.Regexp
	Price
}

// presets lists a managed service before the cloud whose domain it shares.
var presets = []preset{
	{"Amazon MSK", regexp.MustCompile(`\.kafka(-serverless)?\.[a-z0-9-]+\.amazonaws\.com(\.cn)?$`), Price{
		Preset: "msk", PerGiB: 0.02, Direction: BothEnds, FreeReplication: true,
		Source: "aws.amazon.com/msk/pricing and AWS's MSK sizing script",
	}},
	{"Confluent Cloud", regexp.MustCompile(`\.confluent\.cloud$`), Price{
		Preset: "confluent-cloud", PerGiB: 0.01, Direction: ClientEnd, FreeReplication: true,
		Source: "inferred from Confluent's guide to follower fetching over AWS VPC peering; Confluent's own throughput fees are left out",
	}},
	{"AWS", regexp.MustCompile(`\.(amazonaws\.com(\.cn)?|(ec2|compute)\.internal)$`), Price{
		Preset: "aws", PerGiB: 0.02, Direction: BothEnds,
		Source: "EC2 data transfer within a region, as in AWS's MSK sizing script",
	}},
	{"Google Cloud", regexp.MustCompile(`\.(c\.[a-z0-9-]+\.internal|cloud\.goog|googleusercontent\.com)$`), Price{
		Preset: "gcp", PerGiB: 0.01, Direction: Sender,
		Source: "cloud.google.com/vpc/pricing, as quoted by others",
	}},
	{"Azure", regexp.MustCompile(`\.(cloudapp\.(net|azure\.com)|azurehdinsight\.net|servicebus\.windows\.net)$`), Price{
		Preset: "azure", Direction: NeitherEnd,
		Source: "Microsoft Learn's overview of availability zones; the charge was dropped in May 2024",
	}},
}

// Default is the price of a cluster that gives no hint of where it runs.
var Default = assume("aws", "the brokers' host names point to no provider")

// PresetNames lists the names that Preset knows.
func PresetNames() []string {
	names := make([]string, len(presets))
	for i := range presets {
		names[i] = presets[i].Preset
	}
	return names
}

// Preset returns a provider's list price. The caller may change any part of it.
func Preset(name string) (Price, bool) {
	for _, p := range presets {
		if strings.EqualFold(p.Preset, strings.TrimSpace(name)) {
			p.Currency, p.AsOf = "USD", presetsAsOf
			return p.Price, true
		}
	}
	return Price{}, false
}

// Provider names the preset's provider for a reader. It is empty without a preset.
func (p Price) Provider() string {
	for i := range presets {
		if presets[i].Preset == p.Preset {
			return presets[i].title
		}
	}
	return ""
}

// For returns p if it was chosen, or else the preset that the brokers' host names
// suggest, marked as assumed.
func (p Price) For(c *insight.Cluster) Price {
	if p.Chosen() {
		return p
	}
	for _, candidate := range presets {
		for i := range c.Brokers {
			if candidate.hosts.MatchString(hostOf(c.Brokers[i].Address)) {
				return assume(candidate.Preset, "the brokers' host names point to "+candidate.title)
			}
		}
	}
	return Default
}

func assume(name, why string) Price {
	p, _ := Preset(name)
	p.Assumed = why
	return p
}

func hostOf(address string) string {
	if host, _, err := net.SplitHostPort(address); err == nil {
		address = host
	}
	return strings.TrimSuffix(strings.ToLower(address), ".")
}
