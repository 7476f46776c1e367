package config

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/rackpulse/rackpulse/internal/analysis"
	"github.com/rackpulse/rackpulse/internal/attribution"
	"github.com/rackpulse/rackpulse/internal/pricing"
	"github.com/rackpulse/rackpulse/internal/send"
	"github.com/rackpulse/rackpulse/internal/textfile"
)

func decode(text string) (Config, error) {
	cfg := Default()
	err := walkText("r.yaml", []byte(text), settings(&cfg))
	return cfg, err
}

func mustDecode(t *testing.T, text string) Config {
	t.Helper()
	cfg, err := decode(text)
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

func wantConfig(t *testing.T, got, want Config) {
	t.Helper()
	sameZone := cmp.Comparer(func(a, b *time.Location) bool { return a.String() == b.String() })
	if diff := cmp.Diff(want, got, sameZone, cmpopts.EquateComparable(netip.Prefix{})); diff != "" {
		t.Errorf("config (-want +got):\n%s", diff)
	}
}

func typicalFile(t *testing.T) string {
	t.Helper()
	text, err := textfile.Read("testdata/typical.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestTheManualsExampleLoads(t *testing.T) {
	page, err := textfile.Read("../../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	_, example, _ := strings.Cut(page, "```yaml\n")
	example, _, _ = strings.Cut(example, "```")
	if cfg := mustDecode(t, example); len(cfg.Clusters) != 1 {
		t.Errorf("it has %d clusters", len(cfg.Clusters))
	}
}

func TestATypicalFile(t *testing.T) {
	want := Default()
	want.Retention = Retention{48 * time.Hour, 30 * day, 35 * day, 90 * day, 400 * day, 128 << 20, 10 << 30}
	want.Price, _ = pricing.Preset("aws")
	want.Teams = attribution.Teams{
		{Name: "Payments", Groups: []string{"billing-*", "*-ledger"}, Topics: []string{"payments", "invoices.*"}, Clients: []string{"billing-*"}, Pods: []string{"payments/*"}},
	}
	want.Report.Schedule.Zone, _ = time.LoadLocation("Europe/Berlin")
	want.PublicURL = "https://rackpulse.example.com"
	want.Report.MailTo = []string{"finance@example.com", "platform@example.com"}
	want.SMTP = &send.Mailer{Host: "smtp.example.com", Port: 587, Security: "starttls", From: `"Rackpulse" <rackpulse@example.com>`}
	want.Clusters = []Cluster{{
		Name:          "production",
		Brokers:       []string{"kafka-1:9092", "kafka-2:9092"},
		ScrapeTargets: []string{"http://billing-1:9404/metrics"},
		ScrapeFiles:   []string{"targets/*.json"},
		Federate:      []string{"http://prometheus:9090"},
		SampleBytes:   1 << 20,
		SampleExclude: []string{"payroll", "secrets-*"},
		Zones: attribution.Zones{
			Subnets: []attribution.Subnet{
				{Prefix: netip.MustParsePrefix("10.0.0.0/20"), Zone: "us-east-1a"},
				{Prefix: netip.MustParsePrefix("10.0.16.0/20"), Zone: "us-east-1b"},
				{Prefix: netip.MustParsePrefix("2001:db8:b::/48"), Zone: "us-east-1b"},
			},
			Aliases: map[string]string{"use1-az4": "us-east-1a"},
			Rules:   []attribution.ZoneRule{{Zone: "us-east-1b", Groups: []string{"nightly-*"}, Clients: []string{"*-1b-*"}, Topics: []string{"clicks"}}},
			Own:     "us-east-1a",
		},
		BrokerTargets: []string{"http://kafka-1:9404/metrics", "http://kafka-2:9404/metrics"},
		Jobs:          []analysis.Job{{Group: "nightly-export", Every: day}},
	}}
	wantConfig(t, mustDecode(t, typicalFile(t)), want)
}

func TestFileAsPeopleSaveIt(t *testing.T) {
	clean := typicalFile(t)
	encodeUTF16 := func(order binary.AppendByteOrder, text string) string {
		var data []byte
		for _, unit := range utf16.Encode([]rune(text)) {
			data = order.AppendUint16(data, unit)
		}
		return string(data)
	}
	key := regexp.MustCompile(`(?m)^[ -]*[a-z_]+:`)
	for name, text := range map[string]string{
		"CRLF":             strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":               strings.ReplaceAll(clean, "\n", "\r"),
		"BOM":              "\ufeff" + clean,
		"UTF-16LE":         encodeUTF16(binary.LittleEndian, "\ufeff"+clean),
		"UTF-16BE":         encodeUTF16(binary.BigEndian, "\ufeff"+clean),
		"trailing blanks":  strings.ReplaceAll(clean, "\n", " \t\n"),
		"no-break spaces":  strings.ReplaceAll(clean, " ", "\u00a0"),
		"upper-case keys":  key.ReplaceAllStringFunc(clean, strings.ToUpper),
		"dashes in keys":   strings.ReplaceAll(clean, "_", "-"),
		"document markers": "---\n" + clean + "---\n",
		"loose values":     strings.NewReplacer("10s", `" 10 S "`, "1MiB", "1 mib", "USD", "usd", "true", "Yes", "24h", "1 day").Replace(clean),
	} {
		t.Run(name, func(t *testing.T) { wantConfig(t, mustDecode(t, text), mustDecode(t, clean)) })
	}
}

func TestSwitchesMergesAndShortForms(t *testing.T) {
	got := mustDecode(t, `
price:
clusters:
  - &first
    brokers: PLAINTEXT://a:9092, [::1]:9092
    sampling: {enabled: off, bytes_per_cycle: 2kB}
    offsets_topic: {enabled: false}
    zones: {Zone-A: {subnets: "10.1.2.3/16, 10.9.9.9"}}
  - <<: *first
    name: second
    sampling: {bytes_per_cycle: 2kB}
    zones:
    jobs: {group: " padded ", every: 1h30m}
`)
	brokers := []string{"a:9092", "[::1]:9092"}
	want := Default()
	want.Clusters = []Cluster{
		{Name: "default", Brokers: brokers, SkipOffsetsTopic: true, Zones: attribution.Zones{Subnets: []attribution.Subnet{
			{Prefix: netip.MustParsePrefix("10.1.0.0/16"), Zone: "Zone-A"},
			{Prefix: netip.MustParsePrefix("10.9.9.9/32"), Zone: "Zone-A"},
		}}},
		{Name: "second", Brokers: brokers, SkipOffsetsTopic: true, SampleBytes: 2000,
			Jobs: []analysis.Job{{Group: " padded ", Every: 90 * time.Minute}}},
	}
	wantConfig(t, got, want)
}

func TestAPriceOfZeroIsKept(t *testing.T) {
	got := mustDecode(t, "price: {per_gib: 0, currency: eur}").Price
	if want := (pricing.Price{Currency: "EUR"}); got != want {
		t.Errorf("price = %+v, want %+v", got, want)
	}
}

func TestFileErrorsNameTheLineAndKey(t *testing.T) {
	const one = "clusters:\n  - brokers: a:1\n"
	for text, want := range map[string]string{
		"\nintervall: 5s":                  `r.yaml:2: unknown key "intervall"; did you mean "interval"?`,
		"colour: red":                      `r.yaml:1: unknown key "colour"; the keys here are al`,
		"clusters:\n  - borkers: a:1":      `r.yaml:2: clusters[0]: unknown key "borkers"; did you mean "brokers"?`,
		"db: a\nDB: b":                     `r.yaml:2: "DB" is already set on line 1`,
		"interval: 10":                     `r.yaml:1: interval: "10" is not a duration`,
		"interval: -5s":                    `r.yaml:1: interval: "-5s" is not a duration`,
		"interval: 0s":                     `r.yaml:1: interval: "0s" is out of range: use 100ms to 1h`,
		"interval: [1s]":                   `r.yaml:1: interval: one value belongs here`,
		"listen: 8080":                     `r.yaml:1: listen: "8080" is not an address`,
		"db: caf\ufffd.db":                 `r.yaml:1: db: this is not UTF-8`,
		"db: a\n# caf\xe9":                 `r.yaml: line 2 is not valid text: save the file as UTF-8`,
		"d\x00b\x00:\x00":                  `r.yaml: line 1 is not valid text`,
		"retention: 30d":                   `r.yaml:1: retention: keys belong here`,
		"retention:\n  long_term: 13M":     `r.yaml:2: retention.long_term: "13M" is out of range`,
		"price:\n  per_gib: 0,02":          `r.yaml:2: price.per_gib: "0,02" is not a price`,
		"price:\n  per_gib: NaN":           `r.yaml:2: price.per_gib: "NaN" is not a price`,
		"price:\n  currency: EUR":          `r.yaml:2: price: per_gib is missing`,
		"price:\n  currency: $":            `r.yaml:2: price.currency: "$" is not a currency`,
		"clusters:\n  - name: a":           `r.yaml:2: clusters[0]: brokers is missing`,
		"clusters:\n  - brokers: [a:1, b]": `r.yaml:2: clusters[0].brokers[1]: "b" is not a broker's address`,
		"clusters:\n\t- brokers: a:1":      `r.yaml:2: this line is indented with a tab`,
		"db: a\nlisten: \"b":               `r.yaml:2: this is not valid YAML`,
		"db: a: b":                         `r.yaml:1: this is not valid YAML`,
		"```yaml\ndb: a\n```":              `r.yaml:1: remove this Markdown fence`,
		"\ndb: \x1b[0ma":                   `r.yaml:2: remove the control character`,
		"db: *other":                       `r.yaml: unknown anchor 'other'`,
		"db: a\n---\ndb: b":                `r.yaml:3: a second YAML document`,
		"SQLite format 3\x00\x10":          `r.yaml: line 1 is not valid text`,
		"&a {<<: *a}":                      `r.yaml: the alias on line 1 is inside its own anchor`,

		one + "    name: ..":                                              `r.yaml:3: clusters[0].name: ".." cannot be part of a URL`,
		one + "    name: a/b":                                             `r.yaml:3: clusters[0].name: "a/b" cannot be part of a URL`,
		one + "  - {name: Default, brokers: b:1}":                         `r.yaml:3: clusters[1]: the cluster on line 2 is also named "Default"`,
		one + "    sampling: {enabled: maybe}":                            `r.yaml:3: clusters[0].sampling.enabled: "maybe" is neither true nor false`,
		one + "    sampling: {bytes_per_cycle: 1M}":                       `r.yaml:3: clusters[0].sampling.bytes_per_cycle: "1M" is not a size`,
		one + "    scrape: {targets: [app:9404]}":                         `r.yaml:3: clusters[0].scrape.targets[0]: "app:9404" is not a URL`,
		one + "    zones: [a]":                                            `r.yaml:3: clusters[0].zones: zones are keyed by name`,
		one + "    zones: {a: {subnets: 10.0.0.0/33}}":                    `r.yaml:3: clusters[0].zones.a.subnets: "10.0.0.0/33" is not a subnet`,
		one + "    zones: {a: {subnets: 1.1.1.1}, b: {subnets: 1.1.1.1}}": `1.1.1.1/32 is already in zone "a"`,
		one + "    jobs: [{group: g}]":                                    `r.yaml:3: clusters[0].jobs[0]: every is missing`,
		one + "    jobs: [{every: 1h}]":                                   `r.yaml:3: clusters[0].jobs[0]: group is missing`,
		one + "    jobs: [&j {group: g, every: 1h}, *j]":                  `group "g" is already a job on line 3`,
	} {
		if _, err := decode(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q:\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestUnreadableFiles(t *testing.T) {
	for path, want := range map[string]string{
		t.TempDir() + "/absent.yaml": "no such file",
		t.TempDir():                  "is a directory",
		writeFile(t, strings.Repeat("#", textfile.MaxBytes+1)): "larger than the limit of 1 MiB",
	} {
		err := walkFile(path, settings(new(Config)))
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
			t.Errorf("%s: got %v, want %q", path, err, want)
		}
	}
}

func TestDamagedFileErrorsShowNoGoInternals(t *testing.T) {
	example := typicalFile(t)
	goInternals := regexp.MustCompile(`unmarshal|strconv|config\.|netip|%!`)
	rapid.Check(t, func(t *rapid.T) {
		from := rapid.IntRange(0, len(example)).Draw(t, "from")
		to := min(len(example), from+rapid.IntRange(0, 20).Draw(t, "cut"))
		damage := rapid.StringMatching(`[ \n\t:\-\[\]{}&*!|>"'a1]{0,4}`).Draw(t, "damage")
		_, err := decode(example[:from] + damage + example[to:])
		if err != nil && (!strings.HasPrefix(err.Error(), "r.yaml") || goInternals.MatchString(err.Error())) {
			t.Fatal(err)
		}
	})
}

func TestDurationsReadAsGoWritesThem(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := time.Duration(rapid.IntRange(100, 3_600_000).Draw(t, "ms")) * time.Millisecond
		if got, err := parseInterval(fmt.Sprint(want)); got != want {
			t.Fatalf("%v read as %v, %v", want, got, err)
		}
	})
}
