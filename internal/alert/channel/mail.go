package channel

import (
	"context"
	"fmt"
	"strings"

	"github.com/rackpulse/rackpulse/internal/alert"
	"github.com/rackpulse/rackpulse/internal/send"
)

// Mail is a list of recipients. They get plain text, which any pager or ticket system can show.
type Mail struct {
	Mailer  *send.Mailer
	To      []string
	BaseURL string
}

// Send mails the worst of the notices in full, and counts the rest.
func (m *Mail) Send(ctx context.Context, notices []alert.Notice) error {
	return m.SendToSome(ctx, notices, nil, nil)
}

// SendToSome is Send to only some recipients, or to all except some. See [send.Mail].
func (m *Mail) SendToSome(ctx context.Context, notices []alert.Notice, only, except []string) error {
	last := &notices[len(notices)-1]
	id := fmt.Sprintf("%s.%s.%s.%s.%d", last.AlertID, last.State, last.Severity, last.Notified.Channel, len(notices))

	listed, rest := worstFirst(notices, 50)
	var parts []string
	for i := range listed {
		parts = append(parts, m.describe(&listed[i]))
	}
	if rest > 0 {
		parts = append(parts, andMore(rest)+": "+m.BaseURL+alert.PagePath(listed[0].Cluster))
	}
	return m.Mailer.Send(ctx, &send.Mail{
		ID: id, To: m.To, Only: only, Except: except, Subject: title(notices), Text: strings.Join(parts, "\n\n----\n\n") + "\n",
	})
}

func (m *Mail) describe(n *alert.Notice) string {
	paragraphs := []string{headline(n), diagnosis(n) + "\n" + details(n)}
	list := func(heading string, lines []string) {
		if len(lines) > 0 {
			paragraphs = append(paragraphs, heading+"\n"+strings.Join(bulleted("- ", lines), "\n"))
		}
	}
	list("Evidence:", facts(n))
	list("What to do:", n.Advice)
	paragraphs = append(paragraphs, m.BaseURL+n.Path)
	if url := manualURL(m.BaseURL, n); url != "" && n.State != alert.Resolved {
		paragraphs = append(paragraphs, manualLabel+": "+url)
	}
	return strings.Join(paragraphs, "\n\n")
}
