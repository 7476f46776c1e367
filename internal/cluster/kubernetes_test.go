package cluster

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"
	"time"
)

func TestIndexingChangesEqualsIndexingEverything(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	describe := func(k *Kubernetes) string { return fmt.Sprint(k.Pods, k.PodsByNode, k.PodsByAddress) } // by pointer
	previous := &Kubernetes{}
	for step := range 200 {
		removed, next, whole := map[*Pod]bool{}, &Kubernetes{}, &Kubernetes{}
		for _, pod := range previous.Pods {
			if random.IntN(10) == 0 {
				removed[pod] = true
			} else {
				whole.Pods = append(whole.Pods, pod)
			}
		}
		for i := range random.IntN(6) {
			next.Pods = append(next.Pods, &Pod{
				Name: fmt.Sprint(random.IntN(20)), Started: time.Unix(int64(step), int64(i)), Node: fmt.Sprint(random.IntN(4)),
				HostNetwork: random.IntN(5) == 0, Addresses: []netip.Addr{netip.AddrFrom4([4]byte{10, 0, 0, byte(random.IntN(12))})},
			})
		}
		whole.Pods = slices.Concat(whole.Pods, next.Pods)
		whole.Index()
		before := describe(previous)
		next.IndexChanges(previous, removed)
		if describe(next) != describe(whole) || describe(previous) != before {
			t.Fatalf("step %d:\n got %s\nwant %s\nfrom %s\n was %s", step, describe(next), describe(whole), describe(previous), before)
		}
		previous = next
	}
}
