package view

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/a-h/templ"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"

	"github.com/rackpulse/rackpulse/docs"
)

// ManualEntry is one page of the manual.
type ManualEntry struct {
	File  string // pages link to each other by this relative name, so they need no prefix
	Title string
	HTML  string // everything below the title
}

var linkToManual = regexp.MustCompile(`href="[\w-]+\.md`)

// withQuery returns the HTML with an encoded query on each link to another page of the manual.
func (p *ManualEntry) withQuery(encoded string) string {
	if encoded == "" {
		return p.HTML
	}
	return linkToManual.ReplaceAllStringFunc(p.HTML, func(link string) string { return link + "?" + templ.EscapeString(encoded) })
}

// manualOrder lists the pages as the manual's menu shows them.
var manualOrder = []string{
	"for-teams.md", "for-on-call.md", "for-cost.md",
	"pages.md", "verdicts.md", "alerts.md", "connect.md",
	"report.md", "savings.md", "cost.md", "prices.md", "batching.md", "config-check.md",
	"install.md", "connecting.md", "configuration.md", "kubernetes.md", "client-metrics.md", "sign-in.md",
	"operating.md", "storage.md", "api.md", "metrics.md",
	"architecture.md", "lab.md", "measurements.md",
}

// ManualPages returns the pages of the manual, in order.
var ManualPages = sync.OnceValues(func() ([]ManualEntry, error) {
	pages := make([]ManualEntry, len(manualOrder))
	for i, file := range manualOrder {
		page, err := renderManual(file)
		if err != nil {
			return nil, err
		}
		pages[i] = page
	}
	return pages, nil
})

// The content security policy allows no style attribute.
var markdown = goldmark.New(
	goldmark.WithExtensions(extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignNone))),
	goldmark.WithParserOptions(parser.WithAutoHeadingID()),
)

// Wide tables and code blocks scroll, so they must take the keyboard's focus.
var focusable = strings.NewReplacer("<table>", `<table tabindex="0">`, "<pre>", `<pre tabindex="0">`)

func renderManual(file string) (ManualEntry, error) {
	source, err := docs.Pages.ReadFile(file)
	if err != nil {
		return ManualEntry{}, err
	}
	title, body, _ := bytes.Cut(source, []byte("\n"))
	document := markdown.Parser().Parse(text.NewReader(body))
	unlinkMissingFiles(document)
	var html strings.Builder
	err = markdown.Renderer().Render(&html, body, document)
	return ManualEntry{File: file, Title: strings.Trim(string(title), "# \r"), HTML: focusable.Replace(html.String())}, err
}

// unlinkMissingFiles replaces each link to a repository file that is not embedded with
// the link's text.
func unlinkMissingFiles(node ast.Node) {
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		link, ok := child.(*ast.Link)
		if !ok {
			unlinkMissingFiles(child)
			continue
		}
		target, _, _ := strings.Cut(string(link.Destination), "#")
		if target == "" || strings.HasPrefix(target, "https://") || slices.Contains(manualOrder, target) {
			continue
		}
		for link.HasChildren() {
			child = link.FirstChild()
			node.InsertBefore(node, link, child)
		}
		node.RemoveChild(node, link)
	}
}
