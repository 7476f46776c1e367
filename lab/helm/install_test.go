//go:build lab

package helm_test

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/bcrypt"

	"github.com/rackpulse/rackpulse/lab/internal/kubernetes"
	"github.com/rackpulse/rackpulse/lab/internal/proc"
	"github.com/rackpulse/rackpulse/lab/internal/product"
)

const (
	password  = "a long enough password"
	readToken = "0123456789abcdef0123"
)

var (
	workloadRights = []string{"cronjobs.batch", "deployments.apps", "jobs.batch", "pods", "replicasets.apps", "statefulsets.apps"}
	clusterRights  = []string{"namespaces", "nodes"}
	allRights      = slices.Concat(workloadRights, clusterRights)
)

func TestInstall(t *testing.T) {
	_, err := product.Build()
	must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	cluster, err := kubernetes.Start(ctx, kubernetes.Config{Dir: t.TempDir(), Controllers: true})
	must(t, err)
	defer cluster.Close()
	brokers, err := proc.FreeAddr(ctx)
	must(t, err)

	for namespace, test := range map[string]func(release){
		"only-brokers": testOnlyBrokers,
		"namespaced":   testNamespaced,
		"shared":       testShared,
		"source-off":   testSourceOff,
		"replicated":   testReplicated,
		"default":      testManifestUpgrade,
	} {
		t.Run(namespace, func(t *testing.T) {
			// The API server refuses any pod there that falls short of the strictest standard.
			must(t, cluster.Apply(ctx, fmt.Sprintf(`
apiVersion: v1
kind: Namespace
metadata: {name: %s, labels: {pod-security.kubernetes.io/enforce: restricted}}`, namespace)))
			test(release{cluster, t, ctx, namespace, brokers})
		})
	}
}

func testOnlyBrokers(r release) {
	notes := r.helm("install", "rackpulse", chart, "--set", "brokers="+r.brokers)
	r.contains("the notes", notes, "kubectl --namespace only-brokers port-forward deployment/rackpulse 8080")
	r.hasRights("kube-system", allRights)
	r.isRefused("get", "secrets")
	r.isRefused("get", "configmap/rackpulse")
	r.isRefused("create", "configmap", "new")
	r.isRefused("delete", "deployment/rackpulse")
	r.isRefused("scale", "deployment/rackpulse", "--replicas=0")

	pod := r.pod()
	container := r.container(pod)
	if services := r.kubectl("get", "services", "--output=name"); services != "" || !slices.Contains(container.Args, "--listen=127.0.0.1:8080") {
		r.t.Errorf("with no sign-in, it has the arguments %q and the services %q", container.Args, services)
	}
	server := r.start(container)
	r.answers(server, "localhost:8080", "/api/v1/clusters", http.StatusOK)

	spec, err := pod.Get(r.ctx)
	must(r.t, err)
	probe := slices.Clone(spec.Spec.Containers[0].LivenessProbe.Exec.Command)
	for i := range probe {
		probe[i] = strings.Replace(probe[i], "http://127.0.0.1:8080", server.URL, 1)
	}
	must(r.t, exec.CommandContext(r.ctx, probe[0], probe[1:]...).Run())

	// A new config stops the old pod before it starts another.
	must(r.t, r.AddNode(r.ctx, kubernetes.Node{Name: "node", Address: nodeAddress}))
	must(r.t, pod.Run(r.ctx, "node"))
	r.helm("upgrade", "rackpulse", chart, "--reuse-values", "--set", "config.interval=5s")
	_, err = r.AwaitTerminating(r.ctx, r.namespace, "")
	must(r.t, err)
	if pods := strings.Fields(r.kubectl("get", "pods", "--output=name")); len(pods) != 1 {
		r.t.Errorf("%q would share the database", pods)
	}
	must(r.t, pod.Delete(r.ctx))
	r.pod()

	r.helm("uninstall", "rackpulse")
	r.kubectl("get", "persistentvolumeclaim/rackpulse")
}

