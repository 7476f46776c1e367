package configcheck

import (
	"errors"
	"slices"
	"strings"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/configcheck/internal/syntax"
	"github.com/rackpulse/rackpulse/internal/human"
)

var loggedRoles = map[string]cluster.Role{
	"ProducerConfig": cluster.Producer, "ConsumerConfig": cluster.Consumer, "StreamsConfig": StreamsApp,
	"DistributedConfig": ConnectWorker, "StandaloneConfig": ConnectWorker,
}

// findLogged returns a client for each block of a log. Of blocks that differ only in their
// ids, such as those of a listener's threads, it returns the first.
func (r *Report) findLogged(blocks []*syntax.Block, opts Options) (found []*foundClient, err error) {
	seen, repeats := map[string]bool{}, 0
	for _, block := range blocks {
		f := r.loggedClient(block, opts.Role)
		switch identity := identityOf(block); {
		case f.role == "" || len(f.entries) == 0:
		case seen[identity]:
			repeats++
		case len(found) == maxClients:
			return nil, errTooManyClients
		default:
			seen[identity], found = true, append(found, f)
		}
	}
	if len(found) == 0 {
		return nil, errors.New("it is a log with the settings of no producer or consumer. Those of a broker, an admin client or a serializer are not checked")
	}
	if repeats > 0 {
		r.note("Left out: %s with the same settings as one that is listed.", human.Count(repeats, "client"))
	}
	for _, f := range found {
		if f.loggedVersion == 0 && opts.Version == "" {
			f.loggedVersion = catalogs()[cluster.Java].versionWith(f.entries, f.role)
			r.note("The log gives no Kafka version, so the version is inferred from the names of the settings.")
		}
		f.entries = slices.DeleteFunc(f.entries, func(e entry) bool { return e.Value == "" })
	}
	return found, nil
}

// loggedClient gives no role to the block of a broker, an admin client or a serializer.
func (r *Report) loggedClient(block *syntax.Block, given cluster.Role) *foundClient {
	java := catalogs()[cluster.Java]
	f := &foundClient{form: Log, library: cluster.Java, role: loggedRoles[block.Class]}
	if !strings.Contains(block.Version, "-c") { // Confluent's -ccs and -ce have their own numbers
		f.loggedVersion = parseVersion(block.Version)
	}
	for _, p := range block.Pairs {
		if java.has(p.Key) {
			f.entries = append(f.entries, entry{Pair: p, name: p.Key})
		}
		if p.Key == "client.id" {
			f.name = shownName(p.Value)
		}
	}
	if block.Class == "" {
		f.role = r.rolesOf(java, f.entries, given)[0]
	}
	return f
}

// identityOf is the same for blocks that differ only in their ids.
func identityOf(block *syntax.Block) string {
	parts := []string{block.Class, block.Version}
	for _, p := range block.Pairs {
		if !slices.Contains([]string{"client.id", "group.instance.id", "transactional.id"}, p.Key) {
			parts = append(parts, p.Key, p.Value)
		}
	}
	return strings.Join(parts, "\n")
}

// wholeBlock is fewer settings than any version logs, and more than a person would pick out.
const wholeBlock = 40

// versionWith returns the newest of the versions whose settings best match a logged block's.
func (c *catalog) versionWith(entries []entry, role cluster.Role) (best version) {
	logged := map[string]bool{}
	for _, e := range entries {
		logged[e.name] = true
	}
	fewest := len(c.definitions) * wholeBlock
	for _, v := range c.versions {
		differences := 0
		for name := range c.definitions {
			switch has := c.release(v).find(name, role) != nil; {
			case logged[name] && !has:
				differences += wholeBlock
			case has && !logged[name] && len(entries) >= wholeBlock:
				differences++
			}
		}
		if differences <= fewest {
			best, fewest = v, differences
		}
	}
	return best
}
