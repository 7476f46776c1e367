package send

import (
	"strings"
	"unicode/utf8"

	"github.com/rackpulse/rackpulse/internal/human"
)

// Slack's limits, in characters. A message may also have only 50 blocks.
const maxHeader, maxSection = 150, 3000

// Slack is a message for an incoming webhook. Its methods add blocks, and escape their
// text. Put untrusted names in plain blocks, which have no markup and no mentions.
type Slack struct {
	Text        string       `json:"text"` // for notifications
	Markup      bool         `json:"mrkdwn"`
	Blocks      []slackBlock `json:"blocks"`
	UnfurlLinks bool         `json:"unfurl_links"`
}

type slackBlock struct {
	Type string    `json:"type"`
	Text slackText `json:"text"`
}

type slackText struct {
	Type  string `json:"type"`
	Text  string `json:"text"`
	Emoji *bool  `json:"emoji,omitempty"`
	// Verbatim keeps Slack from finding mentions, channels and links in markup.
	Verbatim bool `json:"verbatim,omitempty"`
}

var escape = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace

// NewSlack begins a message with the text that notifications show.
func NewSlack(notification string) *Slack { return &Slack{Text: escape(notification)} }

// Header adds a title in plain text.
func (m *Slack) Header(title string) {
	length := maxHeader
	for utf8.RuneCountInString(escape(human.Short(title, length))) > maxHeader {
		length--
	}
	m.plain("header", escape(human.Short(title, length)))
}

// Plain adds as many of the lines as fit in a section. It counts bytes, which are an
// upper bound on characters.
func (m *Slack) Plain(lines ...string) {
	const more = "…"
	var b strings.Builder
	for _, line := range lines {
		line = escape(line) + "\n"
		if b.Len()+len(line)+len(more) > maxSection {
			b.WriteString(more)
			break
		}
		b.WriteString(line)
	}
	if b.Len() > 0 {
		m.plain("section", strings.TrimSuffix(b.String(), "\n"))
	}
}

// Markdown adds trusted text in Slack's markup.
func (m *Slack) Markdown(text string) { m.markup(escape(text)) }

// Link adds a link with a trusted label, unless url is empty or too long.
func (m *Slack) Link(url, label string) {
	if text := "<" + escape(url) + "|" + escape(label) + ">"; url != "" && len(text) <= maxSection {
		m.markup(text)
	}
}

func (m *Slack) plain(kind, text string) {
	m.Blocks = append(m.Blocks, slackBlock{kind, slackText{Type: "plain_text", Text: text, Emoji: new(false)}})
}

func (m *Slack) markup(text string) {
	m.Blocks = append(m.Blocks, slackBlock{"section", slackText{Type: "mrkdwn", Text: text, Verbatim: true}})
}
