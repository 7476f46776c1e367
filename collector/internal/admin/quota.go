package admin

import (
	"cmp"
	"context"
	"slices"

	"github.com/IBM/sarama"

	"github.com/rackpulse/rackpulse/collector/internal/connect"
	"github.com/rackpulse/rackpulse/internal/cluster"
	"github.com/rackpulse/rackpulse/internal/human"
)

const quotaRefreshCycles = 6

// clientQuotas holds the quotas of users and client ids, as last read.
type clientQuotas struct {
	all     cluster.Maybe[[]cluster.Quota]
	problem problem // why the last read failed
	due     int     // the cycle of the next read
}

// read keeps the previous quotas if b does not respond.
func (q *clientQuotas) read(ctx context.Context, b *broker, cycle int) {
	response, err := connect.Call(ctx, b.link, (*sarama.Broker).DescribeClientQuotas, &sarama.DescribeClientQuotasRequest{Version: 1})
	if connect.IsNoResponse(err) {
		q.problem, q.due = describeClientQuotas.problem(b, err), cycle+configRetryCycles
		return
	}
	if err == nil && response.ErrorCode != sarama.ErrNoError {
		err = response.ErrorCode
	}
	*q = clientQuotas{due: cycle + quotaRefreshCycles}
	if err != nil {
		q.problem = describeClientQuotas.problem(b, err)
		return
	}
	q.all = cluster.Some(quotasOf(response.Entries))
}

// quotasOf leaves out the quotas of IP addresses, which limit only new connections.
func quotasOf(entries []sarama.DescribeClientQuotasEntry) (quotas []cluster.Quota) {
	for _, entry := range entries {
		var quota cluster.Quota
		for _, part := range entry.Entity {
			entity := cluster.QuotaEntity{Match: cluster.MatchName, Name: part.Name}
			if part.MatchType == sarama.QuotaMatchDefault {
				entity.Match = cluster.MatchDefault
			}
			switch part.EntityType {
			case sarama.QuotaEntityUser:
				quota.User = entity
			case sarama.QuotaEntityClientID:
				quota.ClientID = entity
			}
		}
		for _, key := range [...]cluster.QuotaKey{cluster.ProducerByteRate, cluster.ConsumerByteRate, cluster.RequestPercentage} {
			if limit := entry.Values[string(key)]; limit > 0 {
				quota.Key, quota.Limit = key, limit
				quotas = append(quotas, quota)
			}
		}
	}
	slices.SortStableFunc(quotas, func(a, b cluster.Quota) int {
		return cmp.Or(cmp.Compare(a.User.Name, b.User.Name), cmp.Compare(a.ClientID.Name, b.ClientID.Name))
	})
	return quotas
}

func (q *clientQuotas) status() cluster.SourceStatus {
	var missing problems
	missing.add(q.problem)
	var read coverage
	summary := "Client quotas are not known."
	switch {
	case q.all.Known:
		read.add(true)
		summary = "Read " + human.Count(len(q.all.Value), "client quota") + "."
	case len(missing) == 0:
		summary = "Client quotas will be read in the next collection."
	}
	return status(cluster.SourceQuotas, summary, missing, read)
}
