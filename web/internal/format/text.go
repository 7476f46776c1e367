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

// Name is human.Text for a name. It quotes a blank name, so that it can be seen.
func Name(name string) string {
	if strings.TrimSpace(name) == "" {
		return `"` + human.Text(name) + `"`
	}
	return human.Text(name)
}

// Capitalize upper-cases the first letter. It is not for names from Kafka.
func Capitalize(s string) string {
	r, size := utf8.DecodeRuneInString(s)
	if size == 0 {
		return s
	}
	return string(unicode.ToUpper(r)) + s[size:]
}

// Sentence capitalizes a phrase and ends it with a full stop.
func Sentence(phrase string) string {
	if phrase == "" {
		return ""
	}
	return Capitalize(strings.TrimSuffix(phrase, ".")) + "."
}

// Label formats a hyphenated constant: "slow-poll" is "Slow poll".
func Label[S ~string](constant S) string {
	words := strings.ReplaceAll(string(constant), "-", " ")
	if rest, found := strings.CutPrefix(words, "oom "); found {
		return "OOM " + rest
	}
	return Capitalize(words)
}

// Verdict labels a group's verdict. A group that has no offsets to judge is
// labelled by its protocol instead, as in "Connect group".
func Verdict(g *insight.Group) string {
	protocol := g.ProtocolType
	if protocol == "" || protocol == "consumer" {
		protocol = string(g.Type)
	}
	if !g.Kind.Has(cluster.Offsets) && g.Verdict == insight.Unknown && protocol != "" {
		return Capitalize(human.Text(protocol)) + " group"
	}
	return Label(g.Verdict)
}

// FindingKind labels a finding's verdict, or else its shared cause.
func FindingKind(f *insight.Finding) string {
	if f.Verdict != "" {
		return Label(f.Verdict)
	}
	return Label(f.Cause)
}

// FindingTitle names a finding. A shared cause's title already describes the cause, so
// it gets no kind in front.
func FindingTitle(f *insight.Finding) string {
	switch f.Cause {
	case insight.BrokerDown:
		if f.CauseGone {
			return Name(f.Title) + " was down"
		}
		return Name(f.Title) + " is down"
	case insight.SharedCoordinator:
		return Name(f.Title) + " may be at fault"
	case insight.NodeFailure:
		return Name(f.Title) + " failed"
	case insight.OpenTransaction:
		return Name(f.Title)
	default:
		return FindingKind(f) + ": " + Name(f.Title)
	}
}

// FindingOutcome says how a finding ended, if that was not by recovering.
func FindingOutcome(f *insight.Finding) string {
	switch f.Outcome {
	case insight.Continued:
		return "The problem continued in another finding."
	case insight.GroupDeleted:
		return "The group was deleted before any recovery was seen."
	case insight.GroupIgnored:
		return "The group was added to the config's ignore list before any recovery was seen."
	}
	return ""
}

// Verb picks the form of a verb that agrees with n.
func Verb(n int, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

// Part starts a sentence about part of a total: "3 of 412 groups need".
func Part(n, total int, noun, one, many string) string {
	return fmt.Sprintf("%s of %s %s", Int(n), human.Count(total, noun), Verb(n, one, many))
}

// Broker names a broker by its id.
func Broker(id int32) string { return fmt.Sprintf("Broker %d", id) }
