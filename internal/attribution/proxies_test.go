package attribution

import "testing"

func TestAnImageIsAProxyOnlyByAWholeName(t *testing.T) {
	for image, want := range map[string]bool{
		"nginx":                                   true,
		"registry.example.com:5000/haproxy:3.0":   true,
		"envoyproxy/envoy-distroless:v1.31":       true,
		"otel/opentelemetry-collector-contrib:1":  true,
		"mirror.example.com/istio/proxyv2@sha256": true,
		"shop/nginx-log-reader:2":                 false,
		"shop/billing:2.1-nginx":                  false,
		"haproxy.example.com/shop/billing":        false,
	} {
		if got := isProxy(image); got != want {
			t.Errorf("%s: got %t", image, got)
		}
	}
}
