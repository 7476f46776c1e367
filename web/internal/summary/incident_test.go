package summary

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/format"
)

func TestOutlook(t *testing.T) {
	type forecast = cluster.Figure[time.Duration]
	exactly := func(d time.Duration) forecast { return cluster.Infer(d, cluster.Exact, "") }
	atLeast := func(d time.Duration) forecast { return cluster.Infer(d, cluster.AtLeast, "") }
	for _, c := range []struct {
		catchUp, untilLoss forecast
		status             format.Status
		text               string
	}{
		{exactly(time.Minute), atLeast(time.Hour), format.Good, "catches up in 60 s, and records expire in at least 60 min"},
		{exactly(time.Hour), exactly(time.Minute), format.Critical, "Not at this rate"},
		{exactly(time.Hour), atLeast(time.Minute), format.Warning, "Perhaps not"},
		{exactly(time.Hour), forecast{}, format.Plain, "not known when records expire"},
		{forecast{}, exactly(0), format.Critical, "expiring now"},
		{forecast{}, exactly(time.Hour), format.Warning, "may begin to expire in 60 min"},
		{exactly(0), atLeast(time.Hour), format.Plain, "no more than the time between its commits"},
		{forecast{}, atLeast(72 * time.Hour), format.Plain, "safe for at least 3 days"},
		{forecast{}, forecast{}, format.Unknown, "cannot predict"},
	} {
		inc := Incident{Finding: insight.Finding{CatchUp: c.catchUp, UntilLoss: c.untilLoss}}
		if got := inc.Outlook(); got.Status != c.status || !strings.Contains(got.Text, c.text) {
			t.Errorf("got %s %q, want %s %q", got.Status, got.Text, c.status, c.text)
		}
	}
}

func TestNoRecoveryIsPromisedFromPartOfTheBacklog(t *testing.T) {
	inc := Incident{Finding: insight.Finding{
		Lag: cluster.Infer[int64](0, cluster.AtLeast, ""), CatchUp: cluster.Infer[time.Duration](0, cluster.Exact, ""),
	}}
	if got := inc.Outlook(); got.Status != format.Unknown {
		t.Errorf("got %s %q", got.Status, got.Text)
	}
	inc.Lag.Bound = cluster.Estimate
	if got := inc.Outlook(); got.Status != format.Unknown {
		t.Errorf("for an estimate, got %s %q", got.Status, got.Text)
	}
	inc.UntilLoss = cluster.Infer(5*time.Minute, cluster.AtLeast, "")
	if got := inc.Outlook(); got.Status != format.Warning || !strings.Contains(got.Text, "expire in 300 s") {
		t.Errorf("near expiry, got %s %q", got.Status, got.Text)
	}
}

func TestMarkdownIsEscaped(t *testing.T) {
	for text, want := range map[string]string{
		"worker@10.0.0.1 took 2.5 s.": "worker@10.0.0.1 took 2.5 s.",
		"2.5 s is long":               "2.5 s is long",
		"<b> **x** `y` a|b":           "\\<b\\> \\*\\*x\\*\\* \\`y\\` a\\|b",
		"![x](https://a.test) www.a":  `!\[x\](https\://a.test) www\.a`,
		"@here #1":                    `\@here \#1`,
		"- item":                      `\- item`,
		"1. item":                     `1\. item`,
		"a\n# b\xff":                  `a\\u000a\# b\\xff`,
	} {
		if got := escapeMarkdown(text); got != want {
			t.Errorf("escapeMarkdown(%q) = %s, want %s", text, got, want)
		}
	}
}

func TestNoNameClosesItsCodeSpan(t *testing.T) {
	for name, want := range map[string]string{"a/b": "`a/b`", "": "`\"\"`", "`a": "`` `a ``", "a```b`": "```` a```b` ````"} {
		if got := codeSpan(name); got != want {
			t.Errorf("codeSpan(%q) = %s, want %s", name, got, want)
		}
	}
}

func TestNoNameAddsALineToTheSummary(t *testing.T) {
	lines := func(name string) int {
		inc := Incident{Changes: []insight.Event{{Summary: name}}, Finding: insight.Finding{
			Title: name, Groups: []string{name},
			Diagnosis: insight.Diagnosis{
				Summary: name, Member: name, Host: name, Facts: []insight.Fact{{Text: name}},
				Advice: []insight.Advice{{Text: name, Settings: []insight.Setting{{Name: "client.rack", Value: name}}}},
			},
		}}
		return len(strings.FieldsFunc(inc.Markdown("http://example.com"), func(r rune) bool { return r == '\n' || r == '\r' }))
	}
	rapid.Check(t, func(t *rapid.T) {
		name := "x" + rapid.StringOf(rapid.RuneFrom([]rune("a\n\r`#- "))).Draw(t, "name")
		if got, want := lines(name), lines("x"); got != want {
			t.Fatalf("%d lines, want %d", got, want)
		}
	})
}

func TestOnlyARecoveryIsCalledOver(t *testing.T) {
	for outcome, want := range map[insight.Outcome]string{
		insight.Recovered: "is over", insight.Continued: "continued in another finding", insight.GroupDeleted: "was deleted",
	} {
		inc := Incident{Finding: insight.Finding{End: time.Now(), Outcome: outcome}}
		if got := inc.DurationText(); !strings.Contains(got, want) || strings.Contains(got, "is over") != (outcome == insight.Recovered) {
			t.Errorf("%s: %q", outcome, got)
		}
	}
}

func TestKeptEvidenceIsNotShownAsThePresent(t *testing.T) {
	inc := Incident{Finding: insight.Finding{
		Diagnosis: insight.Diagnosis{Verdict: insight.Stalled, Summary: "Stuck.", Facts: []insight.Fact{{Text: "Its owner polls."}}},
		Latest:    insight.Symptom{Summary: "No members."},
		Seen:      []insight.Symptom{{Verdict: insight.Stalled, Summary: "Stuck."}, {Verdict: insight.HeartbeatLost, Summary: "It crashed."}},
	}}
	for _, want := range []string{"Now: No members.", "Earlier: Its owner polls.", "Also seen in this incident: It crashed."} {
		if got := inc.Markdown(""); !strings.Contains(got, want) {
			t.Errorf("%q is not in:\n%s", want, got)
		}
	}
}
