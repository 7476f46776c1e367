package synthetic

import (
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rackpulse/rackpulse/internal/fakekube"
)

const (
	podsPerDeployment, podsPerNode, podsPerNamespace = 10, 30, 100
	// revisions is how many ReplicaSets each Deployment has, the old ones included.
	revisions = 5
)

// FillKubernetes gives a server that many pods, with their owners, nodes and namespaces.
// The first pods have the addresses of the groups' members.
func (c Cluster) FillKubernetes(server *fakekube.Server, pods int) {
	for n := range pods {
		pod := c.Pod(n)
		if n%podsPerNamespace == 0 {
			server.Set(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: pod.Namespace, Labels: map[string]string{"team": fmt.Sprint("team-", n/podsPerNamespace%Teams)}}})
		}
		if n%podsPerNode == 0 {
			server.Set(node(n / podsPerNode))
		}
		if n%podsPerDeployment == 0 {
			name, template := pod.Labels["app"], corev1.PodTemplateSpec{Spec: pod.Spec}
			server.Set(&appsv1.Deployment{ObjectMeta: metadata(pod.Namespace, name), Spec: appsv1.DeploymentSpec{Replicas: new(int32(podsPerDeployment)), Template: template}})
			for revision := range revisions {
				set := &appsv1.ReplicaSet{ObjectMeta: metadata(pod.Namespace, name+"-"+templateHash(n, revision)), Spec: appsv1.ReplicaSetSpec{Template: template}}
				set.OwnerReferences = controller("Deployment", name)
				server.Set(set)
			}
		}
		server.Set(pod)
	}
}

// Pod returns a running pod with a sidecar, of about the size that real ones have.
func (c Cluster) Pod(n int) *corev1.Pod {
	app, hash := fmt.Sprintf("order-service-%04d", n/podsPerDeployment), templateHash(n, 0)
	address := fmt.Sprintf("10.%d.%d.%d", 100+n>>16, n>>8&255, n&255)
	if n < c.Groups {
		address = strings.TrimPrefix(memberOf(n, 0).host, "/")
	}
	pod := &corev1.Pod{
		ObjectMeta: metadata(fmt.Sprintf("department-%03d", n/podsPerNamespace), fmt.Sprintf("%s-%s-%05x", app, hash, n)),
		Spec:       corev1.PodSpec{NodeName: nodeName(int(noise(int64(1+n/podsPerNode), int64(n)))), ServiceAccountName: app},
		Status:     corev1.PodStatus{Phase: corev1.PodRunning, PodIP: address, PodIPs: []corev1.PodIP{{IP: address}}, StartTime: &metav1.Time{Time: c.Origin}},
	}
	pod.Labels["app"], pod.Labels["pod-template-hash"], pod.OwnerReferences = app, hash, controller("ReplicaSet", app+"-"+hash)
	for _, name := range []string{app, "envoy"} {
		container := newContainer(name)
		pod.Spec.Containers = append(pod.Spec.Containers, container)
		pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, corev1.ContainerStatus{
			Name: name, Ready: true, Image: container.Image, ImageID: fmt.Sprintf("%s@sha256:%064x", container.Image, n), ContainerID: fmt.Sprintf("containerd://%064x", n),
			State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: *pod.Status.StartTime}},
		})
	}
	for _, kind := range []corev1.PodConditionType{corev1.PodScheduled, corev1.PodInitialized, corev1.PodReadyToStartContainers, corev1.ContainersReady, corev1.PodReady} {
		pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: kind, Status: corev1.ConditionTrue, LastTransitionTime: *pod.Status.StartTime})
	}
	return pod
}

func newContainer(name string) corev1.Container {
	limits := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("500m"), corev1.ResourceMemory: resource.MustParse("1Gi")}
	container := corev1.Container{
		Name: name, Image: "registry.example.com/shop/" + name + ":2.4.1", Ports: []corev1.ContainerPort{{Name: "http", ContainerPort: 8080}},
		Resources:    corev1.ResourceRequirements{Limits: limits, Requests: limits},
		VolumeMounts: []corev1.VolumeMount{{Name: "kube-api-access", MountPath: "/var/run/secrets/kubernetes.io/serviceaccount"}},
	}
	for i := range 20 {
		container.Env = append(container.Env, corev1.EnvVar{Name: fmt.Sprint("APPLICATION_SETTING_", i), Value: "https://dependency.department.svc.cluster.local:8443/v1"})
	}
	return container
}

var managedFields = []metav1.ManagedFieldsEntry{{
	Manager: "kube-controller-manager", FieldsType: "FieldsV1",
	FieldsV1: metav1.NewFieldsV1("{" + strings.Repeat(`"k:{\"name\":\"APPLICATION_SETTING\"}":{".":{},"f:name":{},"f:value":{}},`, 60) + `".":{}}`),
}}

func metadata(namespace, name string) metav1.ObjectMeta {
	m := metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{}, Annotations: map[string]string{}, ManagedFields: managedFields}
	for _, key := range []string{"name", "instance", "version", "component", "part-of", "managed-by"} {
		m.Labels["app.kubernetes.io/"+key], m.Annotations["checksum/"+key] = name, strings.Repeat("f", 64)
	}
	return m
}

func node(n int) *corev1.Node {
	node := &corev1.Node{ObjectMeta: metadata("", nodeName(n))}
	node.Labels[corev1.LabelTopologyZone] = Zone(n)
	node.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: fmt.Sprintf("10.99.%d.%d", n>>8, n&255)}}
	return node
}

func nodeName(n int) string {
	return fmt.Sprintf("ip-10-99-%d-%d.eu-west-1.compute.internal", n>>8, n&255)
}

func templateHash(pod, revision int) string {
	return fmt.Sprintf("%08x%02x", pod/podsPerDeployment, revision)
}

func controller(kind, name string) []metav1.OwnerReference {
	return []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: kind, Name: name, Controller: new(true)}}
}
