package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/rackpulse/rackpulse/internal/analysis"
)

// settings returns the reader of the whole file. Absent keys leave cfg as it is.
func settings(cfg *Config) reader {
	return keys{
		"listen":     value(&cfg.Listen, parseListen),
		"public_url": value(&cfg.PublicURL, parsePublicURL),
		"db":         value(&cfg.DB, parseText),
		"interval":   value(&cfg.Interval, parseInterval),
		"retention": keys{
			"detail":         value(&cfg.Retention.Detail, parseRetention),
			"five_minute":    value(&cfg.Retention.FiveMinute, parseRetention),
			"hourly_cost":    value(&cfg.Retention.HourlyCost, parseRetention),
			"findings":       value(&cfg.Retention.Findings, parseRetention),
			"long_term":      value(&cfg.Retention.LongTerm, parseRetention),
			"evidence_bytes": value(&cfg.Retention.EvidenceBytes, sizeWithin("1MiB", "1TiB")),
			"database_bytes": value(&cfg.Retention.DatabaseBytes, sizeWithin("16MiB", "16TiB")),
		}.read,
		"price":           price(&cfg.Price),
		"teams":           teams(&cfg.Teams),
		"report":          weeklyReport(&cfg.Report),
		"alerts":          alerts(&cfg.Alerts),
		"smtp":            into(&cfg.SMTP, smtpServer),
		"sign_in":         signIn(&cfg.Access),
		"tokens":          items(&cfg.Access.Tokens, bearerToken),
		"allow_anonymous": value(&cfg.Access.AllowAnonymous, parseSwitch),
		"allowed_hosts":   values(&cfg.Access.Hosts, each(parseHost)),
		"trusted_proxies": values(&cfg.Access.TrustedProxies, each(parseSubnet)),
		"clusters":        list(cluster(&cfg.Clusters)),
	}.read
}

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
			}.read,
			"sampling":       sampling(&c),
			"offsets_topic":  keys{"enabled": value(&followOffsets, parseSwitch)}.read,
			"zones":          zones(&c),
			"own_zone":       value(&c.Zones.Own, parseText),
			"broker_metrics": keys{"targets": values(&c.BrokerTargets, parseTargets)}.read,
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

// path resolves a file name against the config file's directory, and parses it.
func path[T any](dst *T, parse parser[T]) reader {
	return func(n node) error {
		return value(dst, func(name string) (parsed T, err error) {
			if _, err := parseText(name); err != nil {
				return parsed, err
			}
			if strings.Contains(name, "://") {
				return parsed, errors.New("a file's name belongs here, not a URL") // which may be a secret
			}
			if !filepath.IsAbs(name) {
				name = filepath.Join(filepath.Dir(n.file.path), name)
			}
			return parse(name)
		})(n)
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
