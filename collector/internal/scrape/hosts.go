package scrape

import (
	"context"
	"net"
	"net/url"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rackpulse/rackpulse/collector/internal/clientmetrics"
	"github.com/rackpulse/rackpulse/internal/cluster"
)

const (
	hostTTL              = time.Minute
	resolveTimeout       = 2 * time.Second // per page; remaining names wait for the next scrape
	maxConcurrentLookups = 16
)

// hostsOf returns each client's IP addresses, which are used to match it with a group
// member. A client without addresses can still be matched by id.
func (t *target) hostsOf(ctx context.Context, reports []*clientmetrics.Report) [][]string {
	var own string
	if u, err := url.Parse(t.url); err == nil {
		own = u.Hostname()
	}
	names := make([]string, len(reports))
	for i, report := range reports {
		host, isAddress := report.Host()
		names[i] = host
		if !isAddress && t.kind != cluster.FederationFeed {
			names[i] = own
		}
	}
	if t.kind != cluster.FederationFeed {
		clear(t.hosts) // always resolve again, since the address changes when a pod is replaced
	}
	t.hosts = t.hosts.refreshed(ctx, names)
	hosts := make([][]string, len(reports))
	for i, name := range names {
		hosts[i] = t.hosts[name].addresses
	}
	return hosts
}

// hostCache holds the addresses of host names.
type hostCache map[string]resolved

type resolved struct {
	addresses []string
	at        time.Time
}

// refreshed returns a cache that holds only those names. It resolves the oldest
// entries first, so that names which always time out do not starve the rest.
func (c hostCache) refreshed(ctx context.Context, names []string) hostCache {
	ctx, cancel := context.WithTimeout(ctx, resolveTimeout)
	defer cancel()
	next := hostCache{}
	var due []string
	for _, name := range names {
		if _, seen := next[name]; !seen && name != "" {
			next[name] = c[name]
			if time.Since(c[name].at) > hostTTL {
				due = append(due, name)
			}
		}
	}
	slices.SortFunc(due, func(a, b string) int { return c[a].at.Compare(c[b].at) })

	var mu sync.Mutex // guards next
	var lookups errgroup.Group
	lookups.SetLimit(maxConcurrentLookups)
	for _, name := range due {
		if ctx.Err() != nil {
			break
		}
		lookups.Go(func() error {
			addresses := resolve(ctx, name)
			if addresses == nil {
				addresses = c[name].addresses
			}
			mu.Lock()
			defer mu.Unlock()
			next[name] = resolved{addresses, time.Now()}
			return nil
		})
	}
	_ = lookups.Wait() // none fails
	return next
}

func resolve(ctx context.Context, name string) (addresses []string) {
	found, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", name)
	for _, address := range found {
		addresses = append(addresses, address.WithZone("").Unmap().String())
	}
	slices.Sort(addresses)
	return slices.Compact(addresses)
}
