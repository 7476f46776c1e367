package bench

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rackpulse/rackpulse/internal/fakekube"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/lab/internal/product"
	"github.com/rackpulse/rackpulse/lab/internal/synthetic"
)

const (
	// UsualPods is the number of pods that the target is set for.
	UsualPods = 20_000

	podCycles = 12
	// restartsPerCycle makes every cycle index the pods anew.
	restartsPerCycle = 20
)

// PodCosts compares processes that collected from the cluster at the same time, each
// from an empty database.
type PodCosts struct {
	With, Without Cost // the Kubernetes source
	Baseline      Cost // of the other binary, if one is given
	PodBytes      int  // of one pod in protobuf
}

func (r run) measurePods(ctx context.Context) (*PodCosts, error) {
	r.Cycles = podCycles
	kubernetes, err := fakekube.Start()
	if err != nil {
		return nil, err
	}
	defer kubernetes.Close()
	r.cluster.FillKubernetes(kubernetes, r.Pods)
	if err := kubernetes.WriteKubeconfig(r.path("kubeconfig")); err != nil {
		return nil, err
	}

	c := PodCosts{PodBytes: r.cluster.Pod(0).Size()}
	running, ctx := errgroup.WithContext(ctx) // which Wait cancels
	go r.restartPods(ctx, kubernetes)
	running.Go(func() (err error) { c.With, err = r.measureFresh(ctx, "", r.path("kubeconfig")); return })
	running.Go(func() (err error) { c.Without, err = r.measureFresh(ctx, "", ""); return })
	if r.Baseline != "" {
		running.Go(func() (err error) { c.Baseline, err = r.measureFresh(ctx, r.Baseline, ""); return })
	}
	if err := running.Wait(); err != nil {
		return nil, err
	}
	return &c, nil
}

func (r *run) restartPods(ctx context.Context, kubernetes *fakekube.Server) {
	for n := 0; sleep(ctx, r.Interval/restartsPerCycle) == nil; n++ {
		pod := r.cluster.Pod(r.Pods - 1 - n%r.Pods)
		pod.Status.ContainerStatuses[0].RestartCount = int32(1 + n/r.Pods)
		kubernetes.Set(pod)
	}
}

// measureFresh takes an empty binary for this module's, and an empty kubeconfig for none.
func (r *run) measureFresh(ctx context.Context, binary, kubeconfig string) (cost Cost, err error) {
	kafka, err := r.serveMetered()
	if err != nil {
		return cost, err
	}
	defer kafka.Close()
	yaml := r.configuration(kafka.Addr(), features{})
	if kubeconfig != "" {
		yaml += fmt.Sprintf("kubernetes: {kubeconfig: %q}\n", kubeconfig)
	}
	server, err := product.Start(ctx, product.Config{Binary: binary, YAML: yaml, Dir: r.dir})
	if err != nil {
		return cost, err
	}
	defer func() { err = errors.Join(err, server.Close()) }()
	if kubeconfig != "" {
		if err := r.awaitPods(ctx, server); err != nil {
			return cost, err
		}
		for len(kafka.cycles) > 0 { // the first list is no part of a cycle
			<-kafka.cycles
		}
	}
	cost, err = r.meter(ctx, kafka, server.PID(), nil)
	if err != nil {
		return cost, err
	}
	if kubeconfig != "" {
		err = r.awaitPods(ctx, server)
	}
	return cost, errors.Join(err, r.awaitFullCollection(ctx, server, features{}))
}

func (r *run) awaitPods(ctx context.Context, server *product.Server) error {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	for {
		err := r.checkPods(ctx, server)
		if err == nil || sleep(ctx, r.Interval) != nil {
			return err
		}
	}
}

// checkPods fails unless all pods are watched and a member has its own.
func (r *run) checkPods(ctx context.Context, server *product.Server) error {
	sources, err := server.Sources(ctx)
	if err != nil {
		return err
	}
	all := "Watching " + human.Count(r.Pods, "pod")
	if !slices.ContainsFunc(sources, func(s product.Source) bool { return s.State == "ok" && strings.HasPrefix(s.Detail, all) }) {
		return fmt.Errorf("no source says %q: %+v", all, sources)
	}
	group, err := server.Group(ctx, synthetic.GroupName(0))
	if err == nil && (len(group.Members) == 0 || group.Members[0].Labels.Pod != r.cluster.Pod(0).Name) {
		return fmt.Errorf("a member has no pod, or the wrong one: %+v", group.Members)
	}
	return err
}
