package format

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// Name is Text for a name, which may be blank and must still be seen.
func Name(name string) string {
	if strings.TrimSpace(name) == "" {
		return `"` + human.Text(name) + `"`
	}
	return human.Text(name)
}

// Capital raises the first letter of one of our own phrases.
func Capital(s string) string {
	r, size := utf8.DecodeRuneInString(s)
	if size == 0 {
		return s
	}
	return string(unicode.ToUpper(r)) + s[size:]
}

// Sentence turns a phrase into a sentence.
func Sentence(phrase string) string {
	if phrase == "" {
		return ""
	}
	return Capital(strings.TrimSuffix(phrase, ".")) + "."
}

// Label spells one of our hyphenated constants: "slow-poll" is "Slow poll".
func Label[S ~string](constant S) string {
	return Capital(strings.ReplaceAll(string(constant), "-", " "))
}

// Verdict labels a group's verdict. A group that has no offsets to judge is
// labelled by its protocol instead, as in "Connect group".
func Verdict(g *insight.Group) string {
	protocol := g.ProtocolType
	if protocol == "" || protocol == "consumer" {
		protocol = string(g.Type)
	}
	if !g.Kind.Has(cluster.Offsets) && g.Verdict == insight.Unknown && protocol != "" {
		return Capital(human.Text(protocol)) + " group"
	}
	return Label(g.Verdict)
}

// Kind names what sort of trouble a finding is.
func Kind(f *insight.Finding) string {
	if f.Verdict != "" {
		return Label(f.Verdict)
	}
	return Label(f.Cause)
}

// Headline names a finding. The title of a shared cause is a phrase of our own,
// which already says some of its kind.
func Headline(f *insight.Finding) string {
	switch f.Cause {
	case insight.BrokerDown:
		return Name(f.Title) + " is down"
	case insight.SharedCoordinator:
		return Name(f.Title) + " is suspect"
	case insight.OpenTransaction:
		return Name(f.Title)
	default:
		return Kind(f) + ": " + Name(f.Title)
	}
}

// Verb picks the form of a verb that agrees with n.
func Verb(n int, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

// Part starts a sentence about some of a whole: "3 of 412 groups need".
func Part(n, total int, noun, one, many string) string {
	return fmt.Sprintf("%s of %s %s", Int(n), human.Count(total, noun), Verb(n, one, many))
}

// Broker names a broker.
func Broker(id int32) string { return fmt.Sprintf("Broker %d", id) }
