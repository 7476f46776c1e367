package doctor

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"time"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/config"
)

const (
	serverTimeout = 3 * time.Second
	maxAnswer     = 4 << 20
)

// server is where a Rackpulse with the same settings would be running.
type server struct {
	local, public string        // base URLs: from this host, and from others
	token         config.Secret // a read token; may be empty
}

func serverOf(cfg config.Config, clusterName string) server {
	s := server{"http://" + cfg.Listen, "http://" + cfg.Listen, cfg.Access.ReadToken(clusterName)}
	host, port, err := net.SplitHostPort(cfg.Listen)
	if err == nil && (host == "" || net.ParseIP(host).IsUnspecified()) {
		s.local = "http://" + net.JoinHostPort("localhost", port)
		host, err = os.Hostname()
		if err == nil {
			s.public = "http://" + net.JoinHostPort(host, port)
		}
	}
	s.public = cmp.Or(cfg.PublicURL, s.public)
	return s
}

// serverStatus is a running server's report on client metrics, decoded from its API.
type serverStatus struct {
	Stale bool `json:"stale"`
	Feeds []struct {
		Name   string              `json:"name"`
		State  cluster.SourceState `json:"state"`
		Detail string              `json:"detail"`
	} `json:"feeds"` // the push routes
	Members  cluster.Maybe[int] `json:"member_count"`
	Measured cluster.Maybe[int] `json:"measured_count"`

	failure error // why the rest is not known
}

var errNoServer = errors.New("no server answers")

func (s server) fetchStatus(ctx context.Context, clusterName string) *serverStatus {
	ctx, cancel := context.WithTimeout(ctx, serverTimeout)
	defer cancel()
	pushed := url.Values{"kind": {string(cluster.PluginFeed), string(cluster.OTLPFeed), string(cluster.LibrdkafkaFeed), string(cluster.TextFeed)}}
	base, status := s.local+"/api/v1/clusters/"+clusterName, &serverStatus{}
	status.failure = s.get(ctx, base+"/feeds?"+pushed.Encode(), status)
	if status.failure == nil {
		status.failure = s.get(ctx, base+"/coverage?limit=1", status)
	}
	if status.failure == nil && !status.Members.Known {
		status.failure = errors.New("nothing has been collected yet by the server")
	}
	return status
}

// get decodes a JSON response. Its errors are worded to be followed by "at URL".
func (s server) get(ctx context.Context, address string, into *serverStatus) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return errNoServer
	}
	if s.token != "" {
		request.Header.Set("Authorization", "Bearer "+string(s.token))
	}
	// A bare transport uses no proxy and follows no redirect.
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return errNoServer
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusUnauthorized {
		return errors.New("a read token (RACKPULSE_READ_TOKEN) is needed to ask the server")
	}
	if response.StatusCode != http.StatusOK || json.NewDecoder(io.LimitReader(response.Body, maxAnswer)).Decode(into) != nil {
		return fmt.Errorf("a server that does not know this cluster answers %q", response.Status)
	}
	return nil
}
