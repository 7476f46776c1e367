package mail

import (
	"strings"
	"testing"

	"github.com/rackpulse/rackpulse/internal/report/form"
	"github.com/rackpulse/rackpulse/internal/report/reporttest"
	"github.com/rackpulse/rackpulse/internal/send"
	"github.com/rackpulse/rackpulse/internal/send/sendtest"
)

func TestSend(t *testing.T) {
	r := reporttest.Sample(t, "<b>", "заказы", "bad\xff", "x\r\n.\r\nBcc: x@example.com")
	mailer, received := sendtest.SMTP(t, send.None, false)
	c := &Channel{Mailer: mailer, To: []string{"finance@example.com"}, BaseURL: "https://rackpulse.example.com"}
	if err := c.Send(t.Context(), r); err != nil {
		t.Fatal(err)
	}
	subject, found := (<-received).Parse(t)
	if subject != "Kafka cross-zone cost, prod, 9 to 15 March 2026" {
		t.Errorf("the subject is %q", subject)
	}
	csv, _ := form.CSV.Write(r)
	for part, wants := range map[string][]string{
		"text/plain": {"cost $33.60", "заказы", `bad\xff`, `x\u000d\u000a.\u000d\u000aBcc`, "https://rackpulse.example.com/clusters/prod/reports/2026-03-09"},
		"text/html":  {"cost $33.60", "заказы", "&lt;b&gt;"},
		"rackpulse-prod-2026-03-09-to-2026-03-15-r1.html": {"Coverage and method"},
		"rackpulse-prod-2026-03-09-to-2026-03-15-r1.csv":  {string(csv)},
	} {
		for _, want := range wants {
			if !strings.Contains(found[part], want) {
				t.Errorf("%s lacks %q", part, want)
			}
		}
	}
}
