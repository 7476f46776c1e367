package quotas

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
	"github.com/rackpulse/rackpulse/internal/insight"
)

// UnknownUser says what cannot be known of a user's quota.
const UnknownUser = "Some users have a quota of their own. Kafka does not report which user a client signed in as, so it is not known whether one applies."

// Summary is a sentence that names the cause.
func (h *Hold) Summary() string {
	switch {
	case !h.Delay.Known:
		return "It appears to be throttled by a quota: " + describe(h.Quota) + "."
	case h.Quota == nil || h.Second != nil || h.UserMayApply:
		return "It is throttled by a quota."
	}
	return "It is throttled by a quota: " + describe(h.Quota) + "."
}

// Facts returns the evidence.
func (h *Hold) Facts() (facts []insight.Fact) {
	add := func(e cluster.Evidence, format string, args ...any) {
		facts = append(facts, insight.Fact{Text: fmt.Sprintf(format, args...), Evidence: e})
	}
	if h.Delay.Known {
		add(cluster.Measured, "Client %s reports that brokers throttle its requests by %s on average.", h.ClientID, human.Duration(h.Delay.Value))
	} else {
		add(cluster.Inferred, "It reads about %s a second from the brokers where it is behind, and its quotas there allow %s. "+
			"A throttled client can get well under its quota, because Kafka refuses whole fetches.", human.Bytes(h.BytesPerSecond), human.Bytes(h.Allowed))
		add(cluster.Unknown, "A slow handler could give the same rate. The throttle time in the client's own metrics would show which it is.")
	}
	if h.Second != nil {
		add(cluster.Unknown, "Two quotas apply, and the throttle time does not show which is exceeded. One is %s. The other is %s.", describe(h.Quota), describe(h.Second))
	}
	switch {
	case h.Unlisted:
		add(cluster.Unknown, "Rackpulse cannot read which quota applies. That needs DescribeConfigs on the cluster, and a cluster that serves DescribeClientQuotas.")
	case h.UserMayApply && h.Quota != nil && h.Second == nil:
		add(cluster.Unknown, "%s If none does, the limit is %s.", UnknownUser, describe(h.Quota))
	case h.UserMayApply:
		add(cluster.Unknown, UnknownUser)
	case h.Quota == nil:
		add(cluster.Unknown, "No listed quota applies to it, so the quota is new, or the provider or a broker plugin sets it.")
	}
	return facts
}

// Advice returns the commands that show the quota, and that double it.
func (h *Hold) Advice() (advice []insight.Advice) {
	if h.Quota == nil || h.UserMayApply {
		advice = append(advice, ListUsers(h.Key))
	}
	if h.Quota == nil {
		advice = append(advice, insight.Advice{Text: "List the quotas of client ids.", Command: command("--describe", "--entity-type", "clients")})
	}
	advice = slices.Concat(advice, raise(h.Quota), raise(h.Second))
	if h.MayBeHandler {
		advice = append(advice, insight.Advice{Text: "If a higher quota changes nothing, it is not the cause: speed up the handler, or add consumers if there are partitions for them."})
	}
	return advice
}

// raise returns the steps for one quota, or none if q is nil.
func raise(q *cluster.Quota) []insight.Advice {
	if q == nil {
		return nil
	}
	entity := append(entityArguments("users", q.User), entityArguments("clients", q.ClientID)...)
	raised := string(q.Key) + "=" + strconv.FormatFloat(2*q.Limit, 'f', -1, 64)
	text := "Raise the quota, if the brokers have room. This command doubles it. Each broker applies it separately, and clients with the same id share it."
	if q.ClientID.Match != cluster.MatchName {
		text = "Raise the quota, if the brokers have room. It is a default, so this command doubles it for every client that has none of its own."
	}
	return []insight.Advice{
		{Text: text, Command: command(append([]string{"--alter", "--add-config", raised}, entity...)...)},
		{Text: "See the quota as it is now.", Command: command(append([]string{"--describe"}, entity...)...)},
	}
}

// ListUsers is the step that shows whether a user's quota applies.
func ListUsers(key cluster.QuotaKey) insight.Advice {
	return insight.Advice{
		Text:    "Look for " + string(key) + " under the user that the client signs in as. Add --entity-type clients for quotas that name both.",
		Command: command("--describe", "--entity-type", "users"),
	}
}

// ProducerProblem describes a hold on a producer.
func (h *Hold) ProducerProblem() insight.BatchProblem {
	return insight.BatchProblem{Cause: insight.AtQuota, Summary: "Brokers throttle the producer. " + h.Summary(), Facts: h.Facts(), Advice: h.Advice()}
}

func command(arguments ...string) string {
	return `kafka-configs.sh --bootstrap-server "${BOOTSTRAP:?}" ` + human.Command(arguments...)
}

func entityArguments(kind string, e cluster.QuotaEntity) []string {
	switch e.Match {
	case cluster.MatchName:
		return []string{"--entity-type", kind, "--entity-name", e.Name}
	case cluster.MatchDefault:
		return []string{"--entity-type", kind, "--entity-default"}
	}
	return nil
}

// describe returns a phrase such as "consumer_byte_rate of 1 MiB a second on each broker, for client id billing".
func describe(q *cluster.Quota) string {
	limit := human.Bytes(q.Limit) + " a second"
	if q.Key == cluster.RequestPercentage {
		limit = human.Number(q.Limit)
	}
	var entities []string
	if q.User.Match == cluster.MatchDefault {
		entities = append(entities, "the default user")
	}
	switch q.ClientID.Match {
	case cluster.MatchName:
		entities = append(entities, "client id "+q.ClientID.Name)
	case cluster.MatchDefault:
		entities = append(entities, "the default client id")
	}
	return fmt.Sprintf("%s of %s on each broker, for %s", q.Key, limit, strings.Join(entities, " and "))
}
