package attribution

import (
	"slices"
	"strings"

	"github.com/rackpulse/rackpulse/internal/cluster"
)

// proxyNames holds the owners and names of images that pass on other pods' connections or metrics.
var proxyNames = []string{
	"envoy", "envoyproxy", "proxyv2", "haproxy", "haproxytech", "nginx", "nginxinc", "ingress-nginx", "traefik",
	"kroxylicious", "kafka-proxy", "conduktor-gateway", "alloy", "pushgateway", "otel-collector", "aws-otel-collector",
	"opentelemetry-collector", "opentelemetry-collector-contrib", "opentelemetry-collector-k8s", "splunk-otel-collector",
}

// onlyProxies reports whether a pod runs nothing but proxies, so that what comes from its
// address belongs to other pods. An application with a proxy as its sidecar does not count.
func onlyProxies(pod *cluster.Pod) bool {
	return len(pod.Images) > 0 && !slices.ContainsFunc(pod.Images, func(image string) bool { return !isProxy(image) })
}

// isProxy compares whole parts of the image's path, since "nginx-log-reader" is an application.
func isProxy(image string) bool {
	path, _, _ := strings.Cut(image, "@")
	for part := range strings.SplitSeq(path, "/") {
		name, _, _ := strings.Cut(part, ":")
		if slices.Contains(proxyNames, name) {
			return true
		}
	}
	return false
}

// SharedAddresses finds the addresses of NAT gateways and proxies: those that Kafka
// sees for several pods, or for several processes whose own addresses differ.
func SharedAddresses(clients map[*cluster.Member]*cluster.Client) map[string]bool {
	const several = 3
	behind, shared := map[string][]string{}, map[string]bool{}
	for m, client := range clients {
		origin := client.Labels.Pod
		if origin == "" && len(client.Hosts) > 0 && !slices.Contains(client.Hosts, m.Host) {
			origin = client.Hosts[0]
		}
		if origin != "" && !shared[m.Host] && !slices.Contains(behind[m.Host], origin) {
			behind[m.Host] = append(behind[m.Host], origin)
			shared[m.Host] = len(behind[m.Host]) >= several
		}
	}
	return shared
}
