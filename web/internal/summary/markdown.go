package summary

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/rackpulse/rackpulse/internal/clientlib"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/web/internal/format"
)

const listedGroups = 20

// Markdown returns a summary to paste into a ticket or a chat. address is that of
// the finding's page.
func (inc *Incident) Markdown(address string) string {
	var b strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&b, format+"\n", args...) }
	section := func(question, answer string) { line("\n**%s** %s\n", question, answer) }

	line("### %s: %s (%s)\n", format.FindingKind(&inc.Finding), codeSpan(inc.Title), inc.Severity)
	line("%s", escapeMarkdown(inc.Summary))
	if inc.Demo {
		line("\nThis is from the Rackpulse demo, not from a real cluster.")
	}

	section("What is wrong, and what should I do?", inc.KindText())
	for _, advice := range inc.Advice {
		line("- %s", escapeMarkdown(advice.Text))
		for _, setting := range advice.Settings {
			line("  - %s", codeSpan(clientlib.Line(setting)))
		}
		if advice.Command != "" {
			line("  - %s", codeSpan(advice.Command))
		}
	}

	section("What is the evidence?", inc.DurationText())
	for _, fact := range inc.AllFacts() {
		line("- %s (%s)", escapeMarkdown(fact.Text), fact.Evidence)
	}

	section("Who is affected?", inc.ExtentText())
	line("- Cluster: %s", codeSpan(inc.Cluster))
	for _, name := range inc.Teams {
		line("- Team: %s", codeSpan(name))
	}
	for _, name := range inc.Groups[:min(len(inc.Groups), listedGroups)] {
		line("- Group: %s", codeSpan(name))
	}
	if more := len(inc.Groups) - listedGroups; more > 0 {
		line("- and %s more", format.Int(more))
	}
	for _, location := range inc.Locations() {
		line("- %s: %s", location.Label, codeSpan(location.Value))
	}

	section("What changed just before?", inc.ChangesText())
	for _, event := range inc.Changes {
		line("- %s: %s", format.Timestamp(event.At, inc.AsOf.Location()), escapeMarkdown(format.EventIn(&event, inc.AsOf.Location())))
	}

	section("Will it recover before data expires?", inc.Outlook().Text)
	for _, m := range inc.Measures() {
		if m.Known() {
			line("- %s: %s (%s)", m.Label, escapeMarkdown(m.Text), m.Evidence)
		} else {
			line("- %s: %s", m.Label, escapeMarkdown(m.Help()))
		}
	}

	line("\n<%s>", address)
	return strings.ReplaceAll(b.String(), "\n\n\n", "\n\n")
}

const markupCharacters = "\\`*_[]<>|~&#$"

var (
	// markup matches what could start formatting, a link or a mention anywhere in a line.
	// blockStart matches what could start a list or heading at its beginning.
	markup     = regexp.MustCompile("[" + regexp.QuoteMeta(markupCharacters) + `]|\B@`)
	autolink   = regexp.MustCompile(`(?i)(://)|(www)(\.)`)
	blockStart = regexp.MustCompile(`^(\d*)([-+=.)])(\D|$)`)
	backticks  = regexp.MustCompile("`+")
)

// escapeMarkdown escapes a sentence that may quote untrusted names.
func escapeMarkdown(text string) string {
	text = strings.TrimSpace(human.Text(text))
	// A page has hundreds of sentences, and these searches are far quicker than the patterns.
	if strings.ContainsAny(text, markupCharacters+"@") {
		text = markup.ReplaceAllString(text, `\$0`)
	}
	if strings.Contains(text, "://") || strings.Contains(text, "w.") || strings.Contains(text, "W.") {
		text = autolink.ReplaceAllString(text, `$2\$1$3`)
	}
	return blockStart.ReplaceAllString(text, `$1\$2$3`)
}

// codeSpan puts a name in a code span that nothing in the name can close.
func codeSpan(name string) string {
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
