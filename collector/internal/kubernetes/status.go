package kubernetes

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/rackpulse/rackpulse/collector/internal/connect"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
)

// renewalGrace is how long a watch may take to be renewed, or to list again, before the
// source counts as failed.
const renewalGrace = 15 * time.Second

// StatusOff is the status of a collector that has no Kubernetes source.
var StatusOff = cluster.SourceStatus{
	Source: cluster.SourceKubernetes, State: cluster.SourceOff,
	Detail: "Kubernetes is not watched. Watching it would show each member's pod, service, team and zone, and whether a member left because of an OOM kill or a rollout.",
	Remedy: "If your clients run on Kubernetes, start Rackpulse with --kubernetes inside that cluster, or with --kubeconfig FILE outside it.",
}

func (c *watchedCluster) status(now time.Time) cluster.KubernetesStatus {
	status := cluster.KubernetesStatus{Context: c.server.context, State: cluster.SourceFailed}
	var failure error
	for _, w := range c.watchers {
		failure = cmp.Or(failure, w.err)
		if w.refusal != nil {
			status.User = cmp.Or(status.User, refusedUser(w.refusal))
			status.Missing = append(status.Missing, cluster.KubernetesRight{Group: w.resource.group, Resource: w.resource.name, Namespace: w.namespace})
		}
	}
	switch behind := now.Sub(c.view.At); {
	case failure != nil && behind > 0:
		status.Detail, status.Remedy = c.explain(failure)
		status.Detail += c.age(now)
	case !c.mayReadPods():
		status.Detail = "Rackpulse has no right to list and watch pods." + c.age(now)
		status.Remedy = "Add the RBAC rules that are missing."
		if len(c.config.Namespaces) == 0 {
			status.Remedy += " If it has rights in some namespaces only, list those under kubernetes.namespaces."
		}
	case c.view.At.IsZero():
		status.State, status.Detail = cluster.SourcePartial, "Rackpulse is still loading its first lists of objects from the API server."
	case behind > renewalGrace:
		status.Detail, status.Remedy = "A watch has ended, and the API server has not renewed it."+c.age(now), checkServer
	default:
		status.State, status.Detail = cluster.SourceOK, c.describe()
		if len(status.Missing) > 0 {
			status.State, status.Remedy = cluster.SourcePartial, "Add the RBAC rules that are missing."
		}
	}
	return status
}

func (c *watchedCluster) age(now time.Time) string {
	if c.view.At.IsZero() {
		return ""
	}
	return fmt.Sprintf(" The data about pods is %s old.", human.Duration(now.Sub(c.view.At)))
}

// describe says what is watched, and what is lost with each missing right.
func (c *watchedCluster) describe() string {
	var running, live int
	for _, p := range c.view.Pods {
		if p.Ended.IsZero() {
			running++
		}
	}
	for _, n := range c.view.Nodes {
		if n.Deleted.IsZero() {
			live++
		}
	}
	watched := human.Count(running, "pod")
	if len(c.config.Namespaces) > 0 {
		watched += " in " + human.Count(len(c.config.Namespaces), "namespace")
	}
	if !c.byScope[scope{nodes, ""}].refused {
		watched += " and " + human.Count(live, "node")
	}
	sentences := []string{"Watching " + watched + "."}
	all := c.byScope[scope{pods, ""}]
	narrowed := all != nil && all.narrowed
	if narrowed {
		sentences = append(sentences, fmt.Sprintf("Rackpulse has no right to list pods in all namespaces, so it watches only its own, %s.", all.scope()))
	}
	for _, r := range resources {
		var where []string
		for _, w := range c.watchers {
			if w.resource == r && (w.refused || w.narrowed && !narrowed) {
				where = append(where, w.namespace)
			}
		}
		if len(where) > 0 {
			place := strings.TrimSuffix(" in "+strings.Join(where, ", "), " in ")
			sentences = append(sentences, fmt.Sprintf("It has no right to read %s%s, so %s.", r.name, place, r.without))
		}
	}
	return strings.Join(sentences, " ")
}

const checkServer = "Check that the API server is up, and can be reached from here."

func (c *watchedCluster) explain(err error) (detail, remedy string) {
	subject := "The API server at " + c.server.client.Get().URL().Host
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	network, isNetwork := errors.AsType[*net.OpError](err)
	certificate, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case apierrors.IsUnauthorized(err):
		return subject + " does not accept the credentials.", "Renew the token or the client certificate. After a change to the kubeconfig itself, restart Rackpulse."
	case untrusted:
		return fmt.Sprintf("%s has a certificate that is not trusted: %v.", subject, certificate.Err), "Check the kubeconfig's server and certificate-authority."
	case isNetwork && network.Op == "dial":
		return subject + " " + connect.DialCause(err) + ".", checkServer
	case errors.Is(err, context.DeadlineExceeded):
		return subject + " timed out.", checkServer
	default:
		return fmt.Sprintf("%s could not be read: %s.", subject, human.Short(strings.TrimSuffix(err.Error(), "."), 300)), checkServer
	}
}

var userInRefusal = regexp.MustCompile(`User ("(?:[^"\\]|\\.)*") cannot`)

// refusedUser returns the user that RBAC names in a refusal, or "".
func refusedUser(err error) string {
	match := userInRefusal.FindStringSubmatch(err.Error())
	if match == nil {
		return ""
	}
	user, _ := strconv.Unquote(match[1])
	return user
}

// summarize joins the states of all contexts into the source's.
func summarize(contexts []cluster.KubernetesStatus) cluster.SourceStatus {
	status := cluster.SourceStatus{Source: cluster.SourceKubernetes, Contexts: contexts}
	var details, remedies []string
	for i, c := range contexts {
		if i == 0 {
			status.State = c.State
		} else if c.State != status.State {
			status.State = cluster.SourcePartial
		}
		if len(contexts) > 1 {
			c.Detail = c.Name() + ": " + c.Detail
		}
		details = append(details, c.Detail)
		if c.Remedy != "" && !slices.Contains(remedies, c.Remedy) {
			remedies = append(remedies, c.Remedy)
		}
	}
	status.Detail, status.Remedy = strings.Join(details, " "), strings.Join(remedies, " ")
	return status
}
