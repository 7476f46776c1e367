package summary

import (
	"fmt"
	"strings"

	"github.com/rackpulse/rackpulse/internal/clientlib"
	"github.com/rackpulse/rackpulse/internal/configcheck"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
	"github.com/rackpulse/rackpulse/web/internal/format"
)

// Config says how many of a config's settings are wrong.
func Config(r *configcheck.Report) Answer {
	var roles []string
	worst := map[int]insight.Severity{} // by line: a Spring key may reach two clients
	for _, c := range r.Clients {
		roles = append(roles, string(c.Role))
		for i := range c.Settings {
			s := &c.Settings[i]
			worst[s.Line] = max(worst[s.Line], s.Severity())
		}
	}
	count := map[insight.Severity]int{}
	for _, severity := range worst {
		count[severity]++
	}
	through := ""
	if r.Spring {
		through = ", through Spring Boot"
	}
	a := Answer{
		Status: format.Good,
		Text:   "No fault found in " + human.Count(len(worst), "setting"),
		Detail: strings.Join(append([]string{fmt.Sprintf("Read as a %s of %s %s%s.", strings.Join(roles, " and a "), clientlib.Of(r.Library).Name, r.Version, through)}, r.Notes...), " "),
	}
	switch failing, doubtful := count[insight.Critical], count[insight.Warning]; {
	case failing > 0:
		a.Status, a.Text = format.Critical, format.Part(failing, len(worst), "setting", "stops", "stop")+" this client from working"
	case doubtful > 0:
		a.Status, a.Text = format.Warning, format.Part(doubtful, len(worst), "setting", "needs", "need")+" attention"
	case count[insight.Notice] > 0:
		a.Status, a.Text = format.Notice, format.Part(count[insight.Notice], len(worst), "setting", "is", "are")+" worth a second look"
	}
	return a
}
