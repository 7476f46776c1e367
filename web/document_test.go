package web_test

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"
)

// document is a response, parsed as a browser would.
type document struct {
	*httptest.ResponseRecorder
	t    *testing.T
	path string
	root *html.Node
}

func get(t *testing.T, h http.Handler, path string, status int) *document {
	t.Helper()
	d := &document{ResponseRecorder: httptest.NewRecorder(), t: t, path: path}
	path, _, _ = strings.Cut(path, "#")
	h.ServeHTTP(d, httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, nil))
	root, err := html.Parse(strings.NewReader(d.Body.String()))
	if err != nil {
		t.Fatal(err)
	}
	d.root = root
	if d.Code != status {
		t.Fatalf("%s: status %d, want %d: %s", path, d.Code, status, textOf(d.root))
	}
	return d
}

// find returns the elements with a tag, or with a class if selector starts with a dot.
func find(root *html.Node, selector string) []*html.Node {
	var found []*html.Node
	class, byClass := strings.CutPrefix(selector, ".")
	for n := range root.Descendants() {
		if n.Type == html.ElementNode && (n.Data == selector || byClass && slices.Contains(strings.Fields(attr(n, "class")), class)) {
			found = append(found, n)
		}
	}
	return found
}

func attr(n *html.Node, name string) string {
	for _, a := range n.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

func textOf(n *html.Node) string {
	var words []string
	for child := range n.Descendants() {
		if child.Type == html.TextNode {
			words = append(words, strings.Fields(child.Data)...)
		}
	}
	return strings.Join(words, " ")
}

func (d *document) wantText(phrases ...string) {
	d.t.Helper()
	for _, phrase := range phrases {
		if text := textOf(d.root); !strings.Contains(text, phrase) {
			d.t.Errorf("%s does not say %q:\n%s", d.path, phrase, text)
		}
	}
}

func (d *document) wantNoText(phrase string) {
	d.t.Helper()
	if strings.Contains(textOf(d.root), phrase) {
		d.t.Errorf("%s says %q", d.path, phrase)
	}
}

// link returns the target of the first link whose text starts with label.
func (d *document) link(label string) string {
	d.t.Helper()
	for _, a := range find(find(d.root, "main")[0], "a") {
		if strings.HasPrefix(textOf(a), label) {
			return attr(a, "href")
		}
	}
	d.t.Fatalf("%s has no link %q", d.path, label)
	return ""
}

// firstColumn returns the text of each row's first cell in the first table.
func (d *document) firstColumn() []string {
	var cells []string
	for _, row := range find(find(d.root, "tbody")[0], "tr") {
		cells = append(cells, textOf(find(row, "td")[0]))
	}
	return cells
}
