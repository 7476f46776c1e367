package product

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

// ErrNotFound is wrapped in the error for a 404, such as for a group not yet collected.
var ErrNotFound = errors.New("not found")

// Client reads one cluster from the API. Methods that return lists read every page.
type Client struct {
	URL     string // as in http://127.0.0.1:8080
	Cluster string
	Token   string // a read token, if the server wants one
}

// Get returns the body of any route or page. Any status other than 200 is an error.
func (c *Client) Get(ctx context.Context, path string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.URL+path, nil)
	if err != nil {
		return nil, err
	}
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	switch {
	case err != nil:
		return nil, fmt.Errorf("GET %s: %w", path, err)
	case response.StatusCode == http.StatusNotFound:
		return nil, fmt.Errorf("GET %s: %w: %.200s", path, ErrNotFound, body)
	case response.StatusCode != http.StatusOK:
		return nil, fmt.Errorf("GET %s: %s: %.200s", path, response.Status, body)
	}
	return body, nil
}

// Clusters returns every cluster that the server watches.
func (c *Client) Clusters(ctx context.Context) ([]Cluster, error) {
	return list[Cluster](ctx, c, "/api/v1/clusters", "clusters", url.Values{})
}

// Groups returns a row for each group.
func (c *Client) Groups(ctx context.Context) ([]GroupRow, error) {
	return list[GroupRow](ctx, c, c.route("groups"), "groups", url.Values{})
}

// Group returns one group in full.
func (c *Client) Group(ctx context.Context, name string) (Group, error) {
	return object[Group](ctx, c, c.route("group"), url.Values{"name": {name}})
}

// Brokers returns the brokers by id.
func (c *Client) Brokers(ctx context.Context) ([]Broker, error) {
	return list[Broker](ctx, c, c.route("brokers"), "brokers", url.Values{})
}

// Batching returns a row for each topic that is not internal.
func (c *Client) Batching(ctx context.Context) ([]Batching, error) {
	return list[Batching](ctx, c, c.route("batching"), "topics", url.Values{})
}

// Sources returns the state of each data source.
func (c *Client) Sources(ctx context.Context) ([]Source, error) {
	return list[Source](ctx, c, c.route("sources"), "sources", url.Values{})
}

// OpenFindings returns a group's open findings, or all open findings if group is empty.
func (c *Client) OpenFindings(ctx context.Context, group string) ([]Finding, error) {
	return list[Finding](ctx, c, c.route("findings"), "findings", byGroup(group))
}

// Findings is like OpenFindings, but includes those that ended in the last 24 hours.
func (c *Client) Findings(ctx context.Context, group string) ([]Finding, error) {
	query := byGroup(group)
	query.Set("state", "all")
	return list[Finding](ctx, c, c.route("findings"), "findings", query)
}

// Events returns the last 24 hours' events, newest first: a group's and the
// cluster-wide ones, or all if group is empty.
func (c *Client) Events(ctx context.Context, group string) ([]Event, error) {
	return list[Event](ctx, c, c.route("events"), "events", byGroup(group))
}

// Cost returns the last 24 hours' traffic, with the 1,000 most expensive groups.
func (c *Client) Cost(ctx context.Context) (Cost, error) {
	return object[Cost](ctx, c, c.route("cost"), url.Values{"limit": {pageSize}})
}

// AwaitCollection returns the cluster once its figures were collected after a time.
func (c *Client) AwaitCollection(ctx context.Context, after time.Time) (Cluster, error) {
	for {
		clusters, err := c.Clusters(ctx)
		if err != nil {
			return Cluster{}, err
		}
		for _, cluster := range clusters {
			if cluster.Name == c.Cluster && cluster.CollectedAt.After(after) {
				return cluster, nil
			}
		}
		select {
		case <-ctx.Done():
			return Cluster{}, fmt.Errorf("wait for a collection after %s: %w", after.Format(time.TimeOnly), ctx.Err())
		case <-time.After(100 * time.Millisecond):
		}
	}
}

const pageSize = "1000"

func (c *Client) route(name string) string { return "/api/v1/clusters/" + c.Cluster + "/" + name }

func byGroup(group string) url.Values {
	if group == "" {
		return url.Values{}
	}
	return url.Values{"group": {group}}
}

func object[T any](ctx context.Context, c *Client, path string, query url.Values) (T, error) {
	var answer T
	body, err := c.Get(ctx, path+"?"+query.Encode())
	if err != nil {
		return answer, err
	}
	if err := json.Unmarshal(body, &answer); err != nil {
		return answer, fmt.Errorf("GET %s: %w", path, err)
	}
	return answer, nil
}

// list reads every page of the array that a route returns under key.
func list[T any](ctx context.Context, c *Client, path, key string, query url.Values) ([]T, error) {
	var all []T
	query.Set("limit", pageSize)
	for {
		query.Set("offset", strconv.Itoa(len(all)))
		fields, err := object[map[string]json.RawMessage](ctx, c, path, query)
		if err != nil {
			return nil, err
		}
		var page []T
		var total int
		if err := errors.Join(json.Unmarshal(fields[key], &page), json.Unmarshal(fields["total"], &total)); err != nil {
			return nil, fmt.Errorf("GET %s: read %q and \"total\": %w", path, key, err)
		}
		all = append(all, page...)
		if len(page) == 0 || len(all) >= total {
			return all, nil
		}
	}
}
