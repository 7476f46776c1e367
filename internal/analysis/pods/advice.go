package pods

import (
	"strings"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// kubectl returns a command that is safe to paste into a shell. A name must follow its kind or
// its flag, so that it cannot be read as a flag itself.
func kubectl(context, namespace string, args ...string) string {
	words := []string{"kubectl"}
	if context != "" {
		words = append(words, "--context", context)
	}
	if namespace != "" {
		words = append(words, "-n", namespace)
	}
	return human.Command(append(words, args...)...)
}

func (w Workload) kubectl(args ...string) string { return kubectl(w.Context, w.Namespace, args...) }

func (w Workload) resource() string { return strings.ToLower(w.Kind) + "/" + w.Name }

func (w Workload) describePod(name, text string) insight.Advice {
	return insight.Advice{Text: text, Command: w.kubectl("describe", "pod/"+name)}
}

// DescribeFailing is the next step for a pod that is failing.
func DescribeFailing(context string, pod *cluster.Pod) insight.Advice {
	w := Workload{context, cluster.WorkloadID{Namespace: pod.Namespace}}
	return w.describePod(pod.Name, "Read the events of "+pod.Name+" to see why it is failing.")
}

// undoOnce is needed because a finding keeps its advice until the group has recovered.
const undoOnce = " Do it only once: a second undo brings this revision back."

func (w Workload) undo(followsBad bool) insight.Advice {
	if followsBad {
		return insight.Advice{
			Text:    "The previous revision was bad too. Find the last good one, and give it to kubectl rollout undo with --to-revision.",
			Command: w.kubectl("rollout", "history", w.resource()),
		}
	}
	return insight.Advice{Text: "Roll back to the previous revision." + undoOnce, Command: w.kubectl("rollout", "undo", w.resource())}
}

// AdviseOnMissedRun returns the next step for a CronJob that has not run.
func (w Workload) AdviseOnMissedRun() []insight.Advice {
	return []insight.Advice{{Text: "See the CronJob's last run, and its events.", Command: w.kubectl("describe", w.resource())}}
}

// DescribePod returns the command that shows the pod at a location, or "" if it has none.
func DescribePod(at *cluster.Location) string {
	if at.Pod == "" {
		return ""
	}
	return kubectl(at.Context, at.Namespace, "describe", "pod/"+at.Pod)
}

// DescribeNode is the first step for trouble on a node.
func DescribeNode(context, node string) insight.Advice {
	return insight.Advice{Text: "See the node's conditions and events.", Command: kubectl(context, "", "describe", "node/"+node)}
}

// Advice returns the next steps after a stop that was not planned.
func (s *Stop) Advice() []insight.Advice {
	switch w := s.Workload; {
	case s.BlamesNode():
		return []insight.Advice{DescribeNode(s.Context, s.Node)}
	case s.Reason == insight.Preempted:
		return []insight.Advice{{
			Text:    "See which pod preempted it. Give the consumer a higher priority class, or add capacity to the cluster.",
			Command: w.kubectl("get", "events", "--field-selector=involvedObject.name="+s.Pod),
		}}
	case s.AfterRollout:
		undo := w.undo(false)
		undo.Text = "If the rollout is the cause, roll back." + undoOnce
		return append(s.inspect(), undo)
	}
	return s.inspect()
}

// inspect returns the steps that show why a container ended.
func (s *Stop) inspect() []insight.Advice {
	args := []string{"logs", "pod/" + s.Pod, "-c", s.Container}
	if s.Restarted {
		args = append(args, "--previous")
	}
	logs := insight.Advice{Text: "Read the log of the container that ended.", Command: s.Workload.kubectl(args...)}
	if s.Reason == insight.OOMKilled {
		return []insight.Advice{s.Workload.describePod(s.Pod, "Check the pod's memory limit. Raise it, or have the consumer keep fewer records in memory."), logs}
	}
	return []insight.Advice{logs, s.Workload.describePod(s.Pod, "The pod's events show whether a failed liveness probe ended it.")}
}
