package web_test

import (
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/rackpulse/rackpulse/web"
)

// shownTable is a table on a page.
type shownTable struct {
	page, download string
	section        *html.Node
}

// everyTable returns the tables of every page of fullOptions that have rows.
func everyTable(t *testing.T, h http.Handler) (all []shownTable) {
	for _, path := range append(pages("orders"), "/", root+"/alerts", root+"/teams", root+"/services", root+"/service?name=payments%2Fbilling",
		root+"/placement", root+"/reports", root+"/findings/ended1") {
		for _, toolbar := range find(get(t, h, path, http.StatusOK).root, ".toolbar") {
			if len(find(toolbar.Parent, "tbody")) > 0 {
				all = append(all, shownTable{path, attr(find(toolbar, "a")[0], "href"), toolbar.Parent})
			}
		}
	}
	return all
}

// formatted matches a value that was written for people, and that a spreadsheet cannot compute with.
var formatted = regexp.MustCompile(`^[≈≤≥<]? ?[$€£]?[\d,.]+ ?(%|ms|s|min|h|d|[KMG]iB|of \d+)( |$)|^\$\d| ago\b|^\d\d:\d\d|^\d+ [A-Z][a-z]{2} |End silence|Show its charts|CSV JSON`)

func TestEachDownloadHasItsOwnNameAndPlainValues(t *testing.T) {
	h := web.New(fullOptions(t, "orders"))
	byName := map[string]string{}
	for _, table := range everyTable(t, h) {
		file := get(t, h, table.download, http.StatusOK)
		name := file.Header().Get("Content-Disposition")
		if other, taken := byName[name]; taken {
			t.Errorf("%s and %s are both saved as %s", other, table.download, name)
		}
		byName[name] = table.download

		rows := file.csvRows()
		if headings := slices.Compact(slices.Sorted(slices.Values(rows[0]))); len(headings) < len(rows[0]) {
			t.Errorf("%s repeats a heading: %q", table.download, rows[0])
		}
		for _, row := range rows[1:] {
			for i, cell := range row {
				if isSentence := strings.HasSuffix(cell, ".") || rows[0][i] == "State"; formatted.MatchString(cell) && !isSentence {
					t.Errorf("%s has %q under %s", table.download, cell, rows[0][i])
				}
			}
		}
	}
	if want := "attachment; filename=rackpulse-shop-groups-orders-members-2026-03-09-1200.csv"; byName[want] == "" {
		t.Errorf("no file is %s, among %v", want, byName)
	}
}

// The search looks at the text of the CSV file, so this also shows that the file has it.
func TestSearchFindsWhatARowShows(t *testing.T) {
	h := web.New(fullOptions(t, "orders"))
	notRowText := regexp.MustCompile(`^minimum |^\S+ \d+$| ago$|^just now$|^""$|Show its charts`) // figures, times, a blank name and a button
	for _, table := range everyTable(t, h) {
		param := strings.TrimSuffix(attr(table.section, "id"), "list") + "q"
		var texts []string
		for _, class := range []string{".name", ".badge", ".chip", ".note", ".team", ".prose"} {
			for _, n := range find(find(table.section, "tbody")[0], class) {
				texts = append(texts, textOf(n))
			}
		}
		slices.Sort(texts)
		for _, text := range slices.DeleteFunc(slices.Compact(texts), notRowText.MatchString) {
			if rows := get(t, h, table.download+"&"+param+"="+url.QueryEscape(text), http.StatusOK).csvRows(); len(rows) < 2 {
				t.Errorf("%s shows %q, which %s does not find", table.page, text, param)
			}
		}
	}
}
