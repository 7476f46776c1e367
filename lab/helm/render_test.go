//go:build lab

// Package helm_test checks the chart with the real helm, API server and binary. It needs no Kafka.
package helm_test

import (
	"flag"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rackpulse/rackpulse/internal/testkit"
)

const (
	chart    = "../../deploy/helm/rackpulse"
	manifest = "../../deploy/kubernetes.yaml"
)

const manifestHeader = `# An example for those without Helm. It needs the image in your registry, and a Secret
# named rackpulse that holds rackpulse.yaml, with sign-in, and the files that it names.
# Outside the namespace "default", change the ClusterRoleBinding's. See docs/install.md.
#
# Generated from the chart by: go test -tags lab ./lab/helm -run TestManifest -update

`

var (
	update = flag.Bool("update", false, "rewrite deploy/kubernetes.yaml")
	must   = testkit.Must
)

// render runs helm template, which contacts no cluster.
func render(t *testing.T, values string) (string, error) {
	cmd := exec.CommandContext(t.Context(), "helm", "template", "rackpulse", chart, "--namespace=default", "--values=-")
	cmd.Env, cmd.Stdin = []string{"HOME=" + t.TempDir()}, strings.NewReader(values)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func TestManifestComesFromTheChart(t *testing.T) {
	values, err := os.ReadFile("../../deploy/helm/kubernetes.values.yaml")
	must(t, err)
	rendered, err := render(t, string(values))
	if err != nil {
		t.Fatal(err, rendered)
	}
	want := manifestHeader + regexp.MustCompile(`(?m)\A---\n|^# Source: .*\n|^\n`).ReplaceAllString(rendered, "")
	if *update {
		must(t, os.WriteFile(manifest, []byte(want), 0o644))
	}
	got, err := os.ReadFile(manifest)
	must(t, err)
	if diff := cmp.Diff(want, string(got)); diff != "" {
		t.Errorf("run this test with -update (-chart +manifest):\n%s", diff)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	const brokers = "brokers: kafka:9092\n"
	const replica = brokers + "litestream:\n  enabled: true\n  replica: "
	for values, want := range map[string]string{
		"":                             "--set brokers=",
		"borkers: kafka:9092":          "borkers",
		brokers + "replicaCount: 2":    "replicaCount",
		brokers + "image: {tag: 1.10}": "/image/tag",
		brokers + "ingress: {enabled: true, host: a.example}":                    "needs a sign-in",
		brokers + "service: {type: LoadBalancer}":                                "needs a sign-in",
		brokers + "service: {type: NodePort}\nconfig: {tokens: {scope: ingest}}": "needs a sign-in",
		brokers + "ingress: {enabled: true}\nconfig: {allow_anonymous: true}":    "ingress.host",
		brokers + "serviceMonitor: {enabled: true}":                              "secretEnv.RACKPULSE_READ_TOKEN",
		brokers + "env: {RACKPULSE_READ_TOKEN: abc}":                             "secretEnv.RACKPULSE_READ_TOKEN",
		brokers + "env: {KAFKA_PASSWORD: abc}":                                   "secretEnv.KAFKA_PASSWORD",
		brokers + "secretEnv: {RACKPULSE_READ_TOKEN: abc}":                       "want object",
		brokers + "config: {listen: ':80'}":                                      "service.port",
		brokers + "config: {interval: 5s}\nconfigSecret: mine":                   "cannot go with configSecret",
		brokers + "config: {kubernetes: {namespaces: [a]}}":                      "also limits the rights",
		brokers + "rbac: {clusterRole: false}":                                   "kubernetes.namespaces",
		brokers + "serviceAccount: {create: false}":                              "serviceAccount.name",

		replica + "{}":             "litestream.replica.url",
		replica + "{url: /backup}": "lost with the pod",
		replica + "{url: s3://a/b, secret-access-key: c}":              "secret-access-key holds a secret",
		replica + "{url: 'sftp://a:b@c/d'}":                            "url holds a secret",
		replica + "{url: s3://a/b}\n  env: {AWS_SECRET_ACCESS_KEY: c}": "litestream.secretEnv.AWS_SECRET_ACCESS_KEY",
		replica + "{url: s3://a/b}\nconfig: {db: other.db}":            "remove config.db",
	} {
		if out, err := render(t, values); err == nil || !strings.Contains(out, want) {
			t.Errorf("with the values\n%s\ngot %.300s\nwant an error with %q", values, out, want)
		}
	}
}

// With --reuse-values, an upgrade does not get the defaults that the chart has gained.
func TestValuesOfAnEarlierChartRender(t *testing.T) {
	_, err := render(t, "{brokers: kafka, litestream: null}")
	must(t, err)
}
