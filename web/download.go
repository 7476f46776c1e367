package web

import (
	"cmp"
	"mime"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/rackpulse/rackpulse/internal/textfile"
	"github.com/rackpulse/rackpulse/web/internal/query"
	"github.com/rackpulse/rackpulse/web/internal/table"
	"github.com/rackpulse/rackpulse/web/internal/ui"
)

// download serves t as CSV. t is nil if the page has no table that the URL names. download
// writes nothing if it returns an error.
func download(w http.ResponseWriter, r *request, page *ui.Page, t *table.Table) error {
	if t == nil {
		return &query.Error{Name: table.DownloadParam, Value: r.URL.Query().Get(table.DownloadParam), Want: "a table that this page now shows"}
	}
	w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": fileName(r, page, t)}))
	_ = textfile.WriteCSV(w, t.CSV) // fails only if the client has disconnected
	return nil
}

// fileNameWord matches a part of a name that any file system takes.
var fileNameWord = regexp.MustCompile(`[a-z0-9]+`)

// fileName names a table's file after its cluster, team, page, subject and table.
func fileName(r *request, page *ui.Page, t *table.Table) string {
	const longestPart = 40
	parts := []string{"rackpulse"}
	if r.Cluster != nil {
		parts = append(parts, r.Cluster.Name)
	}
	parts = append(parts, r.Team, cmp.Or(page.Section.Title, "clusters"), page.Subject, t.ID)
	for i, part := range parts {
		part = strings.Join(fileNameWord.FindAllString(strings.ToLower(part), -1), "-")
		parts[i] = part[:min(len(part), longestPart)]
	}
	parts = slices.Compact(slices.DeleteFunc(parts, func(part string) bool { return part == "" }))
	return strings.Join(parts, "-") + r.Now.Format("-2006-01-02-1504") + ".csv"
}
