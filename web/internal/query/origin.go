package query

import (
	"net/http"

	"github.com/rackpulse/rackpulse/web/internal/proxy"
)

// Origin returns what goes before a path, to make a URL that can be passed on.
func Origin(r *http.Request) string { return proxy.BaseURL(r) }
