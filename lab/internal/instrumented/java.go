package instrumented

import (
	"context"
	_ "embed"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/rackpulse/rackpulse/lab/internal/cache"
	"github.com/rackpulse/rackpulse/lab/internal/proc"
)

const (
	heapMiB   = 256
	jmxAgent  = "jmx_prometheus_javaagent"
	otelAgent = "opentelemetry-javaagent"
	// jmxConfig is the one in docs/client-metrics.md.
	jmxConfig = `includeObjectNames: ["kafka.consumer:*", "kafka.producer:*"]`
)

var libraries = []cache.Artifact{
	{Group: "org.apache.kafka", Name: "kafka-clients", Version: "4.4.0"},
	{Group: "org.slf4j", Name: "slf4j-simple", Version: "1.7.36"},
	{Group: "io.micrometer", Name: "micrometer-registry-prometheus", Version: "1.18.0"},
	{Group: "io.prometheus.jmx", Name: jmxAgent, Version: "1.0.1"},
	{Group: "io.opentelemetry.javaagent", Name: otelAgent, Version: "2.34.0"},
}

//go:embed App.java
var appSource string

// building stops applications that start together from all filling an empty cache.
var building sync.Mutex

// buildJava returns the application's class path, and the agents' jars by name.
func buildJava(ctx context.Context) (classpath []string, agents map[string]string, err error) {
	building.Lock()
	defer building.Unlock()
	jars, err := cache.Jars(ctx, "instrumented-libraries", libraries...)
	if err != nil {
		return nil, nil, err
	}
	agents = map[string]string{}
	jars = slices.DeleteFunc(jars, func(jar string) bool {
		for _, agent := range []string{jmxAgent, otelAgent} {
			if strings.HasPrefix(filepath.Base(jar), agent) {
				agents[agent] = jar
				return true
			}
		}
		return false
	})
	classes, err := cache.Classes(ctx, "App", appSource, jars)
	return append(jars, classes), agents, err
}

func javaCommands(ctx context.Context, spec Spec, dir string) ([]*exec.Cmd, error) {
	classpath, agents, err := buildJava(ctx)
	if err != nil {
		return nil, err
	}
	args := []string{"-Djava.io.tmpdir=" + dir}
	switch spec.Method {
	case Micrometer:
		_, port, err := net.SplitHostPort(spec.MetricsAddr)
		if err != nil {
			return nil, err
		}
		args = append(args, "-Dmicrometer.port="+port)
	case JMXExporter:
		config := filepath.Join(dir, "jmx.yaml")
		if err := os.WriteFile(config, []byte(jmxConfig), 0o600); err != nil {
			return nil, err
		}
		args = append(args, fmt.Sprintf("-javaagent:%s=%s:%s", agents[jmxAgent], spec.MetricsAddr, config))
	case OpenTelemetry:
		args = append(args, "-javaagent:"+agents[otelAgent],
			"-Dotel.exporter.otlp.metrics.endpoint="+spec.IngestURL+"/v1/metrics",
			"-Dotel.metric.export.interval=2000",
			"-Dotel.traces.exporter=none", "-Dotel.logs.exporter=none",
			// The remaining options only speed up the start and turn off cloud metadata lookups.
			"-Dotel.instrumentation.common.default-enabled=false", "-Dotel.instrumentation.kafka.enabled=true",
			"-Dotel.resource.providers.aws.enabled=false", "-Dotel.resource.providers.azure.enabled=false",
			"-Dotel.resource.providers.gcp.enabled=false")
	}
	protocol := "classic"
	if spec.KIP848 {
		protocol = "consumer"
	}
	args = slices.Concat(args, []string{"App", spec.Bootstrap, spec.Topic, spec.Group, protocol, spec.Rack}, spec.ClientIDs)
	return []*exec.Cmd{proc.Java(context.WithoutCancel(ctx), heapMiB, classpath, args...)}, nil
}
