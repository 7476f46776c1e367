package api

import (
	"errors"
	"io"
	"net/http"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/configcheck"
	"github.com/rackpulse/rackpulse/internal/insight"
)

type configCheckResponse struct {
	dataAge
	Severity string          `json:"severity" doc:"That of the worst problem: none, notice, warning or critical"`
	Library  string          `json:"library"`
	Version  string          `json:"version" doc:"The version whose defaults were used"`
	Spring   bool            `json:"spring"`
	Notes    []string        `json:"notes" doc:"What was assumed or left out"`
	Clients  []checkedClient `json:"clients"`
}

type checkedClient struct {
	Role     string           `json:"role"`
	Settings []checkedSetting `json:"settings"`
	Defaults []checkedSetting `json:"defaults" doc:"The settings that matter most, of those that are not set"`
}

type checkedSetting struct {
	Line      *int             `json:"line"`
	Key       *string          `json:"key" doc:"As written; null if the line may be part of a secret"`
	Name      *string          `json:"name" doc:"As the client knows it; null if it does not"`
	Value     *string          `json:"value" doc:"Null if it is not set, or may be a secret"`
	Default   *string          `json:"default"`
	IsDefault bool             `json:"is_default"`
	About     *string          `json:"about"`
	Problems  []settingProblem `json:"problems"`
}

type settingProblem struct {
	Kind     string `json:"kind"`
	Severity string `json:"severity"`
	Text     string `json:"text"`
}

func (r request) checkConfig() (configCheckResponse, error) {
	config, err := io.ReadAll(io.LimitReader(r.http.Body, configcheck.MaxBytes+1))
	if err != nil {
		return configCheckResponse{}, badRequest("the body was cut short")
	}
	report, err := configcheck.Check(config, configcheck.Options{
		Library: cluster.Library(r.query.Get("library")),
		Version: r.query.Get("version"),
		Role:    cluster.Role(r.query.Get("role")),
		Cluster: r.Whole,
	})
	if errors.Is(err, configcheck.ErrTooLarge) {
		return configCheckResponse{}, &statusError{http.StatusRequestEntityTooLarge, err.Error()}
	} else if err != nil {
		return configCheckResponse{}, badRequest("%v", err)
	}

	worst := insight.None
	for _, c := range report.Clients {
		for i := range c.Settings {
			worst = max(worst, c.Settings[i].Severity())
		}
	}
	return configCheckResponse{
		dataAge: r.age(), Severity: worst.String(),
		Library: string(report.Library), Version: report.Version, Spring: report.Spring, Notes: nonNil(report.Notes),
		Clients: mapSlice(report.Clients, func(c *configcheck.Client) checkedClient {
			return checkedClient{string(c.Role), mapSlice(c.Settings, newCheckedSetting), mapSlice(c.Defaults, newCheckedSetting)}
		}),
	}, nil
}

func newCheckedSetting(s *configcheck.Setting) checkedSetting {
	return checkedSetting{
		Line: nullable(s.Line, s.Line > 0), Key: nullString(s.Key), Name: nullString(s.Name),
		Value: nullable(s.Value.Get()), Default: nullable(s.Default.Get()), IsDefault: s.IsDefault, About: nullString(s.About),
		Problems: mapSlice(s.Problems, func(p *configcheck.Problem) settingProblem {
			return settingProblem{string(p.Kind), p.Severity.String(), p.Text}
		}),
	}
}
