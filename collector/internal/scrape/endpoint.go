package scrape

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/collector/internal/clientmetrics"
	"github.com/rackpulse/rackpulse/collector/internal/connect"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

const (
	// These limits apply after decompression. Scrapes never buffer a whole page.
	maxPageBytes       = 32 << 20
	maxFederationBytes = 512 << 20
	maxRedirects       = 5
)

// endpoint is one URL to scrape. Equal endpoints are the same target.
type endpoint struct {
	kind   cluster.FeedKind
	url    string // may hold secrets, so it is never printed
	name   string // without the user, password and query
	labels clientmetrics.Labels
}

// parseEndpoints parses URLs and drops duplicates. Its errors name a target by
// position, because any part of a malformed URL could be a password.
func parseEndpoints(kind cluster.FeedKind, urls []string) ([]endpoint, error) {
	var endpoints []endpoint
	seen, names := map[string]bool{}, namer{}
	for i, raw := range urls {
		raw = strings.TrimSpace(raw)
		u, err := url.Parse(raw)
		if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
			return nil, fmt.Errorf("%s target %d is not a URL such as http://app:9404/metrics", kind, i+1)
		}
		if strings.Contains(u.EscapedPath()+u.RawQuery+u.EscapedFragment(), "@") {
			return nil, fmt.Errorf("%s target %d has an @ after its host: percent-encode it, and any / ? or # in the password", kind, i+1)
		}
		if seen[raw] {
			continue
		}
		seen[raw] = true
		if kind == cluster.FederationFeed {
			federate(u)
		}
		endpoints = append(endpoints, endpoint{kind: kind, url: u.String(), name: names.of(u)})
	}
	return endpoints, nil
}

// namer gives URLs display names without credentials or query, and numbers duplicates.
type namer map[string]int

func (n namer) of(u *url.URL) string {
	name := u.Scheme + "://" + u.Host + u.EscapedPath()
	n[name]++
	if n[name] > 1 {
		return fmt.Sprintf("%s#%d", name, n[name])
	}
	return name
}

// federate turns a Prometheus base URL into a federation request for the known
// metrics. If the URL already has selectors, they are used instead.
func federate(u *url.URL) {
	u.Path, u.RawPath = strings.TrimSuffix(strings.TrimRight(u.Path, "/"), "/federate")+"/federate", ""
	if query := u.Query(); !query.Has("match[]") {
		query["match[]"] = clientmetrics.Selectors()
		u.RawQuery = query.Encode()
	}
}

func newHTTPClient() *http.Client {
	return &http.Client{
		Transport: &http.Transport{IdleConnTimeout: 5 * time.Minute, MaxResponseHeaderBytes: 64 << 10},
		CheckRedirect: func(next *http.Request, via []*http.Request) error {
			first := via[0].URL
			switch {
			case !strings.EqualFold(next.URL.Host, first.Host):
				return errors.New("redirected to another host or port, which is not followed")
			case first.Scheme == "https" && next.URL.Scheme != "https":
				return errors.New("redirected from HTTPS to HTTP, which is not followed")
			case len(via) > maxRedirects:
				return errors.New("redirected too many times")
			}
			if password, _ := first.User.Password(); first.User != nil {
				next.SetBasicAuth(first.User.Username(), password)
			}
			return nil
		},
	}
}

// statusError is a response other than 200.
type statusError int

func (s statusError) Error() string {
	return fmt.Sprintf("answered %d %s", int(s), http.StatusText(int(s)))
}

// cause describes a failed scrape, as a phrase that follows the endpoint's name.
func cause(err error) string {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	size, tooLarge := errors.AsType[*http.MaxBytesError](err)
	limit, tooMany := errors.AsType[*clientmetrics.LimitError](err)
	network, isNetwork := errors.AsType[*net.OpError](err)
	_, answered := errors.AsType[statusError](err)
	switch {
	case answered:
		return err.Error()
	case tooLarge:
		return fmt.Sprintf("sent more than the limit of %d MiB", size.Limit>>20)
	case tooMany:
		return "sent " + limit.Error()
	case isNetwork && network.Op == "dial":
		return connect.DialCause(err)
	case errors.Is(err, context.DeadlineExceeded):
		return "timed out"
	case strings.Contains(err.Error(), "Location header"): // net/http quotes it, and it may echo the query
		return "redirected to a malformed URL"
	default:
		return "failed: " + err.Error()
	}
}
