// Package config reads Rackpulse's settings from flags, the environment and a
// YAML file, in that order of precedence. Its errors are worded for the person
// who wrote the setting.
package config

import (
	"time"

	"github.com/rackpulse/rackpulse/internal/analysis"
	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/auth"
	"github.com/rackpulse/rackpulse/internal/credentials"
	"github.com/rackpulse/rackpulse/internal/pricing"
	"github.com/rackpulse/rackpulse/internal/report"
	"github.com/rackpulse/rackpulse/internal/send"
)

// Config is a complete, checked set of settings.
type Config struct {
	// Demo selects an embedded cluster. DB and Clusters are then unused, and an
	// Interval of zero means the demo's default.
	Demo bool

	// PublicURL is where users reach Rackpulse, with no trailing slash. It may be empty.
	PublicURL string

	Listen    string
	DB        string
	Interval  time.Duration
	Retention Retention
	Price     pricing.Price
	Teams     attribution.Teams
	Services  attribution.Services
	Report    Report
	Alerts    Alerts
	SMTP      *send.Mailer // nil if there is none
	Clusters  []Cluster
	Access    auth.Settings

	Kubernetes Kubernetes

	// LitestreamSocket is the control socket of the Litestream that replicates DB, if one does.
	LitestreamSocket string
}

// Retention says how much history is kept. Zero means the store's default.
type Retention struct {
	Detail, FiveMinute, HourlyCost, Findings, LongTerm time.Duration
	EvidenceBytes, DatabaseBytes                       int64
}

// Cluster is one Kafka cluster to watch.
type Cluster struct {
	Name             string // safe as a path segment
	Brokers          []string
	Credentials      credentials.Credentials
	CommandConfig    string // the client.properties that Credentials are read from, if any
	CredentialsErr   error  // why a credentials file could not be read; see WithCredentials
	ScrapeTargets    []string
	ScrapeFiles      []string            // patterns of file_sd files
	Federate         []string            // base URLs of Prometheus servers
	ScrapeMatch      map[string][]string // patterns by label, for federated and discovered clients
	SampleBytes      int64               // per cycle; zero turns sampling off
	SampleExclude    []string            // patterns of topics
	CompressionBytes int64               // decompressed per cycle; zero leaves records unopened
	SkipOffsetsTopic bool
	IgnoreGroups     []string // patterns
	IgnoreTopics     []string // patterns
	Zones            attribution.Zones
	Jobs             []analysis.Job
	BrokerTargets    []string // the brokers' own Prometheus endpoints
	ConnectURLs      []string // base URLs of Kafka Connect workers
}

// Default returns the default settings.
func Default() Config {
	return Config{
		Listen: "127.0.0.1:8080", DB: "rackpulse.db", Interval: 10 * time.Second, Price: pricing.Default,
		Report: Report{Schedule: report.DefaultSchedule}, Alerts: defaultAlerts,
		Kubernetes: Kubernetes{TeamLabels: []string{"team", "owner"}},
	}
}

// DefaultCluster returns a cluster with those brokers and default settings.
func DefaultCluster(brokers ...string) Cluster {
	return Cluster{Name: "default", Brokers: brokers, SampleBytes: 1 << 20}
}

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
		"services":        services(&cfg.Services),
		"report":          weeklyReport(&cfg.Report),
		"alerts":          alerts(&cfg.Alerts),
		"smtp":            into(&cfg.SMTP, smtpServer),
		"sign_in":         signIn(&cfg.Access),
		"tokens":          items(&cfg.Access.Tokens, bearerToken),
		"allow_anonymous": value(&cfg.Access.AllowAnonymous, parseSwitch),
		"allowed_hosts":   values(&cfg.Access.Hosts, each(parseHost)),
		"trusted_proxies": values(&cfg.Access.TrustedProxies, each(parseSubnet)),
		"kubernetes":      kubernetes(&cfg.Kubernetes),
		"clusters":        list(cluster(&cfg.Clusters)),
	}.read
}
