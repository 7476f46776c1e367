// Package configcheck finds the Kafka clients in a config file, explains their settings,
// and says what is wrong with them. It does no I/O. A config may hold secrets, so a report
// or an error quotes only the parts that are known to be harmless.
//
// A file is read into keys (package syntax), which are merged for each profile
// (profile.go). A form's finder sorts them into clients (form.go), and each client is
// checked against its library's own definitions (client.go).
package configcheck

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/configcheck/internal/syntax"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// MaxBytes is the size of the largest log that is checked. Other files have a lower limit.
const MaxBytes = syntax.MaxLogBytes

const (
	maxClients  = 100
	maxSettings = 500 // of one client
	maxKeyBytes = 300 // a longer key is no setting, and is passed over
)

// ErrTooLarge refuses a config that is past its limit.
var ErrTooLarge = syntax.ErrTooLarge

// Options correct what a file is taken for. Each that is empty is told from the file.
type Options struct {
	Form    Form
	Library cluster.Library
	Version string // such as 3.7 or 3.7.1; the newest known unless a log tells it
	Role    cluster.Role
	Cluster *insight.Cluster // may be nil
}

// Validate reports a choice that no file could meet.
func (o Options) Validate() error {
	switch version := strings.TrimSpace(o.Version); {
	case o.Form != "" && !slices.Contains(Forms, o.Form):
		return fmt.Errorf("the form must be one of %s", strings.Trim(fmt.Sprint(Forms), "[]"))
	case o.Library != "" && catalogs()[o.Library] == nil:
		return errors.New("the library must be java or librdkafka")
	case o.Role != "" && !slices.Contains(clientRoles, o.Role):
		return errors.New("the role must be producer or consumer")
	case version != "" && parseVersion(version) == 0:
		return errors.New("the version must be a number such as 3.7")
	}
	return nil
}

// Check finds the clients in a config, and reports their problems. It refuses a file that
// it does not understand, and names what the file seems to be.
func Check(config []byte, opts Options) (*Report, error) {
	if err := opts.Validate(); err != nil {
		return nil, err
	}
	file, err := syntax.Read(config, opts.Form != "")
	if err != nil {
		return nil, err
	}
	r := &Report{Syntax: string(file.Syntax)}
	found, err := r.findClients(file, opts)
	if err != nil {
		return nil, err
	}
	for _, f := range found {
		if len(f.entries) > maxSettings {
			return nil, fmt.Errorf("a client has more than the limit of %d settings", maxSettings)
		}
		rel, err := r.chooseRelease(f, opts)
		if err != nil {
			return nil, err
		}
		r.Clients = append(r.Clients, checkClient(f, rel, opts))
	}
	return r, nil
}

func (r *Report) chooseRelease(f *foundClient, opts Options) (release, error) {
	c := catalogs()[f.library]
	if opts.Library != "" && opts.Library != f.library {
		return release{}, fmt.Errorf("%s settings are for %s, not for %s", f.form.Name(), c.displayName, catalogs()[opts.Library].displayName)
	}
	asked := parseVersion(strings.TrimSpace(opts.Version))
	switch {
	case asked != 0:
	case f.loggedVersion != 0:
		asked = f.loggedVersion
	default:
		asked = c.newest()
		r.note("No version was given, so the newest is assumed.")
	}
	if asked < c.versions[0] && asked != f.loggedVersion {
		return release{}, fmt.Errorf("the version must be a number such as %s; those of %s are known from %s on", c.newest(), c.displayName, c.versions[0])
	}
	rel := c.release(asked)
	if rel.version != asked {
		r.note("Version %s is not known to Rackpulse, so the defaults of %s are used.", asked, rel)
	}
	return rel, nil
}
