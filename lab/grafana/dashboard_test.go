//go:build lab

package grafana_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/api"
	promapi "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"github.com/rackpulse/rackpulse/internal/testkit"
)

// timeRange is the dashboard's range, and the window of its rates.
const timeRange = 6 * time.Second

// dashboard does with the file what Grafana would: it fills in variables, and sends the queries.
type dashboard struct {
	Templating struct {
		List []struct{ Type, Name, Query, AllValue string }
	}
	Panels []panel

	prometheus promapi.API
	chosen     map[string]string // by variable; All if absent
}

type panel struct {
	Type, Title string
	Targets     []struct {
		RefID, Expr string
		Range       bool
	}
	FieldConfig struct {
		Defaults struct {
			NoValue    string
			Thresholds struct{ Steps []struct{ Color string } }
			Custom     struct{ SpanNulls bool }
		}
		Overrides []struct {
			Matcher    struct{ Options string }
			Properties []struct {
				ID    string
				Value json.RawMessage
			}
		}
	}
}

func load(t *testing.T, prometheusAddr string) dashboard {
	text, err := os.ReadFile("../../deploy/grafana/fleet.json")
	testkit.Must(t, err)
	client, err := api.NewClient(api.Config{Address: "http://" + prometheusAddr})
	testkit.Must(t, err)
	d := dashboard{prometheus: promapi.NewAPI(client)}
	testkit.Must(t, json.Unmarshal(text, &d))
	return d
}

func (d dashboard) with(variable, value string) dashboard {
	d.chosen = map[string]string{variable: value}
	return d
}

var labelValues = regexp.MustCompile(`^label_values\((.+), (\w+)\)$`)

// options returns the values that each variable offers.
func (d dashboard) options(ctx context.Context) (map[string]string, error) {
	options := map[string]string{}
	for _, v := range d.Templating.List {
		if v.Type == "datasource" {
			continue
		}
		parts := labelValues.FindStringSubmatch(v.Query)
		if parts == nil {
			return nil, fmt.Errorf("the test cannot run %q", v.Query)
		}
		values, _, _, err := d.prometheus.LabelValues(ctx, parts[2], []string{parts[1]}, time.Now().Add(-timeRange), time.Now())
		if err != nil {
			return nil, err
		}
		options[v.Name] = fmt.Sprint(values)
	}
	return options, nil
}

// run returns the result of each query of a panel. For a range, that is its last step.
func (d dashboard) run(ctx context.Context, p panel) (map[string]model.Vector, error) {
	pairs := []string{"$__range", timeRange.String(), "$__rate_interval", timeRange.String()}
	for _, v := range d.Templating.List {
		value := v.AllValue
		if chosen, ok := d.chosen[v.Name]; ok {
			value = strings.ReplaceAll(regexp.QuoteMeta(chosen), `\`, `\\`)
		}
		pairs = append(pairs, "$"+v.Name, value)
	}
	now, results := time.Now().Truncate(time.Second), map[string]model.Vector{}
	for _, target := range p.Targets {
		var result model.Value
		var err error
		if query := strings.NewReplacer(pairs...).Replace(target.Expr); target.Range {
			result, _, _, err = d.prometheus.QueryRange(ctx, query, promapi.Range{Start: now.Add(-timeRange), End: now, Step: time.Second})
		} else {
			result, _, _, err = d.prometheus.Query(ctx, query, now)
		}
		if err != nil {
			return nil, fmt.Errorf("%s, query %s: %w", p.Title, target.RefID, err)
		}
		vector, _ := result.(model.Vector)
		lines, _ := result.(model.Matrix)
		for _, line := range lines {
			if last := line.Values[len(line.Values)-1]; last.Timestamp.Time().Equal(now) {
				vector = append(vector, &model.Sample{Metric: line.Metric, Value: last.Value})
			}
		}
		results[target.RefID] = vector
	}
	return results, nil
}

// links returns a table's links, each with its row. It fails if a column is configured that the
// queries do not give.
func (p panel) links(results map[string]model.Vector) (links map[string]model.Metric, err error) {
	columns := map[string]bool{}
	for ref, rows := range results {
		columns["Value #"+ref], columns["Value"] = len(results) > 1, len(results) == 1
		for _, row := range rows {
			for name := range row.Metric {
				columns[string(name)] = true
			}
		}
	}
	links = map[string]model.Metric{}
	for _, column := range p.FieldConfig.Overrides {
		if !columns[column.Matcher.Options] {
			err = errors.Join(err, fmt.Errorf("%s has no column %q", p.Title, column.Matcher.Options))
		}
		for _, property := range column.Properties {
			var templates []struct{ URL string }
			if property.ID == "links" {
				err = errors.Join(err, json.Unmarshal(property.Value, &templates))
			}
			for _, template := range templates {
				for _, row := range results["A"] {
					links[fillLink(template.URL, row.Metric)] = row.Metric
				}
			}
		}
	}
	return links, err
}

func fillLink(template string, row model.Metric) string {
	const iso = "2006-01-02T15:04:05.000Z"
	now := time.Now().UTC()
	return strings.NewReplacer(
		"${__data.fields.url:raw}", string(row["url"]),
		"${__data.fields.group:percentencode}", url.QueryEscape(string(row["group"])),
		"${__from:date:iso}", now.Add(-time.Hour).Format(iso), "${__to:date:iso}", now.Format(iso),
	).Replace(template)
}
