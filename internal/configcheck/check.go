// Package configcheck explains a producer's or consumer's settings, and finds what is
// wrong with them. It does no I/O. A config may hold secrets, so a report or an error
// quotes only the parts that are known to be harmless.
package configcheck

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// MaxBytes is the size of the largest config that is checked.
const MaxBytes = 256 << 10

const maxSettings = 500

// ErrTooLarge refuses a config of more than MaxBytes.
var ErrTooLarge = errors.New("the config is larger than the limit of 256 KiB")

// Options describes the client. An empty Library or Role is inferred from the keys.
type Options struct {
	Library cluster.Library
	Version string // such as 3.7 or 3.7.1; the newest known if empty
	Role    cluster.Role
	Cluster *insight.Cluster // may be nil
}

// Report is the outcome of a check.
type Report struct {
	Library cluster.Library
	Version string   // major.minor, whose defaults were used
	Spring  bool     // the keys were spring.kafka's
	Clients []Client // one, or a Spring application's producer and consumer
	Notes   []string // what was assumed or skipped, in sentences
}

// Client is the settings of one producer or consumer.
type Client struct {
	Role     cluster.Role
	Settings []Setting // in the file's order
	Defaults []Setting // the most important settings that are not set
}

// Setting is one key of the config.
type Setting struct {
	Line int
	Key  string // as written; empty if the line may be part of a secret
	Name string // as the client knows it; empty if it does not
	// Value is as the client receives it. It is unknown where it is withheld.
	Value     cluster.Maybe[string]
	Default   cluster.Maybe[string] // unknown where there is none
	IsDefault bool
	About     string
	Problems  []Problem // worst first
}

// Problem is something wrong with a setting.
type Problem struct {
	Kind Kind
	// Severity is Critical where the client fails or the cluster refuses it.
	Severity insight.Severity
	Text     string // whole sentences, with the fix
}

// Kind is the cause of a problem.
type Kind string

const (
	Invalid    Kind = "invalid"
	Conflict   Kind = "conflict"
	Cluster    Kind = "cluster" // it does not suit this cluster
	Misspelt   Kind = "misspelt"
	Obsolete   Kind = "obsolete"
	Misplaced  Kind = "misplaced" // it belongs to another library, role or version
	Unknown    Kind = "unknown"
	Overridden Kind = "overridden"
	Risk       Kind = "risk"
)

// Severity is that of the setting's worst problem.
func (s *Setting) Severity() insight.Severity {
	if len(s.Problems) == 0 {
		return insight.None
	}
	return s.Problems[0].Severity
}

func (s *Setting) flag(kind Kind, severity insight.Severity, format string, args ...any) {
	s.Problems = append(s.Problems, Problem{kind, severity, fmt.Sprintf(format, args...)})
	slices.SortStableFunc(s.Problems, func(a, b Problem) int { return cmp.Compare(b.Severity, a.Severity) })
}

// Check reads a properties, YAML or JSON config, and reports its problems.
func Check(config []byte, opts Options) (*Report, error) {
	if opts.Role != "" && opts.Role != cluster.Producer && opts.Role != cluster.Consumer {
		return nil, errors.New("the role must be producer or consumer")
	}
	r := &Report{}
	entries, err := r.read(config)
	if err != nil {
		return nil, err
	}
	if len(entries) > maxSettings {
		return nil, fmt.Errorf("the config has more than the limit of %d settings", maxSettings)
	}
	rel, err := r.chooseRelease(entries, opts)
	if err != nil {
		return nil, err
	}
	for _, role := range r.chooseRoles(entries, rel, opts.Role) {
		r.Clients = append(r.Clients, checkClient(entries, rel, role, opts.Cluster))
	}
	return r, nil
}

func (r *Report) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

func (r *Report) chooseRelease(entries []entry, opts Options) (release, error) {
	r.Library = opts.Library
	switch {
	case r.Spring && r.Library == cluster.Librdkafka:
		return release{}, errors.New("spring.kafka configures the Java client, not librdkafka")
	case r.Spring:
		r.Library = cluster.Java
	case r.Library == "":
		r.Library = cluster.Java
		switch n := countDifference(entries, catalogs()[cluster.Java].has, catalogs()[cluster.Librdkafka].has); {
		case n < 0:
			r.Library = cluster.Librdkafka
		case n == 0:
			r.note("The keys do not tell Java from librdkafka, so Java is assumed.")
		}
	}
	c := catalogs()[r.Library]
	if c == nil {
		return release{}, errors.New("the library must be java or librdkafka")
	}
	asked := c.newest()
	if text := strings.TrimSpace(opts.Version); text == "" {
		r.note("No version was given, so the newest is assumed.")
	} else {
		asked = parseVersion(text)
	}
	if asked < c.versions[0] {
		return release{}, fmt.Errorf("the version must be a number such as %s; those of %s are known from %s on", c.newest(), c.displayName, c.versions[0])
	}
	rel := c.release(asked)
	if rel.version != asked {
		r.note("Version %s is not on record, so the defaults are those of %s.", asked, rel)
	}
	r.Version = rel.version.String()
	return rel, nil
}

func (r *Report) chooseRoles(entries []entry, rel release, given cluster.Role) []cluster.Role {
	if given != "" {
		return []cluster.Role{given}
	}
	both := []cluster.Role{cluster.Producer, cluster.Consumer}
	if r.Spring {
		configured := slices.DeleteFunc(slices.Clone(both), func(role cluster.Role) bool {
			return !slices.ContainsFunc(entries, func(e entry) bool { return e.role == role || e.role == "" && rel.onlyFor(e.name, role) })
		})
		if len(configured) > 0 {
			return configured
		}
	}
	of := func(role cluster.Role) func(string) bool {
		return func(name string) bool { return rel.onlyFor(name, role) }
	}
	switch n := countDifference(entries, of(cluster.Producer), of(cluster.Consumer)); {
	case n < 0:
		return both[1:]
	case n == 0:
		r.note("The keys do not tell a producer from a consumer, so a producer is assumed.")
	}
	return both[:1]
}

// countDifference returns how many more of the entries match a than match b.
func countDifference(entries []entry, a, b func(name string) bool) (n int) {
	for _, e := range entries {
		if a(e.name) {
			n++
		}
		if b(e.name) {
			n--
		}
	}
	return n
}
