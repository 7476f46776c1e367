package config

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
)

// ErrNoCluster means that nothing was given to watch.
var ErrNoCluster = errors.New("no cluster is given")

// Flags is the command line, tagged for kong. Values stay text until Load, so that
// flags, variables and the file share their parsers, and so that Load knows whether
// a value came from a flag or a variable.
type Flags struct {
	Demo          *bool    `help:"Watch an embedded cluster with live clients."`
	Brokers       []string `help:"Bootstrap servers of one cluster." placeholder:"HOST:PORT,..." sep:"none"`
	CommandConfig string   `help:"Kafka's client.properties, for TLS and SASL." placeholder:"FILE"`
	Scrape        []string `help:"A client's Prometheus endpoint. Repeat it for more." placeholder:"URL" sep:"none"`
	Kubeconfig    string   `help:"Watch the Kubernetes cluster of this kubeconfig, for pods, teams and zones." placeholder:"FILE"`
	Kubernetes    *bool    `help:"Watch the Kubernetes cluster that this runs in, as the pod's service account."`
	Config        string   `help:"YAML file with every other setting." placeholder:"FILE"`
	Listen        string   `help:"Address to serve on (default 127.0.0.1:8080)." placeholder:"ADDR"`
	DB            string   `help:"SQLite file for history (default rackpulse.db)." placeholder:"FILE"`
	Interval      string   `help:"Time between collections (default 10s)." placeholder:"DURATION"`

	LitestreamSocket string `help:"Control socket of the Litestream that replicates the database." placeholder:"FILE"`

	PublicURL      string   `help:"The URL at which people open Rackpulse, with any path prefix." placeholder:"URL"`
	AllowedHosts   []string `help:"Other host names at which Rackpulse may be opened." placeholder:"NAME,..." sep:"none"`
	AllowAnonymous *bool    `help:"Allow access from other hosts without sign-in."`
}

// Load combines the flags with their RACKPULSE_* variables and the config file.
func (f Flags) Load(getenv func(string) string) (Config, error) {
	o, cfg := f.options(getenv), Default()
	demo, err := o.wantDemo()
	if err != nil {
		return Config{}, err
	}
	if demo {
		cfg.Demo, cfg.DB, cfg.Interval = true, "", 0
	} else {
		cfg.LitestreamSocket = o.litestream.text
		err = o.loadClusters(&cfg)
	}
	err = errors.Join(err,
		override(&cfg.Listen, o.listen, parseListen),
		override(&cfg.PublicURL, o.publicURL, parsePublicURL),
		override(&cfg.Interval, o.interval, parseInterval))
	if err == nil {
		err = cfg.completeAccess(o, getenv)
	}
	if err == nil && !demo {
		err = cfg.completeMessaging(getenv)
	}
	return cfg, err
}

// LoadOffline is Load for a command that uses only the database, and so needs
// neither brokers nor the secrets of the environment.
func (f Flags) LoadOffline(getenv func(string) string) (Config, error) {
	o, cfg := f.options(getenv), Default()
	if demo, err := o.wantDemo(); demo || err != nil {
		return cfg, cmp.Or(err, errors.New("the demo keeps no database to read; open its pages instead"))
	}
	err := o.loadFile(&cfg)
	return cfg, err
}

func (f Flags) options(getenv func(string) string) options {
	given := func(name string, values ...string) option {
		if text := strings.TrimSpace(strings.Join(values, ",")); text != "" {
			return option{origin: "--" + name, text: text, flag: true}
		}
		return environment(getenv).option("RACKPULSE_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_")))
	}
	boolean := func(name string, on *bool) option {
		if on == nil {
			return given(name)
		}
		return given(name, fmt.Sprint(*on))
	}
	return options{
		demo:           boolean("demo", f.Demo),
		brokers:        given("brokers", f.Brokers...),
		scrape:         given("scrape", f.Scrape...),
		file:           given("config", f.Config),
		listen:         given("listen", f.Listen),
		db:             given("db", f.DB),
		litestream:     given("litestream-socket", f.LitestreamSocket),
		interval:       given("interval", f.Interval),
		publicURL:      given("public-url", f.PublicURL),
		commandConfig:  given("command-config", f.CommandConfig),
		allowAnonymous: boolean("allow-anonymous", f.AllowAnonymous),
		kubeconfig:     given("kubeconfig", f.Kubeconfig),
		kubernetes:     boolean("kubernetes", f.Kubernetes),
		hosts:          given("allowed-hosts", f.AllowedHosts...),
	}
}

