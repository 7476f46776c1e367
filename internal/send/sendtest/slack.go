package sendtest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"unicode/utf8"
)

// SlackEscape escapes text as Slack requires.
var SlackEscape = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace

// Slack calls post with a webhook that enforces Slack's documented limits. It returns
// the message's plain text, and the text that Slack would read as markup.
func Slack(t *testing.T, post func(webhook string) error) (plain, marked string) {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		m := struct {
			Text   string
			Mrkdwn bool
			Blocks []struct {
				Type string
				Text struct {
					Type, Text string
					Verbatim   bool
				}
			}
		}{Mrkdwn: true}
		valid := json.NewDecoder(req.Body).Decode(&m) == nil && len(m.Blocks) <= 50 && !strings.ContainsAny(m.Text, "<>")
		if m.Mrkdwn {
			marked = m.Text
		}
		for _, b := range m.Blocks {
			length := utf8.RuneCountInString(b.Text.Text)
			valid = valid && length > 0 && length <= map[string]int{"header": 150, "section": 3000}[b.Type]
			// Plain text cannot be verbatim, and markup that is not would turn "@here" into a mention.
			valid = valid && b.Text.Verbatim == (b.Text.Type == "mrkdwn")
			if b.Text.Type == "plain_text" {
				plain += b.Text.Text + "\n"
			} else {
				marked += b.Text.Text + "\n"
			}
		}
		if !valid {
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprint(w, "invalid_blocks")
		}
	}))
	defer server.Close()
	if err := post(server.URL); err != nil {
		t.Fatal(err)
	}
	return plain, marked
}
