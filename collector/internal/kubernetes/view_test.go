package kubernetes

import (
	"fmt"
	"testing"
)

// BenchmarkView is the work of a cycle in which a pod has changed.
func BenchmarkView(b *testing.B) {
	c := newWatchedCluster(&server{}, Config{})
	for i := range 20_000 {
		set := fmt.Sprintf("order-service-%d-7d9f", i/10)
		full := runningPod(ownedBy("ReplicaSet", set, named(fmt.Sprint("department-", i/100), fmt.Sprint(set, "-", i), "pod-template-hash", "7d9f")), fmt.Sprintf("10.0.%d.%d", i>>8, i&255))
		full.Spec.NodeName = fmt.Sprint("node-", i%667)
		c.byScope[scope{pods, ""}].objects[key{full.Namespace, full.Name}] = c.config.keepPod(full)
	}
	c.view = c.build()
	b.ReportAllocs()
	for b.Loop() {
		full := runningPod(named("department-0", "restarting"), "10.1.0.0")
		c.byScope[scope{pods, ""}].objects[key{full.Namespace, full.Name}] = c.config.keepPod(full)
		c.view = c.build()
	}
}
