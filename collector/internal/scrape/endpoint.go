package scrape

import (
	"context"
	"errors"
	"fmt"
	"io"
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
	// These limits apply after decompression. Pages are streamed.
	maxPageBytes       = 32 << 20
	maxFederationBytes = 512 << 20
	maxRedirects       = 5
)

// Endpoint is one URL to scrape. Equal endpoints are the same target.
type Endpoint struct {
	Name string // the URL without its user, password and query

	kind   cluster.FeedKind
	url    string // may hold secrets, so it is never printed
	labels clientmetrics.Labels
	source string // one of [Config.Sources]

	discovered bool // it is a pod's, and has no feed of its own
}

// ParseEndpoints parses URLs and drops duplicates. Its errors name a target by kind and
// position, because any part of a malformed URL could be a password.
func ParseEndpoints(kind cluster.FeedKind, urls []string) ([]Endpoint, error) {
	list := newEndpointList(kind)
	for i, raw := range urls {
		u, err := parseURL(raw)
		if err != nil {
			return nil, fmt.Errorf("%s target %d %w", kind, i+1, err)
		}
		if kind == cluster.FederationFeed {
			federate(u)
		}
		list.add(u, clientmetrics.Labels{})
	}
	return list.endpoints, nil
}

// parseURL accepts an http or https URL. Its error is a phrase that omits the URL.
func parseURL(raw string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(raw))
	switch {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "":
		return nil, errors.New("is not a URL such as http://HOST:9404/metrics")
	case strings.Contains(u.EscapedPath()+u.RawQuery+u.EscapedFragment(), "@"):
		return nil, errors.New("has an @ after its host: percent-encode it, and any / ? or # in the password")
	}
	return u, nil
}

// endpointList drops repeated URLs, and numbers the endpoints that share a name.
type endpointList struct {
	kind      cluster.FeedKind
	endpoints []Endpoint
	urls      map[string]bool
	names     map[string]int
}

func newEndpointList(kind cluster.FeedKind) *endpointList {
	return &endpointList{kind: kind, urls: map[string]bool{}, names: map[string]int{}}
}

func (l *endpointList) add(u *url.URL, labels clientmetrics.Labels) {
	e := Endpoint{Name: u.Scheme + "://" + u.Host + u.EscapedPath(), kind: l.kind, url: u.String(), labels: labels, source: urlSource(*u)}
	if l.urls[e.url] {
		return
	}
	l.urls[e.url] = true
	l.names[e.Name]++
	if n := l.names[e.Name]; n > 1 {
		e.Name = fmt.Sprintf("%s#%d", e.Name, n)
	}
	l.endpoints = append(l.endpoints, e)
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

// Download returns what the endpoint serves. Its errors hold no credentials.
func (e *Endpoint) Download(ctx context.Context) (content []byte, err error) {
	client := newHTTPClient()
	defer client.CloseIdleConnections()
	response, err := e.get(ctx, client)
	if err == nil {
		defer response.Body.Close()
		content, err = io.ReadAll(response.Body)
	}
	if err != nil {
		return nil, fmt.Errorf("%s %s", e.Name, cause(err))
	}
	return content, nil
}

// get returns a 200 response, whose body fails past the size limit. Use [cause] to show
// its error.
func (e *Endpoint) get(ctx context.Context, client *http.Client) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, e.url, http.NoBody)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "text/plain;version=0.0.4,application/openmetrics-text;q=0.5,*/*;q=0.1")
	request.Header.Set("User-Agent", "rackpulse")
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	limit := int64(maxPageBytes)
	if e.kind == cluster.FederationFeed {
		limit = maxFederationBytes
	}
	switch {
	case response.StatusCode != http.StatusOK:
		err = statusError(response.StatusCode)
	case response.ContentLength > limit:
		err = &http.MaxBytesError{Limit: limit}
	default:
		response.Body = http.MaxBytesReader(nil, response.Body, limit)
		return response, nil
	}
	_ = response.Body.Close()
	return nil, err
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