// option is a flag's value, or else that of its environment variable.
type option struct {
	origin, text string
	flag         bool
}

func (o option) set() bool { return o.text != "" }

// environment looks up a variable, as os.Getenv does.
type environment func(string) string

func (e environment) option(name string) option {
	return option{origin: name, text: strings.TrimSpace(e(name))}
}

// override replaces *value if the option is set.
func override[T any](value *T, o option, parse parser[T]) error {
	if !o.set() {
		return nil
	}
	parsed, err := parse(o.text)
	if err != nil {
		return fmt.Errorf("%s: %w", o.origin, err)
	}
	*value = parsed
	return nil
}

type options struct {
	demo, brokers, scrape, file, listen, db, interval option
	publicURL, commandConfig, allowAnonymous, hosts   option
	kubeconfig, kubernetes, litestream                option
}

// wantDemo decides between the demo and a real cluster. A flag for one overrides a
// variable for the other. Two conflicting flags, or variables, are an error.
func (o options) wantDemo() (bool, error) {
	var demo bool
	if err := override(&demo, o.demo, parseSwitch); err != nil || !demo {
		return false, err
	}
	if !o.demo.flag && (o.brokers.flag || o.file.flag || o.commandConfig.flag) {
		return false, nil
	}
	if o.db.flag {
		return false, fmt.Errorf("%s cannot be combined with --db: the demo's history is simulated, so it only ever writes to a temporary database", o.demo.origin)
	}
	for _, other := range []option{o.brokers, o.file, o.scrape, o.commandConfig, o.kubeconfig, o.kubernetes, o.litestream} {
		if other.flag || other.set() && !o.demo.flag {
			return false, fmt.Errorf("%s cannot be combined with %s: the demo brings its own cluster, clients and settings", o.demo.origin, other.origin)
		}
	}
	return true, nil
}

// loadFile applies the config file, if there is one, and then the db option.
func (o options) loadFile(cfg *Config) (err error) {
	if o.file.set() {
		err = walkFile(o.file.text, settings(cfg))
	}
	cfg.DB = cmp.Or(o.db.text, cfg.DB)
	return err
}

func (o options) loadClusters(cfg *Config) error {
	if err := o.loadFile(cfg); err != nil {
		return err
	}
	if err := o.loadKubernetes(&cfg.Kubernetes); err != nil {
		return err
	}
	switch {
	case len(cfg.Clusters) > 1:
		for _, single := range []option{o.brokers, o.scrape, o.commandConfig} {
			if single.set() {
				return fmt.Errorf("%s is for one cluster, but %s lists %d: set it there", single.origin, o.file.text, len(cfg.Clusters))
			}
		}
		return readCredentials(cfg.Clusters)
	case len(cfg.Clusters) == 1:
	case o.brokers.set() || o.commandConfig.set():
		cfg.Clusters = []Cluster{DefaultCluster()}
	case o.file.set():
		return fmt.Errorf("%s lists no clusters: add one under \"clusters\", or give --brokers", o.file.text)
	default:
		return ErrNoCluster
	}
	only := &cfg.Clusters[0]
	only.CommandConfig = cmp.Or(o.commandConfig.text, only.CommandConfig)
	err := errors.Join(
		override(&only.Brokers, o.brokers, parseBrokers),
		override(&only.ScrapeTargets, o.scrape, parseTargets))
	if err != nil {
		return err
	}
	return readCredentials(cfg.Clusters)
}
