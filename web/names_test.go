package web_test

import (
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/net/html"

	"github.com/rackpulse/rackpulse/internal/link"
)

// hostile maps each name to how a page must show it.
var hostile = map[string]string{
	"a/b": "a/b", "a#b": "a#b", "a%2Fb": "a%2Fb", `a"b`: `a"b`, "..": "..", "=1+1": "=1+1", "<b>": "<b>",
	"two words": "two words", "注文-заказ": "注文-заказ", "a&range=bad": "a&range=bad",
	`'"><script>alert(1)</script>`: `'"><script>alert(1)</script>`,
	"</title></svg><img src=x>":    "</title></svg><img src=x>",
	"javascript:alert(1)":          "javascript:alert(1)",
	"bad\xff\xfe":                  `bad\xff\xfe`,
	"line\nbreak\u202e":            `line\u000abreak\u202e`,
}

// outline lists a page's elements with the names of their attributes.
func outline(d *document) []string {
	var parts []string
	for n := range d.root.Descendants() {
		if n.Type == html.ElementNode {
			parts = append(parts, n.Data)
			for _, a := range n.Attr {
				parts = append(parts, "@"+a.Key)
			}
		}
	}
	return parts
}

func TestHostileNamesAreEscaped(t *testing.T) {
	ordinary := newHandler(shopCluster("orders"))
	for name, shown := range hostile {
		h := newHandler(shopCluster(name))
		for i, path := range pages(name) {
			d := get(t, h, path, http.StatusOK)
			d.wantText(shown)
			if !utf8.Valid(d.Body.Bytes()) || strings.ContainsAny(d.Body.String(), "\uFFFD\u202e") {
				t.Errorf("%s holds raw bytes of %q", path, name)
			}
			want := outline(get(t, ordinary, pages("orders")[i], http.StatusOK))
			got := outline(d)
			// The name may change the order of rows, but must not add markup.
			slices.Sort(want)
			slices.Sort(got)
			if !slices.Equal(got, want) {
				t.Errorf("%q changes the markup of %s", name, path)
			}
		}
	}
}

func TestHostileNamesSurviveEveryLink(t *testing.T) {
	for name, shown := range hostile {
		h := newHandler(shopCluster(name))
		seen := map[string]bool{}
		for _, path := range append(pages(name), root+"/findings/ended1") {
			for _, a := range find(find(get(t, h, path, http.StatusOK).root, "main")[0], "a") {
				href := attr(a, "href")
				if seen[href] || href == "" || href[0] == '#' || strings.Contains(href, "sort=") {
					continue
				}
				seen[href] = true
				get(t, h, href, http.StatusOK)
			}
		}
		for _, list := range []string{"/groups", "/topics"} {
			to := get(t, h, root+list, http.StatusOK).link(shown)
			if title := textOf(find(get(t, h, to, http.StatusOK).root, "h1")[0]); title != shown {
				t.Errorf("%s leads from %q to %q", list, shown, title)
			}
		}
	}
}

func TestSearchFormKeepsTheSubject(t *testing.T) {
	for name := range hostile {
		h := newHandler(shopCluster(name))
		d := get(t, h, link.Group("shop", name)+"&range=6h&members-q=old&members-page=3", http.StatusOK)
		form := find(find(d.root, "main")[0], "form")[0]
		fields := url.Values{}
		for _, input := range find(form, "input") {
			fields.Set(attr(input, "name"), attr(input, "value"))
		}
		fields.Set("members-q", "new")
		action, _, _ := strings.Cut(attr(form, "action"), "#")

		to := get(t, h, action+"?"+fields.Encode(), http.StatusSeeOther).Header().Get("Location")
		if want := root + "/group?" + (url.Values{"name": {name}, "range": {"6h"}, "members-q": {"new"}}).Encode(); to != want {
			t.Errorf("the form leads to %s, want %s", to, want)
		}
	}
}

func TestPagesKeepToTheirContentPolicy(t *testing.T) {
	h := newHandler(shopCluster("orders"))
	for _, path := range pages("orders") {
		d := get(t, h, path, http.StatusOK)
		if policy := d.Header().Get("Content-Security-Policy"); !strings.Contains(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("%s has the policy %q", path, policy)
		}
		for n := range d.root.Descendants() {
			if n.Type == html.ElementNode && (n.Data == "style" || n.Data == "script" && n.FirstChild != nil) {
				t.Errorf("%s has an inline %s", path, n.Data)
			}
			for _, a := range n.Attr {
				foreign := slices.Contains([]string{"href", "src", "action"}, a.Key) && !regexp.MustCompile(`^(#|/$|/\w)`).MatchString(a.Val)
				if foreign || a.Key == "style" || strings.HasPrefix(a.Key, "on") {
					t.Errorf("%s has <%s %s=%q>", path, n.Data, a.Key, a.Val)
				}
			}
		}
	}
}
