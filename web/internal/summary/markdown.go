package summary

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/web/internal/format"
)

const listedGroups = 20

// Markdown returns a summary to paste into a ticket or a chat. address is that of
// the finding's page.
func (in *Incident) Markdown(address string) string {
	var b strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&b, format+"\n", args...) }
	section := func(question, reply string) { line("\n**%s** %s\n", question, reply) }

	line("### %s: %s (%s)\n", format.Kind(&in.Finding), code(in.Title), in.Severity)
	line("%s", prose(in.Summary))
	if in.Demo {
		line("\nThis is from the Rackpulse demo, not from a real cluster.")
	}

	section("What kind, and what now?", in.Kind())
	for _, advice := range in.Advice {
		line("- %s", prose(advice.Text))
		for _, setting := range advice.Settings {
			line("  - %s", code(setting.Name+"="+setting.Value))
		}
	}

	section("Is it real?", in.Reality())
	for _, fact := range in.Facts {
		line("- %s (%s)", prose(fact.Text), fact.Evidence)
	}

	section("How wide, and whose?", in.Width())
	line("- Cluster: %s", code(in.Cluster))
	for _, name := range in.Teams {
		line("- Team: %s", code(name))
	}
	for _, name := range in.Groups[:min(len(in.Groups), listedGroups)] {
		line("- Group: %s", code(name))
	}
	if more := len(in.Groups) - listedGroups; more > 0 {
		line("- and %s more", format.Int(more))
	}
	for _, place := range in.Places() {
		line("- %s: %s", place.Label, code(place.Value))
	}

	section("What changed just before?", in.Changed())
	for _, event := range in.Changes {
		line("- %s: %s", format.Stamp(event.At, in.AsOf.Location()), prose(event.Summary))
	}

	section("Will it recover before data expires?", in.Outlook().Text)
	for _, m := range in.Measures() {
		if m.Known() {
			line("- %s: %s (%s)", m.Label, prose(m.Text), m.Evidence)
		} else {
			line("- %s: %s", m.Label, prose(m.Help()))
		}
	}

	line("\n<%s>", address)
	return strings.ReplaceAll(b.String(), "\n\n\n", "\n\n")
}

var (
	// markup matches what could start formatting, a link or a mention anywhere in a
	// line, and leader what could start a block at its head.
	markup    = regexp.MustCompile("[\\\\`*_\\[\\]<>|~&#$]|\\B@")
	autolink  = regexp.MustCompile(`(?i)(://)|(www)(\.)`)
	leader    = regexp.MustCompile(`^(\d*)([-+=.)])(\D|$)`)
	backticks = regexp.MustCompile("`+")
)

// prose escapes a sentence that may quote untrusted names.
func prose(text string) string {
	text = markup.ReplaceAllString(strings.TrimSpace(human.Text(text)), `\$0`)
	text = autolink.ReplaceAllString(text, `$2\$1$3`)
	return leader.ReplaceAllString(text, `$1\$2$3`)
}

// code sets a name in a code span that nothing in the name can close.
func code(name string) string {
	name = format.Name(name)
	fence, pad := "`", ""
	for _, run := range backticks.FindAllString(name, -1) {
		pad = " "
		if len(run) >= len(fence) {
			fence = run + "`"
		}
	}
	return fence + pad + name + pad + fence
}