func testNamespaced(r release) {
	r.helm("install", "rackpulse", chart, "--set", "brokers={"+r.brokers+","+r.brokers+"}", "--set", "kubernetes.namespaces={kube-public}")
	r.hasRights("kube-public", allRights)
	r.hasRights("kube-system", clusterRights)
	r.contains("the config", r.kubectl("get", "configmap/rackpulse", "--output=jsonpath={.data}"), "kube-public")
	r.container(r.pod())

	r.helm("upgrade", "rackpulse", chart, "--reuse-values", "--set", "rbac.clusterRole=false")
	r.hasRights("kube-public", workloadRights)
	r.hasRights("kube-system", nil)
}

func testShared(r release) {
	hash, err := bcrypt.GenerateFromPassword([]byte(password), bcrypt.MinCost)
	must(r.t, err)
	r.kubectl("create", "secret", "generic", "sign-in", "--from-literal=admin="+string(hash), "--from-literal=read="+readToken)
	r.kubectl("create", "--filename=testdata/servicemonitors.yaml")
	r.kubectl("wait", "--for=condition=Established", "--filename=testdata/servicemonitors.yaml")
	notes := r.helm("install", "rackpulse", chart, "--values=testdata/shared.yaml", "--set", "brokers="+r.brokers)
	r.contains("the notes", notes, "open https://tools.example.com/rackpulse")
	r.contains("the Ingress's backend", r.kubectl("get", "ingress/rackpulse", "--output=jsonpath={..backend.service}"), `{"name":"rackpulse","port":{"name":"http"}}`)
	r.contains("the ServiceMonitor's token", r.kubectl("get", "servicemonitor/rackpulse", "--output=jsonpath={..credentials}"), `{"key":"read","name":"sign-in"}`)

	server := r.start(r.container(r.pod()))
	for _, host := range []string{"tools.example.com", "rackpulse:8080", "rackpulse.shared.svc:8080", "also.example.com"} {
		r.answers(server, host, "/api/v1/clusters", http.StatusUnauthorized)
		r.answers(server, host, "/sign-in", http.StatusOK)
	}
	r.answers(server, "other.example.com", "/sign-in", http.StatusMisdirectedRequest)
	r.answers(server, "10.1.2.3:8080", "/healthz", http.StatusOK)
	_, err = server.Get(r.ctx, "/metrics") // with the token
	must(r.t, err)

	form := url.Values{"name": {"admin"}, "password": {password}}
	request, err := http.NewRequestWithContext(r.ctx, http.MethodPost, server.URL+"/sign-in", strings.NewReader(form.Encode()))
	must(r.t, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if status := r.status(request); status != http.StatusSeeOther {
		r.t.Errorf("signing in got %d", status)
	}
}

// testReplicated shows that the pod is admitted. lab/litestream runs its containers.
func testReplicated(r release) {
	r.helm("install", "rackpulse", chart, "--set", "brokers="+r.brokers+",litestream.enabled=true,litestream.replica.url=webdav://127.0.0.1:1/a,litestream.secrets={keys}")
	users := r.kubectl("get", "pod", r.pod().Name, "--output=jsonpath={.spec.initContainers[*].securityContext.runAsUser}")
	r.contains("the users of Litestream's containers", users, "10001 10001")
}

func testSourceOff(r release) {
	r.helm("install", "rackpulse", chart, "--set", "brokers="+r.brokers+",kubernetes.enabled=false,persistence.enabled=false")
	r.hasRights(r.namespace, nil)
	pod := r.pod()
	if args := r.container(pod).Args; slices.Contains(args, "--kubernetes") {
		r.t.Errorf("the arguments are %q", args)
	}
	r.contains("automountServiceAccountToken", r.kubectl("get", "pod", pod.Name, "--output=jsonpath={.spec.automountServiceAccountToken}"), "false")
}

// The manifest must apply over the released one, and run with the same Secret.
func testManifestUpgrade(r release) {
	r.kubectl("create", "secret", "generic", "rackpulse", "--from-literal=read.token="+readToken,
		"--from-literal=rackpulse.yaml={clusters: [{brokers: "+r.brokers+"}], tokens: [{scope: read, token_file: read.token}]}")
	r.kubectl("apply", "--filename=testdata/released.yaml")
	r.pod()
	r.kubectl("apply", "--filename="+manifest)
	r.hasRights("kube-system", allRights)
	pod, err := r.AwaitPending(r.ctx, r.namespace, "app.kubernetes.io/instance")
	must(r.t, err)
	r.answers(r.start(r.container(pod)), "localhost", "/api/v1/clusters", http.StatusUnauthorized)
}
