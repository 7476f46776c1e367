package slack

import (
	"fmt"
	"strings"

	"github.com/rackpulse/rackpulse/internal/report"
)

const (
	// Slack's limits, in characters.
	longestHeader, longestSection = 150, 3000

	listedTeams, listedActions, listedMovers = 8, 5, 3
	longestName                              = 80
)

type message struct {
	Text        string  `json:"text"` // for notifications
	Blocks      []block `json:"blocks"`
	UnfurlLinks bool    `json:"unfurl_links"`
}

type block struct {
	Type string `json:"type"`
	Text text   `json:"text"`
}

type text struct {
	Type  string `json:"type"`
	Text  string `json:"text"`
	Emoji *bool  `json:"emoji,omitempty"`
}

var escape = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace

// plain is the only kind of text that holds a name: it has no markup and no mentions.
func plain(kind, s string) block { return block{kind, text{"plain_text", s, new(false)}} }

func marked(s string) block { return block{"section", text{Type: "mrkdwn", Text: s}} }

func compose(r *report.Report, link string) message {
	m := message{Text: escape(r.Title() + ". " + r.Headline())}
	add := func(blocks ...block) { m.Blocks = append(m.Blocks, blocks...) }
	list := func(title string, lines []string) {
		if len(lines) > 0 {
			add(marked("*"+title+"*"), plain("section", fit(lines)))
		}
	}

	add(plain("header", report.Text(r.Title()).Short(longestHeader)))
	if r.Reason != "" {
		add(plain("section", fit([]string{"Corrected: " + r.Reason.Short(500)})))
	}
	add(marked("*" + escape(r.Headline()) + "*\n" + escape(r.Outlook())))
	list("Why it changed", lines(r.Parts(), 4, func(p *report.Part) string {
		return fmt.Sprintf("%s  %s: %s", r.Signed(p.Amount), p.Name, p.Meaning)
	}))
	list("Whose it is", lines(report.Top(r.Teams, listedTeams), listedTeams, func(l *report.Line) string {
		return r.Cost(l) + "  " + l.Name.Short(longestName)
	}))
	list("Top movers", lines(r.Movers, listedMovers, func(m *report.Mover) string {
		return fmt.Sprintf("%s  %s %s", r.Signed(m.Cost-m.Previous), m.Kind, m.Name.Short(longestName))
	}))
	list("What would save the most, a month", lines(r.Actions, listedActions, func(a *report.Action) string {
		return fmt.Sprintf("%s  %s (%s)", r.Worth(a), a.Title.Short(longestName), a.Owner.Short(longestName))
	}))
	add(plain("section", fit([]string{r.Trust(), r.Price.Rate()})))
	if link != "" {
		add(marked("<" + escape(link) + "|Open the full report>"))
	}
	return m
}

func lines[T any](items []T, most int, spell func(*T) string) (spelled []string) {
	for i := range min(len(items), most) {
		spelled = append(spelled, spell(&items[i]))
	}
	return spelled
}

// fit escapes and joins as many lines as a section holds. Bytes are counted, as
// no way of counting characters gives more.
func fit(lines []string) string {
	const more = "…"
	var b strings.Builder
	for _, line := range lines {
		if line = escape(line) + "\n"; b.Len()+len(line)+len(more) > longestSection {
			return b.String() + more
		}
		b.WriteString(line)
	}
	return strings.TrimSuffix(b.String(), "\n")
}
