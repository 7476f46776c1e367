package scrape

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/rackpulse/rackpulse/collector/internal/connect"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

const (
	maxPageBytes = 32 << 20 // after decompression
	maxRedirects = 5
)

// endpoint is one URL to scrape.
type endpoint struct {
	url  *url.URL // may hold secrets, so it is never printed
	name string   // without the user, password and query
}

// parseEndpoints drops repeats. Its errors name a target by position, because
// there is no telling which part of a malformed URL is the password.
func parseEndpoints(urls []string) ([]endpoint, error) {
	var endpoints []endpoint
	seen, namesakes := map[string]bool{}, map[string]int{}
	for i, raw := range urls {
		raw = strings.TrimSpace(raw)
		u, err := url.Parse(raw)
		if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
			return nil, fmt.Errorf("scrape target %d is not a URL such as http://app:9404/metrics", i+1)
		}
		if strings.Contains(u.EscapedPath()+u.RawQuery+u.EscapedFragment(), "@") {
			return nil, fmt.Errorf("scrape target %d has an @ after its host: percent-encode it, and any / ? or # in the password", i+1)
		}
		if seen[raw] {
			continue
		}
		seen[raw] = true
		name := u.Scheme + "://" + u.Host + u.EscapedPath()
		if namesakes[name]++; namesakes[name] > 1 {
			name = fmt.Sprintf("%s#%d", name, namesakes[name])
		}
		endpoints = append(endpoints, endpoint{url: u, name: name})
	}
	return endpoints, nil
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

// page is what one scrape found.
type page struct {
	clients   []cluster.Client
	malformed int
	at        time.Time
}

// fetch scrapes the endpoint once. [cause] words its error.
func (e endpoint) fetch(ctx context.Context, client *http.Client) (page, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, e.url.String(), http.NoBody)
	if err != nil {
		return page{}, err
	}
	request.Header.Set("Accept", "text/plain;version=0.0.4,*/*;q=0.1")
	request.Header.Set("User-Agent", "rackpulse")
	response, err := client.Do(request)
	if err != nil {
		return page{}, err
	}
	defer func() { _ = response.Body.Close() }()

	// Exporters read their values and then answer, so this is closest to when.
	found := page{at: time.Now()}
	if response.StatusCode != http.StatusOK {
		return page{}, fmt.Errorf("answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	if response.ContentLength > maxPageBytes {
		return page{}, &http.MaxBytesError{Limit: maxPageBytes}
	}
	found.clients, found.malformed, err = parseText(http.MaxBytesReader(nil, response.Body, maxPageBytes))
	if err != nil {
		return page{}, err
	}
	hosts := e.addresses(ctx)
	for i := range found.clients {
		c := &found.clients[i]
		c.Source, c.Hosts, c.At = e.name, hosts, found.at
	}
	return found, nil
}

// addresses resolves the host, to match clients with group members. Without an
// answer they can still be matched by id.
func (e endpoint) addresses(ctx context.Context) (hosts []string) {
	resolved, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", e.url.Hostname())
	for _, address := range resolved {
		hosts = append(hosts, address.WithZone("").Unmap().String())
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

// cause words a failed scrape, as a phrase that follows the endpoint's name.
func cause(err error) string {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	network, isNetwork := errors.AsType[*net.OpError](err)
	switch {
	case tooLarge:
		return fmt.Sprintf("sent more than the limit of %d MiB", maxPageBytes>>20)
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
