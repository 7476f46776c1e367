package scrape

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/rackpulse/rackpulse/collector/internal/clientmetrics"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/textfile"
)

// targetGroup is one item of a file_sd file.
type targetGroup struct {
	Targets []string          `json:"targets" yaml:"targets"`
	Labels  map[string]string `json:"labels"  yaml:"labels"`
}

const targetFileShape = `a list such as [{"targets": ["app-1:9404"], "labels": {"zone": "a"}}]`

// parseTargetFile reads Prometheus's file_sd format, in JSON or YAML, and drops repeats.
// It names a bad target by position, since it may hold a password.
func parseTargetFile(content []byte) (endpoints []Endpoint, skipped []string, err error) {
	groups, err := decodeGroups(content)
	if err != nil {
		return nil, nil, err
	}
	list := newEndpointList(cluster.ScrapeFeed)
	for i, group := range groups {
		if group.Targets == nil {
			skipped = append(skipped, fmt.Sprintf(`Skipped item %d: it has no "targets".`, i+1))
		}
		var labels clientmetrics.Labels
		for _, name := range slices.Sorted(maps.Keys(group.Labels)) {
			labels.Set([]byte(name), []byte(strings.TrimSpace(group.Labels[name])))
		}
		for j, address := range group.Targets {
			if u, ok := group.url(strings.TrimSpace(address)); ok {
				list.add(u, labels)
			} else {
				skipped = append(skipped, fmt.Sprintf("Skipped target %d of item %d: it is not HOST:PORT, reached by http or https.", j+1, i+1))
			}
		}
	}
	return list.endpoints, skipped, nil
}

// decodeGroups tries JSON first: YAML covers most of it, but not every escape.
func decodeGroups(content []byte) ([]targetGroup, error) {
	text, err := textfile.Decode(content)
	if err != nil {
		return nil, err
	}
	var fromJSON, fromYAML []targetGroup
	if json.Unmarshal([]byte(text), &fromJSON) == nil {
		return fromJSON, nil
	}
	var document yaml.Node
	err = yaml.Unmarshal([]byte(text), &document)
	if err == nil {
		if err := textfile.CheckAliases(maxFileBytes, &document); err != nil {
			return nil, err
		}
		err = document.Decode(&fromYAML)
	}
	if wrong, ok := errors.AsType[*yaml.TypeError](err); ok {
		line, _, _ := strings.Cut(wrong.Errors[0], ":")
		return nil, fmt.Errorf("%s does not fit %s", line, targetFileShape)
	}
	switch {
	case err != nil && strings.Contains(text, "```"):
		return nil, errors.New("it has a Markdown fence in it")
	case err != nil && strings.HasPrefix(text, "-") && strings.Contains(text, "\n\t"):
		return nil, errors.New("it is indented with tabs, and YAML needs spaces")
	case err != nil:
		return nil, fmt.Errorf("it is neither JSON nor YAML (%.200s)", strings.TrimPrefix(err.Error(), "yaml: "))
	case fromYAML == nil: // a file is briefly empty while it is rewritten
		return nil, errors.New("it is empty; to list no targets, write []")
	}
	return fromYAML, nil
}

func (g targetGroup) url(address string) (*url.URL, bool) {
	if !strings.Contains(address, "://") {
		address = cmp.Or(strings.TrimSpace(g.Labels["__scheme__"]), "http") + "://" + address
	}
	u, err := parseURL(address)
	if err != nil {
		return nil, false
	}
	if u.Path == "" {
		u.Path = "/" + strings.TrimPrefix(cmp.Or(strings.TrimSpace(g.Labels["__metrics_path__"]), "metrics"), "/")
	}
	query := u.Query()
	for name, value := range g.Labels {
		if parameter, ok := strings.CutPrefix(name, "__param_"); ok {
			query.Set(parameter, value)
		}
	}
	u.RawQuery = query.Encode()
	return u, true
}
