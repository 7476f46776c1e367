package query

import (
	"net/http"
)

// Origin returns what goes before a path, to make a URL that can be passed on.
func Origin(r *http.Request) string { return BaseURL(r) }
