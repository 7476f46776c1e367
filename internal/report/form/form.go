// Package form writes a report as a file: text, a page, CSV or JSON.
package form

import (
	"encoding/json"

	"github.com/rackpulse/rackpulse/internal/report"
	"github.com/rackpulse/rackpulse/internal/report/page"
)

// Form is an output format of a report.
type Form struct {
	Extension, MediaType string
	Write                func(*report.Report) ([]byte, error)
}

var (
	Text = Form{"txt", "text/plain; charset=utf-8", writeText}
	HTML = Form{"html", "text/html; charset=utf-8", func(r *report.Report) ([]byte, error) { return page.Render(r, nil) }}
	CSV  = Form{"csv", "text/csv; charset=utf-8", writeCSV}
	JSON = Form{"json", "application/json", writeJSON}
)

// ByName holds the formats under the names that URLs and --format accept.
var ByName = map[string]Form{"text": Text, "html": HTML, "csv": CSV, "json": JSON}

// FileName names r's file in that form.
func (f Form) FileName(r *report.Report) string { return r.FileName() + "." + f.Extension }

func writeJSON(r *report.Report) ([]byte, error) {
	data, err := json.MarshalIndent(r, "", "  ")
	return append(data, '\n'), err
}
