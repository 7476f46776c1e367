package dispatch

import (
	"cmp"
	"slices"
	"time"

	"github.com/rackpulse/rackpulse/internal/alert"
)

// maxBatch is the most alerts in one request to a webhook or Alertmanager.
const maxBatch = 500

// message is the deliveries that are sent together.
type message struct {
	notices []alert.Notice
	ids     map[int64]bool
	retry   bool // one of them has been tried before
}

// takesDigests reports whether people read the service's messages, and so get few of them.
func takesDigests(service alert.Service) bool { return service == alert.Slack || service == alert.Mail }

// nextMessage returns what to send from one of a channel's queues. It is empty if nothing is due.
func (d *Dispatcher) nextMessage(c alert.Channel, mailbox string, now time.Time) message {
	queue := d.outbox.queue(c.Name, mailbox)
	backsOff := slices.ContainsFunc(queue, func(delivery *alert.Delivery) bool { return !isDue(delivery, now) })
	if backsOff && mailbox == "" {
		backsOff = !d.channel(c.Name).criticalIsDue(queue, now)
	}
	if len(queue) == 0 || backsOff {
		return message{}
	}
	firing := map[string]map[string]*alert.Alert{} // by cluster and id
	for _, t := range d.trackers {
		firing[t.Cluster] = t.FiringOn(c.Name, now)
	}
	if takesDigests(c.Service) {
		// An alert that is recovering, acknowledged or silenced stays queued, in case it fires again.
		queue = slices.DeleteFunc(d.dropOutdated(queue), func(delivery *alert.Delivery) bool {
			n := &delivery.Notice
			return n.State == alert.Firing && firing[n.Cluster][n.AlertID] == nil
		})
	} else {
		queue = firstRequest(c.Service, urgentFirst(queue))
	}

	m := message{ids: map[int64]bool{}}
	for _, delivery := range queue {
		n := delivery.Notice
		if a := firing[n.Cluster][n.AlertID]; a != nil && n.State == alert.Firing && n.Severity == a.Severity {
			n.Describe(a)
		}
		n.FiringInCluster = len(firing[n.Cluster])
		m.notices, m.ids[delivery.ID] = append(m.notices, n), true
		m.retry = m.retry || delivery.Attempts > 0
	}
	if takesDigests(c.Service) {
		m.notices = withoutRelapses(m.notices)
	}
	return m
}

// criticalIsDue reports whether the queue has a critical alert that may cut a backoff short.
func (s *channelState) criticalIsDue(queue []*alert.Delivery, now time.Time) bool {
	critical := func(d *alert.Delivery) bool { return d.Notice.Urgency() > alert.Routine }
	return !s.criticalDue.IsZero() && !now.Before(s.criticalDue) && slices.ContainsFunc(queue, critical)
}

// isDue ignores a due time beyond the longest backoff, which means that the clock went back.
func isDue(d *alert.Delivery, now time.Time) bool {
	left := d.Due.Sub(now)
	return left <= 0 || left > maxRetryAfter
}

// dropOutdated keeps only the latest delivery of each alert. It drops that one too if it resolves an
// alert that was never sent.
func (d *Dispatcher) dropOutdated(queue []*alert.Delivery) (kept []*alert.Delivery) {
	first, last := map[string]*alert.Notice{}, map[string]*alert.Notice{}
	for _, delivery := range queue {
		n := &delivery.Notice
		first[n.AlertID], last[n.AlertID] = cmp.Or(first[n.AlertID], n), n
	}
	for _, delivery := range queue {
		n := &delivery.Notice
		neverSent := first[n.AlertID].State == alert.Firing && !first[n.AlertID].Escalated
		if n != last[n.AlertID] || n.State == alert.Resolved && neverSent {
			delivery.Failure = ""
			d.finishDelivery(delivery, alert.Dropped)
		} else {
			kept = append(kept, delivery)
		}
	}
	return kept
}

// withoutRelapses removes the resolution of each group or cause that notices report as firing again.
func withoutRelapses(notices []alert.Notice) []alert.Notice {
	subject := func(n *alert.Notice) [3]string { return [3]string{n.Cluster, string(n.Cause), n.Title} }
	firing := map[[3]string]bool{}
	for i := range notices {
		if notices[i].State == alert.Firing {
			firing[subject(&notices[i])] = true
		}
	}
	return slices.DeleteFunc(notices, func(n alert.Notice) bool { return n.State == alert.Resolved && firing[subject(&n)] })
}

// urgentFirst sorts a queue by urgency. An urgent delivery takes along the earlier ones of its alert
// and of its key, or a late resolution could close the incident that it opens.
func urgentFirst(queue []*alert.Delivery) []*alert.Delivery {
	urgency := map[*alert.Delivery]alert.Urgency{}
	ofAlert, ofKey := map[string]alert.Urgency{}, map[string]alert.Urgency{}
	for _, delivery := range slices.Backward(queue) {
		n := &delivery.Notice
		u := max(n.Urgency(), ofAlert[n.AlertID], ofKey[n.Notified.Key])
		urgency[delivery], ofAlert[n.AlertID], ofKey[n.Notified.Key] = u, u, u
	}
	slices.SortStableFunc(queue, func(a, b *alert.Delivery) int { return cmp.Compare(urgency[b], urgency[a]) })
	return queue
}

// firstRequest returns the start of a queue that one request can hold.
func firstRequest(service alert.Service, queue []*alert.Delivery) []*alert.Delivery {
	if service != alert.PagerDuty { // its event lists a few alerts, and counts the rest
		queue = queue[:min(len(queue), maxBatch)]
	}
	first := &queue[0].Notice
	end := slices.IndexFunc(queue, func(d *alert.Delivery) bool {
		switch service {
		case alert.PagerDuty:
			return d.Notice.State != first.State || d.Notice.Notified.Key != first.Notified.Key
		case alert.Alertmanager: // Alertmanager keeps no order within a request
			return d.Notice.State != first.State
		}
		return false
	})
	if end < 0 {
		return queue
	}
	return queue[:end]
}
