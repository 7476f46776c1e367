package summary

import (
	"fmt"
	"strings"

	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/pricing/plan"
)

// Ticket returns one action of a plan as Markdown. address is that of the page that shows it.
func Ticket(p *plan.Plan, a *plan.Action, cluster, address string) string {
	var b strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&b, format+"\n", args...) }

	line("### %s\n\n%s\n", escapeMarkdown(a.Title), escapeMarkdown(a.Problem))
	line("- Saving: %s", escapeMarkdown(p.SavingInWords(a)))
	line("- Owner: %s", codeSpan(a.Owner))
	if a.Service.Known() {
		line("- Service: %s", codeSpan(a.Service.String()))
	}
	line("- Cluster: %s", codeSpan(cluster))
	for _, needed := range Prerequisites(p, a) {
		line("- Do first: %s", escapeMarkdown(needed))
	}

	line("\n**What to do**")
	for _, step := range a.Steps {
		line("\n%s", escapeMarkdown(step.Text))
		for _, snippet := range step.Snippets {
			line("\n%s:\n\n%s", escapeMarkdown(snippet.Label), codeBlock(SnippetText(&snippet)))
		}
	}
	line("\n**The catch**\n\n%s\n\n<%s>", escapeMarkdown(a.Catch.String()), address)
	return b.String()
}

// Prerequisites names the actions that a needs.
func Prerequisites(p *plan.Plan, a *plan.Action) (titles []string) {
	for _, rank := range a.Needs {
		title := "a step that another team owns"
		if needed := p.Action(rank); needed != nil {
			title = needed.Title
		}
		titles = append(titles, fmt.Sprintf("Step %d: %s", rank, title))
	}
	return titles
}

// SnippetText joins a snippet's lines. A rack's name cannot add a line of its own.
func SnippetText(s *plan.Snippet) string {
	lines := make([]string, len(s.Lines))
	for i, line := range s.Lines {
		lines[i] = human.Text(line)
	}
	return strings.Join(lines, "\n")
}

// codeBlock puts text in a fenced block that nothing in the text can close.
func codeBlock(text string) string {
	fence := "```"
	for _, run := range backticks.FindAllString(text, -1) {
		if len(run) >= len(fence) {
			fence = run + "`"
		}
	}
	return fence + "\n" + text + "\n" + fence
}
