//go:build lab

// Package litestream_test runs Rackpulse and the real Litestream as the Helm chart and Compose
// do, but as plain processes. It needs no Kafka.
package litestream_test

import (
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	kubeyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/rackpulse/rackpulse/internal/testkit"
)

const (
	dbPath           = "/data/rackpulse.db"
	rackpulseConfig  = "/etc/rackpulse/rackpulse.yaml"
	litestreamConfig = "/etc/litestream/litestream.yml"
)

var must = testkit.Must

// deployment has the paths that the containers see.
type deployment struct {
	restore, replicate, rackpulse container
	litestreamYAML                string
}

type container struct{ args, env []string }

func fromChart(t *testing.T, r *replica) (d deployment) {
	cmd := exec.CommandContext(t.Context(), "helm", "template", "rackpulse", "../../deploy/helm/rackpulse", "--values=-",
		"--show-only=templates/deployment.yaml", "--show-only=templates/litestream.yaml")
	cmd.Env, cmd.Stderr = []string{"HOME=" + t.TempDir()}, t.Output()
	cmd.Stdin = strings.NewReader(`
configSecret: rackpulse
kubernetes: {enabled: false}
litestream:
  enabled: true
  replica: {url: "webdav://` + r.addr + `/rackpulse", webdav-username: ` + replicaUser + `, webdav-password: "${PASSWORD}"}
  secretEnv: {PASSWORD: {name: replica, key: password}}`)
	rendered, err := cmd.Output()
	must(t, err)

	var workload appsv1.Deployment
	var config corev1.ConfigMap
	objects := kubeyaml.NewYAMLToJSONDecoder(bytes.NewReader(rendered))
	must(t, errors.Join(objects.Decode(&workload), objects.Decode(&config)))
	if err := objects.Decode(new(corev1.ConfigMap)); !errors.Is(err, io.EOF) {
		t.Fatalf("the chart gave a third object: %v", err)
	}
	secrets := map[string]string{"replica/password": replicaPassword}
	convert := func(c corev1.Container) container {
		converted := container{args: c.Args}
		for _, v := range c.Env {
			if v.ValueFrom != nil {
				v.Value = secrets[v.ValueFrom.SecretKeyRef.Name+"/"+v.ValueFrom.SecretKeyRef.Key]
			}
			converted.env = append(converted.env, v.Name+"="+v.Value)
		}
		return converted
	}
	pod := workload.Spec.Template.Spec
	return deployment{convert(pod.InitContainers[0]), convert(pod.InitContainers[1]), convert(pod.Containers[0]), config.Data["litestream.yml"]}
}

func fromCompose(t *testing.T, r *replica) deployment {
	var file struct {
		Services map[string]struct {
			Command     []string
			Environment map[string]string
			Volumes     []string
		}
	}
	must(t, yaml.Unmarshal(readFile(t, "../../docker-compose.litestream.yml"), &file))
	shell := map[string]string{"LITESTREAM_REPLICA_URL": "webdav://" + replicaUser + ":" + replicaPassword + "@" + r.addr + "/rackpulse"}
	convert := func(service string) container {
		converted := container{args: file.Services[service].Command}
		for name, value := range file.Services[service].Environment {
			converted.env = append(converted.env, name+"="+os.Expand(value, func(expression string) string {
				variable, _, _ := strings.Cut(expression, ":")
				return shell[variable]
			}))
		}
		return converted
	}
	config, _, _ := strings.Cut(file.Services["litestream"].Volumes[0], ":"+litestreamConfig)
	d := deployment{convert("restore"), convert("litestream"), convert("rackpulse"), string(readFile(t, "../../"+config))}
	d.rackpulse.args = []string{"--config", rackpulseConfig} // docker-compose.yml also turns sign-in off
	return d
}

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}
