package query

import (
	"mime"
	"net/http"
	"strings"
)

// rules says where the paths are in each media type. Plain replacement is exact,
// as both templ and JSON escape every quote in a value, so no name can match.
type rules map[string]*strings.Replacer

func rulesFor(prefix string) rules {
	after := func(openings ...string) *strings.Replacer {
		var pairs []string
		for _, opening := range openings {
			pairs = append(pairs, opening+"/", opening+prefix+"/")
		}
		return strings.NewReplacer(pairs...)
	}
	return rules{
		"text/html":        after(` href="`, ` src="`, ` action="`, ` formaction="`),
		"application/json": after(`"url":"`, `_url":"`, `"url": "`, `_url": "`),
	}
}

// response holds back a body that has paths in it, since one may span two writes.
type response struct {
	http.ResponseWriter
	prefix string
	rules  rules

	started bool
	rule    *strings.Replacer // nil lets the body straight through
	body    strings.Builder
}

func (r *response) WriteHeader(status int) {
	if r.started {
		return
	}
	r.started = true
	h := r.Header()
	if location := h.Get("Location"); strings.HasPrefix(location, "/") {
		h.Set("Location", r.prefix+location)
	}
	mediaType, _, _ := mime.ParseMediaType(h.Get("Content-Type"))
	if r.rule = r.rules[mediaType]; r.rule != nil {
		h.Del("Content-Length")
	}
	r.ResponseWriter.WriteHeader(status)
}

func (r *response) Write(p []byte) (int, error) {
	if r.WriteHeader(http.StatusOK); r.rule == nil {
		return r.ResponseWriter.Write(p)
	}
	return r.body.Write(p)
}

// Unwrap serves [http.ResponseController].
func (r *response) Unwrap() http.ResponseWriter { return r.ResponseWriter }

func (r *response) finish() {
	if r.rule != nil {
		_, _ = r.ResponseWriter.Write([]byte(r.rule.Replace(r.body.String()))) // fails only once the reader has gone
	}
}
