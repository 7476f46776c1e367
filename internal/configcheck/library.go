package configcheck

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/configcheck/internal/syntax"
)

// topicPrefix matches what librdkafka and its wrappers allow before a setting of topicSettings.
var topicPrefix = regexp.MustCompile(`(^|\.)(?:default\.topic\.config|topic)\.$`)

// topicSettings are those that librdkafka keeps for each topic.
var topicSettings = []string{
	"acks", "request.required.acks", "request.timeout.ms", "message.timeout.ms", "delivery.timeout.ms", "queuing.strategy",
	"produce.offset.report", "partitioner", "compression.codec", "compression.type", "compression.level", "auto.commit.enable",
	"enable.auto.commit", "auto.commit.interval.ms", "auto.offset.reset", "offset.store.path", "offset.store.sync.interval.ms",
	"offset.store.method", "consume.callback.max.messages",
}

// ownName returns a key's name without the topic. prefix, if this library takes that.
func (c *catalog) ownName(name string) string {
	if rest, ok := strings.CutPrefix(name, "topic."); ok && c.library == cluster.Librdkafka && slices.Contains(topicSettings, rest) {
		return rest
	}
	return name
}

// libraryOf returns the library that knows more of the keys. isKnown is false if that may
// be neither of the two, because the application has its own names for the settings.
func (s *search) libraryOf(groups []*group) (library cluster.Library, isKnown bool) {
	java, rdkafka := catalogs()[cluster.Java], catalogs()[cluster.Librdkafka]
	var byNames, byValues int // for Java
	isKnown = true
	for _, g := range groups {
		isKnown = isKnown && !g.mostlyRenamed()
		for _, e := range g.entries {
			inJava, inRdkafka := java.isClients(e.name), rdkafka.isClients(rdkafka.ownName(e.name))
			switch {
			case !strings.Contains(e.name, "."): // such as debug, which any program may have
			case inJava && inRdkafka:
				byValues += java.accepts(e) - rdkafka.accepts(e)
			case inJava:
				byNames++
			case inRdkafka:
				byNames--
			}
		}
	}
	if byNames == 0 && (s.syntax != syntax.Properties || !isKnown) { // in Java's own syntax, a value that Java refuses is a mistake
		byNames = byValues
	}
	library = cluster.Java
	if byNames < 0 || byNames == 0 && s.syntax == syntax.INI {
		library = cluster.Librdkafka
	}
	if !isKnown {
		s.report.note("The application has its own names for the settings, and may use any library. The settings of %s are assumed, and a value that it would refuse is reported only as a notice.", catalogs()[library].displayName)
	} else if byNames == 0 {
		s.report.note("The keys do not show whether the library is Java or librdkafka, so %s is assumed.", catalogs()[library].displayName)
	}
	return library, isKnown
}

// accepts returns 1 if the newest release takes the entry's value, and otherwise 0.
func (c *catalog) accepts(e entry) int {
	definitions := c.definitions[e.name]
	if _, want := c.release(c.newest()).normalize(&definitions[len(definitions)-1], e.Value); want != "" {
		return 0
	}
	return 1
}

// rolesOf returns the given role, or else those that the keys are for.
func (r *Report) rolesOf(c *catalog, entries []entry, given cluster.Role) []cluster.Role {
	if given != "" {
		return []cluster.Role{given}
	}
	roles := c.rolesWithKeys(entries)
	switch {
	case len(roles) > 1:
		r.note("Some keys are a producer's and some a consumer's, so the file is checked as both a producer and a consumer config.")
	case len(roles) == 1:
	case slices.ContainsFunc(entries, func(e entry) bool { return e.name == "client.rack" }):
		return []cluster.Role{cluster.Consumer}
	default:
		r.note("The keys do not show whether the client is a producer or a consumer, so a producer is assumed.")
		return []cluster.Role{cluster.Producer}
	}
	return roles
}

// rolesWithKeys returns each role that alone has one of the keys. A single key beside
// several of the other role is taken for a stray, unless it is a client's identity.
func (c *catalog) rolesWithKeys(entries []entry) []cluster.Role {
	const several = 3
	keys := map[cluster.Role]int{}
	for _, e := range entries {
		for _, role := range clientRoles {
			switch {
			case !c.onlyFor(c.ownName(e.name), role):
			case e.name == "group.id" || e.name == "transactional.id":
				keys[role] += 2
			default:
				keys[role]++
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(clientRoles), func(role cluster.Role) bool {
		return keys[role] == 0 || keys[role] == 1 && keys[opposite(role)] >= several
	})
}
