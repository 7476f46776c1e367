package web

import (
	"mime"
	"net/http"

	"github.com/rackpulse/rackpulse/internal/textfile"
	"github.com/rackpulse/rackpulse/web/internal/query"
	"github.com/rackpulse/rackpulse/web/internal/table"
)

// download serves t as CSV. t is nil if the page has no table that the URL names. download
// writes nothing if it returns an error.
func download(w http.ResponseWriter, r *request, t *table.Table) error {
	if t == nil {
		return &query.Error{Name: table.DownloadParam, Value: r.URL.Query().Get(table.DownloadParam), Want: "a table that this page now shows"}
	}
	file, err := textfile.CSV(t.CSV)
	if err != nil {
		return err
	}
	name := "rackpulse-" + t.Noun + "s-" + r.Now.Format("2006-01-02-1504") + ".csv"
	w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	_, _ = w.Write(file)
	return nil
}
